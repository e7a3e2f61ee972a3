"""Conditional NML's normaliser, against sums that are written out."""

import math
from fractions import Fraction

import numpy as np
import pytest

from nmlzip.theory import parametric_complexity
from nmlzip.theory.conditional import complexity_given


def convolved(seen, n):
    """In whole numbers: `totals[k]` adds up `prod c^c` over all ways to go on for `k` symbols."""
    totals = [1] + [0] * n
    for count in seen:
        weights = [(count + more) ** (count + more) for more in range(n + 1)]
        totals = [sum(math.comb(k, j) * weights[j] * totals[k - j] for j in range(k + 1)) for k in range(n + 1)]
    length = sum(seen)
    ratio = Fraction(totals[n] * length**length, (length + n) ** (length + n) * math.prod(c**c for c in seen))
    return math.log2(ratio.numerator) - math.log2(ratio.denominator)


@pytest.mark.parametrize(
    ("seen", "n"),
    [([1, 0], 1), ([3, 3, 3], 20), ([900, 0, 0, 1], 2), ([0] * 40 + [7], 30), ([500, 300, 2], 60), ([1, 0, 2], 150)],
)
def test_it_is_the_convolution(seen, n):
    assert complexity_given(seen, n, len(seen)) == pytest.approx(convolved(seen, n), abs=1e-9)


@pytest.mark.parametrize(
    ("n", "m"), [(0, 5), (9, 1), (10, 2), (10**5, 256), (10**5, 20_000), (10**4, 10**9), (9, 10**18)]
)
def test_with_nothing_given_it_is_log_c(n, m):
    assert complexity_given([], n, m) == pytest.approx(parametric_complexity(n, m), abs=1e-7)


def test_long_data_pays_half_a_bit_a_parameter_for_each_doubling():
    assert complexity_given(np.arange(1, 6) * 10**6, 45 * 10**6, 5) == pytest.approx(4, abs=1e-3)


def test_the_counts_must_fit_the_alphabet():
    with pytest.raises(ValueError, match="3 different"):
        complexity_given([1, 1, 1], 5, 2)
