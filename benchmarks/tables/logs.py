"""A log that is flushed as it is written, through each library's `open`, into memory."""

import gzip
import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import IO, Final, NamedTuple

import nmlzip
from benchmarks.bench import Bench, checked, timed
from benchmarks.results import Measurement
from benchmarks.tables.cases import case_table, means, milliseconds_each
from benchmarks.tools import OURS

_PERIODS: Final = {"every line": 1, "every 100 lines": 100}


class _Library(NamedTuple):
    name: str
    open: Callable[[IO[bytes], str], IO[bytes]]
    decompress: Callable[[bytes], bytes]


def _write(library: _Library, pieces: Sequence[bytes]) -> bytes:
    with library.open(sink := io.BytesIO(), "wb") as log:
        for piece in pieces:
            log.write(piece)
            log.flush()
    return sink.getvalue()


def _trip(case: str, library: _Library, pieces: Sequence[bytes]) -> Measurement:
    packed, there = timed(partial(_write, library, pieces))
    restored, back = timed(partial(library.decompress, packed))
    logs = ({case: log} for log in (b"".join(pieces), packed, restored))
    return checked(case, library.name, *logs, there, back)._replace(extras={"flushes": len(pieces)})


def measure(bench: Bench) -> Iterator[Measurement]:
    libraries = [
        _Library(f"{OURS} -{level}", partial(nmlzip.open, level=level), nmlzip.decompress)
        for level in bench.our_levels()
    ]
    libraries += [_Library("gzip -9", gzip.open, gzip.decompress)] * ("gzip" in bench.families)
    for (when, period), (name, lines) in product(_PERIODS.items(), bench.lines().items()):
        pieces = [b"".join(lines[start : start + period]) for start in range(0, len(lines), period)]
        for library in libraries:
            _trip(name, library, pieces[:2])  # imports, and loads the kernels
            yield bench.best(partial(_trip, f"{name}, {when}", library, pieces))


def show(rows: Sequence[Measurement]) -> Iterator[str]:
    header = ["Log, flushed at", "Write, ms a flush", "Read, ms a flush"]
    yield case_table(rows, header, lambda row: milliseconds_each(row, row.extras["flushes"]))
    for when in _PERIODS:
        yield from means([row for row in rows if row.case.endswith(when)], f"flushed at {when}")
