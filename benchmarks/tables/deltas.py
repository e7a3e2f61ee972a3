"""A new version of a file, given the old one."""

from collections.abc import Iterator, Sequence

from benchmarks.bench import Bench
from benchmarks.results import Measurement
from benchmarks.tables.cases import case_table, means
from benchmarks.tools import AGAINST, BSDIFF, XDELTA, ZSTD_PATCH


def measure(bench: Bench) -> Iterator[Measurement]:
    ours = [tool for tool in bench.nmlzips(options="-T1 --given ../given") if tool.family != AGAINST]
    tools = bench.chosen([*ours, ZSTD_PATCH, BSDIFF, XDELTA])
    for old, new in zip(bench.sets.paths("pairs/*.old"), bench.sets.paths("pairs/*.new"), strict=True):
        for tool in tools:
            yield bench.measure(new.stem, tool, {new.name: bench.read(new)}, bench.read(old))


def show(rows: Sequence[Measurement]) -> Iterator[str]:
    def figures(row: Measurement) -> list[float]:
        return [*(usage.cpu_seconds for usage in row.usages), max(usage.peak_bytes for usage in row.usages) >> 20]

    yield case_table(rows, ["Pair", "Make, s", "Apply, s", "Peak MiB"], figures)
    yield from means(rows, "all pairs")
