"""Guess the next byte from an earlier occurrence of the last few, and learn how far to trust the guess."""

from typing import Final

import numpy as np

from nmlzip.kernels.jit import Record, bit_length, eight_bytes, inline, pick, prefetch, shift_down, swap_bytes
from nmlzip.methods.legacy.mixer.kernel.logistic import LOGIT_LIMIT, squash_one
from nmlzip.methods.legacy.mixer.state import GRADES, NO_GUESS, RECORD_CELLS, REFUTED
from nmlzip.methods.shared.features import Feature
from nmlzip.methods.shared.hashes import SCATTER, STIR
from nmlzip.methods.shared.parsing import publish
from nmlzip.methods.shared.turns import PAD

LONGEST_CHECKED: Final = 24


@inline
def shared_past(m: Record, c: Record, candidate: int) -> int:
    """How many of the bytes before the cursor and the candidate agree, up to LONGEST_CHECKED."""
    equal_bits = 0
    for back in range(LONGEST_CHECKED, 0, -8):
        # Reading the newest bytes from the history would stall on the write of the last one.
        own = swap_bytes(c.recent) if back == 8 else eight_bytes(m.history, c.position - back)
        difference = own ^ eight_bytes(m.history, candidate - back)
        equal_bits = pick(difference == 0, equal_bits + 64, 64 - bit_length(difference))
    return equal_bits >> 3


@inline
def follow(m: Record, c: Record, byte: int) -> None:
    """Move the match on by one byte. It survives a few misses, and gives way to a longer one."""
    is_hit = c.guess == byte
    length, misses = pick(is_hit, c.length + 1, 0), c.misses << 1 | (not is_hit)
    match = pick((c.match > 0) & (misses & m.patience != m.patience) & (c.match + 1 < m.end), c.match + 1, 0)
    candidate = c.candidate + 2
    if (candidate >= PAD) & (candidate < m.end) & (length < LONGEST_CHECKED):
        found = shared_past(m, c, candidate)
        is_better = found > max(length, m.match_length - 1)
        match = pick(is_better, candidate, match)
        length, misses = pick(is_better, found, length), pick(is_better, 0, misses)
    c.match, c.length, c.misses = match, length, misses
    c.guess = pick(match > 0, m.history[match], NO_GUESS)
    search(m, c)


@inline
def search(m: Record, c: Record) -> None:
    """A bucket is read one byte after it is fetched, and its candidate one byte later still, so nothing waits.

    The bits above a position hold a check: a bucket of another context yields a candidate past the end.
    """
    c.candidate = m.buckets[c.bucket] ^ c.check
    m.buckets[c.bucket] = c.position - 1 ^ c.check
    prefetch(m.history, pick(c.candidate < m.end, c.candidate, 0))
    hashed = ((c.recent & m.near_mask) + (eight_bytes(m.history, c.position - 16) & m.far_mask) * SCATTER) * STIR
    c.bucket, c.check = shift_down(hashed, m.bucket_shift), hashed >> 32 << m.position_bits & 0xFFFFFFFF
    prefetch(m.buckets, c.bucket)


@inline
def follow_recent(m: Record, c: Record, byte: int) -> None:
    """A second match, which always moves to the latest occurrence of a short context."""
    match = pick((c.recent_match > 0) & (c.recent_match < m.end), c.recent_match + 1, 0)
    length = pick(m.history[c.recent_match] == byte, c.recent_length + 1, 0)
    bucket = shift_down(((c.recent & m.recent_mask) + 1) * SCATTER, m.bucket_shift)
    candidate = m.buckets[bucket]
    m.buckets[bucket] = c.position
    if PAD <= candidate < m.end:
        found = shared_past(m, c, candidate)
        if found > 1:
            match, length = candidate, found
    c.recent_match, c.recent_length = match, length
    publish(c, Feature.RECENT_GUESS, min(length >> 2, 2) << 8 | m.history[match])


@inline
def judge(m: Record, c: Record) -> None:
    """The trust is the sum of three learned logits: by the match's record, and by the guess after 1 and 4 bytes."""
    if c.guess == NO_GUESS:
        c.trust, c.grade, c.is_sure = 0, 0, False
        return
    record = c.misses & 15 | (c.misses & 0xFF0 != 0) << 4 | (c.misses & 0xFFFFF000 != 0) << 5
    by_record = m.length_classes[min(c.length, 255)] << 6 | record
    near = RECORD_CELLS + shift_down(((c.recent & 0xFF) << 8 | c.guess) * STIR, m.cell_shift)
    far = RECORD_CELLS + shift_down(((c.recent & 0xFFFFFFFF) << 8 | c.guess) * SCATTER, m.cell_shift)
    c.cells[0], c.cells[1], c.cells[2] = by_record, near, far
    trust = m.trust[by_record] + m.trust[near] + m.trust[far]
    c.trust = trust = min(max(trust, np.float32(-LOGIT_LIMIT)), np.float32(LOGIT_LIMIT))
    c.grade, c.is_sure = min(max(int(trust + np.float32(4)), REFUTED + 1), GRADES - 1), trust > m.sure


@inline
def learn_trust(m: Record, c: Record, is_hit: bool) -> None:
    error = np.float32(is_hit) - squash_one(c.trust)
    m.trust[c.cells[0]] += error * m.record_rate
    m.trust[c.cells[1]] += error * m.cell_rate
    m.trust[c.cells[2]] += error * m.cell_rate
