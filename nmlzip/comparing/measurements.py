"""The things that a worker does with a coder and a file. Each runs in a process of its own and returns its figures."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Final, NamedTuple

from nmlzip.comparing import usage
from nmlzip.comparing.coders import Coder, NMLZipCoder, ProgramCoder
from nmlzip.comparing.libraries import Transform
from nmlzip.models import registry

# A run is repeated while there are fewer than so many, and they took less than so many seconds together.
REPEATS: Final = ((2, 1.0), (5, 0.1))
COMPLAINT_BYTES: Final = 200


class CoderError(Exception):
    """The coder failed, hung or gave back other bytes."""


class Timing(NamedTuple):
    seconds: float  # CPU time of the quickest run
    runs: int
    peak_bytes: int | None
    compile_seconds: float = 0.0


class Theory(NamedTuple):
    ideal_bits: float | None = None
    regret_bits: float | None = None
    bound_bits: float | None = None
    within_bound: bool | None = None


@dataclass(frozen=True)
class Code:
    """Compress or decompress one file into another."""

    decoding: bool
    source: Path
    target: Path

    def __call__(self, coder: Coder) -> Timing:
        if isinstance(coder, ProgramCoder):
            return self._time_program(coder.decompress if self.decoding else coder.compress)
        return self._time_function(coder.load()[self.decoding])

    def _time_function(self, transform: Transform) -> Timing:
        data = self.source.read_bytes()
        resident = usage.resident_bytes()

        def run() -> float:
            start, seconds, calls = time.process_time(), 0.0, 0
            while seconds <= usage.SHORTEST_TIMING:  # in a virtual machine the clock may not move during a short call
                result = transform(data)
                seconds, calls = time.process_time() - start, calls + 1
            self.target.write_bytes(result)
            return seconds / calls

        times = _repeat(run)
        # nmlzip compiles in a child process, which process_time leaves out.
        return Timing(min(times), len(times), usage.peak_bytes() - resident, usage.children_seconds())

    def _time_program(self, template: str) -> Timing:
        times = _repeat(partial(self._run_program, template))
        return Timing(min(times), len(times), usage.children_peak_bytes())

    def _run_program(self, template: str) -> float:
        # These are scratch files of ours: the names of the user's files never come near a shell.
        source, target = _quoted(self.source), _quoted(self.target)
        command = template.replace("{in}", source).replace("{out}", target)
        self.target.unlink(missing_ok=True)
        with (
            open(os.devnull if "{in}" in template else self.source, "rb") as stdin,
            open(os.devnull if "{out}" in template else self.target, "wb") as stdout,
            tempfile.TemporaryFile() as stderr,
        ):
            start = usage.program_clock()
            if status := subprocess.call(command, shell=True, stdin=stdin, stdout=stdout, stderr=stderr):
                stderr.seek(max(0, stderr.tell() - COMPLAINT_BYTES))
                last_line = stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise CoderError(describe_exit(status) + (f": {last_line}" if last_line else ""))
        if not self.target.is_file():
            raise CoderError("wrote no output file")
        return usage.program_clock() - start


@dataclass(frozen=True)
class Account:
    """The report's figures for one of the theory's models."""

    source: Path

    def __call__(self, coder: NMLZipCoder) -> Theory:
        from nmlzip.reporting.measure import measure

        (row,) = measure([self.source.read_bytes()], [registry.settle(coder.settings)]).rows
        return Theory(row.ideal_bits, row.regret_bits, row.bound_bits, row.within_bound)


def _repeat(run: Callable[[], float]) -> list[float]:
    times: list[float] = []
    while any(len(times) < count and sum(times) < seconds for count, seconds in REPEATS):
        times.append(run())
    return times


def _quoted(path: Path) -> str:
    """For the system's shell. cmd.exe knows only double quotes, which no name can hold."""
    return f'"{path}"' if sys.platform == "win32" else shlex.quote(str(path))


def describe_exit(status: int) -> str:
    return f"killed by signal {-status}" if status < 0 else f"exit status {status}"
