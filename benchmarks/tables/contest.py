"""One set of files: each tool's size, speed and memory, and then the sizes file by file."""

from collections.abc import Iterator, Sequence
from itertools import product
from operator import truediv
from typing import Final

from benchmarks.bench import Bench
from benchmarks.results import Measurement, markdown, ratio
from benchmarks.tools import AGAINST, BZIP2, BZIP3, GZIP, OURS, XZ, ZPAQ, ZSTD, ZSTD_FAST, is_ours

PICTURED: Final = "files"  # the set that the picture shows, and so the one with most tools
_LEVELS: Final = 1, 6, 9


def measure(name: str, bench: Bench) -> Iterator[Measurement]:
    others = [GZIP, BZIP2, ZSTD_FAST, ZPAQ] if name == PICTURED else []
    tools = bench.chosen([XZ, *bench.nmlzips(_LEVELS), ZSTD, BZIP3, *others])
    inputs = {path.name: bench.read(path) for path in bench.sets.paths(f"{name}/*")}
    return (bench.measure(name, tool, inputs) for tool in tools)


def baseline(rows: Sequence[Measurement]) -> Measurement:
    return next((row for row in rows if row.tool == XZ.name), rows[-1])


def show(rows: Sequence[Measurement]) -> Iterator[str]:
    peer = baseline(rows)
    yield (
        f"{len(peer.sizes)} files, {peer.size:,} bytes. Size is the geometric mean of each file's size over that with "
        f"`{peer.tool}`, and worst is the highest of those ratios."
    )
    yield markdown(
        ["Tool", "Bytes", "Size", "Worst", "Compress, MB/s", "Decompress, MB/s", "Peak MiB", "Peak MiB, decompressing"],
        (
            [
                f"`{row.tool}`",
                row.packed_size,
                ratio(row.mean_ratio(peer)),
                ratio(max(row.ratios(peer).values())),
                *row.speeds,
                *(usage.peak_bytes >> 20 for usage in row.usages),
            ]
            for row in rows
        ),
    )
    if gains := list(_gains(rows)):
        yield markdown(["Over the other nmlzip", "Size", "Worst", "Compressing speed", "Decompressing speed"], gains)
    others = [row for row in rows if row is not peer]
    yield markdown(
        ["File", "Bytes", f"`{peer.tool}`, bytes", *(f"`{row.tool}`" for row in others)],
        (
            [name, size, peer.packed[name], *(ratio(row.ratios(peer)[name]) for row in others)]
            for name, size in peer.sizes.items()
        ),
    )


def _gains(rows: Sequence[Measurement]) -> Iterator[list[object]]:
    for ours, other in product(rows, rows):
        if is_ours(ours.tool) and other.tool == ours.tool.replace(OURS, AGAINST):
            sizes = ours.mean_ratio(other), max(ours.ratios(other).values())
            yield [f"`{ours.tool}`", *map(ratio, sizes), *map(truediv, ours.speeds, other.speeds)]
