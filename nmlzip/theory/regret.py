"""`W(n, m)`: each model's largest regret over all sequences of `n` symbols, and a sequence that attains it."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, Final

import numpy as np
from numpy.typing import ArrayLike

from nmlzip.theory.complexity import parametric_complexity
from nmlzip.theory.lengths import Integers, alphabet_size, each, whole_numbers
from nmlzip.theory.special import LOG2_E, Floats, log_factorial_excess, log_rising, phi, snml_weight

ESTIMATORS: Final = ("snml", "kt", "plugin", "laplace")
PSEUDOCOUNTS: Final = {"kt": 0.5, "laplace": 1.0}
_EXACT_ROUNDS: Final = 1024  # of sNML's round robin; past them an expansion is good to 1e-7


def worst_case_regret(model: str, n: ArrayLike, m: int) -> Any:
    """The most by which the model's ideal length can exceed that of the best memoryless source in hindsight."""
    formula, m = _formula(model), alphabet_size(m)
    return each(lambda lengths: formula(lengths, m) if m > 1 else np.zeros(len(lengths)), n)


def worst_sequence(model: str, n: int, m: int) -> Integers:
    """`n` symbols on which the model's regret at order 0 is `worst_case_regret`."""
    _formula(model)
    n, m = int(whole_numbers(n)), alphabet_size(m)
    if model == "snml":
        return np.arange(n) % m
    if model == "plugin" and n > 0 and m > 1:
        used, run, _ = _plugin_worst_case(np.array([n]), m)
        return np.append(np.arange(n - run[0]) % used[0], np.full(run[0], m - 1))
    return np.zeros(n, np.int64)


def _dirichlet(n: Integers, m: int, pseudocount: float) -> Floats:
    """The length of a constant sequence. Of the two ways to pair the four Gamma terms, take the one that is stable."""
    others = (m - 1) * pseudocount
    long = log_rising(n + pseudocount, others) - log_rising(pseudocount, others)
    short = log_rising(m * pseudocount, n) - log_rising(pseudocount, n)
    return np.where(n > others, long, short)


def _snml(n: Integers, m: int) -> Floats:
    exact = np.minimum(n, min(_EXACT_ROUNDS * m, int(n[-1])))
    rounds, rest = np.divmod(exact, m)
    regret = _whole_rounds(m)[rounds] + _round_normalisers(rounds, rest, m) - phi(exact)

    def expansion(length: Integers) -> Floats:
        return _dirichlet(length, m, PSEUDOCOUNTS["kt"]) + LOG2_E / 24 * (m * m / (length + (m - 1) / 2) - 1 / length)

    return regret + (expansion(n) - expansion(exact))


@lru_cache(maxsize=16)
def _whole_rounds(m: int) -> Floats:
    return np.append(0.0, _round_normalisers(np.arange(_EXACT_ROUNDS), m, m).cumsum())


def _round_normalisers(rounds: Integers, steps: ArrayLike, m: int) -> Floats:
    """`sum log Z` over the first steps of a round. `Z` rises evenly within it, so the product is a Gamma ratio."""
    weight = snml_weight(rounds)
    rise = snml_weight(rounds + 1) - weight
    return np.log2(rise) * np.asarray(steps) + log_rising(m * weight / rise, steps)


def _plugin(n: Integers, m: int) -> Floats:
    return _plugin_worst_case(n, m)[2]


def _plugin_worst_case(n: Integers, m: int) -> tuple[Integers, Integers, Floats]:
    """How many symbols share the start evenly, the closing run of the last new symbol (or 0), and the regret."""
    used, regret = _concave_maximum(lambda d: log_rising(m - d + 1, d) + _even_split(n, d), np.minimum(n, m - 1))
    run = np.zeros_like(n)
    full = np.flatnonzero(n >= m)
    if full.size:
        length = n[full]
        last, closed = _concave_maximum(
            lambda c: _even_split(length - c, m - 1) + _symbol_gain(c) + np.log2((length - c + 1) / length),
            length - m + 1,
        )
        closed += log_rising(1, m)
        worse = closed > regret[full]
        used[full[worse]], run[full[worse]], regret[full[worse]] = m - 1, last[worse], closed[worse]
    return used, run, regret + log_factorial_excess(n)


def _symbol_gain(count: Integers) -> Floats:
    """`phi(c) - log (c - 1)!`, less the term `c log e`, which cancels over a whole sequence."""
    return np.log2(count) - log_factorial_excess(count)


def _even_split(n: Integers, parts: Integers | int) -> Floats:
    share, larger = np.divmod(n, parts)
    return (parts - larger) * _symbol_gain(share) + larger * _symbol_gain(share + 1)


def _concave_maximum(function: Callable[[Integers], Floats], high: Integers) -> tuple[Integers, Floats]:
    """Where each concave function peaks on the whole numbers from 1 to `high`, and its value there."""
    low = np.ones_like(high)
    while (searching := low < high).any():
        gap = searching + (high - low) // 16  # neighbours would differ by less than their rounding
        left = (low + high - gap) // 2
        values = function(np.stack([left, left + gap]))
        rising = values[0] < values[1]
        low, high = np.where(rising, left + 1, low), np.where(searching & ~rising, left + gap - 1, high)
    return low, function(low)


_FORMULAS: Final[dict[str, Callable[[Integers, int], Floats]]] = {
    "nml": parametric_complexity,
    "snml": _snml,
    "kt": partial(_dirichlet, pseudocount=PSEUDOCOUNTS["kt"]),
    "plugin": _plugin,
    "laplace": partial(_dirichlet, pseudocount=PSEUDOCOUNTS["laplace"]),
    "two-part": partial(_dirichlet, pseudocount=PSEUDOCOUNTS["laplace"]),  # log binom(n + m - 1, n), on every input
}


def _formula(model: str) -> Callable[[Integers, int], Floats]:
    if model not in _FORMULAS:
        raise ValueError(f"there is no formula for model {model!r}; choose from {', '.join(_FORMULAS)}")
    return _FORMULAS[model]
