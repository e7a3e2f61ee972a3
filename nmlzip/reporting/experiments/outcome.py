"""What an experiment gives back: figures that serve both its tables and its JSON."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from nmlzip.rendering.document import Element, Plot, Section, Table


class Column(NamedTuple):
    key: str
    heading: str
    format: str = "z,.4f"


class Results(NamedTuple):
    key: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    note: str = ""

    def records(self) -> list[dict[str, Any]]:
        return [{column.key: value for column, value in zip(self.columns, row, strict=True)} for row in self.rows]

    def table(self) -> Table:
        cells = [list(map(_cell, row, self.columns)) for row in self.rows]
        words = [index for index, column in enumerate(self.columns) if column.format == "s"]
        notes = [self.note] if self.note else []
        return Table(self.title, [column.heading for column in self.columns], cells, notes, words)


class Outcome(NamedTuple):
    claim: str
    results: Sequence[Results]
    plots: Sequence[Plot]
    holds: bool | None = None  # whether the figures bear out a proven claim; None where nothing is proven
    findings: Mapping[str, Any] = {}  # what the claim says, for the JSON

    def to_dict(self) -> dict[str, Any]:
        return {"holds": self.holds, **self.findings} | {results.key: results.records() for results in self.results}

    def section(self) -> Section:
        parts: list[Element] = [self.claim, *(results.table() for results in self.results)]
        if self.holds is not None:
            parts.append(
                "The figures bear this out." if self.holds else "THE FIGURES CONTRADICT THIS: a bug in nmlzip."
            )
        return Section("", parts)


LENGTH = Column("n", "n", ",d")


def _cell(value: Any, column: Column) -> str:
    if value is None:
        return "-"
    return ("yes" if value else "no") if isinstance(value, bool) else format(value, column.format)
