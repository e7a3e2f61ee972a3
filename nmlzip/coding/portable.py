"""Functions that give the same bits on every machine, for any choice that shapes the output.

NumPy's own `log2` and floating-point `sum` vary with the CPU and the release.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

COST_SCALE = 1 << 16


def log2(values: ArrayLike) -> NDArray[np.float64]:
    """The logarithm of positive numbers, within 1e-7."""
    mantissa, exponent = np.frexp(np.asarray(values, np.float64) * 1.4142135623730951)
    scaled = mantissa * 1.4142135623730951  # within a factor sqrt(2) of 1, where the series converges fast
    ratio = (scaled - 1) / (scaled + 1)
    square = ratio * ratio
    series = ratio * (1 + square * (1 / 3 + square * (1 / 5 + square / 7)))
    return np.asarray(exponent - 1 + series * 2.8853900817779268)


def entropy_bits(counts: NDArray[np.integer]) -> NDArray[np.float64]:
    """The order-0 maximum-likelihood length of each histogram along the last axis, summed in integers."""

    def count_log_count(values: NDArray[np.integer]) -> NDArray[np.int64]:
        return values * np.rint(log2(np.maximum(values, 1)) * COST_SCALE).astype(np.int64)

    counts = counts.astype(np.int64)
    return np.asarray((count_log_count(counts.sum(-1)) - count_log_count(counts).sum(-1)) / COST_SCALE)
