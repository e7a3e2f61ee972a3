"""The mixer's one loop, which encodes, decodes and measures."""

import numpy as np

from nmlzip.coding.coder import CHUNK
from nmlzip.coding.jit import Record, inline
from nmlzip.coding.lanes import load
from nmlzip.models.mixer.kernel.hashing import aim
from nmlzip.models.mixer.kernel.matching import chance_of_hit, follow, follow_recent, judge, learn_trust
from nmlzip.models.mixer.kernel.narrowing import code_miss, code_symbol, flush
from nmlzip.models.mixer.kernel.network import learn, learn_upper, predict, refine, squash
from nmlzip.models.mixer.kernel.parsing import parse, publish_rest
from nmlzip.models.mixer.layout import INNER, PAD


@inline
def claim_stretch(m: Record, c: Record) -> bool:
    """Give the cursor the next stretch that nobody has. The cursors stay close, so they share a topic."""
    if m.claimed == len(m.history) - PAD:
        return False
    c.position = m.claimed
    c.end = m.claimed = min(m.claimed + m.stretch, len(m.history) - PAD)
    return True


@inline
def advance(m: Record, c: Record, child: int, deep: bool) -> None:
    """Move to a child of the present node, and get ready for the step after."""
    if child < INNER:
        m.history[c.position] = child
        c.position += 1
        c.recent, c.node = c.recent << 8 | child, 0
        follow(m, c, child)
        if deep:
            follow_recent(m, c, child)
        parse(m, c, child)
        judge(m, c)
        if c.is_sure:
            return
    else:
        c.node = child - INNER
    publish_rest(c)
    c.expected = m.symbols[c.node * 512 + c.guess]
    if deep:
        c.recent_expected = m.symbols[c.node * 512 + m.history[c.recent_match]]
    aim(m, c)


@inline
def code_chunk(coder: Record, decoding: bool, m: Record, c: Record, other: Record, deep: bool) -> int:
    """Pass one cursor twice to code the data in order."""
    rate = m.rate * (np.float32(1) + m.boost / (np.float32(1) + np.float32(m.steps) * m.decay))
    for _ in range(CHUNK):
        c, other = other, c
        if c.position == c.end and not claim_stretch(m, c):
            if other.position == other.end:
                flush(coder, decoding, m)
                return len(m.history) - 2 * PAD
            continue
        position = c.position - PAD
        byte = 0 if decoding else m.source[position]
        if c.is_sure:
            is_miss = code_miss(coder, decoding, m, chance_of_hit(c), byte != c.guess, position)
            learn_trust(m, c, not is_miss)
            if is_miss:
                c.is_sure, c.has_failed, c.grade = False, True, 1
            advance(m, c, INNER if is_miss else c.guess, deep)
            continue
        if m.steps & 255 == 0:
            rate = m.rate * (np.float32(1) + m.boost / (np.float32(1) + np.float32(m.steps) * m.decay))
        m.steps += 1
        logit = predict(m, c, deep)
        p_one = squash(refine(m, c, logit) if deep else logit)
        symbol = code_symbol(coder, decoding, m, p_one, m.symbols[c.node * 512 + byte], position)
        child, side, is_inner = m.children[c.node * 16 + symbol], c.side, c.node > 0
        if (child < INNER) & (c.grade > 1):
            learn_trust(m, c, child == c.guess)
        advance(m, c, child, deep)
        bits, path = load(m.bits, symbol * 16), load(m.path, symbol * 16) * rate
        error = (bits - p_one) * path
        if deep:
            error = learn_upper(m, bits, path, error)
        learn(m, side, c, is_inner, symbol, error, deep)
    return max(m.claimed - PAD - 2 * m.stretch, 0)
