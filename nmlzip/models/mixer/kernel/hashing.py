"""From a cursor's past to the slots and weight sets of its next step."""

from typing import Final

from nmlzip.coding.jit import Record, inline, prefetch, shift_down
from nmlzip.models.mixer.layout import MAX_CONTEXTS, SELECTOR_BITS

SCATTER: Final = 0x1E3779B97F4A7C15
STIR: Final = 0x2545F4914F6CDD1D


@inline
def context_hash(m: Record, c: Record, index: int) -> int:
    """The upper bits are the hash. Features are already scattered, so adding them loses nothing."""
    mixed = (c.recent & m.masks[index]) + c.features[m.first[index]] + c.features[m.second[index]]
    return (mixed + c.node * STIR) * m.multipliers[index]


@inline
def aim(m: Record, c: Record) -> None:
    """Find the next step's slots, and start fetching them."""
    side = c.side = MAX_CONTEXTS - c.side
    shift = m.key_shift
    for index in range(m.contexts):
        key = shift_down(context_hash(m, c, index), shift)
        c.keys[side + index] = key
        prefetch(m.table, key >> 8 << 4)


@inline
def selection(m: Record, c: Record, selector: int) -> int:
    return shift_down(context_hash(m, c, MAX_CONTEXTS + selector), 64 - SELECTOR_BITS)
