"""Measure one coder on one file: compress it to a file, decode that in another process, and compare."""

import platform
import re
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Final, NamedTuple, Self

from nmlzip.comparing.coders import Coder, NMLZipCoder, ProgramCoder, is_language_model
from nmlzip.comparing.measurements import Account, Code, CoderError, Timing
from nmlzip.comparing.results import Row
from nmlzip.comparing.usage import COUNTS_CHILDREN
from nmlzip.comparing.worker import Loading, Worker

BASE_TIMEOUT: Final = 60.0
TIMEOUT_PER_BYTE: Final = 30e-6
LM_TIMEOUT_PER_BYTE: Final = 0.1
RESOLUTION: Final = 0.1  # a program's work cannot be told from noise below this share of its start-up


class Trial(NamedTuple):
    """Carries the data itself, since a cluster need not share a file system."""

    row: Row  # says which file this is
    coder: Coder
    data: bytes
    timeout: float | None = None
    with_theory: bool = True


class RoundTrip(NamedTuple):
    compressed_bytes: int
    encoding: Timing
    decoding: Timing


class Bench:
    """Keeps workers between jobs. Several threads may measure at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._closed = False
        self._idle: dict[Coder, list[Worker]] = defaultdict(list)
        self._busy: set[Worker] = set()
        self._start_ups: dict[Coder, tuple[float, float]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Ends the jobs that are running too."""
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.kill()
            for workers in self._idle.values():
                for worker in workers:
                    worker.close()

    def measure(self, job: Trial) -> Row:
        per_byte = LM_TIMEOUT_PER_BYTE if is_language_model(job.coder) else TIMEOUT_PER_BYTE
        timeout = job.timeout or BASE_TIMEOUT + per_byte * len(job.data)
        try:
            with self._worker(job.coder) as worker, _scratch() as scratch:
                row = _fill(job.row, _round_trip(worker, job.data, Path(scratch), timeout), worker.loading)
                if job.with_theory and isinstance(job.coder, NMLZipCoder) and job.coder.has_theory:
                    row = replace(row, **worker.perform(Account(Path(scratch, "restored")), timeout)._asdict())
        except CoderError as error:
            return replace(job.row, error=str(error), cpu=cpu_name())
        if isinstance(job.coder, ProgramCoder):
            return _less_start_up(row, *self._start_up(job.coder, timeout))
        return row

    def _start_up(self, coder: ProgramCoder, timeout: float) -> tuple[float, float]:
        """What the two commands take on empty input; nothing, if they cannot do that."""
        if coder not in self._start_ups:
            seconds = 0.0, 0.0
            with suppress(CoderError), self._worker(coder) as worker, _scratch() as scratch:
                trip = _round_trip(worker, b"", Path(scratch), timeout)
                seconds = trip.encoding.seconds, trip.decoding.seconds
            self._start_ups[coder] = seconds
        return self._start_ups[coder]

    @contextmanager
    def _worker(self, coder: Coder) -> Iterator[Worker]:
        with self._lock:
            if self._closed:
                raise CoderError("interrupted")
            worker = self._idle[coder].pop() if self._idle[coder] else Worker(coder)
            self._busy.add(worker)
        try:
            yield worker
        finally:
            with self._lock:
                self._busy.remove(worker)
                if worker.alive and not self._closed:
                    self._idle[coder].append(worker)
                else:
                    worker.close()


def measure_alone(job: Trial) -> Row:
    """For executors in other processes, which must be left with no worker of ours."""
    with Bench() as bench:
        return bench.measure(job)


def _scratch() -> tempfile.TemporaryDirectory[str]:
    """On Windows, a coder that has just been killed may still hold a file in it."""
    return tempfile.TemporaryDirectory(prefix="nmlzip-", ignore_cleanup_errors=True)


def _round_trip(worker: Worker, data: bytes, scratch: Path, timeout: float) -> RoundTrip:
    original, packed, restored = scratch / "original", scratch / "packed.z", scratch / "restored"
    original.write_bytes(data)
    with _stage("compressing"):
        encoding = worker.perform(Code(False, original, packed), timeout)
    compressed_bytes = packed.stat().st_size
    original.unlink(missing_ok=True)  # the decoder must manage without it
    with _stage("decompressing"):
        decoding = worker.perform(Code(True, packed, restored), timeout)
    if restored.stat().st_size != len(data) or restored.read_bytes() != data:
        raise CoderError("decompressing gave other bytes")
    return RoundTrip(compressed_bytes, encoding, decoding)


@contextmanager
def _stage(name: str) -> Iterator[None]:
    try:
        yield
    except CoderError as error:
        raise CoderError(f"{name}: {error}") from None


def _fill(row: Row, trip: RoundTrip, loading: Loading) -> Row:
    size, encoding, decoding = trip
    compiling = loading.compile_seconds + encoding.compile_seconds + decoding.compile_seconds
    return replace(
        row,
        verified=True,
        compressed_bytes=size,
        compress_seconds=encoding.seconds,
        decompress_seconds=decoding.seconds,
        compress_runs=encoding.runs,
        decompress_runs=decoding.runs,
        compress_peak_bytes=encoding.peak_bytes,
        decompress_peak_bytes=decoding.peak_bytes,
        startup_seconds=loading.import_seconds,
        compile_seconds=compiling if COUNTS_CHILDREN else None,
        cpu=cpu_name(),
    )


def _less_start_up(row: Row, compressing: float, decompressing: float) -> Row:
    return replace(
        row,
        compress_seconds=max(row.compress_seconds - compressing, RESOLUTION * compressing),
        decompress_seconds=max(row.decompress_seconds - decompressing, RESOLUTION * decompressing),
        startup_seconds=compressing,
    )


@cache
def cpu_name() -> str:
    with suppress(OSError):
        if named := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return named[1]
    return platform.processor() or platform.machine()
