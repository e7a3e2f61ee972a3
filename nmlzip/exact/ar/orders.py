"""Choose the order by MDL, from one Gram matrix for each channel."""

from typing import Final, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from nmlzip.coding import portable, watch
from nmlzip.exact.ar.method import MAX_ORDER, centre
from nmlzip.methods.shared.samples import Numbers, Samples
from nmlzip.theory.autoregression import order_dependent_bits

_FRAMES: Final = 1 << 12  # at a time
_HALF_BITS: Final = 16


class Regression(NamedTuple):
    gram: NDArray[np.float64]  # of the latest sample, the one before it, and so on, and last the target
    length: int


def _products(rows: Numbers, is_wide: bool) -> NDArray[np.float64]:
    """`rows.T @ rows`. Sums of products of 16-bit halves are exact in floats, however BLAS orders them."""
    if not is_wide:
        whole = rows.astype(np.float64)
        return whole.T @ whole
    high, low = (rows >> _HALF_BITS).astype(np.float64), (rows & (1 << _HALF_BITS) - 1).astype(np.float64)
    cross = high.T @ low
    return (high.T @ high * 2.0**_HALF_BITS + (cross + cross.T)) * 2.0**_HALF_BITS + low.T @ low


def regressions(samples: Samples, channels: int) -> list[Regression]:
    grams = np.zeros((channels, MAX_ORDER + 1, MAX_ORDER + 1))
    numbers = np.zeros(MAX_ORDER, np.int64)
    for start in range(0, samples.count, _FRAMES * channels):
        watch.current().check()
        batch = samples.at(slice(start, start + _FRAMES * channels)) - centre(samples.type)
        numbers = np.concatenate([numbers[-MAX_ORDER:], batch])
        rows = sliding_window_view(numbers, MAX_ORDER + 1)
        for channel in range(channels):
            grams[channel] += _products(rows[channel::channels], samples.type.width > 2)
    columns = [*range(MAX_ORDER - 1, -1, -1), MAX_ORDER]
    return [
        Regression(gram[np.ix_(columns, columns)], len(range(channel, samples.count, channels)))
        for channel, gram in enumerate(grams[: samples.count])
    ]


def best_order(fits: list[Regression]) -> int:
    return int(np.argmin(sum(order_dependent_bits(*fit, portable.log2) for fit in fits)))
