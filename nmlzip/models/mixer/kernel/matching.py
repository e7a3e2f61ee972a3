"""Guess the next byte from an earlier occurrence of the last few, and learn how far to trust the guess."""

import numpy as np

from nmlzip.coding.jit import Record, bit_length, eight_bytes, inline, pick, prefetch, shift_down
from nmlzip.coding.lanes import reinterpret
from nmlzip.models.mixer.kernel.hashing import SCATTER, STIR
from nmlzip.models.mixer.layout import NO_GUESS, PAD, RECORD_CELLS, TRUST_GRADES, Feature

LONGEST_CHECKED = 24


@inline
def shared_past(m: Record, one: int, other: int) -> int:
    """How many of the bytes before two positions agree, up to LONGEST_CHECKED."""
    equal_bits = 0
    for back in 24, 16, 8:
        difference = eight_bytes(m.history, one - back) ^ eight_bytes(m.history, other - back)
        equal_bits = pick(difference == 0, equal_bits + 64, 64 - bit_length(difference))
    return equal_bits >> 3


@inline
def follow(m: Record, c: Record, byte: int) -> None:
    """Move the match on by one byte. It survives a few misses, and gives way to a longer one."""
    position, size = c.position, len(m.history) - PAD
    is_hit = c.guess == byte
    length, misses = pick(is_hit, c.length + 1, 0), c.misses << 1 | (not is_hit)
    match = pick((c.match > 0) & (misses & m.patience != m.patience), c.match + 1, 0)
    candidate = c.candidate + 2
    if (candidate < size) & (length < LONGEST_CHECKED) & (candidate >= PAD):
        found = shared_past(m, candidate, position)
        is_better = found > max(length, m.match_length - 1)
        match, length, misses = (
            pick(is_better, candidate, match),
            pick(is_better, found, length),
            pick(is_better, 0, misses),
        )
    match = pick(match < size, match, 0)
    c.match, c.length, c.misses = match, length, misses
    c.guess = pick(match > 0, m.history[match], NO_GUESS)

    # A bucket is read one byte after it is fetched, and its candidate one byte later still.
    c.candidate = m.buckets[c.bucket] ^ c.check
    m.buckets[c.bucket] = position - 1 ^ c.check
    prefetch(m.history, pick(c.candidate < size, c.candidate, 0))
    hashed = ((c.recent & m.near_mask) + (eight_bytes(m.history, position - 16) & m.far_mask) * SCATTER) * STIR
    c.bucket, c.check = shift_down(hashed, m.bucket_shift), (hashed >> 32 << m.position_bits) & 0xFFFFFFFF
    prefetch(m.buckets, c.bucket)


@inline
def follow_recent(m: Record, c: Record, byte: int) -> None:
    """A second match, which always moves to the latest occurrence of a short context."""
    is_hit = m.history[c.recent_match] == byte
    match = pick((c.recent_match > 0) & (c.recent_match < c.position), c.recent_match + 1, 0)
    length = pick(is_hit, c.recent_length + 1, 0)
    bucket = shift_down(((c.recent & m.recent_mask) + 1) * SCATTER, m.bucket_shift)
    candidate = m.buckets[bucket]
    m.buckets[bucket] = c.position
    if PAD <= candidate < len(m.history) - PAD:
        found = shared_past(m, candidate, c.position)
        if found > 1:
            match, length = candidate, found
    c.recent_match, c.recent_length = match, length
    c.features[Feature.RECENT_GUESS.value] = (m.history[match] + 256 * min(length >> 2, 2) + 1) * 0x2F0B4C476F4F2A35


@inline
def judge(m: Record, c: Record) -> None:
    guess = c.guess
    c.has_failed = False
    if guess == NO_GUESS:
        c.trust, c.grade, c.is_sure = 0, 0, False
    else:
        misses = c.misses
        older = (misses & 0xFF0 != 0) << 4 | (misses & 0xFFFFF000 != 0) << 5
        by_record = m.length_classes[min(c.length, 255)] * 64 + (misses & 15 | older)
        near = RECORD_CELLS + shift_down(((c.recent & 0xFF) << 8 | guess) * STIR, m.cell_shift)
        far = RECORD_CELLS + shift_down(((c.recent & 0xFFFFFFFF) << 8 | guess) * SCATTER, m.cell_shift)
        c.cells[0], c.cells[1], c.cells[2] = by_record, near, far
        trust = min(max(m.trust[by_record] + m.trust[near] + m.trust[far], np.float32(-12)), np.float32(12))
        c.trust, c.is_sure = trust, trust > m.sure
        c.grade = min(max(int(trust + np.float32(4)), 2), TRUST_GRADES - 1)


@inline
def chance_of_hit(c: Record) -> float:
    power = np.int32(np.int32(c.trust * np.float32(-12102203)) + 0x3F800000)
    return np.float32(1) / (np.float32(1) + reinterpret(power, np.float32))


@inline
def learn_trust(m: Record, c: Record, is_hit: bool) -> None:
    error = np.float32(is_hit) - chance_of_hit(c)
    m.trust[c.cells[0]] += error * m.record_rate
    m.trust[c.cells[1]] += error * m.cell_rate
    m.trust[c.cells[2]] += error * m.cell_rate
