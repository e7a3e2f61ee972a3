"""Arithmetic on rows of float32, in a fixed order and with no library function.

Rows are rounded to bytes with one scale each. That would lose too much if a few entries were far larger than the rest,
as they are in language models. So both factors of a product are first rotated alike, by a randomised Hadamard
transform, which keeps their dot product and spreads each entry over the whole row.
"""

import math
from typing import Any, Final

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from nmlzip.kernels.jit import I32, Record, Span, bit_length, inline
from nmlzip.kernels.lanes import LANES, Lanes, convert, count_true, load, maximum, minimum, reinterpret, repeat, store
from nmlzip.lm.layout import PANEL

F32: Final = np.float32
LOG2_E: Final = F32(1.442695)
LEAST_POWER: Final = -60  # a product of two such powers is still a normal number
_ROUNDER: Final = F32(3 << 22)  # adding it leaves the nearest integer in the lowest bits
_TINY, _HUGE = F32(2.0**-40), F32(2.0**40)


def _partners(builder: Any, value: Any, distance: int) -> Any:
    order = ir.Constant(ir.VectorType(I32, LANES), [lane ^ distance for lane in range(LANES)])
    return builder.shuffle_vector(value, value, order)


@intrinsic
def _hadamard(_: Any, value: Any) -> Any:
    """The transform of 16 lanes, without its scale."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = args[0]
        for distance in 1, 2, 4, 8:
            signs = ir.Constant(value.llvm, [-1.0 if lane & distance else 1.0 for lane in range(LANES)])
            lanes = builder.fadd(_partners(builder, lanes, distance), builder.fmul(lanes, signs))
        return lanes

    return value(value), emit


@intrinsic
def largest(_: Any, value: Any) -> Any:
    """The largest of 16 lanes, none of them NaN."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = args[0]
        for distance in 8, 4, 2, 1:
            other = _partners(builder, lanes, distance)
            lanes = builder.select(builder.fcmp_ordered(">", lanes, other), lanes, other)
        return builder.extract_element(lanes, I32(0))

    return value.element(value), emit


@inline
def nearest(value: Lanes) -> Lanes:
    """As bytes, for lanes from -127 to 127."""
    return convert(reinterpret(value + _ROUNDER, np.int32), np.int8)


@inline
def power_of_two(exponent: int) -> Any:
    return reinterpret(np.int32(max(exponent, LEAST_POWER) + 127 << 23), F32)


@inline
def exp2(power: Lanes) -> Lanes:
    """Within 0.02%, for powers up to 60. A lower one than LEAST_POWER, or NaN, counts as that."""
    power = maximum(power, LEAST_POWER)
    rounded = power + _ROUNDER
    rest = power - (rounded - _ROUNDER)
    near_one = ((rest * F32(0.05500893) + F32(0.24221096)) * rest + F32(0.69328293)) * rest + F32(1)
    return reinterpret(reinterpret(near_one, np.int32) + (reinterpret(rounded, np.int32) << 23), F32)


@inline
def _flip(row: Span, start: int, size: int, signs: Span, first: int) -> None:
    scale = F32(1) / F32(math.sqrt(F32(size)))
    for at in range(0, size, LANES):
        store(row, start + at, load(row, start + at) * (load(signs, first + at) * scale))


@inline
def _transform(row: Span, start: int, size: int) -> None:
    """Hadamard's on `size` entries, a power of 2, without its scale."""
    for at in range(start, start + size, LANES):
        store(row, at, _hadamard(load(row, at)))
    distance = LANES
    while distance < size:
        for pair in range(0, size >> 1, LANES):
            at = start + pair + (pair & -distance)
            low, high = load(row, at), load(row, at + distance)
            store(row, at, low + high)
            store(row, at + distance, low - high)
        distance *= 2


@inline
def spread(row: Span, width: int, signs: Span) -> None:
    """Rotate a row: its first entries, as many as the largest power of 2, and if any are left its last likewise."""
    size = 1 << bit_length(width) - 1
    for turn in range(1 + (size < width)):
        _flip(row, turn * (width - size), size, signs, turn * size)
        _transform(row, turn * (width - size), size)


@inline
def gather(row: Span, width: int, signs: Span) -> None:
    """Undo `spread`."""
    size = 1 << bit_length(width) - 1
    for turn in range(int(size < width), -1, -1):
        _transform(row, turn * (width - size), size)
        _flip(row, turn * (width - size), size, signs, turn * size)


@inline
def peak_of(row: Span, width: int) -> Any:
    """The largest size of an entry, held between 2**-40 and 2**40."""
    peaks = repeat(_TINY, F32)
    for at in range(0, width, LANES):
        peaks = maximum(reinterpret(reinterpret(load(row, at), np.int32) & 0x7FFFFFFF, F32), peaks)
    return min(largest(peaks), _HUGE)


@inline
def round_row(row: Span, width: int, factor: Any, rounded: Span, start: int) -> None:
    for at in range(0, width, LANES):
        store(rounded, start + at, nearest(minimum(maximum(load(row, at) * factor, -127), 127)))


@inline
def quantise(row: Span, width: int, signs: Span, rounded: Span, start: int) -> Any:
    """Rotate a row, and round it into `rounded[start:]`. Returns the scale."""
    spread(row, width, signs)
    peak = peak_of(row, width)
    round_row(row, width, F32(127) / peak, rounded, start)
    return peak / F32(127)


@inline
def place_in_panel(output: int, entry: int) -> int:
    return PANEL * (entry & -4) + 4 * output + (entry & 3)


@inline
def quantise_rows(scratch: Record, signs: Span, weights: Span, width: int, rounded: Span, scales: Span) -> int:
    """The kernel that loads a matrix. Returns whether every weight is a number of a sensible size."""
    odd = 0
    for output in range(len(scales)):
        for at in range(0, width, LANES):
            lanes = load(weights, output * width + at)
            odd += LANES - count_true(lanes * lanes < _HUGE)
            store(scratch.row, at, lanes)
        scales[output] = quantise(scratch.row, width, signs, rounded, output * width)
    return int(odd == 0)
