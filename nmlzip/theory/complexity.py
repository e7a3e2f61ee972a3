"""`log C(n, m)`: the least worst-case regret that any code can have on `n` symbols from an alphabet of `m`."""

import math
from functools import lru_cache
from itertools import accumulate
from typing import Any, Final

import numpy as np
from numpy.typing import ArrayLike

from nmlzip.theory.lengths import Integers, alphabet_size, each
from nmlzip.theory.special import LOG2_2PI, LOG2_E, Floats, log_gamma, log_rising, log_sum

_EXPANSION_FROM: Final = 1000  # where the expansion of C(n, 2) is good to 7e-11
_LARGE_ALPHABET: Final = 256


def parametric_complexity(n: ArrayLike, m: int) -> Any:
    """The exact `log2` of the Shtarkov sum `C(n, m)`, in at most `m` steps at any `n`."""
    m = alphabet_size(m)
    return each(lambda lengths: _log_shtarkov_sum(lengths, m), n)


def rissanen_approximation(n: ArrayLike, m: int) -> Any:
    """Rissanen's eq. 9 for `log C`. It is no bound, and is even negative while `n` is small beside `m`."""
    m = alphabet_size(m)
    fisher_integral = m / 2 * math.log2(math.pi) - log_gamma(m / 2)
    return each(lambda lengths: (m - 1) / 2 * (np.log2(lengths) - LOG2_2PI) + fisher_integral, n)


def szpankowski_approximation(n: ArrayLike, m: int) -> Any:
    """Eq. 9 with the next two terms of Szpankowski's expansion. It is no bound either."""
    m = alphabet_size(m)
    ratio = 2.0 ** log_rising((m - 1) / 2, 0.5) if m > 1 else 0.0
    first = math.sqrt(2) * m * ratio / 3
    second = (3 + m * (m - 2) * (2 * m + 1)) / 36 - (m * ratio) ** 2 / 9
    correction = each(lambda lengths: LOG2_E * (first / np.sqrt(lengths) + second / lengths), n)
    return rissanen_approximation(n, m) + correction


def _log_shtarkov_sum(lengths: Integers, m: int) -> Floats:
    result = np.zeros(len(lengths))
    # The series takes n steps and the recurrence m.
    short = int(np.searchsorted(lengths, m)) if m > _LARGE_ALPHABET else 0
    result[:short] = [_series(n, m) for n in lengths[:short].tolist()]
    if m > 1 and short < len(lengths):
        result[short:] = _recurrence(lengths[short:], m)
    return result


def _recurrence(lengths: Integers, m: int) -> Floats:
    """Kontkanen and Myllymaki's, on the ratios `C(n, j + 1) / C(n, j)`, which cannot overflow."""
    n: Any = lengths.astype(np.float64)
    binary: Any = _binary_sum(lengths)
    if len(lengths) == 1:  # Python's floats are many times quicker than arrays of one
        n, binary = n.item(), binary.item()
    ratios = accumulate(range(1, m - 1), lambda ratio, j: 1 + n / (j * ratio), initial=binary)
    return np.asarray(sum(map(np.log2, ratios)))


def _binary_sum(lengths: Integers) -> Floats:
    n = lengths.astype(np.float64)
    root = np.sqrt(math.pi / 2 * n)
    result = root * (1 + 1 / (12 * n) + 1 / (288 * n * n)) + 2 / 3 - 4 / (135 * n)
    short = lengths < _EXPANSION_FROM
    result[short] = [2.0 ** _series(length, 2) for length in lengths[short].tolist()]
    return result


@lru_cache(maxsize=2 * _EXPANSION_FROM)
def _series(n: int, m: int) -> float:
    """`log` of the sum over `k <= n` of `binom(m - 2 + k, k) n (n - 1) ... (n - k + 1) / n^k`."""
    k = np.arange(n, dtype=np.float64)
    return log_sum(np.append(0.0, np.log2((n - k) / n * (m - 1 + k) / (k + 1)).cumsum()))
