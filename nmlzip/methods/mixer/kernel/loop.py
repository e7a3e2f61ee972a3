"""The mixer's steps, which encode, decode and measure."""

from typing import Final

from nmlzip.coding.coder import SLACK, UNITS
from nmlzip.coding.intervals import commit, has_room, note, quantile
from nmlzip.kernels.jit import Record, divide, inline, pick
from nmlzip.kernels.lanes import Lanes, count_true, load_wide, store
from nmlzip.methods.mixer.kernel.arithmetic import refined, squash
from nmlzip.methods.mixer.kernel.base_layer import learn, predict, symbol_of
from nmlzip.methods.mixer.kernel.contexts import aim, parse, publish_stateless
from nmlzip.methods.mixer.kernel.journal import note_slots, note_token
from nmlzip.methods.mixer.kernel.matching import (
    follow,
    hit_chance,
    judge,
    learn_trust,
    search_ahead,
    search_now,
    token_at,
)
from nmlzip.methods.mixer.kernel.upper_layers import learn_upper, refine
from nmlzip.methods.mixer.state import INNER, PAD, PATH_BITS, PRECISION, RATES, REFUTED, WAYS
from nmlzip.methods.shared.features import Parser
from nmlzip.methods.shared.narrowing import NARROWEST, lower_edges, settle

MOST_TURNS: Final = 1 << 13  # in a chunk, so that Ctrl-C is heard even while nothing is written
SURE_RUN: Final = SLACK // 2  # a full step comes at least this often, so that the chunk has room for a turn
RATE_PERIOD: Final = 256
RATE_COUNT: Final = len(RATES)


@inline
def slow_down(m: Record) -> None:
    """The rates start higher by `boost / 16` times their final value, and half of that is gone after `half_life`."""
    factor = 256 + 16 * m.boost * m.half_life // (m.half_life + m.steps)
    for index in range(RATE_COUNT):
        m.rates[index] = min(m.base_rates[index] * factor >> 8, 32767)


@inline
def narrow(coder: Record, m: Record, c: Record, below: int, width: int) -> None:
    """Take a part of the waiting interval. The model's probabilities are these whole numbers."""
    if coder.measuring:
        note(coder, c.position - m.origin, width / m.width, 0)
    m.start, m.width = m.start + below, width


@inline
def code_symbol(coder: Record, decoding: bool, m: Record, c: Record, p_one: Lanes) -> int:
    edges = lower_edges(p_one)
    store(m.edges, 0, edges)
    if decoding:  # whatever the payload, the quantile lies in the waiting interval, and the first edge is 0
        symbol = count_true(edges <= divide(((quantile(coder) - m.start + 1) << PRECISION) - 1, m.width)) - 1
    else:
        symbol, c.path = c.path & WAYS - 1, c.path >> PATH_BITS
    below = m.width * m.edges[symbol] >> PRECISION
    narrow(coder, m, c, below, (m.width * m.edges[symbol + 1] >> PRECISION) - below)
    settle(coder, decoding, m, m.start, m.width)
    return symbol


@inline
def sure_step(coder: Record, decoding: bool, m: Record, c: Record, deep: bool) -> int:
    """Code only whether the guess is right. Returns the guess, or else the root as an inner node."""
    cut = 1 + ((m.width - 2) * hit_chance(m, c) >> 16)
    if decoding:  # noqa: SIM108 (only a statement is pruned before its types are checked)
        is_hit = quantile(coder) - m.start < cut
    else:
        is_hit = token_at(m, m.source, c.position - m.origin) == c.guess
    narrow(coder, m, c, 0 if is_hit else cut, cut if is_hit else m.width - cut)
    if m.width < NARROWEST:  # so seldom that a branch is quicker
        settle(coder, decoding, m, m.start, m.width)
    if is_hit:
        return c.guess
    if not deep and len(m.journal_places):
        note_token(m, c)
    learn_trust(m, c, False, deep)
    c.grade = REFUTED
    return INNER


