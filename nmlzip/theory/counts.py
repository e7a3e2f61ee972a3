"""Lengths and bounds that follow from counts alone.

`totals` says how often each context occurs, and `cells` how often each symbol follows each context. Both are integer
arrays of any shape and order, in which zeros are ignored, or their histograms.
"""

from typing import Final

import numpy as np
from numpy.typing import ArrayLike

from nmlzip.theory.complexity import parametric_complexity
from nmlzip.theory.lengths import Multiset, total
from nmlzip.theory.regret import PSEUDOCOUNTS, worst_case_regret
from nmlzip.theory.special import log_gamma, log_rising, phi

_ABSOLUTE_SLACK: Final = 1e-6
_RELATIVE_SLACK: Final = 1e-10


def ml_bits(totals: Multiset, cells: Multiset) -> float:
    """The length under the best source in hindsight."""
    return max(0.0, total(phi, totals) - total(phi, cells))


def bound_bits(model: str, totals: Multiset, m: int) -> float:
    """The model's proven worst regret: each context is a separate memoryless problem."""
    return total(lambda n: worst_case_regret(model, n, m), totals)


def minimax_bits(totals: Multiset, m: int) -> float:
    """`log C`, summed over the visited contexts."""
    return total(lambda n: parametric_complexity(n, m), totals)


def dirichlet_bits(model: str, totals: Multiset, cells: Multiset, m: int) -> float:
    """The ideal length under `kt` or `laplace`."""
    pseudocount = PSEUDOCOUNTS[model]
    return total(lambda n: log_rising(m * pseudocount, n), totals) - total(lambda c: log_rising(pseudocount, c), cells)


def plugin_bits(totals: ArrayLike, cells: ArrayLike, distinct: ArrayLike, completions: ArrayLike, m: int) -> float:
    """The plug-in's ideal length.

    `distinct` and `completions` line up with `totals`. They give the number of different symbols in each context,
    and, read only where that is `m`, the visit (from 1) at which the last of them first appeared.
    """
    full = np.asarray(distinct) == m
    dropped_escapes = np.log2(np.asarray(completions)[full] / np.asarray(totals)[full]).sum()
    return escaping_bits(totals, cells, distinct, m) + float(dropped_escapes)


def escaping_bits(totals: Multiset, cells: Multiset, distinct: Multiset, m: int) -> float:
    """What the plug-in would take if it kept its escape after every symbol had been seen."""
    new_symbols = total(lambda d: log_rising(m - d + 1, d), distinct)
    return total(lambda n: log_gamma(n + 1), totals) - total(log_gamma, cells) + new_symbols


def within(bits: float, bound: float) -> bool:
    """`bits <= bound`, but for rounding: a worst sequence meets its bound exactly. Pass lengths, not differences."""
    return bool(bits <= bound + _ABSOLUTE_SLACK + _RELATIVE_SLACK * abs(bound))
