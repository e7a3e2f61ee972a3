"""Decisions narrow one waiting interval, which goes to the range coder only when it gets small.

constriction's time is per interval, so this makes it per 10 bits of output instead of per decision.
"""

from typing import Final

import numpy as np

from nmlzip.coding.coder import PRECISION, UNITS
from nmlzip.coding.intervals import commit_if, note, quantile
from nmlzip.kernels.jit import Record, inline, pick
from nmlzip.kernels.lanes import (
    WIDE_LANES,
    Lanes,
    ancestors,
    convert,
    lane_numbers,
    reinterpret,
    store,
    upper_product,
    where,
)

NARROWEST: Final = 1 << 15
CERTAIN: Final = 1 << PRECISION


@inline
def settle(coder: Record, decoding: bool, m: Record, start: int, width: int) -> None:
    is_narrow = width < NARROWEST
    commit_if(coder, decoding, start, width, is_narrow)
    m.start, m.width = pick(is_narrow, 0, start), pick(is_narrow, UNITS, width)


@inline
def split(
    decoding: bool, unit: int, start: int, width: int, p_zero: int, reserve: int, bit: bool
) -> tuple[bool, int, int]:
    """One decision, and the interval that it leaves. Each side keeps `reserve` units, one for each outcome in it."""
    cut = reserve + ((width - 2 * reserve) * p_zero >> PRECISION)
    if decoding:
        bit = unit >= start + cut
    return bit, pick(bit, start + cut, start), pick(bit, width - cut, cut)


@inline
def code_symbol(coder: Record, decoding: bool, m: Record, p_one: Lanes, symbol: int, position: int) -> int:
    store(m.p_zero, 0, convert((1 - p_one) * CERTAIN, np.int32))
    start, width, lane = m.start, m.width, 1
    unit = quantile(coder) if decoding else 0
    for level in range(4):
        reserve = 8 >> level
        bit, start, width = split(decoding, unit, start, width, m.p_zero[lane], reserve, symbol & reserve != 0)
        lane = 2 * lane + bit
    if not decoding and coder.measuring:
        note(coder, position, chance_of_leaf(m, lane), 2 * (8 + 4 + 2 + 1) * UNITS // m.width)
    settle(coder, decoding, m, start, width)
    return lane - 16


@inline
def chance_of_leaf(m: Record, lane: int) -> float:
    chance = 1.0
    while lane > 1:
        p_zero = m.p_zero[lane >> 1] / CERTAIN
        chance *= 1 - p_zero if lane & 1 else p_zero
        lane >>= 1
    return chance


@inline
def code_miss(coder: Record, decoding: bool, m: Record, p_hit: np.float32, is_miss: bool, position: int) -> bool:
    unit = quantile(coder) if decoding else 0
    is_miss, start, width = split(decoding, unit, m.start, m.width, int(p_hit * np.float32(CERTAIN)), 1, is_miss)
    if not decoding and coder.measuring:
        note(coder, position, np.float64(1 - p_hit if is_miss else p_hit), 2 * UNITS // m.width)
    settle(coder, decoding, m, start, width)
    return is_miss


@inline
def lower_edges(p_one: Lanes) -> Lanes:
    """Where each symbol's share starts: all lanes walk down the tree at once. Each gets one unit to begin with."""
    chances = reinterpret(p_one, np.uint16) << 1
    symbols = lane_numbers(chances)
    edges, widths, bit = symbols, symbols * 0 + ((1 << 15) - WIDE_LANES), WIDE_LANES
    for chance in ancestors(chances):
        bit >>= 1
        is_one, ones = symbols & bit != 0, upper_product(widths, chance)
        edges, widths = where(is_one, edges + (widths - ones), edges), where(is_one, ones, widths - ones)
    return edges
