"""Named columns of a CSV or TSV file, as spreadsheets save it. What cannot be read for sure is refused by its line."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Final, NamedTuple

import numpy as np

from nmlzip.rendering.document import plural
from nmlzip.reporting.inputs.symbols import FEW_VALUES, Symbols, number_symbols
from nmlzip.reporting.inputs.text import decode, tidy
from nmlzip.theory.special import Floats

_DELIMITERS: Final = "\t;,|"  # where they tie, as in a table of one column, a comma stays inside its cell
_HEADER_WITHIN: Final = 100  # rows; titles and notes may come first
_ROWS_COMPARED: Final = 20  # to tell a row of units from data
_MOST_NAMED: Final = 12
_SUMMARY: Final = re.compile(r"(?:grand |sub)?totals?:?|sum:?|average:?|mean:?", re.IGNORECASE)
_GAPS: Final = " \xa0\u202f'"
_NUMBERS: Final = {
    point: re.compile(
        rf"[-+\u2212]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{mark}{_GAPS}][0-9]{{3}})+)(?:[{point}][0-9]*)?|[{point}][0-9]+)"
        r"(?:[eE][-+]?[0-9]+)?"
    )
    for point, mark in (".,", ",.")
}
_PLAIN: Final = {
    point: str.maketrans({point: ".", "\u2212": "-", **dict.fromkeys(mark + _GAPS)}) for point, mark in (".,", ",.")
}
_DAY_SECONDS: Final = 86_400


class Column(NamedTuple):
    name: str
    cells: list[str]
    lines: list[int]  # where each cell's row ends, from 1
    decimal: str | None  # the decimal mark, if it was stated
    delimiter: str

    def symbols(self) -> Symbols:
        """Numbers count by their value, so 1.5, 1.50 and 1,5 are one symbol. An empty cell is a symbol too."""
        values = self._values()
        codes = [cell for cell in values if cell.isdigit()]
        if len({values[cell] for cell in codes}) < len(codes):  # such as 01 and 001, whose zeros must be meant
            values = {}
        if len(set(values.values())) > FEW_VALUES and any(value % 1 for value in values.values()):
            self._refuse_other_than(values, at_most=len(self.cells) // 2)  # a gap in a series of measurements
        found = number_symbols(values.get(cell, cell) for cell in self.cells)
        empty = self.cells.count("")
        remarks = (f"Empty cells count as one kind, and number {empty:,}.",) * bool(empty)
        return replace(found, origin=f" from column {self.name!r}", remarks=remarks)

    def numbers(self) -> tuple[str, Floats]:
        """With the column's name. Dates and times, written as in 2024-03-01 12:30, count in days from the first."""
        name, values = self.name, self._values()
        if not values:
            name, values = f"{name}, in days", _days(self.cells)
        self._refuse_other_than(values, at_most=len(self.cells))
        return name, np.array([values[cell] for cell in self.cells], np.float64)

    def _refuse_other_than(self, values: dict[str, float], at_most: int) -> None:
        others = [place for place, cell in enumerate(self.cells) if cell not in values]
        if 0 < len(others) <= at_most:
            cell = self.cells[others[0]]
            fault = f"has {cell!r:.40}, which is not a number" if cell else "is empty"
            remedy = "write a plain number" + ", or a date as 2024-03-01" * (not values)
            raise ValueError(
                f"line {self.lines[others[0]]:,}: column {self.name!r} {fault}; {remedy}, or remove the row"
            )

    def _values(self) -> dict[str, float]:
        """Of the cells that are numbers, under the decimal mark that reads the most of them."""
        distinct = dict.fromkeys(self.cells)
        readings = {point: _read_numbers(distinct, point) for point in self.decimal or ".,"}
        first, *others = sorted(readings.values(), key=len, reverse=True)
        has_points_alone = self.delimiter != ";" and not any("," in cell for cell in first)
        if others and len(others[0]) == len(first) and others[0] != first and not has_points_alone:
            cell = next(cell for cell in first if first[cell] != others[0].get(cell))
            raise ValueError(
                f"line {self.lines[self.cells.index(cell)]:,}: in column {self.name!r}, {cell!r} may have a decimal "
                "mark or a mark for thousands; say which with --decimal . or --decimal ,"
            )
        return first


def _read_numbers(cells: dict[str, None], point: str) -> dict[str, float]:
    plain = {cell: cell.translate(_PLAIN[point]) for cell in cells if _NUMBERS[point].fullmatch(cell)}
    # Long identifiers would fall together as floats.
    return {
        cell: int(text) if text.lstrip("-+").isdigit() and len(text) < 99 else float(text)
        for cell, text in plain.items()
    }


