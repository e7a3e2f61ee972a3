"""The speed of the exact codes on one thread, each beside the program that it is held to.

python benchmarks/exact.py FILE...

Each figure is the code's speed over its peer's compression speed, as a geometric mean over the files.
"""

import bz2
import lzma
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Final, NamedTuple

from timing import cpu_seconds, run

import nmlzip

ZPAQ_SAMPLE: Final = 2 << 20  # one block of ctw; zpaq is too slow for whole files


class Target(NamedTuple):
    label: str
    peer: str
    floor: float
    goal: float | None = None


def both_ways(data: bytes, target: Target, peer_seconds: float, **options: object) -> Iterator[tuple[Target, float]]:
    packed = nmlzip.compress(data, **options)
    if nmlzip.decompress(packed) != data:
        sys.exit(f"{target.label} did not round-trip")
    actions = {"compress": partial(nmlzip.compress, data, **options), "decompress": partial(nmlzip.decompress, packed)}
    for way, action in actions.items():
        yield target._replace(label=f"{target.label} {way}"), peer_seconds / cpu_seconds(action)


def zpaq_seconds(data: bytes) -> float:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "sample")
        source.write_bytes(data)
        return run(["zpaq", "add", Path(folder, "sample.zpaq"), source, "-m5", "-t1"]).cpu_seconds


def speeds(data: bytes) -> Iterator[tuple[Target, float]]:
    bzip2, xz = cpu_seconds(partial(bz2.compress, data, 9)), cpu_seconds(partial(lzma.compress, data, preset=9))
    for model in "snml", "kt", "plugin":
        for order, floor in enumerate([1, 1, 0.5]):
            target = Target(f"{model}:{order}", "bzip2 -9", floor, 2 * floor)
            yield from both_ways(data, target, bzip2, model=model, order=order)
    yield from both_ways(data, Target("nml", "xz -9", 0.5), xz, model="nml")
    if shutil.which("zpaq"):
        sample = data[:ZPAQ_SAMPLE]
        yield from both_ways(sample, Target("ctw:3", "zpaq -m5", 1, 3), zpaq_seconds(sample), model="ctw")
    nmlzip.report(data[: 1 << 16])  # compiles
    yield Target("default report", "xz -9", 0.4, 1), xz / cpu_seconds(partial(nmlzip.report, data))


def main(paths: list[str]) -> None:
    ratios: dict[Target, list[tuple[float, str]]] = defaultdict(list)
    for path in map(Path, paths):
        for target, ratio in speeds(path.read_bytes()):
            ratios[target].append((ratio, path.name))
    print(f"{'':22}{'against':10}{'speed':>7}{'floor':>7}{'goal':>6}  slowest")
    for target, found in ratios.items():
        mean, (lowest, name) = statistics.geometric_mean(ratio for ratio, _ in found), min(found)
        print(f"{target.label:22}{target.peer:10}{mean:7.2f}{target.floor:7}{target.goal or '':6}  {lowest:.2f} {name}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1:])
