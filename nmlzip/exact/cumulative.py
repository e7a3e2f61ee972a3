"""Kernel steps that code one of up to 256 symbols from a two-level table of running totals.

A symbol's weight is `slope * count + rest`. A row holds 16 running totals of counts, then 16 of rests. The first row
sums groups of 16 symbols, and one more row follows for each group. Rests are stored less that of an unseen symbol, so
a new table is all zeros.

A symbol is coded by `weigh`, `choose_group` and `code_in_group`, and only the last reads more than the first row. Their
state has `tables`, `alphabet_size`, and 64 zeroed int32s in `starts` for the decoder's search.
"""

from typing import Final, TypeAlias

import numpy as np

from nmlzip.coding.coder import UNITS
from nmlzip.coding.intervals import commit, quantile
from nmlzip.kernels.jit import Record, Span, inline, pick, prefetch
from nmlzip.kernels.lanes import LANES, Lanes, convert, count_true, load, minimum, repeat, running_total, store, where

ROW: Final = 2 * LANES
Weights: TypeAlias = tuple[float, int, float]  # the slope, an unseen symbol's rest, and the units for a weight of 1


@inline
def one_to_sixteen() -> Lanes:
    return running_total(repeat(1, np.int32))


@inline
def row_of(table: int, symbol: int) -> int:
    return table + ROW * (1 + (symbol >> 4))


@inline
def _before(tables: Span, row: int, lane: int) -> int:
    return pick(lane > 0, tables[row + (lane - 1 & 15)], 0)


@inline
def count_of(tables: Span, table: int, symbol: int) -> int:
    row = row_of(table, symbol)
    return tables[row + (symbol & 15)] - _before(tables, row, symbol & 15)


@inline
def total_rest(tables: Span, table: int, size: int, unseen_rest: int) -> int:
    return tables[table + ROW - 1] + size * unseen_rest


@inline
def _add_from(tables: Span, row: int, lane: int, count: int, rest: int) -> None:
    onward = one_to_sixteen() > lane
    store(tables, row, load(tables, row) + where(onward, repeat(count, np.int32), 0))
    store(tables, row + LANES, load(tables, row + LANES) + where(onward, repeat(rest, np.int32), 0))


@inline
def add(tables: Span, table: int, symbol: int, count: int, rest: int) -> None:
    _add_from(tables, table, symbol >> 4, count, rest)
    _add_from(tables, row_of(table, symbol), symbol & 15, count, rest)


@inline
def set_row(tables: Span, row: int, counts: Lanes, rests: Lanes) -> None:
    store(tables, row, counts)
    store(tables, row + LANES, rests)


@inline
def erase(tables: Span, table: int, symbol: int) -> None:
    """Zero the two rows that the symbol is in."""
    zeros = repeat(0, np.int32)
    set_row(tables, table, zeros, zeros)
    set_row(tables, row_of(table, symbol), zeros, zeros)


@inline
def prefetch_row(tables: Span, row: int) -> None:
    prefetch(tables, row)
    prefetch(tables, row + LANES)


@inline
def _start(tables: Span, table: int, symbol: int, through: int, weights: Weights) -> int:
    """Where the symbol's interval starts, or with `through` set to 1 where it ends."""
    slope, unseen_rest, scale = weights
    row, group, lane = row_of(table, symbol), symbol >> 4, (symbol & 15) + through
    counts = _before(tables, table, group) + _before(tables, row, lane)
    rests = _before(tables, table + LANES, group) + _before(tables, row + LANES, lane)
    return symbol + through + int((slope * counts + (rests + (symbol + through) * unseen_rest)) * scale)


@inline
def _starts(counts: Lanes, rests: Lanes, symbols: Lanes, weights: Weights) -> Lanes:
    """`_start` for 16 symbols at once. Lanes past the alphabet are capped, so that they fit an int32."""
    slope, unseen_rest, scale = weights
    below = convert(counts, np.float64) * slope + convert(rests + symbols * unseen_rest, np.float64)
    return symbols + convert(minimum(below * scale, UNITS), np.int32)


@inline
def weigh(state: Record, table: int, slope: float, unseen_rest: int) -> tuple[Weights, float]:
    """The weights, and their total. Each symbol gets a unit besides its share."""
    tables, size = state.tables, state.alphabet_size
    total = slope * tables[table + LANES - 1] + total_rest(tables, table, size, unseen_rest)
    return (slope, unseen_rest, (UNITS - size) / total), total


@inline
def choose_group(coder: Record, decoding: bool, symbol: int, state: Record, table: int, weights: Weights) -> int:
    """The symbol's group. A decoder's is within the alphabet even if no interval holds the next unit."""
    if not decoding:
        return symbol >> 4
    if state.alphabet_size <= LANES:
        return 0
    tables = state.tables
    ends = _starts(load(tables, table), load(tables, table + LANES), one_to_sixteen() * LANES, weights)
    store(state.starts, LANES, ends)
    return min(count_true(ends <= quantile(coder)), state.alphabet_size - 1 >> 4)


@inline
def _find_in_group(state: Record, table: int, weights: Weights, group: int, unit: int) -> tuple[int, int, int]:
    """The symbol whose interval holds the unit, with its start and end; within the alphabet even if none does."""
    tables, starts, row = state.tables, state.starts, row_of(table, LANES * group)
    counts = load(tables, row) + _before(tables, table, group)
    rests = load(tables, row + LANES) + _before(tables, table + LANES, group)
    ends = _starts(counts, rests, one_to_sixteen() + LANES * group, weights)
    starts[3 * LANES - 1] = starts[LANES - 1 + group]
    store(starts, 3 * LANES, ends)
    lane = min(count_true(ends <= unit), state.alphabet_size - 1 - LANES * group)
    return LANES * group + lane, starts[3 * LANES - 1 + lane], starts[3 * LANES + lane]


@inline
def code_in_group(
    coder: Record, decoding: bool, symbol: int, state: Record, table: int, weights: Weights, group: int
) -> int:
    """Code the symbol, and return it."""
    if decoding:
        symbol, start, end = _find_in_group(state, table, weights, group, quantile(coder))
    else:
        start, end = _start(state.tables, table, symbol, 0, weights), _start(state.tables, table, symbol, 1, weights)
    commit(coder, decoding, start, end - start)
    return symbol
