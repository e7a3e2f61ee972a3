"""The layout of the tables that have a line for each case and tool."""

from collections.abc import Callable, Iterator, Sequence
from statistics import geometric_mean

from benchmarks.results import Measurement, by_case, markdown, ratio
from benchmarks.tools import PEERS, family, is_ours


def case_table(
    rows: Sequence[Measurement], header: Sequence[str], figures: Callable[[Measurement], Sequence[object]]
) -> str:
    """`header` names the case, and then the figures that follow the sizes."""
    lines = [
        [case, f"`{row.tool}`", row.size, row.packed_size, size and ratio(size), *figures(row)]
        for case, tools in by_case(rows).items()
        for row in tools.values()
        for size in [_over_best_peer(row, rows)]
    ]
    return markdown([header[0], "Tool", "Bytes", "Compressed", "Over the best peer", *header[1:]], lines, 2)


def means(rows: Sequence[Measurement], cases: str) -> Iterator[str]:
    for tool in dict.fromkeys(row.tool for row in rows if is_ours(row.tool)):
        if sizes := [size for row in rows if row.tool == tool and (size := _over_best_peer(row, rows))]:
            mean, worst = ratio(geometric_mean(sizes)), ratio(max(sizes))
            yield f"`{tool}`, {cases}: {mean} of the best peer's size as a geometric mean, and {worst} at worst."


def _over_best_peer(row: Measurement, rows: Sequence[Measurement]) -> float | None:
    peers = [each.packed_size for each in rows if each.case == row.case and family(each.tool) in PEERS]
    return row.packed_size / min(peers) if peers else None


def milliseconds_each(row: Measurement, count: float) -> list[float]:
    return [1000 * usage.cpu_seconds / count for usage in row.usages]
