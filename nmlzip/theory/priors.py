"""Rissanen's Theorems 2 and 3 for coins. A type is the set of sequences with the same number of ones."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nmlzip.theory.coins import kl_divergence, log_type_weight
from nmlzip.theory.complexity import parametric_complexity
from nmlzip.theory.special import Floats, log_gamma, log_rising, log_sum, phi


class Exceptions(NamedTuple):
    """The types on which a code's regret is at most `(1 - epsilon) log C`."""

    types: int
    mass: float  # under the canonical prior
    mass_bound: float  # C^-epsilon, proven for every code


def canonical_prior(n: int) -> Floats:
    """`w(j)` for `j = 0..n` ones: the probability that NML gives each type."""
    return np.exp2(log_type_weight(n, np.arange(n + 1)) - parametric_complexity(n, 2))


def type_mixture_regret(n: int, ones: int) -> float:
    """Drawing a type from `w`, then a sequence evenly within it. By Theorem 2 this is NML."""
    arrangements = log_rising(n - ones + 1, ones) - log_gamma(ones + 1)
    return float(arrangements - np.log2(canonical_prior(n)[ones]) - _ml_bits(n, ones))


def coin_mixture_regret(n: int, ones: int) -> float:
    """Drawing a coin `j / n` from `w`, then tossing it. This nears NML only away from the edges."""
    return -log_sum(np.log2(canonical_prior(n)) - n * kl_divergence(ones / n, np.arange(n + 1) / n))


def kt_regret(n: int, ones: ArrayLike) -> Floats:
    """Drawing a coin from Jeffreys' prior, the limit of `w`."""
    zeros = n - np.asarray(ones)
    return log_rising(1, n) - log_rising(0.5, ones) - log_rising(0.5, zeros) - _ml_bits(n, ones)


def fair_coin_regret(n: int, ones: ArrayLike) -> Floats:
    """Of the code that spends `n` bits on every sequence."""
    return n - _ml_bits(n, ones)


def exceptions(regrets: Floats, epsilon: float) -> Exceptions:
    """Theorem 3 for a code, given its mean regret on each type `0..n`."""
    if not 0 < epsilon < 1:
        raise ValueError(f"epsilon must lie between 0 and 1, not {epsilon}")
    n = len(regrets) - 1
    complexity = parametric_complexity(n, 2)
    exceptional = regrets <= (1 - epsilon) * complexity
    return Exceptions(
        int(exceptional.sum()), float(canonical_prior(n)[exceptional].sum()), 2 ** (-epsilon * complexity)
    )


def _ml_bits(n: int, ones: ArrayLike) -> Floats:
    return phi(n) - phi(ones) - phi(n - np.asarray(ones))
