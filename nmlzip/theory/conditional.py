"""Conditional NML: the code of `n` more symbols `x` once `y` is known, with `P(x | y) = P_ml(yx) / sum_z P_ml(yz)`.

Its length is what `x` adds to the best fit, `ml_bits(yx) - ml_bits(y)`, plus a regret that is the same for every `x`:
`log sum_z P_ml(yz) / P_ml(y)`. No code has a lower worst case, and with an empty `y` it is `log C`.
"""

import heapq
import math
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nmlzip.theory.lengths import alphabet_size, tally, whole_numbers
from nmlzip.theory.special import LOG2_E, Floats, log_factorial_excess, log_rising

_DEVIATIONS: Final = 9  # so far from its mean, and as many scales of its geometric tail again, a count has no mass
_TAIL_SCALES: Final = 40
_MOST_DIRECT: Final = 1 << 20  # products in a convolution; a longer one goes through the FFT
_DIRECT_FLOOR: Final = 1e-40
_FFT_FLOOR: Final = 1e-14  # above its rounding noise
_MOST_TILTS: Final = 30
_BYTES_A_POWER: Final = 160


class _Series(NamedTuple):
    """The coefficients of a power series from the power `first` on, divided by `2^scale` so that the largest is 1."""

    first: int
    values: Floats
    scale: float

    def __lt__(self, other: object) -> bool:
        return isinstance(other, _Series) and len(self.values) < len(other.values)

    def moments(self) -> tuple[float, float]:
        """The mean and variance of the power, with the coefficients as weights."""
        places, weights = np.arange(len(self.values)), self.values / self.values.sum()
        mean = float(places @ weights)
        return self.first + mean, float(np.square(places - mean) @ weights)


def complexity_given(seen: ArrayLike, n: int, m: int) -> float:
    """Conditional NML's regret on `n` symbols from an alphabet of `m`, where `seen` counts each symbol of `y`.

    A symbol seen `c` times that comes `k` times more has the weight `(c + k)^(c + k) / k!`, and the sum over all `z` is
    the convolution of these weights at `n`. Tilted by `ratio^k`, each becomes a narrow bump, and `n` a likely total.
    """
    n, m, (counts, repeats) = int(whole_numbers(n)), alphabet_size(m), tally(whole_numbers(seen, "a count"))
    length, unseen = int(counts @ repeats), m - int(repeats.sum())
    if unseen < 0:
        raise ValueError(f"the alphabet's size is {m:,}, but {m - unseen:,} different symbols are counted")
    if not n or m == 1:
        return 0.0
    groups = [*zip(counts.tolist(), repeats.tolist(), strict=True), *[(0, unseen)] * bool(unseen)]
    odds = n / (length + m / 2)  # right if the bumps were negative binomials, as they nearly are
    for _ in range(_MOST_TILTS):
        bumps = [(_bump(count, odds, n), times) for count, times in groups]
        mean, variance = np.sum([np.multiply(bump.moments(), float(times)) for bump, times in bumps], axis=0)
        if (mean - n) ** 2 <= 4 * variance:
            break
        odds *= n / mean
    else:
        raise ArithmeticError("the conditional normaliser found no tilt")
    factors = sorted(_power(bump, times, n) for bump, times in bumps)
    while len(factors) > 1:
        heapq.heappush(factors, _product(heapq.heappop(factors), heapq.heappop(factors), n))
    first, values, scale = factors[0]
    return max(0.0, math.log2(values[n - first]) + scale - float(_log_weight(length, n, odds)))


def working_memory(length: int, n: int, m: int) -> int:
    """About the most bytes that `complexity_given` takes after `length` symbols. Few of those leave the bumps wide."""
    odds = n / (length + m / 2)
    return _BYTES_A_POWER * min(n, int(2 * _DEVIATIONS * math.sqrt(n * (1 + odds)) + _TAIL_SCALES * odds))


def _log_weight(count: int, more: ArrayLike, odds: float) -> Floats:
    """`log` of `(c + k)^(c + k) / (c^c k!)`, tilted by `(odds / (1 + odds) / e)^k`, with its large terms cancelled."""
    more = np.asarray(more, np.float64)
    drawn = np.maximum(more, 1)
    gain = count * np.log1p(more / max(count, 1)) + more * (np.log1p(count / drawn) - math.log1p(1 / odds))
    return LOG2_E * gain - log_factorial_excess(more)


def _bump(count: int, odds: float, n: int) -> _Series:
    mean = (count + 0.5) * odds
    reach = _DEVIATIONS * math.sqrt(mean * (1 + odds))
    first, last = max(int(min(mean, n) - reach), 0), min(int(mean + reach + _TAIL_SCALES * (1 + odds)), n)
    weights = _log_weight(count, np.arange(first, last + 1), odds)
    return _trimmed(first, np.exp2(weights - weights.max()), float(weights.max()), _DIRECT_FLOOR)


def _trimmed(first: int, values: Floats, scale: float, floor: float) -> _Series:
    largest = values.max()
    start, last = np.flatnonzero(values > floor * largest)[[0, -1]].tolist()
    return _Series(first + start, values[start : last + 1] / largest, scale + math.log2(largest))


def _product(left: _Series, right: _Series, n: int) -> _Series:
    """Without the powers above `n`."""
    first, size = left.first + right.first, len(left.values) + len(right.values) - 1
    if len(left.values) * len(right.values) <= _MOST_DIRECT:
        values, floor = np.convolve(left.values, right.values), _DIRECT_FLOOR
    else:
        step = 1 << max(size.bit_length() - 3, 1)
        padded = -(-size // step) * step  # a length with small factors
        spectrum = np.fft.rfft(left.values, padded)
        spectrum *= spectrum if left is right else np.fft.rfft(right.values, padded)
        values, floor = np.fft.irfft(spectrum)[:size], _FFT_FLOOR
    return _trimmed(first, values[: n - first + 1], left.scale + right.scale, floor)


def _power(series: _Series, times: int, n: int) -> _Series:
    result = series
    for digit in f"{times:b}"[1:]:
        result = _product(result, result, n)
        result = _product(result, series, n) if digit == "1" else result
    return result


def counts_bits_given(seen: ArrayLike, more: ArrayLike, m: int) -> float:
    """The first part of a two-part code: the counts `more`, by Laplace's rule after `seen`. The two arrays line up.

    With nothing seen, all counts are equally likely.
    """
    seen, more = whole_numbers(seen, "a count"), whole_numbers(more, "a count")
    orderings = log_rising(seen.sum() + m, more.sum()) - log_rising(1, more.sum())
    return max(0.0, float(orderings - (log_rising(seen + 1, more) - log_rising(1, more)).sum()))
