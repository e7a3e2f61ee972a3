"""The finder's pass over a block. `f` is its state.

An anchor is a place that the bytes there choose, so equal data has equal anchors wherever it lies. The index holds the
latest place of each anchor's key. A match is stretched both ways, over scattered differences too, as bsdiff does.
"""

from typing import Final

import numpy as np

from nmlzip.detect.copies.state import BATCH, GRAIN_BITS, POSITION_BITS
from nmlzip.kernels.jit import Record, Span, eight_bytes, inline, pick, prefetch, shift_down, trailing_zeros
from nmlzip.kernels.lanes import WIDE_LANES, convert, count_true, lane_bits, load_wide
from nmlzip.methods.layout.table import PATCH_BYTES
from nmlzip.methods.shared.hashes import SCATTER, STIR
from nmlzip.methods.shared.window_kernel import locate

POSITION_MASK: Final = (1 << POSITION_BITS) - 1
MARGIN: Final = 2 * WIDE_LANES  # no anchor lies this near the end, so that no read passes it
FORCED: Final = 256  # an anchor comes at least this often, or a short period might have none
CLOSEST: Final = 4  # nor can they crowd, as they would in a run
SPARSER: Final = 2  # inside a copy, only one anchor in 2**SPARSER is kept up to date
TEXT_PATCH_COST: Final = 10  # in bytes that a copy must hold to make up for it
GIVE_UP: Final = 6 * TEXT_PATCH_COST
SHORTEST_IN_NOISE: Final = 32


@inline
def list_anchors(f: Record, first: int, stop: int) -> int:
    data, found, last = f.data, 0, first - CLOSEST
    for at in range(first, stop, WIDE_LANES):
        hashed = convert(load_wide(data, at), np.uint16)
        for offset in (1, 2, 4, 7):
            hashed = (hashed + 0x1F3) * 0x9E3B + convert(load_wide(data, at + offset), np.uint16)
        threshold = pick(at + WIDE_LANES <= f.covered, f.threshold >> SPARSER, f.threshold)
        marks = lane_bits(hashed * 0x6F4D < threshold) | (at & (FORCED - 1) == 0)
        while marks:
            anchor = f.anchors[found] = at + trailing_zeros(marks)
            is_apart = anchor >= last + CLOSEST
            found, last, marks = found + is_apart, pick(is_apart, anchor, last), marks & (marks - 1)
    for index in range(found):
        key = 0
        for word in range(f.key_words):
            key = (key ^ shift_down(key, 29)) * STIR + eight_bytes(data, f.anchors[index] + 8 * word)
        f.keys[index] = key = (key ^ shift_down(key, 32)) * SCATTER
        prefetch(f.index, shift_down(key, f.index_shift))
    return found


@inline
def agreement(data: Span, at: int, source: Span, start: int, most: int) -> int:
    """For how many bytes from here on the two are equal."""
    count = 0
    while count + WIDE_LANES <= most:
        differs = lane_bits(load_wide(data, at + count) != load_wide(source, start + count))
        if differs:
            return count + trailing_zeros(differs)
        count += WIDE_LANES
    while count < most and data[at + count] == source[start + count]:
        count += 1
    return count


@inline
def length_at(f: Record, at: int, distance: int) -> int:
    source, start, _, end = locate(f, at - distance)
    return agreement(f.data, at, source, start, min(len(f.data) - at, end - start))


@inline
def reach_back(f: Record, at: int, source: Span, start: int, most: int, is_tolerant: bool) -> int:
    """How far before `at` a copy is worth starting."""
    best = score = best_score = count = 0
    while count < most and score > best_score - GIVE_UP:
        if f.data[at - count - 1] == source[start - count - 1]:
            count, score = count + 1, score + 1
            best, best_score = pick(score > best_score, count, best), max(score, best_score)
        elif is_tolerant:
            count, score = count + PATCH_BYTES, score - f.patch_cost
        else:
            break
    return best


