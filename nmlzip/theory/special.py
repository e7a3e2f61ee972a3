"""Logarithms of factorials and their kin, in bits, arranged so that large terms cancel on paper and not in doubles."""

import math
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]

LOG2_E: Final = math.log2(math.e)
LOG2_2PI: Final = math.log2(2 * math.pi)

_SERIES_FROM: Final = 8  # from here on the series below is good to 2e-14
_STIRLING_SERIES: Final = (-691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)


def phi(count: ArrayLike) -> Floats:
    """`c log c` for whole numbers, with `phi(0) = 0`."""
    count = np.asarray(count, np.float64)
    return count * np.log2(np.maximum(count, 1))


def stirling_error(x: ArrayLike) -> Floats:
    """`log Gamma(x)` less Stirling's formula, for `x > 0`."""
    x = np.asarray(x, np.float64)
    error = np.asarray(_stirling_series(x))
    small = x < _SERIES_FROM
    if small.any():
        low = x[small]
        high = low + _SERIES_FROM
        steps = np.log2((low + np.arange(_SERIES_FROM)[:, None]).prod(axis=0))
        error[small] = _stirling(high) + _stirling_series(high) - steps - _stirling(low)
    return error


def log_gamma(x: ArrayLike) -> Floats:
    x = np.asarray(x, np.float64)
    return _stirling(x) + stirling_error(x)


def log_rising(x: ArrayLike, steps: ArrayLike) -> Floats:
    """`log Gamma(x + steps) - log Gamma(x)`, accurate also where `x` is far larger than `steps`."""
    x, steps = np.asarray(x, np.float64), np.asarray(steps, np.float64)
    leading = LOG2_E * ((x - 0.5) * np.log1p(steps / x) - steps) + steps * np.log2(x + steps)
    return leading + stirling_error(x + steps) - stirling_error(x)


def log_factorial_excess(count: ArrayLike) -> Floats:
    """`log(c! e^c / c^c)`, about `log(2 pi c) / 2`: what is left of a factorial once its large terms are gone."""
    count = np.asarray(count, np.float64)
    positive = np.maximum(count, 1)
    return np.where(count > 0, (LOG2_2PI + np.log2(positive)) / 2 + stirling_error(positive), 0.0)


def snml_weight(count: ArrayLike) -> Floats:
    """`E(c) = (c + 1)^(c + 1) / c^c`: the factor by which one more occurrence raises `c^c`."""
    count = np.asarray(count, np.float64)
    return (count + 1) * np.exp(count * np.log1p(1 / np.maximum(count, 1)))


def log_sum(logarithms: ArrayLike) -> float:
    """`log sum 2^x`, without overflow."""
    logarithms = np.asarray(logarithms, np.float64)
    largest = logarithms.max()
    return float(largest + np.log2(np.exp2(logarithms - largest).sum()))


def _stirling(x: Floats) -> Floats:
    return (x - 0.5) * np.log2(x) - LOG2_E * x + LOG2_2PI / 2


def _stirling_series(x: Floats) -> Floats:
    inverse_square = 1 / (x * x)
    total = np.zeros_like(x)
    for coefficient in _STIRLING_SERIES:
        total = total * inverse_square + coefficient
    return LOG2_E * total / x
