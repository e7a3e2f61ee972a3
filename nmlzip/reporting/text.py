"""Documents for a terminal, tables for Markdown, and records for a spreadsheet."""

import csv
import io
import re
import shutil
import textwrap
from collections.abc import Iterable, Mapping
from typing import Final

from nmlzip.reporting.document import Answer, Part, Section, Table
from nmlzip.reporting.escaping import printable, spreadsheet_text

_PROSE_WIDTH: Final = 100
_UNLIMITED: Final = 1 << 16  # a table keeps its natural width, so that no figure is ever cut short


def to_text(sections: Iterable[Section]) -> str:
    """Plain text with no final newline. Plots and excerpts are left out."""
    blocks = []
    for section in sections:
        blocks += [printable(section.title), *map(_part, section.parts)]
    return "\n\n".join(filter(None, blocks))


def table_text(table: Table) -> str:
    from rich import box, console, text
    from rich import table as tables

    rule_under_headings = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)
    grid = tables.Table(box=rule_under_headings, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for index, heading in enumerate(table.headings):
        grid.add_column(text.Text(printable(heading)), justify="left" if index in table.text_columns else "right")
    for row in table.rows:
        grid.add_row(*(text.Text(printable(cell)) for cell in row))
    output = io.StringIO()
    console.Console(file=output, width=_UNLIMITED, height=_UNLIMITED, color_system=None, force_jupyter=False).print(
        grid
    )
    lines = [_wrap(table.title), *map(str.rstrip, output.getvalue().splitlines())]
    return "\n\n".join(filter(None, ["\n".join(filter(None, lines)), "\n".join(map(_wrap, table.notes))]))


def table_markdown(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = line("---" if index in table.text_columns else "---:" for index in range(len(table.headings)))
    headings, *rows = (line(map(_markdown, cells)) for cells in (table.headings, *table.rows))
    title = table.title and f"**{_markdown(table.title)}**"
    return "\n\n".join(filter(None, [title, "\n".join([headings, rule, *rows]), *map(_markdown, table.notes)]))


def to_csv(records: Iterable[Mapping[str, object]]) -> str:
    """A heading line with every key, and a line for each record. None is an empty cell."""
    rows = [{key: _cell(value) for key, value in record.items()} for record in records]
    output = io.StringIO()
    writer = csv.DictWriter(output, list({key: None for row in rows for key in row}), lineterminator="\n")
    if rows:
        writer.writeheader()
    writer.writerows(rows)
    return output.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return spreadsheet_text(value) if isinstance(value, str) else value


def _part(part: Part) -> str:
    match part:
        case str():
            return _wrap(part)
        case Answer(question, text):
            return f"{_wrap(question)}\n{_wrap(text, indent='  ')}"
        case Table():
            return table_text(part)
    return ""


def _wrap(text: str, indent: str = "") -> str:
    width = min(_PROSE_WIDTH, shutil.get_terminal_size((_PROSE_WIDTH, 0)).columns)
    settings = textwrap.TextWrapper(width, indent, indent, break_long_words=False, break_on_hyphens=False)
    return settings.fill(printable(text))


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(text))
