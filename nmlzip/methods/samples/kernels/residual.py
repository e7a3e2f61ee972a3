"""Code a key, given the mean and scale of its value.

The number line is cut into cells, one key wide unless the scale is large. A learnt distribution function of
`(value - mean) / scale`, straight between fixed knots, gives each cell its interval; keys share a cell evenly.
A key whose cell gets no units escapes, and is spelt out.
"""

import numpy as np

from nmlzip.coding.coder import UNITS
from nmlzip.coding.intervals import quantile
from nmlzip.kernels.jit import Record, bit_length, divide, inline, shift_down
from nmlzip.kernels.lanes import LANES, Lanes, convert, count_true, load, maximum, minimum, reinterpret, store
from nmlzip.methods.samples.kernels.symbols import code_interval, code_uniform
from nmlzip.methods.samples.shapes import FINE_BITS, FULL, GRID_BITS, PIECES, REACH, SCALE_BITS, SCALE_CLASSES
from nmlzip.methods.shared.numbers import clamp, exponent_of, floor, half_octaves, power_of_two

LARGEST_VALUE = 2.0**62
FAR_CELL = 1 << 20  # beyond the last knot at any scale
SMALLEST_SCALE = 1 / 16
FINEST_SCALE_BITS = 10  # a scale of more cells than this would starve the tails of units
COARSE_SCALE_BITS = 6
SHAPE_MEMORY_BITS = 11


@inline
def value_of(state: Record, key: int) -> float:
    """An integer is its own key. A float's key counts floats from zero; its value is scaled to be usually near 1."""
    if state.mantissa_bits < 0:
        return np.float64(key)
    bits = min(max(((key ^ key >> 63) >> state.mantissa_bits) + state.exponent_offset, 1023 - 100), 1023 + 40) << 52
    bits |= (key ^ key >> 63) << (52 - state.mantissa_bits) & ((1 << 52) - 1)
    return reinterpret(bits | key >> 63 << 63, np.float64)


@inline
def _first_key(state: Record, cell: int, cell_bits: int) -> int:
    if state.mantissa_bits < 0:
        return cell << cell_bits
    bits = reinterpret(abs(cell) * power_of_two(cell_bits), np.int64)
    magnitude = max(bits - (state.exponent_offset << 52), 0) >> (52 - state.mantissa_bits) if cell else 0
    return ~magnitude if cell < 0 else magnitude


@inline
def _cell_of(state: Record, key: int, cell_bits: int) -> int:
    if state.mantissa_bits < 0:
        return key >> cell_bits
    return floor(clamp(value_of(state, key) * power_of_two(-cell_bits), -LARGEST_VALUE, LARGEST_VALUE))


@inline
def _units_at(state: Record, knot: int, shape: int) -> int:
    return (state.shapes[shape + knot] >> FINE_BITS) + knot


@inline
def _knot_units(state: Record, lane: int, shape: int) -> Lanes:
    return (load(state.shapes, shape + lane) >> FINE_BITS) + load(state.knot_numbers, lane)


@inline
def _units_below(state: Record, shape: int, place: int) -> int:
    """The distribution function. A place counts from the first knot, with SCALE_BITS bits to a scale."""
    place = min(max(place, 0), REACH)
    piece = state.piece_at[place >> GRID_BITS]
    low, high = _units_at(state, piece, shape), _units_at(state, piece + 1, shape)
    return low + ((high - low) * (place - state.knots[piece]) >> state.piece_bits[piece])


@inline
def _last_place(state: Record, shape: int, unit: int) -> int:
    """The last place with at most `unit` units below it. The unit must be below the last knot's."""
    piece = count_true(_knot_units(state, 0, shape) <= unit) + count_true(_knot_units(state, LANES, shape) <= unit) - 1
    low, high = _units_at(state, piece, shape), _units_at(state, piece + 1, shape)
    return state.knots[piece] + divide(((unit - low + 1) << state.piece_bits[piece]) - 1, high - low)


