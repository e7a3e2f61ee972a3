"""Compress a file with a model of your own, and set it beside sNML and KT.

python examples/own_model.py FILE
"""

import sys
from pathlib import Path

import numpy as np

import nmlzip


class BackOff:
    """What followed the last byte before, smoothed by how common each byte is overall."""

    def __init__(self) -> None:
        self.overall = np.full(256, 0.05)
        self.following = np.zeros((256, 256))
        self.last = 0

    def predict(self) -> np.ndarray:
        return self.following[self.last] + 6 * self.overall / self.overall.sum()

    def update(self, symbol: int) -> None:
        self.overall[symbol] += 1
        self.following[self.last, symbol] += 1
        self.last = symbol


def main(path: str) -> None:
    data = Path(path).read_bytes()
    packed = nmlzip.compress(data, predictor=BackOff)
    assert nmlzip.decompress(packed, predictor=BackOff) == data

    print(f"{'model':8}{'ideal bits':>12}{'payload bits':>14}{'file bytes':>12}")
    for row in nmlzip.report(data, model=["snml", "kt"], order=1, predictor=BackOff).rows:
        print(f"{row.model:8}{row.ideal_bits:12.1f}{row.payload_bits:14}{row.file_bytes:12}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
