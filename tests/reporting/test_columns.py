"""The report on a table's columns."""

import json

import pytest

import nmlzip
from tests import tables
from tests.safety import samples

TABLE = tables.as_csv(tables.flights(3000))


def columns(data, **options):
    (row,) = nmlzip.report(data, model="mix", **options)
    return row, {column["name"]: column for column in json.loads(json.dumps(row.details["columns"]))}


def test_the_columns_add_up_to_the_file_less_its_schema():
    row, found = columns(TABLE)
    assert 0 < row.ideal_bits - sum(column["bits"] for column in found.values()) < 8 * 200
    assert row.file_bytes == len(nmlzip.compress(TABLE))


def test_the_words_name_the_dearest_and_the_free():
    text = " ".join(str(nmlzip.report(TABLE, model="mix")).split())
    assert "delay follows from planned and left" in text and "left takes 31%" in text and "left - planned" in text


@pytest.mark.parametrize("title", [b"\xef\xbb\xbf", b"Flights\n\n", b"# made by a program, today\n"])
def test_names_come_from_the_header_whatever_is_above_it(title):
    assert list(columns(title + TABLE)[1]) == ["(layout)", *tables.HEADER]


def test_without_a_header_columns_are_numbered():
    assert columns(TABLE.partition(b"\n")[2])[1]["field 7"]["form"] == "field 6 - field 5"


def test_later_blocks_add_to_the_columns_of_the_first():
    found = columns(TABLE, block_size=40_000)[1]
    assert list(found) == ["(layout)", *tables.HEADER] and found["left"]["cells"] == pytest.approx(3000, abs=4)


def test_the_page_draws_the_graph_and_keeps_names_as_text():
    pytest.importorskip("matplotlib")
    page = nmlzip.report(TABLE.replace(b"delay", b"<b>$x^$"), model="mix", plots=True).to_html()
    assert "What predicts each column" in page and "&lt;b&gt;$x^$" in page and "<b>" not in page


def test_a_text_has_no_columns():
    assert "columns" not in nmlzip.report(samples.text(20_000), model="mix")[0].details
