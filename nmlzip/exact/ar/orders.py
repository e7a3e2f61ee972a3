"""Choose the order by MDL, from one Gram matrix for each channel."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import Final, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from nmlzip.coding import portable, watch
from nmlzip.exact.ar.method import CONSTANT_UNITS, LARGEST_UNIT, MAX_ORDER, Baseline, centre
from nmlzip.methods.shared.samples import Numbers, Samples
from nmlzip.theory.autoregression import Lengths, least_squares, lengths_by_order, order_dependent_bits

_FRAMES: Final = 1 << 12  # at a time
_HALF_BITS: Final = 16
_SAMPLES_FOR_A_TERM: Final = 4


class Regression(NamedTuple):
    gram: NDArray[
        np.float64
    ]  # in the channel's unit: of the constant, the latest sample and so on, and last the target
    length: int
    baseline: Baseline

    def lengths(self) -> Lengths:
        """By order, and for the samples as they were before they were measured in units."""
        rescaling = self.length * math.log2(self.baseline.unit)
        return Lengths(*(bits[1:] + rescaling for bits in lengths_by_order(self.gram, self.length)))


def _products(rows: Numbers, is_wide: bool) -> NDArray[np.float64]:
    """`rows.T @ rows`. Sums of products of 16-bit halves are exact in floats, however BLAS orders them."""
    if not is_wide:
        whole = rows.astype(np.float64)
        return whole.T @ whole
    high, low = (rows >> _HALF_BITS).astype(np.float64), (rows & (1 << _HALF_BITS) - 1).astype(np.float64)
    cross = high.T @ low
    return (high.T @ high * 2.0**_HALF_BITS + (cross + cross.T)) * 2.0**_HALF_BITS + low.T @ low


def regressions(samples: Samples, channels: int, units: Sequence[int] = ()) -> list[Regression]:
    """One for each channel that has a sample. Its first sample is its origin, and it finds its unit unless told."""
    origins = samples.at(slice(channels))
    grams = np.zeros((channels, MAX_ORDER + 2, MAX_ORDER + 2))
    numbers = np.zeros(MAX_ORDER, np.int64)
    for start in range(0, samples.count, _FRAMES * channels):
        watch.current().check()
        batch = samples.at(slice(start, start + _FRAMES * channels))
        numbers = np.concatenate([numbers[-MAX_ORDER:], batch - origins[np.arange(len(batch)) % channels]])
        windows = sliding_window_view(numbers, MAX_ORDER + 1)
        for channel in range(channels):
            rows = windows[channel::channels]
            sums = rows.sum(axis=0)
            grams[channel, 1:, 1:] += _products(rows, samples.type.width > 2)
            grams[channel, 1:, 0] += sums
            grams[channel, 0] += np.append(len(rows), sums)
    columns = [0, *range(MAX_ORDER, 0, -1), MAX_ORDER + 1]
    return [
        _in_units(gram[np.ix_(columns, columns)], origin - centre(samples.type), unit)
        for gram, (origin, unit) in zip(grams, zip_longest(origins.tolist(), units), strict=False)
    ]


def _own_unit(gram: NDArray[np.float64]) -> int:
    """The least error of any order that has several samples for each of its coefficients."""
    length = int(gram[0, 0])
    terms = np.arange(1, min(MAX_ORDER + 1, 1 + length // _SAMPLES_FOR_A_TERM) + 1)
    variance = (least_squares(gram)[terms] / np.maximum(length - terms, 1)).min()
    return min(max(round(math.sqrt(variance)), 1), LARGEST_UNIT)


def _in_units(gram: NDArray[np.float64], origin: int, unit: int | None) -> Regression:
    length, unit = int(gram[0, 0]), unit or _own_unit(gram)
    scales = np.append(CONSTANT_UNITS, np.full(MAX_ORDER + 1, 1 / unit))
    return Regression(gram * np.outer(scales, scales), length, Baseline(origin, unit))


def best_order(fits: list[Regression]) -> int:
    lengths = sum(order_dependent_bits(fit.gram, fit.length, portable.log2)[1:] for fit in fits)
    return int(np.argmin(lengths))
