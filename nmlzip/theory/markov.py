"""The exact `log C` of binary Markov chains, with zeros before the start."""

import operator
from typing import Final

import numpy as np

from nmlzip.theory.complexity import parametric_complexity
from nmlzip.theory.selection import MAX_ENUMERATED_LENGTH, MAX_ENUMERATED_ORDER, fit_and_penalty
from nmlzip.theory.special import log_factorial_excess, log_sum

LONGEST_CHAIN: Final = 1 << 16  # at order 1, whose sum takes time in proportion to the square of the length


def markov_complexity(n: int, order: int = 1) -> float:
    """The least worst-case regret on `n` bits against the best binary Markov source of that order.

    Order 1 takes up to 65,536 bits. Orders 2 to 4 go through every sequence, and so take up to 18.
    """
    n, order = operator.index(n), operator.index(order)
    if order == 0:
        return float(parametric_complexity(n, 2))
    if not 0 < order <= MAX_ENUMERATED_ORDER:
        raise ValueError(f"the order must be from 0 to {MAX_ENUMERATED_ORDER}, not {order}")
    longest = LONGEST_CHAIN if order == 1 else MAX_ENUMERATED_LENGTH
    if not 0 <= n <= longest:
        raise ValueError(f"at order {order}, the exact log C takes from 0 to {longest:,} bits, not {n:,}")
    return _first_order(n) if order == 1 else log_sum(-fit_and_penalty(n, order)[0])


def _first_order(n: int) -> float:
    """Sum over `r` steps from 0 to 1, `a` from 0 to 0, `b` from 1 to 1, and the last symbol `e`.

    There are `binom(a + r - e, a) binom(b + r - 1, b)` such sequences. With their best probability, each factor is the
    chance that a coin gives the counts that it was fitted to, times a share for the step whose place is fixed.
    """
    scaled = np.exp2(-log_factorial_excess(np.arange(n + 1)))  # c^c / (c! e^c)
    inverse, counts, total = 1 / scaled, np.arange(n + 1.0), 1.0  # 1 is for the sequence of zeros
    for rises in range(1, (n + 1) // 2 + 1):
        for last in 0, 1:
            falls = rises - last
            if (stays := n - rises - falls) < 0:
                continue
            after_zero, after_one = slice(rises, rises + stays + 1), slice(falls, falls + stays + 1)
            zeros = scaled[: stays + 1] * inverse[after_zero] * scaled[rises]
            ones = scaled[: stays + 1] * inverse[after_one] * scaled[falls]
            if last:  # the last step from a 0 is a rise
                zeros *= rises / counts[after_zero]
            else:
                ones *= falls / counts[after_one]
            total += (zeros * ones[::-1]).sum()
    return float(np.log2(total))
