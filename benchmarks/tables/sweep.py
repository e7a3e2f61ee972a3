"""Real files of this machine, sampled by extension, to find the kinds on which nmlzip loses to `xz -9`."""

import os
import random
import re
import stat
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, islice, zip_longest
from pathlib import Path
from statistics import geometric_mean
from typing import Final

from benchmarks.bench import Bench
from benchmarks.results import Measurement, by_case, markdown, ratio
from benchmarks.tools import XZ, is_ours

SIZES: Final = range(4096, 3_000_001)
_BATCH: Final = 100  # files for one process; the time is looked at between batches
_FEWEST_OF_A_KIND: Final = 3  # rarer extensions are mostly parts of names, and count as one kind together
_MUCH_LARGER: Final = 1.05
_WORST_SHOWN: Final = 15


def extension(path: str) -> str:
    """Without a version's numbers, so that `libz.so.1.2` is `.so`."""
    return os.path.splitext(re.sub(r"(\.\d+)+$", "", os.path.basename(path)))[1].lower() or "none"


def _candidates(roots: Iterable[Path]) -> Iterator[str]:
    for folder, _, names in chain.from_iterable(map(os.walk, roots)):
        for path in (os.path.join(folder, name) for name in names):
            with suppress(OSError):
                status = os.lstat(path)
                if stat.S_ISREG(status.st_mode) and status.st_size in SIZES:
                    yield path


def sample(roots: Iterable[Path]) -> Iterator[tuple[str, bytes]]:
    """The kinds take turns, so the sample is even wherever it is cut. No content comes twice."""
    by_extension, kinds = defaultdict(list), defaultdict(list)
    for path in sorted(set(_candidates(roots))):
        by_extension[extension(path)].append(path)
    for name, paths in by_extension.items():
        kinds[name if len(paths) >= _FEWEST_OF_A_KIND else ""] += paths
    chance, seen = random.Random(0), set()
    shuffled = [chance.sample(paths, len(paths)) for paths in chance.sample(list(kinds.values()), len(kinds))]
    for path in filter(None, chain.from_iterable(zip_longest(*shuffled))):
        with suppress(OSError):
            if (key := hash(data := Path(path).read_bytes())) not in seen:
                seen.add(key)
                yield path, data


def measure(bench: Bench) -> Iterator[Measurement]:
    tools, files = bench.chosen([XZ, *bench.nmlzips()]), islice(sample(bench.roots), bench.scale.swept_files)
    deadline = time.monotonic() + bench.sweep_seconds
    for number in count(1):
        if not (batch := dict(islice(files, _BATCH))):
            return
        yield from (bench.measure(f"batch {number}", tool, batch) for tool in tools)
        if time.monotonic() > deadline:
            return


def show(rows: Sequence[Measurement]) -> Iterator[str]:
    ratios: dict[str, dict[str, float]] = defaultdict(dict)
    for tools in by_case(rows).values():
        if peer := tools.pop(XZ.name, None):
            for tool, row in tools.items():
                ratios[tool] |= row.ratios(peer)
    yield f"Files of {SIZES.start:,} to {SIZES[-1]:,} bytes. Sizes are over that with `{XZ.name}`."
    header = ["Files", "Geometric mean", "Worst", "Larger", "Over 5% larger"]
    yield markdown(["Tool", *header], ([f"`{tool}`", *_summary(found.values())] for tool, found in ratios.items()))
    sizes = {path: size for row in rows for path, size in row.sizes.items()}
    for tool in filter(is_ours, ratios):
        kinds = defaultdict(list)
        for path, size in ratios[tool].items():
            kinds[extension(path)].append(size)
        worst_kinds = sorted(kinds, key=lambda kind: -geometric_mean(kinds[kind]))[:_WORST_SHOWN]
        worst_files = sorted(ratios[tool].items(), key=lambda file: -file[1])[:_WORST_SHOWN]
        yield f"The worst of {len(kinds):,} extensions, and the worst files, for `{tool}`:"
        yield markdown(["Extension", *header], ([f"`{kind}`", *_summary(kinds[kind])] for kind in worst_kinds))
        yield markdown(
            ["File", "Bytes", "Size"], ([f"`{path}`", sizes[path], ratio(size)] for path, size in worst_files)
        )


def _summary(ratios: Iterable[float]) -> list[object]:
    ratios = list(ratios)
    larger = (sum(size > bar for size in ratios) for bar in (1, _MUCH_LARGER))
    return [len(ratios), ratio(geometric_mean(ratios)), ratio(max(ratios)), *larger]
