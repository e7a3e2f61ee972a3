"""The mixer's steps, which only decode. `m` is the mixer's state, and `c` a cursor's."""

from typing import Final

import numpy as np

from nmlzip.kernels.jit import Record, inline
from nmlzip.kernels.lanes import load
from nmlzip.methods.legacy.mixer.kernel.base_layer import learn, predict
from nmlzip.methods.legacy.mixer.kernel.logistic import squash, squash_one
from nmlzip.methods.legacy.mixer.kernel.matching import follow, follow_recent, judge, learn_trust
from nmlzip.methods.legacy.mixer.kernel.parsing import parse, publish_stateless
from nmlzip.methods.legacy.mixer.kernel.slots import aim
from nmlzip.methods.legacy.mixer.kernel.upper_layers import learn_upper, refine
from nmlzip.methods.legacy.mixer.state import REFUTED
from nmlzip.methods.shared.cursors import in_turns
from nmlzip.methods.shared.features import Parser
from nmlzip.methods.shared.narrowing import code_miss, code_symbol
from nmlzip.methods.shared.tree import INNER, SYMBOL_ROW
from nmlzip.methods.shared.turns import PAD

RATE_PERIOD: Final = 256


@inline
def begin_stripe(m: Record, c: Record) -> None:
    if m.parsers & Parser.RECORDS.value:
        c.column = (c.position - PAD) % m.period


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
def sure_step(coder: Record, decoding: bool, m: Record, c: Record, deep: bool) -> None:
    """Code only whether the match's guess is right. If it is, no context is touched."""
    is_miss = code_miss(coder, decoding, m, squash_one(c.trust), False, c.position - PAD)
    learn_trust(m, c, not is_miss)
    if is_miss:
        c.is_sure, c.grade = False, REFUTED
    advance(m, c, INNER if is_miss else c.guess, deep)


@inline
def full_step(coder: Record, decoding: bool, m: Record, c: Record, deep: bool) -> None:
    """Code one 16-way choice with the whole network."""
    if m.steps % RATE_PERIOD == 0:
        m.present_rate = m.rate * (np.float32(1) + m.boost / (np.float32(1) + np.float32(m.steps) * m.decay))
    m.steps += 1
    logit = predict(m, c)
    p_one = squash(refine(m, c, logit) if deep else logit)
    symbol = code_symbol(coder, decoding, m, p_one, 0, c.position - PAD)
    child = m.children[c.node * 16 + symbol]
    if (child < INNER) & (c.grade > REFUTED):
        learn_trust(m, c, child == c.guess)
    advance(m, c, child, deep)  # before learning, which then overlaps the wait for the next slots
    bits, rates = load(m.bits, symbol * 16), load(m.path, symbol * 16) * m.present_rate
    error = (bits - p_one) * rates
    learn(m, symbol, learn_upper(m, bits, rates, error) if deep else error)


code_chunk = in_turns(begin_stripe, sure_step, full_step)
