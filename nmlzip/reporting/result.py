"""The report on one input, and the forms that it takes."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Final

from nmlzip.rendering import page, text
from nmlzip.rendering.document import Element, Section, plural
from nmlzip.reporting import answers, columns, plots, tables
from nmlzip.reporting.rows import Row, Subject

_BYTES: Final = Subject()


@dataclass(frozen=True)
class Report:
    """A sequence of rows. It prints as text, and shows as HTML in a notebook."""

    file: str | None
    bytes: int
    rows: tuple[Row, ...]
    subject: Subject = _BYTES

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Row:
        return self.rows[index]

    def __str__(self) -> str:
        return text.to_text([self.section()])

    def _repr_html_(self) -> str:
        return page.to_fragment([self.section()])

    @property
    def within_bound(self) -> bool:
        return all(row.within_bound for row in self.rows)

    def to_dict(self) -> dict[str, Any]:
        """What `nmlzip report --json` prints."""
        rows = [row.figures() | {"details": row.details} for row in self.rows]
        return self._input() | {"rows": rows}

    def records(self) -> list[dict[str, Any]]:
        """The lines of `nmlzip report --csv`, which `pandas.DataFrame` also takes."""
        return [self._input() | row.figures() for row in self.rows]

    def _input(self) -> dict[str, Any]:
        symbols, alphabet_size, given = self.subject.symbols, self.subject.alphabet_size, self.subject.given
        sequence = {} if symbols is None else {"symbols": symbols, "alphabet_size": alphabet_size}
        condition = {} if given is None else {"given_bytes" if symbols is None else "given_symbols": given}
        return {"file": self.file, "bytes": self.bytes, **sequence, **condition}

    def to_html(self) -> str:
        """A self-contained page. It has plots if the report was made with `plots=True`."""
        return to_html([self])

    def section(self) -> Section:
        size = plural(self.bytes if self.subject.symbols is None else self.subject.symbols, self.subject.noun)
        if self.subject.given is not None:
            size += f", given {plural(self.subject.given, self.subject.noun)}"
        parts: list[Element] = [
            *answers.answers(self.rows, self.bytes, self.subject),
            tables.lengths(self.rows, self.subject),
            *columns.columns(self.rows),
            *plots.plots(self.rows, self.subject),
            *tables.particulars(self.rows),
        ]
        return Section(size if self.file is None else f"{self.file}: {size}", parts)


def to_html(reports: Sequence[Report]) -> str:
    return page.to_page("nmlzip report", [report.section() for report in reports])


def to_csv(reports: Sequence[Report]) -> str:
    return text.to_csv(record for report in reports for record in report.records())


def to_json(reports: Sequence[Report], *, listed: bool) -> str:
    objects = [report.to_dict() for report in reports]
    return json.dumps(objects if listed else objects[0], indent=2)
