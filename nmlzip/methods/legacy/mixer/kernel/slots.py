"""The hash table of contexts.

A slot is 16 int16. Lanes 1 to 15 are the decisions of a binary tree over the 16 symbols: a 12-bit probability above a
4-bit count. Lane 0 is the header: history, last symbol, and an 8-bit tag. A key may use either slot of its cache line.
"""

from typing import Final

import numpy as np

from nmlzip.kernels.jit import Record, inline, pick, prefetch, shift_down
from nmlzip.kernels.lanes import Lanes, convert, load, reinterpret, repeat, store, where
from nmlzip.methods.legacy.mixer.state import MAX_CONTEXTS
from nmlzip.methods.shared.hashes import STIR

SURELY_ONE: Final = 32750  # leaves room for rounding and the count


@inline
def context_hash(m: Record, c: Record, index: int) -> int:
    """The upper bits are the hash. Features are already scattered, so adding them loses nothing."""
    mixed = (c.recent & m.masks[index]) + c.features[m.first[index]] + c.features[m.second[index]]
    return (mixed + c.node * STIR) * m.multipliers[index]


@inline
def selection(m: Record, c: Record, selector: int, bits: int) -> int:
    return shift_down(context_hash(m, c, MAX_CONTEXTS + selector), 64 - bits)


@inline
def aim(m: Record, c: Record) -> None:
    """Find the keys of the cursor's next step, and start fetching their slots."""
    shift = m.key_shift
    for index in range(m.contexts):
        key = c.keys[index] = shift_down(context_hash(m, c, index), shift)
        prefetch(m.table, key >> 8 << 4)


@inline
def look_up(m: Record, key: int, index: int) -> tuple[int, Lanes]:
    """The state (history and last symbol) and counters of a key; zeros if it is new."""
    slot = key >> 8 << 4
    own, other = m.table[slot], m.table[slot ^ 16]
    is_own, is_other = (own ^ key) & 255 == 0, (other ^ key) & 255 == 0
    # Histories are numbered by how often a slot was used, so a new key evicts the lesser header.
    slot = pick(is_own, slot, pick(is_other | (other < own), slot ^ 16, slot))
    source = pick(is_own | is_other, slot, len(m.table) - 16)  # the last slot stays empty
    counters = convert(reinterpret(load(m.table, source), np.int16), np.int32)
    m.slots[index], m.tags[index] = slot, key
    store(m.counters, index * 16, counters)
    return m.table[source] >> 8, counters


@inline
def lesson(m: Record, symbol: int) -> tuple[Lanes, Lanes, Lanes]:
    """What `update` needs of a symbol. Lanes off its path get no step and no count."""
    path = load(m.path, symbol * 16)
    target = convert(load(m.bits, symbol * 16) * (2 * SURELY_ONE) - SURELY_ONE, np.int32)
    return target, where(path > 0, repeat(m.count_offset, np.float32), 1e9), convert(path, np.int32) * m.count_limit


@inline
def update(m: Record, index: int, state: int, symbol: int, taught: tuple[Lanes, Lanes, Lanes]) -> None:
    """Move each counter on the symbol's path by `1 / (count + offset)` of the way."""
    target, offset, limit = taught
    counters = load(m.counters, index * 16)
    counts = counters & 15
    step = convert(convert(target - counters, np.float32) / (convert(counts, np.float32) + offset), np.int32)
    counters += step + 8 & -16
    slot = m.slots[index]
    store(m.table, slot, convert(where(counts < limit, counters + 1, counters), np.uint16))
    m.table[slot] = m.successors[state * 16 + symbol] << 8 | m.tags[index]
