"""The tail of Student's t distribution, from IEEE arithmetic alone, so that every CPU gets the same bits."""

import numpy as np

from nmlzip.kernels.jit import inline
from nmlzip.methods.shared.numbers import exponent_of, floor, power_of_two

LN2 = 0.6931471805599453
SQRT2 = 1.4142135623730951
SMALLEST_LOG = -600.0
CENTRE = 9.0  # the square of the t below which the series is used
FRACTION_PAIRS = 18


@inline
def exp(value: float) -> float:
    """For values up to 0. Those below SMALLEST_LOG count as that."""
    value = max(value, SMALLEST_LOG)
    octaves = floor(value * (1 / LN2) + 0.5)
    rest, result = value - octaves * LN2, 1.0
    for power in range(13, 0, -1):
        result = 1 + result * (rest * (1 / power))
    return result * power_of_two(octaves)


@inline
def _log_of_ratio(ratio: float) -> float:
    """`log((1 + ratio) / (1 - ratio))`, for `abs(ratio) < 0.18`."""
    series = 0.0
    for power in range(21, 0, -2):
        series = 1 / power + series * (ratio * ratio)
    return 2 * ratio * series


@inline
def log(value: float) -> float:
    octaves = exponent_of(value * SQRT2)
    near_one = value * power_of_two(-octaves)
    return octaves * LN2 + _log_of_ratio((near_one - 1) / (near_one + 1))


@inline
def _log1p(value: float) -> float:
    return _log_of_ratio(value / (2 + value)) if value < 0.4 else log(1 + value)


@inline
def _central_series(share: float, freedom: float) -> float:
    """The hypergeometric function F((freedom + 1) / 2, 1; 3 / 2; share), for `share < 1 / 2`."""
    term = result = 1.0
    twice = 0.0
    while term > 2.0**-54:
        term *= share * (freedom + 1 + twice) / (3 + twice)
        result += term
        twice += 2
    return result


@inline
def _tail_fraction(ratio: float, freedom: float) -> float:
    """F(1 / 2, 1; freedom / 2 + 1; -ratio), by Gauss's continued fraction. All its terms are positive."""
    half, above, below = freedom / 2, 1.0, 1.0
    for pair in range(FRACTION_PAIRS, 0, -1):
        base = half + 2 * pair
        even = ratio * pair * (half + pair - 0.5) / ((base - 1) * base)
        odd = ratio * (pair - 0.5) * (half + pair - 1) / ((base - 2) * (base - 1))
        below = above + even * below
        above = below + odd * above
    return below / above


@inline
def log_tail(t: float, freedom: float, norm: float) -> float:
    """The natural logarithm of P(T > t), where `norm` is 1 / B(1 / 2, freedom / 2)."""
    square = t * t
    share, log_height = square / (freedom + square), -freedom / 2 * _log1p(square / freedom)
    if square < min(CENTRE, freedom):
        middle = norm * np.sqrt(share) * exp(log_height) * _central_series(share, freedom)
        return log(0.5 - middle if t > 0 else 0.5 + middle)
    result = log_height + log(norm / (freedom * np.sqrt(share)) * _tail_fraction(freedom / square, freedom))
    return result if t > 0 else log(1 - exp(result))
