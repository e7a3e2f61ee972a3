"""Finite classes of coins, each given by its probability of a one, and grids that stand in for all coins."""

import math
from typing import Final

import numpy as np
from numpy.typing import ArrayLike

from nmlzip.theory.lengths import Integers, whole_numbers
from nmlzip.theory.special import LOG2_E, Floats, log_factorial_excess, log_sum

GRIDS: Final = ("uniform", "fisher")
_TAIL_WIDTH: Final = 6  # a binomial has mass under 1e-30 farther than this many sqrt(n) from its mean


def coin_bits(theta: ArrayLike, n: ArrayLike, ones: ArrayLike) -> Floats:
    """The length of a sequence with that many ones under the coin `theta`; infinite if it cannot happen."""
    theta, ones = np.asarray(theta, np.float64), np.asarray(ones)
    return _surprise(ones, theta) + _surprise(np.asarray(n) - ones, 1 - theta)


def best_member_bits(coins: ArrayLike, n: int, ones: int) -> float:
    return float(coin_bits(_members(coins), n, ones).min())


def naming_bits(coins: ArrayLike, prior: ArrayLike | None = None) -> Floats:
    """`-log w` for each coin. The prior's weights need not add up to 1, and None makes them equal."""
    count = len(_members(coins))
    weights = np.ones(count) if prior is None else np.asarray(prior, np.float64)
    if weights.shape != (count,) or not (np.isfinite(weights).all() and weights.min() > 0):
        raise ValueError(f"a prior needs one weight above 0 for each of the {count} coins")
    logarithms = np.log2(weights)
    return log_sum(logarithms) - logarithms


def two_part_bits(coins: ArrayLike, n: int, ones: int, prior: ArrayLike | None = None) -> float:
    """Name one coin in `-log w` bits, then use it: the coin for which that is shortest in all."""
    return float((naming_bits(coins, prior) + coin_bits(coins, n, ones)).min())


def bayes_bits(coins: ArrayLike, n: int, ones: int, prior: ArrayLike | None = None) -> float:
    """The length under the mixture of the coins."""
    lengths = naming_bits(coins, prior) + coin_bits(coins, n, ones)
    return -log_sum(-lengths) if np.isfinite(lengths).any() else math.inf


def kl_divergence(theta: ArrayLike, other: ArrayLike) -> Floats:
    """The bits per toss that are lost by coding the coin `theta` as if it were `other`."""
    return coin_bits(other, 1, theta) - coin_bits(theta, 1, theta)


def fisher_approximation(theta: ArrayLike, step: ArrayLike) -> Floats:
    """`I(theta) step^2 / 2` in bits, which `kl_divergence(theta, theta + step)` approaches for small steps."""
    theta = np.asarray(theta, np.float64)
    return LOG2_E * np.square(step) / (2 * theta * (1 - theta))


def log_type_weight(n: int, ones: ArrayLike) -> Floats:
    """`log` of the chance that the coin `ones / n` gives exactly that many ones in `n` tosses."""
    return log_factorial_excess(n) - log_factorial_excess(ones) - log_factorial_excess(n - np.asarray(ones))


def two_part_regret(coins: ArrayLike) -> float:
    """Naming the best member costs the same on every sequence."""
    return math.log2(len(_members(coins)))


def class_complexity(coins: ArrayLike, n: int, given: tuple[int, int] = (0, 0)) -> float:
    """`log sum_x max_i P_i(x)`: the regret of NML against the best member, on every sequence.

    `given` counts earlier tosses `y` and their ones. It is then `log sum_x max_i P_i(yx) / max_i P_i(y)`.
    """
    members, (earlier, ones) = _members(coins), given
    cuts, before = (_territories(members, earlier + n) - ones).clip(0, n + 1), coin_bits(members, earlier, ones)
    weights = np.exp2(before.min() - before)
    chances = (weights[i] * _chance(members[i], n, *cuts[i : i + 2]) for i in np.flatnonzero(weights))
    return max(0.0, math.log2(sum(chances)))


