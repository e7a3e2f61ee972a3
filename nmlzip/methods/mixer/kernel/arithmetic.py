"""Sixteen-bit arithmetic on all 32 lanes at once."""

from typing import Final

import numpy as np

from nmlzip.kernels.jit import Span, inline
from nmlzip.kernels.lanes import Lanes, load_wide, maximum, minimum, reinterpret, rounded_product, saturating_sum, store
from nmlzip.methods.mixer.state import CERTAIN

STATE, GATE, VOTE, NODE, UPPER, FINAL, CURVE = range(7)  # as in `RATES`
COARSE_LIMIT: Final = 4095


@inline
def refined(coarse: Lanes) -> Lanes:
    """Sums are taken in 1/256 of a bit, where they cannot overflow. This gives the usual unit again."""
    return minimum(maximum(coarse, -COARSE_LIMIT), COARSE_LIMIT) << 3


@inline
def squash(logit: Lanes) -> Lanes:
    """The chance of a 1, below CERTAIN. The less likely side gets about `2**-abs(logit) / 2`.

    That is Laplace's distribution and not the logistic one, and takes a third of the time. The weights adapt to it.
    """
    is_negative = logit >> 15
    size = logit ^ is_negative  # below 2**15, so the shift by its whole bits is at most 15
    lesser = CERTAIN // 2 - (size & 2047) * 4
    lesser = reinterpret(reinterpret(lesser, np.uint16) >> reinterpret(size >> 11, np.uint16), np.int16)
    return lesser ^ ((is_negative ^ -1) & (CERTAIN - 1))


@inline
def scaled(error: Lanes, rate: int, dither: int) -> Lanes:
    """`error * rate / 2**19`. The dither, from 0 to 15, lets changes of less than one unit add up."""
    return (rounded_product(error, rate) + dither) >> 4


@inline
def add_to(weights: Span, index: int, change: Lanes) -> None:
    store(weights, index, saturating_sum(load_wide(weights, index), change))


@inline
def descend_gradient(weights: Span, index: int, inputs: Lanes, error: Lanes, dither: int) -> None:
    """For weights that multiply `inputs`, with ONE standing for 1. `error` already holds the learning rate."""
    add_to(weights, index, (rounded_product(inputs, error) + (dither >> 2)) >> 2)