@inline
def push(m: Record, c: Record, token: int, deep: bool) -> None:
    """Move past a token, and guess the next."""
    if not deep and len(m.journal_places):
        note_token(m, c)
    learn_trust(m, c, token == c.guess, deep)
    m.history[c.position] = token >> 8
    c.position += m.token_bytes
    m.history[c.position - 1] = token
    c.recent, c.node = c.recent << 8 * m.token_bytes | token, 0
    follow(m, c, token)
    if deep:
        search_now(m, c, token)
    elif c.length < m.firm_length:
        search_ahead(m, c)
    parse(m, c, token)
    judge(m, c, deep)


@inline
def advance(coder: Record, decoding: bool, m: Record, c: Record, child: int, contexts: int, deep: bool) -> None:
    """Move to a child of the present node, and on through every token that the match is sure of."""
    while child < INNER:
        push(m, c, child, deep)
        if not c.is_sure or c.position == c.end or c.position & (SURE_RUN - 1) == 0:
            child = INNER
        else:
            child = sure_step(coder, decoding, m, c, deep)
    c.node = child - INNER
    if m.parsers & Parser.STATELESS.value:
        publish_stateless(m, c)
    aim(m, c, contexts, deep)


@inline
def full_step(coder: Record, decoding: bool, m: Record, c: Record, contexts: int, deep: bool) -> None:
    """Code one 32-way choice with the whole network."""
    if m.steps & (RATE_PERIOD - 1) == 0:
        slow_down(m)
    m.steps += 1
    node, dither = c.node, m.steps * 7 & 15
    c.expected = pick(node == 0, pick(c.grade > 0, m.paths[c.guess], 0), c.expected)
    expected = symbol_of(c.expected)
    if not decoding:
        c.path = pick(node == 0, m.paths[token_at(m, m.source, c.position - m.origin)], c.path)
    total = predict(m, c, contexts, deep)
    p_one = squash(refined(refine(m, c, total) if deep else total))
    symbol = code_symbol(coder, decoding, m, c, p_one)
    c.expected = pick(symbol == expected, c.expected >> PATH_BITS, 0)
    if deep:
        c.recent_expected = pick(symbol == symbol_of(c.recent_expected), c.recent_expected >> PATH_BITS, 0)
    # Before learning, which then overlaps the wait for the next slots.
    advance(coder, decoding, m, c, m.children[node * WAYS + symbol], contexts, deep)
    if not deep and len(m.journal_places):
        note_slots(m, contexts)
    error = (load_wide(m.targets, symbol * WAYS) - p_one) & load_wide(m.on_path, symbol * WAYS)
    learn(m, node, expected, symbol, learn_upper(m, symbol, error, dither) if deep else error, dither, contexts, deep)


@inline
def claim_stripe(m: Record, c: Record) -> bool:
    """Give the cursor the next stripe that nobody has. Cursors that stay this close share a topic."""
    if m.claimed == m.end:
        return False
    c.position = m.claimed
    c.end = m.claimed = min(m.claimed + m.stripe, m.end)
    if m.parsers & Parser.RECORDS.value:
        c.column = (c.position - PAD) % m.period
    return True


@inline
def code_chunk(
    coder: Record, direction: int, m: Record, c: Record, second: Record, third: Record, last: Record, contexts: int
) -> int:
    """The cursors take turns, so that each one's cache misses overlap the others' work. They may all be the same.

    The direction is not compiled in, which spares users a second wait for the compiler.
    """
    decoding = direction != 0
    while m.turn != c.number:  # where a chunk ends must not change who is next
        c, second, third, last = second, third, last, c
    for _ in range(MOST_TURNS):
        if not has_room(coder):
            break
        if c.position < c.end or claim_stripe(m, c):
            full_step(coder, decoding, m, c, contexts or m.contexts, not contexts)
        elif (second.position == second.end) & (third.position == third.end) & (last.position == last.end):
            commit(coder, decoding, m.start, m.width)
            m.start, m.width = 0, UNITS
            return m.end - m.origin
        c, second, third, last = second, third, last, c
    m.turn = c.number
    return min(max(min(c.position, second.position, third.position, last.position) - m.origin, 0), m.end - m.origin - 1)
