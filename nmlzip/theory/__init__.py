"""The mathematics of universal coding, on NumPy. Lengths are in bits, and every `n` may be an array."""

from typing import TYPE_CHECKING

from nmlzip.lazy import exports

if TYPE_CHECKING:
    from nmlzip.theory.complexity import parametric_complexity, rissanen_approximation, szpankowski_approximation
    from nmlzip.theory.markov import markov_complexity
    from nmlzip.theory.regret import worst_case_regret, worst_sequence

__all__ = [
    "markov_complexity",
    "parametric_complexity",
    "regression",
    "rissanen_approximation",
    "szpankowski_approximation",
    "worst_case_regret",
    "worst_sequence",
]

__getattr__ = exports(
    __name__,
    {
        "complexity": "parametric_complexity rissanen_approximation szpankowski_approximation",
        "markov": "markov_complexity",
        "regression": "",
        "regret": "worst_case_regret worst_sequence",
    },
)
