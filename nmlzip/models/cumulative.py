"""Kernel steps that code one of up to 256 symbols from a two-level table of running totals.

A symbol's weight is `slope * count + rest`. A row holds 16 running totals of counts, then 16 of rests. The first row
sums groups of 16 symbols, and one more row follows for each group. Rests are stored less that of an unseen symbol, so
a new table is all zeros.
"""

from typing import Final

import numpy as np

from nmlzip.coding.coder import UNITS
from nmlzip.coding.intervals import commit, quantile
from nmlzip.coding.jit import Record, Span, inline, pick
from nmlzip.coding.lanes import LANES, Lanes, convert, count_true, load, repeat, running_total, store, where

ROW: Final = 2 * LANES


@inline
def _one_to_sixteen() -> Lanes:
    return running_total(repeat(1, np.int32))


@inline
def _row_of(table: int, symbol: int) -> int:
    return table + ROW * (1 + (symbol >> 4))


@inline
def _before(tables: Span, row: int, lane: int) -> int:
    return pick(lane > 0, tables[row + (lane - 1 & 15)], 0)


@inline
def count_of(tables: Span, table: int, symbol: int) -> int:
    row = _row_of(table, symbol)
    return tables[row + (symbol & 15)] - _before(tables, row, symbol & 15)


@inline
def total_rest(tables: Span, table: int, size: int, unseen_rest: int) -> int:
    return tables[table + ROW - 1] + size * unseen_rest


@inline
def _add_from(tables: Span, row: int, lane: int, count: int, rest: int) -> None:
    onward = _one_to_sixteen() > lane
    store(tables, row, load(tables, row) + where(onward, repeat(count, np.int32), 0))
    store(tables, row + LANES, load(tables, row + LANES) + where(onward, repeat(rest, np.int32), 0))


@inline
def add(tables: Span, table: int, symbol: int, count: int, rest: int) -> None:
    _add_from(tables, table, symbol >> 4, count, rest)
    _add_from(tables, _row_of(table, symbol), symbol & 15, count, rest)


@inline
def erase(tables: Span, table: int, symbol: int) -> None:
    """Zero the two rows that the symbol is in."""
    zeros, row = repeat(0, np.int32), _row_of(table, symbol)
    store(tables, table, zeros)
    store(tables, table + LANES, zeros)
    store(tables, row, zeros)
    store(tables, row + LANES, zeros)


@inline
def _passed(counts: Lanes, rests: Lanes, symbols: Lanes, slope: float, scale: float, unit: int) -> int:
    """How many of these symbols start at or before the unit. `floor(x) <= k` is `x < k + 1`."""
    below = convert(counts, np.float64) * slope + convert(rests, np.float64)
    return count_true(below * scale < np.float64(unit + 1) - convert(symbols, np.float64))


@inline
def _find(tables: Span, table: int, size: int, slope: float, unseen_rest: int, scale: float, unit: int) -> int:
    """The symbol whose interval holds the unit; below `size` even for a unit that no symbol holds."""
    symbols = _one_to_sixteen() * LANES
    rests = load(tables, table + LANES) + symbols * unseen_rest
    group = min(_passed(load(tables, table), rests, symbols, slope, scale, unit), size - 1 >> 4)
    row, symbols = _row_of(table, LANES * group), _one_to_sixteen() + LANES * group
    counts = load(tables, row) + _before(tables, table, group)
    rests = load(tables, row + LANES) + (_before(tables, table + LANES, group) + LANES * group * unseen_rest)
    rests += _one_to_sixteen() * unseen_rest
    return min(LANES * group + _passed(counts, rests, symbols, slope, scale, unit), size - 1)


@inline
def code_symbol(
    coder: Record, decoding: bool, symbol: int, tables: Span, table: int, size: int, slope: float, unseen_rest: int
) -> tuple[int, float]:
    """Code one of `size` symbols, each of which gets a unit besides its share. Returns it and the total weight."""
    total = slope * tables[table + LANES - 1] + total_rest(tables, table, size, unseen_rest)
    scale = (UNITS - size) / total
    if decoding:
        symbol = _find(tables, table, size, slope, unseen_rest, scale, quantile(coder))
    row, group, lane = _row_of(table, symbol), symbol >> 4, symbol & 15
    counts, rests = _before(tables, table, group), _before(tables, table + LANES, group) + symbol * unseen_rest
    below = slope * (counts + _before(tables, row, lane)) + (rests + _before(tables, row + LANES, lane))
    through = slope * (counts + tables[row + lane]) + (rests + unseen_rest + tables[row + LANES + lane])
    start = np.int64(below * scale)
    commit(coder, decoding, symbol + start, 1 + np.int64(through * scale) - start)
    return symbol, total
