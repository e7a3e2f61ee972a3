"""What the default model makes of a block, and at what cost: on noise and runs, and on the first block of each file.

Times are CPU nanoseconds a byte, on one thread. Every round trip is checked.
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import Final

import numpy as np
from timing import cpu_seconds

import nmlzip
from nmlzip.mix.plan import Plan
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options

BLOCK: Final = 1 << 24


def made_up() -> dict[str, bytes]:
    noise = np.random.default_rng(0).bytes(BLOCK)
    return {
        "noise": noise,
        "noise, twice": noise[: BLOCK // 2 - 1] * 2,
        "zeros": bytes(BLOCK),
        "period of 7": noise[:7] * (BLOCK // 7),
        "runs of 4000": np.frombuffer(noise[: BLOCK // 4000], np.uint8).repeat(4000).tobytes(),
    }


def row(data: bytes, level: int) -> str:
    block, options = Block(np.frombuffer(data, np.uint8)), Options(level=level)
    parts = Counter(type(coder).__name__.lower() for coder in Plan(block, options).coders)
    packed = nmlzip.compress(data, level=level)
    if nmlzip.decompress(packed) != data:
        raise SystemExit("a round trip failed")
    actions = (
        lambda: Plan(block, options),
        lambda: nmlzip.compress(data, level=level),
        lambda: nmlzip.decompress(packed),
    )
    times = "".join(f"{cpu_seconds(action) / len(data) * 1e9:11.1f}" for action in actions)
    return f"{level:5}{len(packed):11}{times}  " + ", ".join(f"{count} {name}" for name, count in parts.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--levels", nargs="+", type=int, default=[1, 6, 9])
    arguments = parser.parse_args()
    inputs = made_up() | {path.name: path.read_bytes()[:BLOCK] for path in arguments.files if path.stat().st_size}
    print(f"{'':24}level{'bytes':>11}{'plan':>11}{'compress':>11}{'decompress':>11}  parts")
    for name, data in inputs.items():
        for level in arguments.levels:
            print(f"{name[:23]:24}{row(data, level)}", flush=True)


if __name__ == "__main__":
    main()
