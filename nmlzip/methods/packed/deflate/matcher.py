"""Find the match that zlib, or a writer like it, would choose. `m` is the coder's state.

Such a writer links each position to the last one with the same hash, tries the nearest `depth` of that chain, and takes
the first of the longest. The same answer comes much sooner by three observations:

- A better match must also agree in the bytes where the best so far fails, so it lies on their chain too. Both chains
  are walked in step, and the search ends with the shorter.
- Chains of `LONG` bytes are far sparser, and hold every match of that length.
- Each position knows its rank in the writer's chain, so one subtraction tells whether the writer would have got there.

A match is `length << 16 | distance`, and 0 is none.
"""

from typing import Final

from nmlzip.kernels.jit import Record, Span, eight_bytes, inline, pick, routine, shift_down, swap_bytes, trailing_zeros
from nmlzip.kernels.lanes import lane_bits, load_wide
from nmlzip.methods.packed.deflate.state import CHROMIUM, GO, LONG_HASH_BITS, LONGEST, MOST_HASH_BITS, RING, WINDOW
from nmlzip.methods.shared.hashes import SCATTER

LONG: Final = 6
LAST: Final = RING - 1


@inline
def writer_hash(word: int, kind: int, bits: int, multiplier: int) -> int:
    if kind == 0:
        shift = (bits + 2) // 3
        return ((word & 0xFF) << 2 * shift ^ (word >> 8 & 0xFF) << shift ^ word >> 16 & 0xFF) & (1 << bits) - 1
    if kind == CHROMIUM:
        return ((word + 1) * multiplier & 0xFFFFFFFF) >> 16 & (1 << bits) - 1
    return ((swap_bytes(word) >> 32 if kind == GO else word) * multiplier & 0xFFFFFFFF) >> 32 - bits


@routine
def link(m: Record, stop: int) -> None:
    """Put the positions up to `stop` in the chains. Heads left by earlier spans lie below the floor, and do no harm."""
    plain, heads, links, ranks = m.plain, m.heads, m.links, m.ranks
    kind, bits, multiplier, has_long = m.hash_kind, m.hash_bits, m.multipliers[m.hash_kind], m.inserts == 0
    for at in range(max(m.linked, m.at - WINDOW), stop):
        word = eight_bytes(plain, at)
        slot = writer_hash(word, kind, bits, multiplier)
        before, heads[slot] = heads[slot], at + RING
        links[at & LAST], ranks[at & LAST] = min(at + RING - before, LAST), ranks[before & LAST] + 1
        if has_long:
            slot = (1 << MOST_HASH_BITS) + shift_down((word << 64 - 8 * LONG) * SCATTER, 64 - LONG_HASH_BITS)
            links[RING + (at & LAST)], heads[slot] = min(at + RING - heads[slot], LAST), at + RING
    m.linked = max(m.linked, stop)


@inline
def match_length(plain: Span, at: int, distance: int, most: int) -> int:
    length = 0
    while True:
        differences = lane_bits(load_wide(plain, at + length) != load_wide(plain, at + length - distance))
        length += trailing_zeros(differences | 1 << 32)
        if (differences != 0) | (length >= most):
            return min(length, most)


@inline
def walk(m: Record, ring: int, at: int, need: int, nice: int, most: int, depth: int, distance: int, limit: int) -> int:
    """The best match of `need` bytes or more, beyond `distance` and at most `limit` away, in one ring of chains."""
    plain, links, gram = m.plain, m.links, pick(ring > 0, LONG, m.hash_width)
    head, rank, found, steps = eight_bytes(plain, at), m.ranks[at & LAST], 0, 0
    while True:
        offset, back = pick(m.inserts > 0, 0, need - gram), max(need - 8, 0)
        mask, tail = shift_down(-1, max(64 - 8 * need, 0)), eight_bytes(plain, at + back)
        by_head, by_tail = distance + links[ring + (at - distance & LAST)], links[ring + (at + offset & LAST)]
        length, tried = 0, 0
        while (max(by_head, by_tail) <= limit) & (tried < depth):
            steps += 1
            head_fits = (eight_bytes(plain, at + back - by_head) ^ tail) & mask == 0
            tail_fits = ((eight_bytes(plain, at - by_tail) ^ head) & mask == 0) & (by_tail > distance)
            if head_fits | tail_fits:
                candidate = pick(head_fits, by_head, by_tail)
                length = match_length(plain, at, candidate, most)
                if length >= need:
                    distance = candidate
                    break
                if head_fits & tail_fits & (by_head != by_tail):  # the other is still to be tried
                    by_head += links[ring + (at - by_head & LAST)]
                    continue
            tried += (eight_bytes(plain, at - by_head) ^ head) & 0xFFFFFFFF == 0  # so it is in the writer's chain
            by_head += links[ring + (at - by_head & LAST)]
            by_tail += links[ring + (at + offset - by_tail & LAST)]
        if length < need or rank - m.ranks[at - distance & LAST] & LAST > depth:
            break
        found, need = length << 16 | distance, length + 1
        if length >= nice:
            break
    m.steps += steps
    return found


@routine
def search(m: Record, at: int, need: int, nice: int, most: int, depth: int, distance: int, limit: int) -> int:
    """Among the nearest `depth` candidates: the first that has `nice` bytes, or else the first of the longest."""
    need, nice = max(need, m.hash_width), min(nice, most)
    if need > most:
        return 0
    if (m.inserts == 0) & (max(need, nice) >= LONG):
        found = walk(m, RING, at, max(need, LONG), nice, most, depth, distance, limit)
        if (found > 0) | (need >= LONG):
            return found
        nice = LONG - 1
    return walk(m, 0, at, need, nice, most, depth, distance, limit)


@inline
def writer_search(m: Record, at: int, need: int, depth: int) -> int:
    limit = min(m.reach - (m.links[at & LAST] != m.reach), at - m.horizon, WINDOW)
    return search(m, at, need, m.nice, min(m.stop - at, LONGEST), depth, 0, limit)
