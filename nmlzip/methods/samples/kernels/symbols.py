"""The simple things that a sample's code is made of: intervals, uniform numbers and adaptive flags."""

import numpy as np

from nmlzip.coding.coder import PRECISION, UNITS
from nmlzip.coding.intervals import code_bit, commit, note, quantile
from nmlzip.kernels.jit import Record, bit_length, divide, inline, shift_down

DIGIT_BITS = 18  # leaves each outcome of a uniform interval 63 or 64 units
FLAG_MEMORY = 1023


@inline
def byte_position(state: Record) -> int:
    return (state.earlier + state.done) * state.spacing


@inline
def code_interval(coder: Record, decoding: bool, state: Record, start: int, width: int) -> None:
    commit(coder, decoding, start, width)
    if not decoding:
        note(coder, byte_position(state), width / (1 << PRECISION), 0)


@inline
def code_uniform(coder: Record, decoding: bool, state: Record, number: int, largest: int) -> int:
    """Code a number from 0 to `largest`, both unsigned, highest digits first."""
    result = 0
    while largest != 0:
        rest = max(bit_length(largest) - DIGIT_BITS, 0)
        outcomes = shift_down(largest, rest) + 1
        digit = divide((quantile(coder) + 1) * outcomes - 1, UNITS) if decoding else shift_down(number ^ result, rest)
        start = divide(digit * UNITS, outcomes)
        code_interval(coder, decoding, state, start, divide((digit + 1) * UNITS, outcomes) - start)
        result |= digit << rest
        largest = (1 << rest) - 1
    return result


@inline
def code_flag(coder: Record, decoding: bool, state: Record, context: int, flag: bool) -> bool:
    """Code a yes or no by how often it was yes in this context."""
    chance, seen = np.float64(state.flag_chances[context]), state.flag_counts[context]
    bit = code_bit(coder, decoding, int(flag), 1 - chance, chance, byte_position(state))
    state.flag_chances[context] = chance + (0.00001 + 0.99998 * bit - chance) / (seen + 1.5)
    state.flag_counts[context] = min(seen + 1, FLAG_MEMORY)
    return bit != 0
