"""The command, as a whole process: start-up counts."""

import bz2
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Final

from parts.figures import Figure, TenfoldCheck, Timer, size_name
from parts.workload import Workload
from timing import cpu_seconds, run

from nmlzip.cli.theory import theory

NMLZIP: Final = (sys.executable, "-m", "nmlzip")
OURS: Final = (*NMLZIP, "-T1")
XZ: Final = ("xz", "-9", "-T1", "-k")
IN_A_PIPE: Final = ("sh", "-c", 'cat | "$@" | cat', "sh")
SMALL_FILE_SIZES: Final = (200, 4000)


def interfaces(workload: Workload) -> Iterator[Figure]:
    """The command on a file and in a pipe, with -t, -l and --recover."""
    check = TenfoldCheck()
    for size in workload.scale.sizes:
        file = workload.usual_file(size)
        packed = Path(f"{file}.nml")
        encoding, decoding = _xz_seconds("-f", file), _xz_seconds("-dc", Path(f"{file}.xz"))
        cases = [
            ("nmlzip FILE", [*OURS, "-f", file], os.devnull, encoding),
            ("nmlzip in a pipe", [*IN_A_PIPE, *OURS], file, encoding),
            ("nmlzip -l", [*OURS, "-l", packed], os.devnull, _xz_seconds("-l", Path(f"{file}.xz"))),
            ("nmlzip -d FILE", [*OURS, "-df", packed], os.devnull, decoding),
            ("nmlzip -d in a pipe", [*IN_A_PIPE, *OURS, "-d"], packed, decoding),
            ("nmlzip -t", [*OURS, "-t", packed], os.devnull, decoding),
            ("nmlzip -d --recover", [*OURS, "-dc", "--recover", packed], os.devnull, decoding),
        ]
        for feature, command, source, theirs in cases:
            timer, is_decoding = _timer(workload, size, command, source), " -d" in feature or " -t" in feature
            figure = Figure(feature, size_name(size), timer(), "xz -9", theirs, is_decoding=is_decoding)
            yield check(figure, size, timer)


def tools(workload: Workload) -> Iterator[Figure]:
    """report, compare, corpus and theory."""
    check, page = TenfoldCheck(), workload.scratch / "page.html"
    for size in workload.scale.sizes:
        file = workload.usual_file(size)
        # bzip2 takes time in proportion to its input, as xz does not, so any other growth is compare's own.
        bzip2 = cpu_seconds(partial(_bzip2_round_trip, file), workload.scale.enough_seconds)
        commands = [
            (["report", "-T1"], "xz -9", _xz_seconds("-f", file)),
            (["compare", "--coders", "bzip2"], "bzip2, both ways", bzip2),
        ]
        pages = [[], ["--html", str(page)]] if size <= workload.scale.largest_for_slow else [[]]
        for (words, peer, theirs), html in product(commands, pages):
            timer = _timer(workload, size, [*NMLZIP, *words, *html, file])
            yield check(Figure(" ".join(words + html[:1]), size_name(size), timer(), peer, theirs), size, timer)
    floor = _seconds([sys.executable, "-c", "import numpy"])
    others = [["--help"], ["corpus", "list"], ["corpus", "generate", str(workload.scratch / "sources")]]
    others += [["theory", name, *(["1e9", "256"] if name == "complexity" else [])] for name in theory.commands]
    for words in others:
        yield Figure(" ".join(words[:2]), "", _seconds([*NMLZIP, *words]), "import numpy", floor)


def folder(workload: Workload) -> Iterator[Figure]:
    """A folder of small files, which may take no longer than it takes xz -9."""
    count, (least, most) = workload.scale.small_files, SMALL_FILE_SIZES
    data, top = workload.usual(count * most), workload.scratch / "small"
    top.mkdir()
    files = [top / f"{number:04}" for number in range(count)]
    for number, file in enumerate(files):
        file.write_bytes(data[number * most : number * most + least + number * 997 % (most - least)])
    label = f"{count:,} files"
    ours, theirs = _seconds([*OURS, "-rf", top]), _seconds([*XZ, "-f", *files], runs=1)
    packed = [Path(f"{file}.xz") for file in files]
    yield Figure("nmlzip -r", label, ours, "xz -9", theirs, "slower than xz -9" if ours > theirs else "")
    ours, theirs = _seconds([*OURS, "-drf", top]), _seconds([*XZ, "-df", *packed])
    yield Figure("nmlzip -dr", label, ours, "xz -9", theirs, is_decoding=True)
    shutil.rmtree(top)


def _seconds(command: Sequence[str | Path], source: str | Path = os.devnull, runs: int = 2) -> float:
    """The first run may be the one to compile."""
    return min(run(command, source).cpu_seconds for _ in range(runs))


def _timer(workload: Workload, size: int, command: Sequence[str | Path], source: str | Path = os.devnull) -> Timer:
    return partial(_seconds, command, source, runs=1 if size > workload.scale.largest_for_slow else 2)


@cache
def _xz_seconds(option: str, file: Path) -> float:
    return _seconds([*XZ, option, file], runs=1)


def _bzip2_round_trip(file: Path) -> None:
    bz2.decompress(bz2.compress(file.read_bytes()))
