"""The mixer's one loop, which encodes, decodes and measures. `m` is the mixer's state, and `c` a cursor's."""

from typing import Final

import numpy as np

from nmlzip.coding.coder import CHUNK
from nmlzip.coding.jit import Record, inline
from nmlzip.coding.lanes import load
from nmlzip.models.mixer.kernel.base_layer import learn, predict
from nmlzip.models.mixer.kernel.logistic import squash, squash_one
from nmlzip.models.mixer.kernel.matching import follow, follow_recent, judge, learn_trust
from nmlzip.models.mixer.kernel.narrowing import code_miss, code_symbol, flush
from nmlzip.models.mixer.kernel.parsing import parse, publish_stateless
from nmlzip.models.mixer.kernel.slots import aim
from nmlzip.models.mixer.kernel.upper_layers import learn_upper, refine
from nmlzip.models.mixer.layout import INNER, PAD, REFUTED, SYMBOL_ROW, Parser

STRETCH: Final = 1 << 14
RATE_PERIOD: Final = 256


@inline
def claim_stretch(m: Record, c: Record) -> bool:
    """Give the cursor the next stretch that nobody has. Cursors that stay this close share a topic."""
    if m.claimed == m.end:
        return False
    c.position = m.claimed
    c.end = m.claimed = min(m.claimed + STRETCH, m.end)
    if m.parsers & Parser.RECORDS.value:
        c.column = (c.position - PAD) % m.period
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
    if m.parsers & Parser.STATELESS.value:
        publish_stateless(m, c)
    c.expected = m.symbols[c.node * SYMBOL_ROW + c.guess]
    if deep:
        c.recent_expected = m.symbols[c.node * SYMBOL_ROW + m.history[c.recent_match]]
    aim(m, c)


@inline
def sure_step(coder: Record, decoding: bool, m: Record, c: Record, byte: int, deep: bool) -> None:
    """Code only whether the match's guess is right. If it is, no context is touched."""
    is_miss = code_miss(coder, decoding, m, squash_one(c.trust), byte != c.guess, c.position - PAD)
    learn_trust(m, c, not is_miss)
    if is_miss:
        c.is_sure, c.grade = False, REFUTED
    advance(m, c, INNER if is_miss else c.guess, deep)


@inline
def full_step(coder: Record, decoding: bool, m: Record, c: Record, byte: int, deep: bool) -> None:
    """Code one 16-way choice with the whole network."""
    if m.steps % RATE_PERIOD == 0:
        m.present_rate = m.rate * (np.float32(1) + m.boost / (np.float32(1) + np.float32(m.steps) * m.decay))
    m.steps += 1
    logit = predict(m, c)
    p_one = squash(refine(m, c, logit) if deep else logit)
    symbol = code_symbol(coder, decoding, m, p_one, m.symbols[c.node * SYMBOL_ROW + byte], c.position - PAD)
    child = m.children[c.node * 16 + symbol]
    if (child < INNER) & (c.grade > REFUTED):
        learn_trust(m, c, child == c.guess)
    advance(m, c, child, deep)  # before learning, which then overlaps the wait for the next slots
    bits, rates = load(m.bits, symbol * 16), load(m.path, symbol * 16) * m.present_rate
    error = (bits - p_one) * rates
    learn(m, symbol, learn_upper(m, bits, rates, error) if deep else error)


@inline
def code_chunk(coder: Record, decoding: bool, m: Record, c: Record, other: Record, deep: bool) -> int:
    """The two cursors take turns. Pass one cursor twice to code the data in order."""
    for _ in range(CHUNK):  # a step adds at most one interval and one note
        if not c.is_sure or c.position == c.end:  # its slots are on their way, or its stretch is done
            c, other = other, c
        if c.position < c.end or claim_stretch(m, c):
            byte = 0 if decoding else m.source[c.position - PAD]
            if c.is_sure:
                sure_step(coder, decoding, m, c, byte, deep)
            else:
                full_step(coder, decoding, m, c, byte, deep)
        elif other.position == other.end:
            flush(coder, decoding, m)
            return m.end - PAD
    return max(m.claimed - PAD - 2 * STRETCH, 0)