@inline
def _learn_shape(state: Record, table: int, start: int, width: int) -> None:
    """Move each knot towards the share of the coded interval that lies below it. The knots stay in order."""
    shape, seen = 2 * LANES * table, state.shape_counts[table]
    state.shape_counts[table] = seen + 1
    slowness, slope = min(bit_length(seen + 48), SHAPE_MEMORY_BITS), np.float32(FULL) / np.float32(width)
    for lane in range(0, 2 * LANES, LANES):
        below = convert(_knot_units(state, lane, shape) - start, np.float32) * slope
        target, heights = convert(minimum(maximum(below, 0), FULL), np.int32), load(state.shapes, shape + lane)
        store(state.shapes, shape + lane, heights + ((target - heights) >> slowness))


@inline
def _code_escape(coder: Record, decoding: bool, state: Record, key: int, expected: int) -> int:
    """Code the bit length of the key's difference, then its other bits. Sums wrap, so any key is in reach."""
    difference = key - expected
    folded = difference << 1 ^ difference >> 63
    length = code_uniform(coder, decoding, state, max(bit_length(folded) - 1, 0), 63)
    leading = 1 << length if length else 0
    folded = leading | code_uniform(coder, decoding, state, folded ^ leading, ~(-1 << length) | 1)
    return expected + (shift_down(folded, 1) ^ -(folded & 1))


@inline
def _in_cells(state: Record, mean: float, scale: float) -> tuple[int, float, float]:
    """The logarithm of a cell's width, and the mean and scale in cells. A key's value is the middle of its cell."""
    key_bits = 0 if state.mantissa_bits < 0 else max(exponent_of(mean), -100) - state.mantissa_bits
    scale_bits = exponent_of(scale)
    cell_bits = key_bits if scale_bits - key_bits <= FINEST_SCALE_BITS else scale_bits - COARSE_SCALE_BITS
    per_cell = power_of_two(-cell_bits)
    return cell_bits, (mean + power_of_two(key_bits - 1)) * per_cell, scale * per_cell


@inline
def code_key(
    coder: Record, decoding: bool, state: Record, key: int, mean: float, scale: float, situation: int, is_lesson: bool
) -> int:
    """`mean` and `scale` must be finite and within LARGEST_VALUE, and the scale at least 2**-60."""
    cell_bits, centre = 0, mean + 0.5
    if state.mantissa_bits >= 0 or scale >= 2 << FINEST_SCALE_BITS:
        cell_bits, centre, scale = _in_cells(state, mean, scale)
    scale = max(scale, SMALLEST_SCALE)
    home = floor(centre)
    stride = int((1 << SCALE_BITS) / scale)
    origin = REACH // 2 - int((centre - home) * stride)  # where the cell `home` begins
    table = situation * SCALE_CLASSES + min(half_octaves(scale) - half_octaves(SMALLEST_SCALE), SCALE_CLASSES - 1)
    shape = 2 * LANES * table
    escape = _units_at(state, PIECES, shape)
    # The first and last cell of a range of integers take its tails.
    lowest, highest = state.lowest >> max(cell_bits, 0), state.highest >> max(cell_bits, 0)

    if decoding:
        unit = quantile(coder)
        place = _last_place(state, shape, min(unit, escape - 1))
        cell = home - FAR_CELL + divide(place - origin + FAR_CELL * stride, stride)
        cell = min(max(cell, lowest), highest)
    else:
        cell = min(max(_cell_of(state, key, cell_bits), home - FAR_CELL), home + FAR_CELL)
    place = origin + (cell - home) * stride
    start = 0 if cell == lowest else _units_below(state, shape, place)
    stop = escape if cell == highest else _units_below(state, shape, place + stride)
    first = _first_key(state, cell, cell_bits)
    others = _first_key(state, cell + 1, cell_bits) - first - 1
    if decoding:
        escapes = unit >= escape
    else:
        escapes = (stop <= start) | (cell < lowest) | (cell > highest) | (key < first) | (key > first + others)
    if escapes:
        start, stop = escape, UNITS
    code_interval(coder, decoding, state, start, stop - start)
    if is_lesson:
        _learn_shape(state, table, start, stop - start)
    if escapes:
        return _code_escape(coder, decoding, state, key, _first_key(state, home, cell_bits))
    return first + code_uniform(coder, decoding, state, key - first, others)
