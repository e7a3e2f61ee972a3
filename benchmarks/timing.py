"""How the scripts in this folder take a time. CPU seconds are steadier than the clock on a busy machine."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Final, NamedTuple

ENOUGH_SECONDS: Final = 0.5  # a shorter run is repeated, and the quickest counts
MOST_RUNS: Final = 200


class Usage(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int  # never below what this process held when it started the command


def cpu_seconds(action: Callable[[], object], enough: float = ENOUGH_SECONDS) -> float:
    """The CPU time of one call. Call `action` once beforehand if it may compile or import."""
    times: list[float] = []
    while not times or (sum(times) < enough and len(times) < MOST_RUNS):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def run(command: Sequence[str | Path], source: str | Path = os.devnull, sink: str | Path = os.devnull) -> Usage:
    """What one whole process uses, its children included, with these files as standard input and output."""
    with open(source, "rb") as stdin, open(sink, "wb") as stdout:
        start = time.perf_counter()
        with subprocess.Popen(command, stdin=stdin, stdout=stdout) as child:
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return Usage(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss << 10)
