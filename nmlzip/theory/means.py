"""Mean lengths under a known source: Rissanen's redundancy (eq. 3 and 14 to 16), and his remark on richer classes."""

from collections.abc import Sequence

import numpy as np

from nmlzip.theory.coins import kl_divergence, log_type_weight
from nmlzip.theory.selection import fit_and_penalty
from nmlzip.theory.special import log_sum, phi


def overfit_bits(source: Sequence[float], n: int) -> float:
    """By how much the best fit of `n` symbols is shorter on average than the memoryless source that made them.

    NML's mean redundancy is `log C` less this. Each symbol's count is binomial, so no sum over all counts is needed.
    """
    counts, bits = np.arange(n + 1), 0.0
    for chance in filter(None, source):
        weights = np.exp2(log_type_weight(n, counts) - n * kl_divergence(counts / n, chance))
        bits += float(weights @ (phi(counts) - counts * np.log2(n * chance)))
    return bits


def chain_overfit_bits(repeat: float, n: int) -> float:
    """The same against the fair coin, where the first toss is fair and each later one repeats with that chance."""
    after_zero, after_one = np.array([0.5, 0.0]), np.array([0.0, 0.5])  # by the number of ones so far
    for _ in range(n - 1):
        zero, one = repeat * after_zero + (1 - repeat) * after_one, (1 - repeat) * after_zero + repeat * after_one
        after_zero, after_one = np.append(zero, 0), np.append(0, one)
    return float((after_zero + after_one) @ (n * kl_divergence(np.arange(n + 1) / n, 0.5)))


def richer_code_regrets(n: int, order: int) -> tuple[float, float]:
    """The regret of that order's NML against the best coin: its mean over the code's own data, and its worst."""
    fits = fit_and_penalty(n, order)[0]
    lengths = fits + log_sum(-fits)
    regrets = lengths - fit_and_penalty(n, 0)[0]
    return float(np.exp2(-lengths) @ regrets), float(regrets.max())
