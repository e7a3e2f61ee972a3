"""The command, as a whole process: start-up counts."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from timing import run

from nmlzip.cli.theory import theory
from parts.figures import Figure, TenfoldCheck, size_name
from parts.workload import LONG_SECONDS, Workload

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
        ours, theirs = Path(f"{file}.nml"), Path(f"{file}.xz")
        cases = [
            ("nmlzip FILE", (), ["-f", file], ["-f", file], os.devnull, os.devnull),
            ("nmlzip in a pipe", IN_A_PIPE, [], [], file, file),
            ("nmlzip -l", (), ["-l", ours], ["-l", theirs], os.devnull, os.devnull),
            ("nmlzip -d FILE", (), ["-df", ours], ["-df", theirs], os.devnull, os.devnull),
            ("nmlzip -d in a pipe", IN_A_PIPE, ["-d"], ["-d"], ours, theirs),
            ("nmlzip -t", (), ["-t", ours], ["-t", theirs], os.devnull, os.devnull),
            ("nmlzip -d --recover", (), ["-dc", "--recover", ours], ["-dc", theirs], os.devnull, os.devnull),
        ]
        for feature, wrapper, our_words, their_words, our_source, their_source in cases:
            seconds = _seconds([*wrapper, *OURS, *our_words], our_source)
            peer_seconds = _seconds([*wrapper, *XZ, *their_words], their_source)
            is_decoding = " -d" in feature or " -t" in feature
            yield check(Figure(feature, size_name(size), seconds, "xz -9", peer_seconds, is_decoding=is_decoding), size)


def tools(workload: Workload) -> Iterator[Figure]:
    """report, compare, corpus and theory."""
    check, page = TenfoldCheck(), workload.scratch / "page.html"
    for size in workload.scale.sizes:
        file = workload.usual_file(size)
        xz = _seconds([*XZ, "-c", file])
        commands = {"report": ["report", "-T1", file], "compare --coders xz": ["compare", "--coders", "xz", file]}
        if size <= workload.scale.largest_for_slow:
            commands["report --html"] = ["report", "-T1", "--html", page, file]
            commands["compare --coders xz --html"] = ["compare", "--coders", "xz", "--html", page, file]
        for feature, words in commands.items():
            yield check(Figure(feature, size_name(size), _seconds([*NMLZIP, *words]), "xz -9", xz), size)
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
    ours, theirs = _seconds([*OURS, "-rf", top]), _seconds([*XZ, "-f", *files])
    packed = [Path(f"{file}.xz") for file in files]
    yield Figure("nmlzip -r", label, ours, "xz -9", theirs, "slower than xz -9" if ours > theirs else "")
    ours, theirs = _seconds([*OURS, "-drf", top]), _seconds([*XZ, "-df", *packed])
    yield Figure("nmlzip -dr", label, ours, "xz -9", theirs, is_decoding=True)
    shutil.rmtree(top)


def _seconds(command: Sequence[str | Path], source: str | Path = os.devnull) -> float:
    """A short run is repeated, as it may have been the one to compile."""
    first = run(command, source).cpu_seconds
    return first if first > LONG_SECONDS else min(first, run(command, source).cpu_seconds)
