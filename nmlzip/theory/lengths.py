"""Apply a formula to many lengths at once.

Counts that add up to `N` take fewer than `sqrt(2 N)` distinct values, so a formula is worked out once for each
value, and millions of contexts cost little more than a pass over them.
"""

import operator
from collections.abc import Callable
from typing import Any, Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nmlzip.theory.special import Floats

Integers: TypeAlias = NDArray[np.int64]
Formula: TypeAlias = Callable[[Integers], Floats]  # of distinct positive lengths, in rising order

MAX_LENGTH: Final = 10**18
_COMMON: Final = 1 << 12  # values below this are tallied by direct indexing, and only the rest are sorted


def whole_numbers(values: ArrayLike, name: str = "n") -> Integers:
    """Floats pass if they are whole, so that `1e6` is a length."""
    array = np.asarray(values)
    if array.dtype.kind not in "buifO":
        raise TypeError(f"{name} must be a whole number or an array of them, not {values!r:.40}")
    in_range = array.size == 0 or (array.min() >= 0 and array.max() <= MAX_LENGTH)
    if not in_range or (array.dtype.kind in "fO" and (array % 1).any()):
        raise ValueError(f"{name} must be a whole number from 0 to 10^18")
    return array.astype(np.int64, copy=False)


def alphabet_size(m: int) -> int:
    m = operator.index(m)
    if not 1 <= m <= MAX_LENGTH:
        raise ValueError(f"the alphabet's size must be from 1 to 10^18, not {m}")
    return m


class Histogram(NamedTuple):
    distinct: Integers  # the positive values, in rising order
    frequency: Integers

    def less(self, other: "Histogram") -> "Histogram":
        """A total over it is the difference of the two totals. Its frequencies may be 0 or negative."""
        distinct = np.union1d(self.distinct, other.distinct)
        frequency = np.zeros_like(distinct)
        frequency[np.searchsorted(distinct, self.distinct)] = self.frequency
        frequency[np.searchsorted(distinct, other.distinct)] -= other.frequency
        return Histogram(distinct, frequency)


Multiset: TypeAlias = ArrayLike | Histogram  # the latter saves a pass when several formulas are summed


def tally(values: Integers) -> Histogram:
    values = values.ravel()
    frequency = np.bincount(np.minimum(values, _COMMON))[:_COMMON]
    common = np.flatnonzero(frequency[1:]) + 1
    rare, rare_frequency = np.unique(values[values >= _COMMON], return_counts=True)
    return Histogram(np.concatenate([common, rare]), np.concatenate([frequency[common], rare_frequency]))


def each(formula: Formula, n: ArrayLike) -> Any:
    """The formula at every length, and 0 at length 0: a float for a number, or an array of the same shape."""
    lengths = whole_numbers(n)
    if lengths.ndim == 0:
        return float(formula(lengths[None])[0]) if lengths else 0.0
    distinct, _ = tally(lengths)
    if not distinct.size:
        return np.zeros(lengths.shape)
    values = formula(distinct)
    table = np.zeros(_COMMON + 1)
    table[np.minimum(distinct, _COMMON)] = values
    result = table[np.minimum(lengths, _COMMON)]
    rare = lengths >= _COMMON
    result[rare] = values[np.searchsorted(distinct, lengths[rare])]
    return result


def total(formula: Formula, n: Multiset) -> float:
    """The sum of `each`, without building its array."""
    distinct, frequency = n if isinstance(n, Histogram) else tally(whole_numbers(n, "a count"))
    return float((formula(distinct) * frequency).sum()) if distinct.size else 0.0
