"""Guess the next token from an earlier occurrence of the last few, and learn how far to trust the guess."""

from typing import Final

from nmlzip.kernels.jit import Record, Span, bit_length, eight_bytes, inline, pick, prefetch, shift_down, swap_bytes
from nmlzip.methods.mixer.kernel.contexts import context_hash
from nmlzip.methods.mixer.state import FIRST_TRUST, PAD, RECORD_CELLS, REFUTED, TRUST_LIMIT
from nmlzip.methods.shared.features import Feature
from nmlzip.methods.shared.hashes import SCATTER, STIR
from nmlzip.methods.shared.parsing import publish

LONGEST_CHECKED: Final = 32
LONGEST_QUICKLY_CHECKED: Final = 16


@inline
def token_at(m: Record, tokens: Span, position: int) -> int:
    more = m.token_bytes - 1
    return ((tokens[position] & -more) << 8 | tokens[position + more]) & len(m.paths) - 1


@inline
def shared_past(m: Record, c: Record, candidate: int, longest: int) -> int:
    """How many of the bytes before the cursor and the candidate agree, up to `longest`."""
    equal_bits = 0
    for back in range(longest, 0, -8):
        # Reading the newest bytes from the history would stall on the write of the last one.
        own = swap_bytes(c.recent) if back == 8 else eight_bytes(m.history, c.position - back)
        difference = own ^ eight_bytes(m.history, candidate - back)
        equal_bits = pick(difference == 0, equal_bits + 64, 64 - bit_length(difference))
    return equal_bits >> 3 & -m.token_bytes


@inline
def consider(m: Record, c: Record, candidate: int, longest: int) -> None:
    """The match gives way to a candidate that has agreed for longer. A bucket holds 0 or a place in the history."""
    found = shared_past(m, c, candidate, longest)
    is_better = found > max(c.length, m.match_length - 1)
    c.match = pick(is_better, candidate, c.match)
    c.length, c.misses = pick(is_better, found, c.length), pick(is_better, 0, c.misses)


@inline
def follow(m: Record, c: Record, token: int) -> None:
    """Move the match on by one token. It survives a few misses."""
    is_hit, step = c.guess == token, m.token_bytes
    c.length, c.misses = pick(is_hit, c.length + step, 0), c.misses << 1 | (not is_hit)
    is_alive = (c.match > 0) & (c.misses & m.patience != m.patience) & (c.match < m.end)
    c.match = pick(is_alive, c.match + step, 0)


@inline
def match_hash(m: Record, c: Record) -> int:
    return ((c.recent & m.near_mask) + (eight_bytes(m.history, c.position - 16) & m.far_mask) * SCATTER) * STIR


@inline
def search_ahead(m: Record, c: Record) -> None:
    """A bucket is read one token after it is fetched, and its candidate one token later still, so nothing waits."""
    consider(m, c, c.candidate + PAD + m.token_bytes, LONGEST_QUICKLY_CHECKED)
    c.candidate = m.buckets[c.bucket]
    m.buckets[c.bucket] = c.position - PAD
    prefetch(m.history, c.candidate + PAD)
    c.bucket = shift_down(match_hash(m, c), m.bucket_shift)
    prefetch(m.buckets, c.bucket)


@inline
def swap_bucket(m: Record, c: Record, hashed: int) -> int:
    """Put the cursor's position in the bucket of this hash, and return the one that was there."""
    bucket = shift_down(hashed, m.bucket_shift)
    candidate = m.buckets[bucket] + PAD
    m.buckets[bucket] = c.position - PAD
    return candidate


@inline
def search_now(m: Record, c: Record, token: int) -> None:
    """A deep network can afford to wait. It tries a long context too, and keeps a second match.

    That one always moves to the latest occurrence of a short context.
    """
    consider(m, c, swap_bucket(m, c, match_hash(m, c)), LONGEST_CHECKED)
    longer = (c.recent * STIR + eight_bytes(m.history, c.position - 16)) * SCATTER + eight_bytes(
        m.history, c.position - 24
    )
    consider(m, c, swap_bucket(m, c, (longer ^ shift_down(longer, 32)) * STIR), LONGEST_CHECKED)

    step = m.token_bytes
    length = pick(token_at(m, m.history, c.recent_match) == token, c.recent_length + step, 0)
    match = pick((c.recent_match > 0) & (c.recent_match + step < m.end), c.recent_match + step, 0)
    candidate = swap_bucket(m, c, ((c.recent & m.recent_mask) + 1) * SCATTER)
    found = shared_past(m, c, candidate, LONGEST_QUICKLY_CHECKED)
    c.recent_match = match = pick(found > 1, candidate, match)
    c.recent_length = length = pick(found > 1, found, length)
    guess = token_at(m, m.history, match)
    c.recent_expected = m.paths[guess]
    publish(c, Feature.RECENT_GUESS, min(length >> 2, 2) << 16 | guess)


@inline
def judge(m: Record, c: Record, deep: bool) -> None:
    """The trust is a sum of learned logits: by the match's record, and by the guess in one context, or if deep two."""
    has_match, misses = c.match > 0, c.misses
    c.guess = guess = token_at(m, m.history, c.match)
    record = (misses & 15) | ((misses & 0xFF0) != 0) << 4 | ((misses & 0xFFFFF000) != 0) << 5
    c.cells[0] = cell = m.length_classes[min(c.length, 255)] << 6 | record
    trust = m.trust[cell]
    for index in range(1 + deep):
        cell = shift_down(context_hash(m, c, FIRST_TRUST + index, guess), m.cell_shift)
        c.cells[1 + index] = cell = RECORD_CELLS + pick(has_match, cell, 0)
        trust += m.trust[cell]
    c.trust = trust = min(max(trust >> 3, -TRUST_LIMIT), TRUST_LIMIT)
    c.grade = pick(has_match, m.grades[(trust + TRUST_LIMIT) >> 7], 0)
    c.is_sure = has_match & (trust > m.sure)


@inline
def hit_chance(m: Record, c: Record) -> int:
    return m.hit_chances[(c.trust + TRUST_LIMIT) >> 3]


@inline
def learn_trust(m: Record, c: Record, is_hit: bool, deep: bool) -> None:
    error = pick(c.grade > REFUTED, (is_hit << 16) - hit_chance(m, c), 0)
    m.trust[c.cells[0]] += (error * m.record_rate + 0x8000) >> 16
    for index in range(1 + deep):
        m.trust[c.cells[1 + index]] += (error * m.cell_rate + 0x8000) >> 16
