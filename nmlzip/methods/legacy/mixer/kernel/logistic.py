"""Between probabilities and logits, with no library function.

A float's bits, read as an integer, are 2**23 times its logarithm to within 0.09. The weights learn around the error.
"""

from typing import Final

import numpy as np

from nmlzip.kernels.jit import Span, inline
from nmlzip.kernels.lanes import Lanes, convert, load, maximum, minimum, reinterpret, store

LOGIT_LIMIT: Final = 12
BITS_PER_NAT: Final = 12102203  # 2**23 / ln 2
BITS_OF_ONE: Final = 0x3F800000
COUNTER_EDGE: Final = 32800  # just past any int16


@inline
def squash(logit: Lanes) -> Lanes:
    """About `1 / (1 + exp(-logit))`; never 0 or 1, even for NaN."""
    clamped = minimum(maximum(logit, -LOGIT_LIMIT), LOGIT_LIMIT)
    return 1 / (1 + reinterpret(convert(clamped * -BITS_PER_NAT, np.int32) + BITS_OF_ONE, np.float32))


@inline
def squash_one(logit: np.float32) -> np.float32:
    """`squash` of a scalar that is within the limit."""
    bits = np.int32(np.int32(logit * np.float32(-BITS_PER_NAT)) + BITS_OF_ONE)
    return np.float32(1) / (np.float32(1) + reinterpret(bits, np.float32))


@inline
def stretch(counters: Lanes) -> Lanes:
    """The logit of counters, which run from -32768 for "surely 0" to 32767 for "surely 1"."""
    centred = convert(counters, np.float32)
    ones, zeros = reinterpret(COUNTER_EDGE + centred, np.int32), reinterpret(COUNTER_EDGE - centred, np.int32)
    return convert(ones - zeros, np.float32) * (1 / BITS_PER_NAT)


@inline
def add_to(weights: Span, index: int, change: Lanes) -> None:
    store(weights, index, load(weights, index) + change)
