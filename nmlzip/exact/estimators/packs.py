"""Kernel steps on packs: a context's counts while all are below 16, in one or two cache lines.

Plane `p` of a pack holds bit `p` of every count, with a 16-bit word for each group of symbols. The upper two planes lie
in the second half of `state.packs`, and are not touched while they are zero. So noise fills 4 MiB at order 2.

A pack is named by 16 times its number, plus its highest count. Pack 0 is empty for ever.
"""

from typing import Final, TypeAlias

import numpy as np

from nmlzip.exact.cumulative import one_to_sixteen, row_of, set_row
from nmlzip.exact.estimators.gains import rest_of
from nmlzip.exact.estimators.memory import PACK_BITS
from nmlzip.kernels.jit import Record, inline, pick, prefetch
from nmlzip.kernels.lanes import LANES, Lanes, convert, load, repeat, running_total

HIGHEST_COUNT: Final = (1 << PACK_BITS) - 1
_HIGHEST_IN_LOWER: Final = 3

Pair: TypeAlias = tuple[Lanes, Lanes]


@inline
def _has_upper(pack: int) -> bool:
    return pack & HIGHEST_COUNT > _HIGHEST_IN_LOWER


@inline
def _lower(pack: int) -> int:
    return (pack >> PACK_BITS) * 2 * LANES


@inline
def _upper(state: Record, pack: int) -> int:
    return len(state.packs) // 2 + _lower(pack)


@inline
def fetch(state: Record, pack: int) -> None:
    prefetch(state.packs, _lower(pack))
    prefetch(state.packs, _upper(state, pick(_has_upper(pack), pack, 0)))


@inline
def _count_ones(words: Lanes) -> Lanes:
    """The set bits of each 16-bit word. LLVM knows this idiom, and uses one instruction where there is one."""
    words -= words >> 1 & 0x5555
    words = (words & 0x3333) + (words >> 2 & 0x3333)
    return convert((words + (words >> 4) & 0x0F0F) * 0x0101 >> 8, np.int32)


@inline
def _equal_to(planes: Pair, two_bits: int) -> Lanes:
    return (planes[0] ^ (two_bits & 1) - 1) & (planes[1] ^ (two_bits >> 1) - 1)


@inline
def _sum_planes(state: Record, lower: Pair, upper: Pair, highest: int) -> Pair:
    """The counts and the rests of the symbols in each word."""
    counts = rests = repeat(0, np.int32)
    for count in range(1, highest + 1):
        symbols = _count_ones(_equal_to(lower, count & 3) & _equal_to(upper, count >> 2))
        counts += symbols * count
        rests += symbols * rest_of(state, count)
    return counts, rests


@inline
def _read_planes(state: Record, at: int, group: int) -> Pair:
    """Two planes, whole if `group` is negative. Otherwise lane `i` keeps that group's symbols up to `i`."""
    if group < 0:
        return load(state.packs, at), load(state.packs, at + LANES)
    dropped = LANES - convert(one_to_sixteen(), np.uint16)
    return state.packs[at + group] << dropped, state.packs[at + LANES + group] << dropped


@inline
def _sum_pack(state: Record, pack: int, group: int) -> Pair:
    lower = _read_planes(state, _lower(pack), group)
    if _has_upper(pack):
        return _sum_planes(state, lower, _read_planes(state, _upper(state, pack), group), pack & HIGHEST_COUNT)
    zeros = repeat(0, np.uint16)
    return _sum_planes(state, lower, (zeros, zeros), _HIGHEST_IN_LOWER)


@inline
def write_groups(state: Record, pack: int, table: int) -> None:
    """Fill the table's first row from the pack."""
    counts, rests = _sum_pack(state, pack, -1)
    set_row(state.tables, table, running_total(counts), running_total(rests))


@inline
def write_row(state: Record, pack: int, table: int, group: int) -> None:
    counts, rests = _sum_pack(state, pack, group)
    set_row(state.tables, row_of(table, LANES * group), counts, rests)


@inline
def _flip(state: Record, at: int, symbol: int, bits: int) -> None:
    for plane in range(2):
        state.packs[at + LANES * plane + (symbol >> 4)] ^= (bits >> plane & 1) << (symbol & 15)


@inline
def increment(state: Record, pack: int, symbol: int, count: int) -> int:
    """Add 1 to the symbol's count, which is below the highest possible. Returns the pack's new name."""
    state.packs_given += pack == 0
    pack = pick(pack == 0, state.packs_given << PACK_BITS, pack)
    changed = count ^ count + 1
    _flip(state, _lower(pack), symbol, changed)
    if count >= _HIGHEST_IN_LOWER:
        _flip(state, _upper(state, pack), symbol, changed >> 2)
    return pack + (count == pack & HIGHEST_COUNT)


@inline
def promote(state: Record, pack: int) -> int:
    """The number of a new table that holds the pack's counts."""
    state.tables_given += 1
    table = state.tables_given * state.table_length
    write_groups(state, pack, table)
    for group in range((state.alphabet_size + LANES - 1) // LANES):
        write_row(state, pack, table, group)
    return state.tables_given
