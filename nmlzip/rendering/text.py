"""Documents for a terminal, tables for Markdown, and records for a spreadsheet."""

import csv
import io
import re
import shutil
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, pairwise
from typing import Final

from nmlzip.rendering.document import Answer, Element, Section, Table
from nmlzip.rendering.escaping import printable, spreadsheet_text

_USUAL_COLUMNS: Final = 80
_WIDEST_PROSE: Final = 100
_GAP: Final = "  "
_MOST_FOLDS: Final = 2


def to_text(sections: Iterable[Section]) -> str:
    """Plain text with no final newline. Plots and excerpts are left out."""
    blocks = []
    for section in sections:
        blocks += [printable(section.title), *map(_part, section.parts)]
    return "\n\n".join(filter(None, blocks))


def table_text(table: Table) -> str:
    """No cell is ever cut short. A table too wide for the terminal is folded into parts, one below the other."""
    from rich.cells import cell_len

    lines = [list(map(printable, cells)) for cells in (table.headings, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(cell: str, column: int) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return cell + space if column in table.text_columns else space + cell

    def grid(columns: Sequence[int]) -> str:
        headings, *rows = (_GAP.join(padded(cells[column], column) for column in columns) for cells in lines)
        return "\n".join(map(str.rstrip, [headings, "-" * cell_len(headings), *rows]))

    grids = "\n\n".join(map(grid, _fold(table, widths)))
    titled = f"{_wrap(table.title)}\n{grids}" if table.title else grids
    return "\n\n".join(filter(None, [titled, "\n".join(map(_wrap, table.notes))]))


def _fold(table: Table, widths: Sequence[int]) -> list[list[int]]:
    """The columns of the fewest and most even parts that fit. Each part repeats the columns that name a row."""
    count, room = len(widths), _terminal_columns() + len(_GAP)
    names = next((column for column in range(1, count) if column not in table.text_columns), 1)
    for folds in range(_MOST_FOLDS + 1):
        layouts = (
            [[*range(names), *range(start, stop)] for start, stop in pairwise([names, *cuts, count])]
            for cuts in combinations(range(names + 1, count), folds)
        )
        fitting = [
            parts for parts in layouts if all(sum(widths[at] + len(_GAP) for at in part) <= room for part in parts)
        ]
        if fitting:
            return min(reversed(fitting), key=lambda parts: max(map(len, parts)))
    return [list(range(count))]


def _terminal_columns() -> int:
    return shutil.get_terminal_size((_USUAL_COLUMNS, 0)).columns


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


def _part(part: Element) -> str:
    match part:
        case str():
            return _wrap(part)
        case Answer(question, text):
            return f"{_wrap(question)}\n{_wrap(text, indent='  ')}"
        case Table():
            return table_text(part)
    return ""


def _wrap(text: str, indent: str = "") -> str:
    width = min(_WIDEST_PROSE, _terminal_columns())
    settings = textwrap.TextWrapper(width, indent, indent, break_long_words=False, break_on_hyphens=False)
    return settings.fill(printable(text))


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(text))
