"""Each estimator as a weight `slope * c + rest(c)` for a symbol that has been seen `c` times."""

import math
from functools import cache
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

NAMES: Final = ("snml", "kt", "plugin", "laplace")  # in the order of their numbers in a recipe
UNSEEN_SYMBOLS: Final = 0.0  # as a slope: the number of symbols not yet seen in the context, and at least 1

_SNML_SCALE: Final = 1 << 22  # 256 rests, each under e/2 of this, fit an int32
_SNML_SERIES_FROM: Final = 256
_SNML_SETTLED: Final = 4096  # from here on, a constant rest is off by under 2^-28 of the weight


class Weights(NamedTuple):
    slope: float
    unseen_rest: int
    rests: NDArray[np.int32]  # rest(c) - rest(0); the last holds for all higher c
    snml_weights: NDArray[np.float64] = np.zeros(0)  # unrounded, for measuring; the other estimators round nothing


@cache
def weights(name: str) -> Weights:
    if name == "snml":
        excess = _snml_excess()
        rests = (excess * _SNML_SCALE).astype(np.int32)
        unrounded = excess + math.e * np.arange(len(excess))
        return Weights(math.e * _SNML_SCALE, _SNML_SCALE, rests - rests[0], unrounded)
    if name == "plugin":
        return Weights(UNSEEN_SYMBOLS, 1, np.array([0, -1], np.int32))
    return Weights({"kt": 2.0, "laplace": 1.0}[name], 1, np.zeros(1, np.int32))


def _snml_excess() -> NDArray[np.float64]:
    """`E(c) - e c`, where `E(c) = (c + 1)^(c + 1) / c^c`, with no library function that could vary."""
    exact = [(c + 1) ** (c + 1) / c**c - math.e * c for c in range(_SNML_SERIES_FROM)]
    middle = np.arange(_SNML_SERIES_FROM, _SNML_SETTLED + 1) + 0.5
    return np.append(exact, math.e * (1 / 2 - (1 / 24 + 13 / 5760 / (middle * middle)) / middle))
