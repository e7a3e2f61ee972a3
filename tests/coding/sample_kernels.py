"""The smallest model there is, and a few vector operations, for testing the machinery."""

import numpy as np

from nmlzip.coding.intervals import code_bit, has_room
from nmlzip.kernels.jit import inline, prefetch, shift_down
from nmlzip.kernels.lanes import convert, count_true, load, maximum, running_total, store, total, where


@inline
def biased_coin(coder, decoding, state):
    while state.position < len(state.bits) and has_room(coder):
        at = state.position
        bit = code_bit(coder, decoding, state.bits[at], state.p_zero, 1 - state.p_zero, at)
        if decoding:
            state.bits[at] = bit
        state.position += 1
    return state.position


@inline
def vector_sums(values, out, start):
    prefetch(values, start + 1000)
    lanes = convert(load(values, start), np.float32)
    lanes *= 0.5
    store(out, 0, running_total(maximum(lanes, 0)))
    out[16] = total(where(lanes < 0, lanes, 1))
    return count_true(lanes > 2)


@inline
def small_top_byte(value):
    return 1 if shift_down((value & 0xFFFF) * 0x0101010101010101, 56) <= 20 else 0
