"""What the command costs besides coding: `python benchmarks/command.py`.

It times start-up against importing NumPy, the first run ever, and `-r` on many small files against `xz -9`.
The small files are cut from Python's own library.
"""

import os
import random
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Final

from timing import Usage, run

NMLZIP: Final = shutil.which("nmlzip", path=sysconfig.get_path("scripts")) or "nmlzip"
REPEATS: Final = 20
SMALL_FILES: Final = 5000
SMALL_SIZES: Final = range(200, 8000)


def show(name: str, usage: Usage, peer: Usage | None = None) -> None:
    line = f"{name:<32} {usage.wall_seconds:7.3f} s, CPU {usage.cpu_seconds:7.3f} s"
    if peer:
        line += f"   {usage.wall_seconds / peer.wall_seconds:.2f} and {usage.cpu_seconds / peer.cpu_seconds:.2f} times"
    print(line, flush=True)


def start_up(text: bytes) -> None:
    Path("small").write_bytes(text[:1000])
    show("first run ever", run([NMLZIP, "small"]))
    show("first decompression", run([NMLZIP, "-t", "small.nml"]))
    commands = {
        "import numpy": [sys.executable, "-c", "import numpy"],
        "nmlzip, 1 KB": [NMLZIP, "-c", "small"],
        "nmlzip -d, 1 KB": [NMLZIP, "-dc", "small.nml"],
        "nmlzip --help": [NMLZIP, "--help"],
    }
    rounds = [[run(command) for command in commands.values()] for _ in range(REPEATS)]
    best = [Usage(*map(min, zip(*usages, strict=True))) for usages in zip(*rounds, strict=True)]
    for name, usage in zip(commands, best, strict=True):
        show(name, usage, best[0])


def small_files(text: bytes) -> None:
    chance, folder = random.Random(0), Path("many")
    folder.mkdir()
    for number in range(SMALL_FILES):
        start = chance.randrange(len(text) - SMALL_SIZES.stop)
        (folder / str(number)).write_bytes(text[start : start + chance.choice(SMALL_SIZES)])
    peer = run(["xz", "-9", "-k", *folder.iterdir()])
    show(f"xz -9, {SMALL_FILES} files", peer)
    for threads in "-T1", "-T0":
        for path in [*folder.glob("*.xz"), *folder.glob("*.nml")]:
            path.unlink()
        show(f"nmlzip -r {threads}", run([NMLZIP, "-r", threads, folder]), peer)
        show(f"nmlzip -rt {threads}", run([NMLZIP, "-rt", threads, folder]))


def main() -> None:
    text = b"".join(path.read_bytes() for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")))
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        # Bytecode is cached, as after any `pip install`.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["NMLZIP_CACHE_DIR"] = os.path.join(scratch, "cache")
        start_up(text)
        small_files(text)


if __name__ == "__main__":
    main()
