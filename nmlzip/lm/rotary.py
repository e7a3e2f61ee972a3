"""The angles of the rotary position embedding, without the system's `pow`, `sin` or `cos`, which vary."""

from decimal import Context, Decimal
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nmlzip.lm.architecture import Architecture
from nmlzip.lm.layout import PAGE

Turn: TypeAlias = NDArray[np.float64]  # cosines, then sines, along the first axis
_TWO_PI: Final = 6.283185307179586
_TERMS: Final = 24


def frequencies(shape: Architecture) -> NDArray[np.float64]:
    """In radians for each position, at most 1; zero in the padding."""
    exact, half = Context(prec=30, traps=[]), shape.head_size // 2
    logarithm = exact.ln(Decimal.from_float(shape.rotary_base))
    result = np.zeros(shape.head_width // 2)
    result[:half] = [float(exact.exp(exact.divide(exact.multiply(logarithm, -pair), half))) for pair in range(half)]
    if shape.rotary_scaling:
        factor, low, high, context = shape.rotary_scaling
        kept = ((result * context / _TWO_PI - low) / (high - low)).clip(0, 1)
        result = result * kept + result * (1 - kept) / factor
    return result


def _compose(first: Turn, second: Turn) -> Turn:
    return np.array([first[0] * second[0] - first[1] * second[1], first[0] * second[1] + first[1] * second[0]])


class Rotary:
    """Walks through the pages of one block."""

    def __init__(self, shape: Architecture) -> None:
        angles = frequencies(shape)
        self._start = np.array([np.ones_like(angles), np.zeros_like(angles)])
        step = self._start
        for term in range(_TERMS, 0, -1):  # the series of exp(i * angle), from within
            step = np.array([1 - step[1] * angles / term, step[0] * angles / term])
        turns = [self._start]
        for _ in range(PAGE):
            turns.append(_compose(turns[-1], step))
        self._within, self._page = np.stack(turns[:PAGE], axis=1), turns[PAGE]

    def next_page(self) -> NDArray[np.float32]:
        """For each position: the cosines, then the sines."""
        turns, self._start = _compose(self._start, self._within), _compose(self._start, self._page)
        return np.ascontiguousarray(turns.swapaxes(0, 1), np.float32)
