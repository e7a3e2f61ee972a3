"""Other people's text stays text in every medium."""

import csv
import io
from xml.etree import ElementTree

import pytest

from nmlzip.rendering.document import Answer, Excerpt, Plot, Section, Table, number
from nmlzip.rendering.drawing import to_image
from nmlzip.rendering.page import to_page
from nmlzip.rendering.text import table_markdown, table_text, to_csv, to_text

AWKWARD = '<b x="1">[red]a|b $\\frac$ \x1b[2J \udcff'
TABLE = Table(AWKWARD, [AWKWARD, "size"], [[AWKWARD, "1,234,567,890"], ["b", "1"]], [AWKWARD])
PLOT = Plot(AWKWARD, AWKWARD, lambda axes: axes.plot([1, 2], label="<b>$\\frac$"))
SECTION = Section(
    AWKWARD, [AWKWARD, Answer(AWKWARD, AWKWARD), TABLE, PLOT, Excerpt("", "", [(c, 20) for c in AWKWARD])]
)


def test_a_terminal_gets_no_control_characters_and_no_cut_figures(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    text = to_text([SECTION])
    assert text.replace("\n", "").isprintable()
    assert "[red]a|b" in text and "\\xff" in text and "1,234,567,890" in text


def test_a_wide_table_folds_evenly_and_repeats_its_names(monkeypatch):
    table = Table("", ["name", "a", "b", "c"], [["日本", "1", "22", "333"]])
    monkeypatch.setenv("COLUMNS", "16")
    assert table_text(table) == "name  a   b    c\n----------------\n日本  1  22  333"
    monkeypatch.setenv("COLUMNS", "15")
    assert table_text(table) == "name  a   b\n-----------\n日本  1  22\n\nname    c\n---------\n日本  333"


def test_a_page_holds_no_foreign_markup_and_no_address():
    page = to_page(AWKWARD, [SECTION])
    assert "<b " not in page and "<b>" not in page and "&lt;b x=" in page and "&lt;b&gt;$\\frac$" in page
    assert "://" not in page and b"\x1b" not in page.encode()


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@a", " =1"])
def test_a_spreadsheet_gets_no_formula(name):
    rows = list(csv.reader(io.StringIO(to_csv([{"file": name, "regret": -1.5, "none": None, "ok": True}]))))
    assert rows == [["file", "regret", "none", "ok"], [f"'{name}", "-1.5", "", "true"]]


def test_markdown_keeps_its_columns():
    lines = table_markdown(Table("", ["a|b", "n"], [["<x>", "1"]])).splitlines()
    assert lines == ["| a\\|b | n |", "| --- | ---: |", "| \\<x\\> | 1 |"]


def test_images():
    assert to_image([PLOT] * 3, "png").startswith(b"\x89PNG")
    assert ElementTree.fromstring(to_image([PLOT], "svg")).tag.endswith("svg")


def test_numbers():
    assert [number(None), number(-0.001, 1), number(1234567.8)] == ["-", "0.0", "1,234,568"]
