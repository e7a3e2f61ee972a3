"""Code lengths of Gaussian regression under sequential NML, for every order at once. None of them is a bound.

A Gram matrix holds the sums of products of `[regressors..., target]`; order `k` uses the first `k` regressors.
The ridge penalty and the starting sum of squares are both 1.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nmlzip.theory.special import Floats


class Lengths(NamedTuple):
    """In bits, indexed by order."""

    density_bits: Floats  # exact, for the density of the samples
    reference_bits: Floats  # the usual approximation; NaN where the fit is perfect


def _eliminate(gram: Floats, ridge: float) -> tuple[Floats, Floats]:
    """Each regressor's pivot, and each order's least penalised sum of squares. No BLAS, so every CPU agrees."""
    rest = gram + np.diag([*[ridge] * (len(gram) - 1), 0.0])
    pivots, residuals = [], [rest[-1, -1]]
    for column in range(len(gram) - 1):
        pivots.append(max(rest[0, 0], ridge))
        is_new = rest[0, 0] > 1e-14 * gram[column, column]  # or else the regressors before it explain it
        rest = rest[1:, 1:] - (np.outer(rest[1:, 0], rest[0, 1:] / pivots[-1]) if is_new else 0)
        residuals.append(max(rest[-1, -1], 0.0))
    return np.array(pivots), np.array(residuals)


def least_squares(gram: Floats) -> Floats:
    """Each order's residual sum of squares."""
    return _eliminate(gram, 0.0)[1]


def order_dependent_bits(gram: Floats, n: int, log2: Callable[[Any], Floats] = np.log2) -> Floats:
    """`density_bits` less its terms in `n` alone: what MDL minimises."""
    pivots, residuals = _eliminate(gram, 1.0)
    return np.append(0.0, np.cumsum(log2(pivots))) / 2 + (n + 1) / 2 * log2(1 + residuals)


def lengths_by_order(gram: Floats, n: int) -> Lengths:
    """The lengths of `n >= 1` samples."""
    gram = np.asarray(gram, np.float64)
    constant = (n / 2 * math.log(math.pi) + math.lgamma(1 / 2) - math.lgamma((n + 1) / 2)) / math.log(2)
    residuals = least_squares(gram)
    variances = np.where(residuals > 1e-14 * gram[-1, -1], residuals / n, np.nan)
    reference = n / 2 * np.log2(2 * math.pi * math.e * variances) + np.arange(1, len(gram) + 1) / 2 * math.log2(n)
    return Lengths(constant + order_dependent_bits(gram, n), reference)
