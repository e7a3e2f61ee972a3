"""`-m lm` on one thread, beside `-9` and beside the same model in PyTorch.

python benchmarks/lm.py FILE...

Give it prose and source code in UTF-8, of 10 to 100 KB. nmlzip's sizes are whole files, and its times are the CPU time
of the whole command, with loading the model. PyTorch's times leave out its loading.
"""

import statistics
import sys
import tempfile
from pathlib import Path
from typing import Final, NamedTuple

from timing import Usage, run

COMMAND: Final = sys.executable, "-m", "nmlzip", "-T1"
LONGEST_SHORT: Final = 16 << 10


class Trip(NamedTuple):
    size: int
    size_at_9: int
    compressing: Usage
    decompressing: Usage


def round_trip(source: Path) -> Trip:
    with tempfile.TemporaryDirectory() as folder:
        packed, rival, restored = (Path(folder, name) for name in ("packed", "rival", "restored"))
        run([*COMMAND, "-9"], source, rival)
        usages = run([*COMMAND, "-m", "lm"], source, packed), run([*COMMAND, "-d"], packed, restored)
        if restored.read_bytes() != source.read_bytes():
            sys.exit(f"{source} did not round-trip")
        return Trip(packed.stat().st_size, rival.stat().st_size, *usages)


def main(paths: list[Path]) -> None:
    with tempfile.NamedTemporaryFile() as start:  # so that the model is fetched and the kernels are compiled
        Path(start.name).write_bytes(paths[0].read_bytes()[:100])
        round_trip(Path(start.name))
    trips = list(map(round_trip, paths))

    from lm_reference import Reference  # only now, since a child's peak memory includes what its parent held

    reference, short, ratios = Reference(), [], []
    print("file | bytes | lm | -9 | float ideal | bytes a second: compress, PyTorch, decompress, PyTorch | peak MiB")
    for path, (size, size_at_9, compressing, decompressing) in zip(paths, trips, strict=True):
        tokens = reference.tokens(data := path.read_bytes())
        ideal = reference.ideal_bits(tokens) / 8
        scoring, stepping = reference.scoring_seconds(tokens), reference.stepping_seconds(tokens)
        times = compressing.cpu_seconds, scoring, decompressing.cpu_seconds, stepping
        speeds = ", ".join(f"{len(data) / seconds:.0f}" for seconds in times)
        peaks = f"{compressing.peak_bytes >> 20}, {decompressing.peak_bytes >> 20}"
        print(path.name, len(data), size, size_at_9, f"{ideal:.0f}", speeds, peaks, sep=" | ", flush=True)
        short += [size / size_at_9] * (len(data) <= LONGEST_SHORT)
        ratios.append((size / ideal, scoring / compressing.cpu_seconds, stepping / decompressing.cpu_seconds))
    peak = max(usage.peak_bytes for trip in trips for usage in (trip.compressing, trip.decompressing))
    over_ideal, over_scoring, over_stepping = zip(*ratios, strict=True)
    print("\nfigure | geometric mean | least to most | floor | goal")
    for label, values, floor, goal in (
        ("size over -9, up to 16 KB", short, 0.5, 0.4),
        ("size over the float model's ideal length", over_ideal, 1.03, 0.97),
        ("compressing, over PyTorch's scoring", over_scoring, 2, 5),
        ("decompressing, over PyTorch's stepping", over_stepping, 3, 8),
        ("the highest peak of memory, in MiB", [peak / 2**20], 800, 400),
    ):
        if values:
            mean = statistics.geometric_mean(values)
            print(f"{label} | {mean:.3f} | {min(values):.3f} to {max(values):.3f} | {floor} | {goal}")


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])) or sys.exit(__doc__))
