"""Small records, each compressed by itself with a dictionary. The first half of a file's lines trains that."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final, TypeAlias

import nmlzip
from benchmarks.bench import NMLZIP, Bench, Inputs, checked, shell, timed, write_files
from benchmarks.results import Measurement
from benchmarks.tables.cases import case_table, means, milliseconds_each
from benchmarks.tools import AGAINST, OURS, ZSTD_DICTIONARY

Coder: TypeAlias = tuple[Callable[[bytes], bytes], Callable[[bytes], bytes]]

_TRAINERS: Final = {OURS: NMLZIP, "zstd": "zstd -q"}
_ZSTD_DICTIONARY_SIZE: Final = 110 << 10  # the command's default
_WARM_SIZE: Final = 1000
_WARM_REPEATS: Final = 5


def _halves(lines: Sequence[bytes]) -> tuple[list[bytes], list[bytes]]:
    records = [line.rstrip(b"\r\n") for line in lines]
    return records[: len(records) // 2], records[len(records) // 2 :]


def _numbered(records: Sequence[bytes]) -> dict[str, bytes]:
    return {str(number): record for number, record in enumerate(records)}


def _train(program: str, samples: Sequence[bytes]) -> tuple[bytes, float]:
    """A dictionary, and the CPU seconds that it took."""
    with TemporaryDirectory() as scratch:
        write_files(folder := Path(scratch, "samples"), _numbered(samples))
        usage = shell(f'{program} --train -o ../given "$@"', folder, _numbered(samples))
        return Path(scratch, "given").read_bytes(), usage.cpu_seconds


def measure(bench: Bench) -> Iterator[Measurement]:
    ours = [tool for tool in bench.nmlzips(options="-T1 --given ../given") if tool.family != AGAINST]
    tools, count = bench.chosen([*ours, ZSTD_DICTIONARY]), bench.scale.records
    for name, lines in bench.lines().items():
        samples, later = _halves(lines)
        records = _numbered(later[:: max(len(later) // count, 1)][:count])
        for tool in tools:
            dictionary, seconds = _train(_TRAINERS[tool.family], samples)
            extras = {"dictionary_bytes": len(dictionary), "training_seconds": seconds}
            yield bench.measure(name, tool, records, dictionary)._replace(extras=extras)


def show(rows: Sequence[Measurement]) -> Iterator[str]:
    def figures(row: Measurement) -> list[float]:
        dictionary = row.extras["dictionary_bytes"], row.extras["training_seconds"]
        return [len(row.sizes), *dictionary, *(usage.cpu_seconds for usage in row.usages)]

    header = ["Lines of", "Records", "Dictionary, bytes", "Train, s", "Compress, s", "Decompress, s"]
    yield case_table(rows, header, figures)
    yield from means(rows, "all files")


def _coders(bench: Bench, samples: list[bytes]) -> Iterator[tuple[str, Coder]]:
    for level in bench.our_levels():
        given = nmlzip.train(samples)
        coder = partial(nmlzip.compress, given=given, level=level), partial(nmlzip.decompress, given=given)
        yield f"{OURS} -{level}", coder
    if "zstd" in bench.families:
        import zstandard

        dictionary = zstandard.train_dictionary(_ZSTD_DICTIONARY_SIZE, samples)
        for level in 3, 19:
            compressor = zstandard.ZstdCompressor(level, dictionary, write_checksum=True)
            yield f"zstd -{level}", (compressor.compress, zstandard.ZstdDecompressor(dictionary).decompress)


def _warm_trip(case: str, tool: str, coder: Coder, records: Inputs) -> Measurement:
    compress, decompress = coder
    packed, there = timed(lambda: {name: compress(record) for name, record in records.items()})
    restored, back = timed(lambda: {name: decompress(record) for name, record in packed.items()})
    return checked(case, tool, records, packed, restored, there, back)


def measure_warm(bench: Bench) -> Iterator[Measurement]:
    """A record is as many later lines as make 1,000 bytes. Only the first of the trips has to load the dictionary."""
    for name, lines in bench.lines().items():
        samples, later = _halves(lines)
        text = b"\n".join(later)[: _WARM_SIZE * bench.scale.records]
        records = _numbered([text[start : start + _WARM_SIZE] for start in range(0, len(text), _WARM_SIZE)])
        for tool, coder in _coders(bench, samples):
            yield bench.best(partial(_warm_trip, name, tool, coder, records), _WARM_REPEATS)


def show_warm(rows: Sequence[Measurement]) -> Iterator[str]:
    header = ["Lines of", "Compress, ms a record", "Decompress, ms a record"]
    yield case_table(rows, header, lambda row: milliseconds_each(row, len(row.sizes)))
