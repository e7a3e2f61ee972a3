"""The figures of a comparison: a row for each file and coder, and what the rows add up to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from statistics import fmean
from typing import Any, Final, NamedTuple, TypeVar

Figure = TypeVar("Figure", int, float)

OVERALL: Final = "all corpora"


@dataclass(frozen=True)
class Truth:
    """What is known of the source that wrote a file."""

    source: str
    parameters: int
    entropy_bits: float  # the file's length times the source's entropy rate
    source_bits: float  # -log2 of the probability that the source gives to this very file


@dataclass(frozen=True)
class Row:
    """Unless `verified`, only `error` says anything about the coder."""

    file: str
    coder: str
    corpus: str
    bytes: int
    compressed_bytes: int = 0
    compress_seconds: float = 0.0
    decompress_seconds: float = 0.0
    verified: bool = False
    error: str | None = None
    compress_peak_bytes: int | None = 0  # None where the system does not tell
    decompress_peak_bytes: int | None = 0
    compress_runs: int = 0
    decompress_runs: int = 0
    startup_seconds: float = 0.0
    compile_seconds: float | None = 0.0
    ideal_bits: float | None = None
    regret_bits: float | None = None
    bound_bits: float | None = None
    within_bound: bool | None = None
    cpu: str = ""
    truth: Truth | None = None

    @property
    def bits_per_byte(self) -> float | None:
        return ratio(8 * self.compressed_bytes, self.bytes) if self.verified else None

    @property
    def short_name(self) -> str:
        return self.file.removeprefix(f"{self.corpus}/")

    @property
    def compress_bytes_per_second(self) -> float | None:
        return ratio(self.bytes, self.compress_seconds)

    @property
    def decompress_bytes_per_second(self) -> float | None:
        return ratio(self.bytes, self.decompress_seconds)

    @property
    def peak_bytes(self) -> int | None:
        return largest([self.compress_peak_bytes, self.decompress_peak_bytes])

    @property
    def redundancy_bits(self) -> float | None:
        """Measured from `source_bits`, whose mean is the entropy: the luck of the draw would swamp log n otherwise."""
        return 8 * self.compressed_bytes - self.truth.source_bits if self.truth and self.verified else None

    @property
    def ideal_redundancy_bits(self) -> float | None:
        return self.ideal_bits - self.truth.source_bits if self.truth and self.ideal_bits is not None else None

    def as_dict(self) -> dict[str, Any]:
        """Flat, with the same keys for every row, and None for what was not measured."""
        figures = asdict(self)
        if not self.verified:
            figures |= {name: None for name in figures if name.endswith(("_bytes", "_seconds", "_runs"))}
        known = figures.pop("truth") or dict.fromkeys(Truth.__annotations__)
        derived = "bits_per_byte", "redundancy_bits", "ideal_redundancy_bits"
        return figures | known | {name: getattr(self, name) for name in derived}


@dataclass(frozen=True)
class Total:
    """One coder over one corpus. The figures leave out the files that it failed on."""

    corpus: str
    coder: str
    files: int
    failures: int
    bytes: int
    compressed_bytes: int
    total_bits_per_byte: float | None
    mean_bits_per_byte: float | None  # every file but an empty one counts alike
    compress_bytes_per_second: float | None
    decompress_bytes_per_second: float | None
    peak_bytes: int | None
    unbeaten: bool = False


class Problem(NamedTuple):
    """Something asked for that could not be compared."""

    name: str
    cause: str


@dataclass
class Comparison:
    coders: list[dict[str, str]]  # each one's name, version and options
    machine: dict[str, Any]
    problems: list[Problem]
    rows: list[Row] = field(default_factory=list)
    interrupted: bool = False

    def all_problems(self) -> list[Problem]:
        """With the rows that failed: once for each coder and cause, however many files it struck."""
        failed = (row for row in self.rows if not row.verified or row.within_bound is False)
        problems = list(self.problems)
        for first, *others in grouped(failed, lambda row: repr((row.coder, row.error))).values():
            files = f"{first.file} and {len(others):,} more" if others else first.file
            problems.append(Problem(f"{first.coder} on {files}", first.error or "longer than its proven bound"))
        return problems

    def corpora(self) -> dict[str, list[Row]]:
        return grouped(self.rows, lambda row: row.corpus)

    def as_dict(self) -> dict[str, Any]:
        corpora = self.corpora()
        if len(corpora) > 1:
            corpora[OVERALL] = self.rows
        return {
            "rows": [row.as_dict() for row in self.rows],
            "totals": [asdict(total) for corpus, rows in corpora.items() for total in add_up(corpus, rows)],
            "coders": self.coders,
            "machine": self.machine,
            "problems": [problem._asdict() for problem in self.all_problems()],
            "interrupted": self.interrupted,
        }


def grouped(rows: Iterable[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def largest(figures: Iterable[Figure | None]) -> Figure | None:
    """Of those that were measured."""
    return max((figure for figure in figures if figure is not None), default=None)


def ratio(numerator: float, denominator: float) -> float | None:
    return numerator / denominator if numerator and denominator else None


def add_up(corpus: str, rows: Sequence[Row]) -> list[Total]:
    """Smallest first. After Ctrl-C, only the files that every coder has finished count, so that totals compare."""
    coder_count = len({row.coder for row in rows})
    files = grouped(rows, lambda row: row.file).values()
    shared = (row for file in files if len(file) == coder_count for row in file)
    totals = [_total(corpus, coder, own) for coder, own in grouped(shared, lambda row: row.coder).items()]
    rivals = [total for total in totals if not total.failures and total.compress_bytes_per_second]
    unbeaten = [total for total in rivals if not any(_beats(rival, total) for rival in rivals)]
    totals = [replace(total, unbeaten=total in unbeaten) for total in totals]
    return sorted(totals, key=lambda total: (total.failures, total.compressed_bytes))


def _total(corpus: str, coder: str, rows: Sequence[Row]) -> Total:
    good = [row for row in rows if row.verified]
    size, compressed = sum(row.bytes for row in good), sum(row.compressed_bytes for row in good)
    rates = [rate for row in good if (rate := row.bits_per_byte) is not None]
    return Total(
        corpus,
        coder,
        files=len(rows),
        failures=len(rows) - len(good),
        bytes=size,
        compressed_bytes=compressed,
        total_bits_per_byte=ratio(8 * compressed, size),
        mean_bits_per_byte=fmean(rates) if rates else None,
        compress_bytes_per_second=ratio(size, sum(row.compress_seconds for row in good)),
        decompress_bytes_per_second=ratio(size, sum(row.decompress_seconds for row in good)),
        peak_bytes=largest(row.peak_bytes for row in rows),
    )


def _beats(rival: Total, total: Total) -> bool:
    """No larger and no slower to compress, and better in one of the two."""
    smaller = total.compressed_bytes - rival.compressed_bytes
    faster = (rival.compress_bytes_per_second or 0) - (total.compress_bytes_per_second or 0)
    return smaller >= 0 and faster >= 0 and smaller + faster > 0
