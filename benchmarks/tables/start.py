"""What the command costs besides coding: its first run ever, its start, and each of many small files.

These run as a user would run them, on every CPU, so the clock matters as well as the CPU time.
"""

import random
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from benchmarks.bench import Bench
from benchmarks.results import Measurement, by_case, markdown
from benchmarks.tools import XZ, Tool

_PROSE: Final = Path(__file__).parents[2] / "corpora/samples/prose.txt"
_EMPTY_CACHE: Final = 'export NMLZIP_CACHE_DIR="$(dirname "$PWD")/kernels"; '  # a round trip's own, for both ways
_SMALL_SIZES: Final = range(200, 8000)
_START_REPEATS: Final = 10


def _cold(tool: Tool) -> Tool:
    return tool._replace(compress=_EMPTY_CACHE + tool.compress, decompress=_EMPTY_CACHE + tool.decompress)


def _recursive(tool: Tool) -> Tool:
    compress, decompress = (command.replace('"$@"', "-r .") for command in (tool.compress, tool.decompress))
    return tool._replace(compress=compress, decompress=decompress)


def _small_files(count: int) -> dict[str, bytes]:
    """Cut from Python's own library."""
    text = b"".join(path.read_bytes() for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")))
    chance = random.Random(0)
    starts = chance.sample(range(len(text) - _SMALL_SIZES.stop), count)
    return {str(start): text[start : start + chance.choice(_SMALL_SIZES)] for start in starts}


def measure(bench: Bench) -> Iterator[Measurement]:
    nmlzips, peers, prose = bench.chosen(bench.nmlzips(options="")), bench.chosen([XZ]), _PROSE.read_bytes()
    for tool in nmlzips:
        yield bench.measure("the first run ever", _cold(tool), {_PROSE.name: prose})
    for tool in *nmlzips, *peers:
        yield bench.measure("one file of 1 KB", tool, {_PROSE.name: prose[:1000]}, repeats=_START_REPEATS)
    files = _small_files(bench.scale.small_files)
    for tool in *map(_recursive, nmlzips), *peers:
        yield bench.measure(f"{len(files):,} small files", tool, files)


def show(rows: Sequence[Measurement]) -> Iterator[str]:
    yield markdown(
        ["Case", "Tool", "Compress, s", "of CPU", "Decompress, s", "of CPU"],
        (
            [
                case,
                f"`{tool}`",
                *(seconds for usage in row.usages for seconds in (usage.wall_seconds, usage.cpu_seconds)),
            ]
            for case, tools in by_case(rows).items()
            for tool, row in tools.items()
        ),
        labels=2,
    )