def confusion(coins: ArrayLike, n: int) -> float:
    """The sum over members of the chance that another member fits their data best."""
    members = _members(coins)
    cuts = _territories(members, n)
    return sum(_chance(theta, n, 0, cuts[i]) + _chance(theta, n, cuts[i + 1], n + 1) for i, theta in enumerate(members))


def bayes_worst_regret(coins: ArrayLike, n: int) -> float:
    """The equal mixture's largest regret against the best member."""
    members = _members(coins)
    cuts = _territories(members, n)
    # The coins 0 and 1 give one sequence each, even where they have no rival.
    low, high = np.where(members == 1, np.maximum(cuts[:-1], n), cuts[:-1]), np.where(members == 0, 0, cuts[1:] - 1)
    owns = low <= high
    theta, low, high = members[owns], low[owns], high[owns]

    def rivalry(ones: Integers) -> Floats:
        """`sum_k P_k / P_best`, which is convex within one member's territory."""
        return np.exp2(coin_bits(theta, n, ones) - coin_bits(members[:, None], n, ones)).sum(axis=0)

    while (low < high).any():
        middle = (low + high) // 2
        falling = rivalry(np.minimum(middle + 1, high)) < rivalry(middle)
        low, high = np.where(falling, middle + 1, low), np.where(falling, high, middle)
    return math.log2(len(members) / rivalry(low).min())


def grid(kind: str, size: int) -> Floats:
    """Coins spaced evenly (`uniform`), or with a density proportional to `sqrt(I)` (`fisher`)."""
    if kind not in GRIDS:
        raise ValueError(f"there is no grid {kind!r}; choose from {', '.join(GRIDS)}")
    even = (np.arange(size) + 0.5) / size
    return even if kind == "uniform" else np.sin(math.pi / 2 * even) ** 2


def grid_size(n: int) -> int:
    """`ceil(sqrt(n))`, and at least 1."""
    return math.isqrt(max(n, 1) - 1) + 1


def grid_regret(points: ArrayLike, n: int, ones: ArrayLike) -> Floats:
    """The regret against the best of all coins, for naming the best grid point and then coding with it."""
    members, ones = _members(points), np.asarray(ones)
    best = members[np.searchsorted(_territories(members, n), ones, side="right") - 1]
    return two_part_regret(members) + n * kl_divergence(ones / max(n, 1), best)


def grid_worst_regret(points: ArrayLike, n: int) -> float:
    """The largest `grid_regret`. It is convex within each point's territory, so only their ends are tried."""
    cuts = _territories(_members(points), n)
    return float(grid_regret(points, n, np.clip(np.append(cuts, cuts - 1), 0, n)).max())


def _members(coins: ArrayLike) -> Floats:
    members = np.sort(np.asarray(coins, np.float64), axis=None)
    if not (members.size and members[0] >= 0 and members[-1] <= 1 and np.diff(members).all()):
        raise ValueError("a class needs one or more different probabilities, each from 0 to 1")
    return members


def _surprise(times: ArrayLike, probability: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return -np.asarray(times) * np.log2(np.where(times, probability, 1.0))


def _territories(members: Floats, n: int) -> Integers:
    """Member `i` fits best when the number of ones is at least `cuts[i]` and below `cuts[i + 1]`."""
    n = int(whole_numbers(n))
    with np.errstate(divide="ignore", invalid="ignore"):
        per_zero = -np.diff(np.log1p(-members))
        ties = n * per_zero / (per_zero + np.diff(np.log(members)))
    ties[members[1:] == 1] = max(n - 1, 0)  # the coin 1 fits only the sequence of all ones
    return np.concatenate([[0], np.floor(ties).astype(np.int64) + 1, [n + 1]])


def _chance(theta: float, n: int, start: int, stop: int) -> float:
    """That `n` tosses give at least `start` ones and fewer than `stop`."""
    reach = _TAIL_WIDTH * math.sqrt(n) + 1
    ones = np.arange(max(start, int(n * theta - reach)), min(stop, int(n * theta + reach) + 1))
    return float(np.exp2(log_type_weight(n, ones) - n * kl_divergence(ones / max(n, 1), theta)).sum())
