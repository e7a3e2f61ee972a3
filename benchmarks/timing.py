"""How the scripts in this folder take a time. CPU seconds are steadier than the clock on a busy machine."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Final, NamedTuple

ENOUGH_SECONDS: Final = 0.5  # a shorter run is repeated, and the quickest counts
MOST_RUNS: Final = 200
_PEAK_UNIT: Final = 1 if sys.platform == "darwin" else 1024
# A child's peak memory starts from its parent's, so a small process stands between this one and the command.
_LAUNCHER: Final = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
figures = f"{usage.ru_utime + usage.ru_stime} {time.perf_counter() - start} {usage.ru_maxrss}"
os.write(int(sys.argv[1]), figures.encode())
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Usage(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int  # never below the few MiB of the launcher


def cpu_seconds(action: Callable[[], object], enough: float = ENOUGH_SECONDS) -> float:
    """The CPU time of one call. Call `action` once beforehand if it may compile or import."""
    times: list[float] = []
    while not times or (sum(times) < enough and len(times) < MOST_RUNS):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def run(
    command: Sequence[str | Path],
    source: str | Path = os.devnull,
    sink: str | Path = os.devnull,
    folder: Path | None = None,
) -> Usage:
    """What one whole process uses, its children included, with these files as standard input and output."""
    with open(source, "rb") as stdin, open(sink, "wb") as stdout, TemporaryFile() as figures:
        launcher = [sys.executable, "-IS", "-c", _LAUNCHER, str(figures.fileno())]
        done = subprocess.run(
            [*launcher, *command], stdin=stdin, stdout=stdout, cwd=folder, pass_fds=[figures.fileno()]
        )
        if done.returncode:
            raise subprocess.CalledProcessError(done.returncode, command)
        figures.seek(0)
        cpu, wall, peak = figures.read().split()
    return Usage(float(cpu), float(wall), int(peak) * _PEAK_UNIT)