def _days(cells: Sequence[str]) -> dict[str, float]:
    seconds = {}
    for cell in cells:
        with suppress(ValueError):
            moment = datetime.fromisoformat(cell)
            seconds[cell] = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    start = next(iter(seconds.values()), 0.0)
    return {cell: (value - start) / _DAY_SECONDS for cell, value in seconds.items()}


def read_columns(
    content: bytes | str, names: Sequence[str], encoding: str | None = None, decimal: str | None = None
) -> list[Column]:
    """The header is the first and widest row that holds all the names. Empty rows are skipped."""
    if isinstance(content, bytes) and content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise ValueError("this is a workbook or an archive, not text; save the sheet as CSV")
    if decimal not in (None, ".", ","):
        raise ValueError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    # Bytes of another encoding still tell one label from another, which is all that a column needs of them.
    text = tidy(content) if isinstance(content, str) else decode(content, encoding, "surrogateescape")
    delimiter, header_line, header = _find_header(text, names)
    places = [_place(header, name) for name in names]
    lines, cells, firsts, last = [], [], list[list[str]](), header
    for line, row in _rows(text, delimiter):
        if line > header_line and row != header:  # files joined end to end repeat their header
            if any(row[len(header) :]):
                raise ValueError(
                    f"line {line:,} has {len(row)} cells, and the header {len(header)}; "
                    f"put quotes around each cell that holds a {delimiter!r}"
                )
            last = row[: len(header)] + [""] * (len(header) - len(row))
            lines.append(line)
            cells.append([last[place] for place in places])
            firsts += [last] * (len(firsts) < _ROWS_COMPARED)
    if not lines:
        raise ValueError("the table has a header, but no rows")
    if _holds_units(firsts):
        raise ValueError(
            f"line {lines[0]:,} has words where the later rows have numbers, as a row of units has; remove it"
        )
    if _is_footer(last, header):
        shown = next(filter(None, last))
        raise ValueError(f"line {lines[-1]:,}, {shown!r:.40}, looks like a note or a total, not data; remove it")
    return [
        Column(header[place], list(column), lines, decimal, delimiter)
        for place, column in zip(places, zip(*cells, strict=True), strict=True)
    ]


def _is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBERS.values())


def _holds_units(rows: Sequence[Sequence[str]]) -> bool:
    heads = [first for first, *rest in zip(*rows, strict=True) if len(rest) > 1 and all(map(_is_number, rest))]
    return any(heads) and not any(map(_is_number, heads))


def _is_footer(row: Sequence[str], header: Sequence[str]) -> bool:
    first, *others = filter(None, row)
    if others:
        return bool(_SUMMARY.fullmatch(first))
    return sum(map(bool, header)) > 1 and bool(row[0]) and not _is_number(first)


def _rows(text: str, delimiter: str, *, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    reader, start = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict), 1
    try:
        for row in reader:
            if any(cells := list(map(str.strip, row))):
                yield reader.line_num, cells
            start = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise ValueError(f"line {start:,} cannot be read as CSV ({error}); check its quotes") from None


def _key(name: str) -> str:
    return " ".join(tidy(name).casefold().split())


def _find_header(text: str, names: Sequence[str]) -> tuple[str, int, list[str]]:
    rows = [(mark, *row) for mark in _DELIMITERS for row in islice(_rows(text, mark, strict=False), _HEADER_WITHIN)]
    if not rows:
        raise ValueError("the table is empty")
    wanted = set(map(_key, names))
    if found := [each for each in rows if wanted <= set(map(_key, each[2]))]:
        return max(found, key=lambda each: len(each[2]))
    likely = max(rows, key=lambda each: (len(wanted & set(map(_key, each[2]))), sum(map(bool, each[2]))))[2]
    missing = next(name for name in names if _key(name) not in set(map(_key, likely)))
    shown = ", ".join(f"{cell!r:.30}" for cell in likely[:_MOST_NAMED]) + ", ..." * (len(likely) > _MOST_NAMED)
    is_misread = any("\udc80" <= character <= "\udcff" for character in "".join(likely))
    remedy = "; it is not UTF-8, so name its encoding, as in --encoding cp1252" * is_misread
    raise ValueError(f"there is no column {missing!r}; the header seems to be {shown}{remedy}")


def _place(header: Sequence[str], name: str) -> int:
    """Case and spacing matter only where two columns differ in nothing else."""
    places = [place for place, cell in enumerate(header) if cell == name]
    places = places or [place for place, cell in enumerate(header) if _key(cell) == _key(name)]
    if len(places) > 1:
        raise ValueError(f"the header has {plural(len(places), 'column')} named {name!r}; rename all but one")
    return places[0]
