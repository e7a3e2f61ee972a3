"""Size and speed on sampled signals, against flac for audio and the best of three coders for arrays.

Usage: python benchmarks/signals.py FOLDER [LEVEL...]

WAV and AIFF files count as audio, and all others as arrays. Every round trip is checked. Times are CPU time on one
thread. Needs the programs flac, xz and zstd, and the Python package pcodec. docs/samples.md lists suitable files.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import Final, NamedTuple

import numpy as np
from pcodec import ChunkConfig, standalone
from timing import run

import nmlzip
from nmlzip.detect.samples.finding import find_samples
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options

AUDIO_SUFFIXES: Final = ".wav", ".aif", ".aiff"


class Result(NamedTuple):
    ratio: float  # of sizes, to the peer
    compress_seconds: float
    decompress_seconds: float


class Row(NamedTuple):
    size: int
    xz_seconds: float
    results: list[Result]


def output_size(command: str, data: bytes) -> int:
    return len(subprocess.run(command.split(), input=data, capture_output=True, check=True).stdout)


def array_peers(data: bytes) -> dict[str, int]:
    """The shuffle and pcodec are given the type that nmlzip finds, and the bytes around the samples for nothing."""
    sizes = {"xz": output_size("xz -9 -T1", data)}
    signal = find_samples(Block(np.frombuffer(data, np.uint8)), Options())
    if signal is not None and signal.type.width in (1, 2, 4, 8):
        samples = np.frombuffer(data[signal.start : signal.stop], str(signal.type))
        sizes["shuffle"] = output_size("zstd -19", samples.view(np.uint8).reshape(len(samples), -1).T.tobytes())
        native = samples.astype(f"{signal.type.kind}{max(signal.type.width, 2)}")
        channels = [native[channel :: signal.grid.channels].copy() for channel in range(signal.grid.channels)]
        sizes["pcodec"] = sum(len(standalone.simple_compress(channel, ChunkConfig())) for channel in channels)
    return sizes


def audio_peers(data: bytes) -> dict[str, int]:
    return {"flac": output_size("flac -8 --no-padding --no-seektable -c -", data)}


def measure(data: bytes, level: int, peer_size: int) -> Result:
    start = time.process_time()
    packed = nmlzip.compress(data, level=level)
    middle = time.process_time()
    if nmlzip.decompress(packed) != data:
        sys.exit("a round trip failed")
    return Result(len(packed) / peer_size, middle - start, time.process_time() - middle)


def cells(rows: list[Row]) -> str:
    size, xz_seconds = sum(row.size for row in rows), sum(row.xz_seconds for row in rows)
    text = ""
    for results in zip(*(row.results for row in rows), strict=True):
        ratios, there, back = zip(*results, strict=True)
        text += f" | {geometric_mean(ratios):5.3f} {xz_seconds / sum(there):5.1f}"
        text += f" {sum(there) / size * 1e9:4.0f} {sum(back) / size * 1e9:4.0f}"
    return text


def table(paths: list[Path], peers: Callable[[bytes], dict[str, int]], levels: list[int]) -> None:
    rows = []
    for path in paths:
        data = path.read_bytes()
        peer, peer_size = min(peers(data).items(), key=lambda pair: pair[1])
        xz_seconds = run(["xz", "-9", "-T1"], source=path).cpu_seconds
        rows.append(Row(len(data), xz_seconds, [measure(data, level, peer_size) for level in levels]))
        print(f"{path.name[:26]:26} {peer:8}{cells(rows[-1:])}", flush=True)
    if rows:
        print(f"{'all':35}{cells(rows)}\n")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    paths = sorted(path for path in Path(sys.argv[1]).iterdir() if path.is_file() and path.stat().st_size)
    levels = [int(level) for level in sys.argv[2:]] or [1, 6, 9]
    for level in levels:  # compile and load the kernels
        for path in paths:
            measure(path.read_bytes()[: 1 << 17], level, 1)
    print("For each level: size over the peer's, speed over xz -9's, ns a byte to compress and to decompress.")
    print(f"{'file':26} {'peer':8}" + "".join(f" | {f'-{level}':21}" for level in levels))
    table([path for path in paths if path.suffix in AUDIO_SUFFIXES], audio_peers, levels)
    table([path for path in paths if path.suffix not in AUDIO_SUFFIXES], array_peers, levels)


if __name__ == "__main__":
    main()
