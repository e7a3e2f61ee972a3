"""Measurements, and the JSON file that keeps them, from which every table and the picture are drawn."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.timing import Usage


class BenchmarkError(Exception):
    """A tool, a download or a round trip failed."""


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Measurement(NamedTuple):
    """One tool's round trip of some inputs, which gave them all back."""

    case: str
    tool: str
    sizes: dict[str, int]  # of each input
    packed: dict[str, int]  # the same, compressed
    compressing: Usage
    decompressing: Usage
    extras: dict[str, float]  # what only one table has

    @property
    def size(self) -> int:
        return sum(self.sizes.values())

    @property
    def packed_size(self) -> int:
        return sum(self.packed.values())

    @property
    def usages(self) -> tuple[Usage, Usage]:
        return self.compressing, self.decompressing

    @property
    def speeds(self) -> list[float]:
        """Both ways, in megabytes of the inputs a CPU second."""
        return [self.size / 1e6 / usage.cpu_seconds for usage in self.usages]

    def ratios(self, peer: "Measurement") -> dict[str, float]:
        return {name: size / peer.packed[name] for name, size in self.packed.items()}

    def mean_ratio(self, peer: "Measurement") -> float:
        return geometric_mean(self.ratios(peer).values())


def by_case(measurements: Iterable[Measurement]) -> dict[str, dict[str, Measurement]]:
    """For each case, each tool's measurement."""
    cases: dict[str, dict[str, Measurement]] = {}
    for each in measurements:
        cases.setdefault(each.case, {})[each.tool] = each
    return cases


class Results:
    """A run replaces what its tools measured before in its tables. The rest stays, so runs add up."""

    def __init__(self, path: Path) -> None:
        saved = json.loads(path.read_text("utf-8")) if path.exists() else {"machine": "", "tables": {}}
        self.machine: str = saved["machine"]
        self.tables = {table: list(map(_restored, rows)) for table, rows in saved["tables"].items()}
        self._path = path
        self._renewed: set[tuple[str, str]] = set()

    def add(self, table: str, new: Measurement) -> None:
        """It is saved at once, so a run that is stopped loses little."""
        rows = self.tables.get(table, [])
        if (table, new.tool) not in self._renewed:
            self._renewed.add((table, new.tool))
            rows = [old for old in rows if old.tool != new.tool]
        # A ratio between tools that saw different inputs would mean nothing.
        self.tables[table] = [*(old for old in rows if old.case != new.case or old.sizes == new.sizes), new]
        tables = {name: [row._asdict() for row in rows] for name, rows in self.tables.items()}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = self._path.with_name(f".{self._path.name}.part")
        unfinished.write_text(json.dumps({"machine": self.machine, "tables": tables}), "utf-8")
        unfinished.replace(self._path)


def _restored(row: dict) -> Measurement:
    return Measurement(**row | {way: Usage(*row[way]) for way in ("compressing", "decompressing")})


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> str:
    """The first `labels` columns are set to the left, and the figures to the right."""
    rule = ["---"] * labels + ["--:"] * (len(header) - labels)
    return "\n".join("| " + " | ".join(map(_cell, row)) + " |" for row in (header, rule, *rows))


def _cell(value: object) -> str:
    if isinstance(value, float):  # three digits
        return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else str(value).replace("|", r"\|")


def ratio(value: float) -> str:
    return f"{value:.3f}"
