"""What a run was asked for, and the checked round trips from which its tables are made."""

import shlex
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final, NamedTuple, TypeAlias, TypeVar

from benchmarks.results import BenchmarkError, Measurement
from benchmarks.sets import Sets
from benchmarks.timing import Usage, run
from benchmarks.tools import AGAINST, OURS, PEERS, Tool, gzip_like

Inputs: TypeAlias = Mapping[str, bytes]
Result = TypeVar("Result")

_INSTALLED: Final = shutil.which(OURS, path=sysconfig.get_path("scripts"))
NMLZIP: Final = shlex.join([_INSTALLED] if _INSTALLED else [sys.executable, "-m", OURS])
DEFAULT_LEVEL: Final = 6
_OWN_CACHE: Final = 'env NMLZIP_CACHE_DIR="$NMLZIP_CACHE_DIR/against"'  # two versions would evict each other's kernels
_MOST_COMPILING_TRIPS: Final = 3
_USUAL_LINES: Final = "records/earthquakes.jsonl", "records/flights.csv", "records/flights.sql"


class Scale(NamedTuple):
    most_bytes: int  # of one file of a set
    most_lines: int  # of one file of records
    records: int  # compressed with each dictionary
    small_files: int
    swept_files: int


FULL: Final = Scale(-1, 20_000, 200, 5000, 3000)
QUICK: Final = Scale(100_000, 600, 20, 100, 40)


@dataclass(frozen=True)
class Bench:
    sets: Sets
    kernels: Path  # nmlzip's cache during the run
    scale: Scale = FULL
    families: Sequence[str] = (OURS, AGAINST, *PEERS)
    levels: Sequence[int] = ()  # none for each table's own
    against: str | None = None
    repeats: int = 1
    line_files: Sequence[Path] = ()
    roots: Sequence[Path] = ()
    sweep_seconds: float = float("inf")

    def read(self, path: Path) -> bytes:
        with path.open("rb") as file:
            return file.read(self.scale.most_bytes)

    def lines(self) -> dict[str, list[bytes]]:
        """Of each file that has one record on a line."""
        paths = self.line_files or self.sets.paths(*_USUAL_LINES)
        return {path.name: path.read_bytes().splitlines(keepends=True)[: self.scale.most_lines] for path in paths}

    def our_levels(self, usual: Sequence[int] = (DEFAULT_LEVEL,)) -> Sequence[int]:
        return (self.levels or usual) if OURS in self.families else ()

    def nmlzips(self, usual: Sequence[int] = (DEFAULT_LEVEL,), options: str = "-T1") -> list[Tool]:
        """This one and the other take turns at each level, so that a busy spell slows them alike."""
        programs = {OURS: NMLZIP} | ({AGAINST: f"{_OWN_CACHE} {self.against}"} if self.against else {})
        return [
            gzip_like(f"{name} -{level}", ".nml", options, program)
            for level in self.levels or usual
            for name, program in programs.items()
        ]

    def chosen(self, tools: Iterable[Tool]) -> list[Tool]:
        tools = [tool for tool in tools if tool.family in self.families]
        if missing := sorted({tool.family for tool in tools if tool.family in PEERS and not shutil.which(tool.family)}):
            raise BenchmarkError(f"install {' and '.join(missing)}, or name the tools that you have with --tools")
        return tools

    def measure(self, case: str, tool: Tool, inputs: Inputs, given: bytes = b"", repeats: int = 1) -> Measurement:
        return self.best(lambda: round_trip(case, tool, inputs, given), repeats)

    def best(self, trip: Callable[[], Measurement], repeats: int = 1) -> Measurement:
        """The quickest each way. A trip during which nmlzip compiled a kernel does not count."""
        trips: list[Measurement] = []
        compiling = 0
        while len(trips) < max(repeats, self.repeats):
            before, measurement = self._cached(), trip()
            if self._cached() == before:
                trips.append(measurement)
            elif (compiling := compiling + 1) > _MOST_COMPILING_TRIPS:
                raise BenchmarkError(f"{self.kernels} changes at every trip; is another run using it?")
        there, back = map(min, zip(*(each.usages for each in trips), strict=True))
        return trips[0]._replace(compressing=there, decompressing=back)

    def _cached(self) -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in self.kernels.rglob("*")}


def shell(command: str, folder: Path, names: Iterable[str] = ()) -> Usage:
    """Its messages are shown only if it fails."""
    messages = folder.with_name("messages")
    try:
        return run(["sh", "-ec", f"exec 2>&1; {command}", "sh", *names], sink=messages, folder=folder)
    except subprocess.CalledProcessError:
        raise BenchmarkError(f"`{command}` failed: {messages.read_text(errors='replace')[-1000:].strip()}") from None


def write_files(folder: Path, inputs: Inputs) -> None:
    folder.mkdir()
    for name, data in inputs.items():
        (folder / name).write_bytes(data)


def round_trip(case: str, tool: Tool, inputs: Inputs, given: bytes = b"") -> Measurement:
    """One process compresses all the inputs, and another restores them in a folder that has only what it wrote."""
    # No tool may know an input by its suffix, or gzip would skip `.gz` files.
    names = {f"{number}_{Path(name).name[-40:]}_": name for number, name in enumerate(inputs)}
    with TemporaryDirectory() as scratch:
        there, back = Path(scratch, "there"), Path(scratch, "back")
        Path(scratch, "given").write_bytes(given)
        write_files(there, {file: inputs[name] for file, name in names.items()})
        compressing = shell(tool.compress, there, names)
        packed = {file + tool.suffix: (there / (file + tool.suffix)).read_bytes() for file in names}
        write_files(back, packed)
        decompressing = shell(tool.decompress, back, packed)
        restored = {name: (back / file).read_bytes() for file, name in names.items()}
    packed = dict(zip(inputs, packed.values(), strict=True))
    return checked(case, tool.name, inputs, packed, restored, compressing, decompressing)


def checked(case: str, tool: str, inputs: Inputs, packed: Inputs, restored: Inputs, *usages: Usage) -> Measurement:
    if wrong := [name for name in inputs if restored[name] != inputs[name]]:
        raise BenchmarkError(f"{tool} gave back other bytes for {', '.join(wrong)}")
    sizes = ({name: len(data) for name, data in each.items()} for each in (inputs, packed))
    return Measurement(case, tool, *sizes, *usages, {})


def timed(action: Callable[[], Result]) -> tuple[Result, Usage]:
    """In this process, whose peak memory says nothing about one call."""
    cpu, wall = time.process_time(), time.perf_counter()
    return action(), Usage(time.process_time() - cpu, time.perf_counter() - wall, 0)
