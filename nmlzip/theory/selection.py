"""Figures of every short binary sequence, and from them Rissanen's second-level NML (eq. 11-13) over orders."""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.theory.complexity import parametric_complexity
from nmlzip.theory.regret import ESTIMATORS, PSEUDOCOUNTS, worst_case_regret
from nmlzip.theory.special import Floats, log_sum, phi, snml_weight

MAX_ENUMERATED_LENGTH: Final = 18
MAX_ENUMERATED_ORDER: Final = 4


class SecondLevel(NamedTuple):
    complexities: list[float]  # the exact log C of each order
    factorised_totals: list[float]  # the probability that each order's fNML score hands out in all
    log_normaliser: float  # log D: what it costs not to know the order


def second_level_nml(n: int, max_order: int) -> SecondLevel:
    """Normalise each order's maximised likelihood over all `2^n` sequences, then the best of those again."""
    if not (1 <= n <= MAX_ENUMERATED_LENGTH and 0 <= max_order <= MAX_ENUMERATED_ORDER):
        raise ValueError(f"enumeration takes 1 to {MAX_ENUMERATED_LENGTH} bits, at orders 0 to {MAX_ENUMERATED_ORDER}")
    fits, penalties = zip(*(fit_and_penalty(n, order) for order in range(max_order + 1)), strict=True)
    complexities = [log_sum(-fit) for fit in fits]
    lengths = np.array(fits) + np.array(complexities)[:, None]
    factorised = np.exp2(-np.add(fits, penalties)).sum(axis=1)
    return SecondLevel(complexities, factorised.tolist(), log_sum(-lengths.min(axis=0)))


def fit_and_penalty(n: int, order: int) -> tuple[Floats, Floats]:
    """`ml_bits`, and `log C` summed over the contexts, of every sequence. Its first bit is its number's highest."""
    sequences = np.arange(1 << n)
    cells = np.zeros((1 << n, 2 << order), np.uint8)
    for position in range(n):  # the zeros above a sequence's highest bit are its history
        cells[sequences, (sequences >> position) % (2 << order)] += 1
    totals = cells[:, ::2] + cells[:, 1::2]
    return phi(totals).sum(axis=1) - phi(cells).sum(axis=1), parametric_complexity(totals, 2).sum(axis=1)


def every_length(model: str, n: int) -> Floats:
    """The ideal length at order 0 of every sequence of `n` bits, numbered in the same way."""
    if model not in ESTIMATORS:
        return np.asarray(fit_and_penalty(n, 0)[0] + worst_case_regret(model, n, 2))
    lengths = np.zeros(1)
    for seen in range(n):
        ones = np.bitwise_count(np.arange(1 << seen)).astype(np.int64)
        counts = np.column_stack([seen - ones, ones])
        if model == "plugin":  # a symbol that has not come takes the escape's count of 1; at first, each takes half
            weights = np.maximum(counts, 1.0)
        else:
            weights = snml_weight(counts) if model == "snml" else counts + PSEUDOCOUNTS[model]
        lengths = (lengths[:, None] + np.log2(weights.sum(axis=1, keepdims=True) / weights)).ravel()
    return lengths
