"""Time the Python interfaces against `compress` and `decompress`, a small input against lzma, and two threads.

Usage: python benchmarks/interfaces.py TEXT_FILE [--model mix] [--order K] [--scaling-mb 200]
"""

import argparse
import io
import lzma
import sys
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Final

from timing import cpu_seconds, run

import nmlzip

BATCH_SAMPLES: Final = 4096
SMALL: Final = 1000
ROUNDS: Final = 3


def pieces(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]


def through_compressor(parts: list[bytes], options: dict[str, Any]) -> bytes:
    compressor = nmlzip.Compressor(**options)
    return b"".join([*map(compressor.compress, parts), compressor.flush()])


def through_decompressor(parts: list[bytes]) -> bytes:
    return b"".join(map(nmlzip.Decompressor().decompress, parts))


def write_file(parts: list[bytes], options: dict[str, Any]) -> bytes:
    with nmlzip.open(sink := io.BytesIO(), "w", **options) as file:
        file.writelines(parts)
    return sink.getvalue()


def read_file(stream: bytes, size: int | None) -> bytes:
    """In reads of this size, or with None line by line."""
    with nmlzip.open(io.BytesIO(stream)) as file:
        return b"".join(file if size is None else iter(partial(file.read, size), b""))


def compare(expected: bytes, ways: Mapping[str, Callable[[], bytes]]) -> None:
    """Each way's CPU time against the first's. They take turns, so that a busy spell slows them alike."""
    for name, way in ways.items():
        if way() != expected:
            sys.exit(f"{name} gave other bytes")
    rounds = [[cpu_seconds(way) for way in ways.values()] for _ in range(ROUNDS)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    for name, seconds in zip(ways, best, strict=True):
        print(f"{name:32} {seconds:9.3f} s {seconds / best[0]:6.2f}x")


def time_interfaces(data: bytes, options: dict[str, Any]) -> None:
    stream = nmlzip.compress(data, **options)
    writers = {
        "compress": partial(nmlzip.compress, data, **options),
        "Compressor, 4 KB at a time": partial(through_compressor, pieces(data, BATCH_SAMPLES), options),
        "file, one write": partial(write_file, [data], options),
        "file, 4 KB writes": partial(write_file, pieces(data, BATCH_SAMPLES), options),
        "file, written line by line": partial(write_file, data.splitlines(keepends=True), options),
    }
    readers = {
        "decompress": partial(nmlzip.decompress, stream),
        "Decompressor, 4 KB at a time": partial(through_decompressor, pieces(stream, BATCH_SAMPLES)),
        "file, one read": partial(read_file, stream, -1),
        "file, 4 KB reads": partial(read_file, stream, BATCH_SAMPLES),
        "file, read line by line": partial(read_file, stream, None),
    }
    compare(stream, writers)
    compare(data, readers)


def time_small_input(data: bytes, options: dict[str, Any]) -> None:
    ours = cpu_seconds(partial(nmlzip.compress, data, **options))
    theirs = cpu_seconds(partial(lzma.compress, data))
    print(f"compress of {len(data)} bytes: {ours * 1e3:.2f} ms; lzma: {theirs * 1e3:.2f} ms; {ours / theirs:.2f}x")


def time_threads(data: bytes, size: int, options: dict[str, Any]) -> None:
    """The whole command, by the clock, on the file repeated to this size."""
    command = [sys.executable, "-m", "nmlzip", *(f"--{name}={value}" for name, value in options.items())]
    with tempfile.TemporaryDirectory() as folder:
        plain, packed = Path(folder, "plain"), Path(folder, "packed")
        with plain.open("wb") as file:
            file.writelines(data[: size - start] for start in range(0, size, len(data)))
        for name, flags, files in ("compress", [], (plain, packed)), ("decompress", ["-d"], (packed,)):
            one, two = (run([*command, *flags, f"-T{threads}"], *files).wall_seconds for threads in (1, 2))
            print(f"{name} {size // 10**6} MB: -T1 {one:.1f} s; -T2 {two:.1f} s; {one / two:.2f}x as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--order", type=int)
    parser.add_argument("--scaling-mb", type=int, default=200, help="0 leaves out the timing of threads")
    arguments = parser.parse_args()
    options = {name: value for name in ("model", "order") if (value := getattr(arguments, name)) is not None}
    data = arguments.file.read_bytes()
    time_interfaces(data, options)
    time_small_input(data[:SMALL], options)
    if arguments.scaling_mb:
        time_threads(data, arguments.scaling_mb * 10**6, options)


if __name__ == "__main__":
    main()
