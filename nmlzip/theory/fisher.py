"""Fisher information beyond coins: dice, which have several parameters, and the normal location family.

A die is the list of its sides' probabilities. Its parameters are all of them but the last.
"""

import math
from itertools import product
from typing import Final

import numpy as np
from numpy.polynomial.legendre import leggauss
from numpy.typing import ArrayLike

from nmlzip.theory.special import LOG2_E, Floats

_NODES: Final = 12  # for each parameter of a die
_TAIL_NODES: Final = 60
_TAIL: Final = 10  # standard deviations


def information(die: Floats) -> Floats:
    """The Fisher information matrix of one roll."""
    return np.asarray(np.diag(1 / die[:-1]) + 1 / die[-1])


def divergence(die: Floats, other: Floats) -> float:
    """The bits per roll that are lost by coding `die` as if it were `other`."""
    return float(die @ np.log2(die / other))


def parabola(die: Floats, step: Floats) -> float:
    """`d' I d / 2` in bits, which `divergence(die, die + step)` approaches for small steps."""
    return float(LOG2_E * step[:-1] @ information(die) @ step[:-1] / 2)


def volume(sides: int) -> float:
    """The integral of `sqrt(det I)` over all dice, by quadrature. Each side takes a share `sin^2` of the rest."""
    nodes, weights = leggauss(_NODES)
    total = 0.0
    for places in product(range(_NODES), repeat=sides - 1):
        angles = math.pi / 4 * (1 + nodes[list(places)])
        left = np.append(1.0, np.square(np.cos(angles)).cumprod())
        die = left * np.append(np.square(np.sin(angles)), 1.0)
        element = (math.pi / 4 * weights[list(places)] * left[:-1] * np.sin(2 * angles)).prod()
        total += math.sqrt(np.linalg.det(information(die))) * element
    return float(total)


def normal_shtarkov_sum(n: int, width: float) -> float:
    """`C` for `n` normal numbers of variance 1, whose mean lies within a range of that width."""
    return 1 + width * math.sqrt(n / (2 * math.pi))


def best_normal_density(means: ArrayLike, n: int, width: float) -> Floats:
    """The density of the data's mean under the source that fits it best, of those with a mean from 0 to `width`."""
    distances = np.asarray(means) - np.clip(means, 0, width)
    return np.asarray(math.sqrt(n / (2 * math.pi)) * np.exp(-n * distances**2 / 2))


def integrated_normal_sum(n: int, width: float) -> float:
    """`C` as eq. 23 defines it: the integral of `best_normal_density`, by quadrature."""
    nodes, weights = leggauss(_TAIL_NODES)
    reach = _TAIL / math.sqrt(n)
    pieces = (-reach, reach), (0, width), (width, reach)
    return float(
        sum(
            length / 2 * weights @ best_normal_density(start + length / 2 * (1 + nodes), n, width)
            for start, length in pieces
        )
    )