@inline
def reach_on(f: Record, at: int, source: Span, start: int, most: int, sure: int, is_tolerant: bool) -> tuple[int, int]:
    """How long a copy from `at` is worth making, and its value. Notes its patches. It goes on to `sure` at least."""
    best = score = best_score = count = 0
    used = f.patches_used
    while True:
        equal = agreement(f.data, at + count, source, start + count, most - count)
        count, score = count + equal, score + equal
        if score > best_score:
            best, best_score, f.patches_used = count, score, used
        is_hopeless = score < best_score - GIVE_UP and count > sure
        if is_hopeless or not is_tolerant or count + PATCH_BYTES >= most or used == len(f.patches):
            return best, best_score
        value = 0
        for index in range(PATCH_BYTES):
            value += (f.data[at + count + index] - source[start + count + index]) << 8 * index
        f.patches[used], f.patches[used + 1] = at + count, value
        used, count, score = used + 2, count + PATCH_BYTES, score - f.patch_cost


@inline
def is_binary(f: Record, at: int) -> bool:
    """Control bytes, and not just padding. There patches are addresses that moved, and are cheap."""
    controls = count_true(load_wide(f.data, at) < 9) + count_true(load_wide(f.data, at + WIDE_LANES) < 9)
    return 0 < controls < 2 * WIDE_LANES


@inline
def shortest_near(f: Record, anchor: int) -> int:
    """The mixer finds a repeat within the block by itself, unless it is stored as noise."""
    high = count_true(load_wide(f.data, anchor) > 127)
    return SHORTEST_IN_NOISE if 10 <= high <= 22 else f.shortest_near


@inline
def try_copy(f: Record, anchor: int, distance: int, exact: int) -> None:
    source, start, first, end = locate(f, anchor - distance)
    is_unseen = distance > anchor or f.is_copied[(anchor - distance) >> GRAIN_BITS] != 0  # by this block's mixer
    is_moved = is_unseen and is_binary(f, anchor)
    least = pick(is_moved, f.shortest_binary, f.shortest_far) if is_unseen else shortest_near(f, anchor)
    f.patch_cost = pick(is_moved, f.binary_patch_cost, TEXT_PATCH_COST)
    is_tolerant = distance >= 2 * PATCH_BYTES and (is_unseen or exact >= least)
    back = reach_back(
        f, anchor, source, start, min(anchor - max(f.covered, f.examined - BATCH), start - first), is_tolerant
    )
    at, start, used = anchor - back, start - back, f.patches_used
    length, value = reach_on(f, at, source, start, min(len(f.data) - at, end - start), back, is_tolerant)
    f.examined = max(at + length, anchor + exact)
    if value < pick(distance == f.distance and at - f.covered < BATCH, least >> 1, least):
        f.patches_used = used
        return
    f.copies[f.copies_used], f.copies[f.copies_used + 1], f.copies[f.copies_used + 2] = at, length, distance
    f.copies_used, f.covered, f.distance = f.copies_used + 3, at + length, distance
    for grain in range(at >> GRAIN_BITS, (at + length) >> GRAIN_BITS):
        f.is_copied[grain] = is_unseen


@inline
def find_copies(f: Record) -> int:
    """From `at` to `stop`, so that Python hears Ctrl-C between calls."""
    origin, last = len(f.reference) + f.offset, min(f.stop, len(f.data) - MARGIN)
    for first in range(f.at, last, BATCH):
        for index in range(list_anchors(f, first, min(first + BATCH, last))):
            anchor, key = f.anchors[index], f.keys[index]
            slot, check = shift_down(key, f.index_shift), key << POSITION_BITS - 12 & ~POSITION_MASK
            entry, f.index[slot] = f.index[slot] ^ check, check | (origin + anchor + 1)
            if anchor < f.examined or f.is_indexing or f.copies_used == len(f.copies):
                continue
            distance, exact = f.distance, length_at(f, anchor, f.distance) if f.distance else 0
            if 0 < entry <= origin + anchor and exact < FORCED:
                other = length_at(f, anchor, origin + anchor + 1 - entry)
                if other > exact + 8:  # the last distance is cheaper to name
                    distance, exact = origin + anchor + 1 - entry, other
            if exact >= 8:
                try_copy(f, anchor, distance, exact)
    return 0
