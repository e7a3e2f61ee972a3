"""The additive coder's steps. `m` is its state, and `c` a cursor's. Logits are in 1/2048 of a bit."""

from typing import Final

import numpy as np

from nmlzip.coding.coder import SLACK
from nmlzip.coding.intervals import note, quantile
from nmlzip.kernels.jit import Record, Span, divide, eight_bytes, inline, pick, prefetch, shift_down, swap_bytes
from nmlzip.kernels.lanes import (
    Lanes,
    count_true,
    load_wide,
    reinterpret,
    saturating_sum,
    store,
    upper_product,
)
from nmlzip.methods.additive.state import CELL_BITS, CERTAIN, LENGTH_CLASSES, LONG_MATCH, PRECISION, STATES, WAYS
from nmlzip.methods.shared.cursors import in_turns
from nmlzip.methods.shared.hashes import SCATTER, STIR
from nmlzip.methods.shared.narrowing import NARROWEST, lower_edges, settle
from nmlzip.methods.shared.tree import INNER, SYMBOL_ROW
from nmlzip.methods.shared.turns import PAD

BOOST: Final = 4  # at first the rates are higher by this many times their final value
BOOST_HALVED_AT: Final = 1 << 16
SHORTEST_MATCH: Final = 5


@inline
def begin_stripe(m: Record, c: Record) -> None:
    c.match = c.length = 0  # so a match runs on for at most one stripe, for which the history has room
    boost = BOOST * BOOST_HALVED_AT * 256 // (BOOST_HALVED_AT + c.position) + 256
    m.present_short_rate, m.present_shared_rate = m.short_rate * boost >> 8, m.shared_rate * boost >> 8


@inline
def search(m: Record, c: Record, recent: int, match: int, length: int) -> tuple[int, int]:
    """A bucket is read one byte after it is fetched, and its candidate one byte later still, so nothing waits."""
    difference = eight_bytes(m.history, c.candidate) ^ swap_bytes(recent)
    is_better = shift_down(difference, 64 - 8 * SHORTEST_MATCH) == 0
    match = pick(is_better, c.candidate + 8, match)
    length = pick(is_better, pick(difference == 0, 8, SHORTEST_MATCH), length)
    bucket, position = c.bucket, c.position
    c.candidate = candidate = m.buckets[bucket]
    m.buckets[bucket] = position - 7  # the start of the eight bytes that end with the next one
    prefetch(m.history, candidate)
    c.bucket = bucket = shift_down((recent & m.match_mask) * SCATTER, m.bucket_shift)
    prefetch(m.buckets, bucket)
    return match, length


@inline
def push(m: Record, c: Record, byte: int) -> None:
    """Move past a byte, and guess the next."""
    position, recent, letter = c.position, c.recent << 8 | byte, m.letters[byte]
    match, length = c.match + 1, pick(byte == c.guess, min(c.length + 1, LONG_MATCH), 0)
    c.position, c.recent, c.node = position + 1, recent, 0
    c.word = pick(letter != 0, (c.word + letter) * STIR, 0)
    m.history[position] = byte
    if length < m.firm_length:
        match, length = search(m, c, recent, match, length)
    guess = m.history[match]
    cell = shift_down(((recent & m.trust_mask) << 8 | guess) * STIR, 64 - CELL_BITS) * LENGTH_CLASSES
    cell += m.length_classes[length]
    trust = m.trust[cell]
    c.match, c.length, c.guess, c.cell, c.trust = match, length, guess, cell, trust
    c.grade, c.is_sure = (trust >> 13) + 1, trust > m.sure


@inline
def learn_trust(m: Record, c: Record, is_hit: bool) -> None:
    m.trust[c.cell] = c.trust + (pick(is_hit, 0xFFFF, 0) - c.trust >> m.trust_shift)


@inline
def aim(m: Record, c: Record) -> None:
    """Find the rows of the cursor's next step, and start fetching them."""
    salt = (c.node + 1) * STIR
    short = shift_down(((c.recent & m.short_mask) + (c.word & m.word_mask) + salt) * SCATTER, m.short_shift) * WAYS
    key = shift_down(((c.recent & m.long_mask) + salt) * SCATTER, m.key_shift)
    prefetch(m.by_short, short)
    prefetch(m.table, (key >> 8) * WAYS)
    c.short_row, c.key = short, key


@inline
def squash(logit: Lanes) -> Lanes:
    """The chance of a 1, below CERTAIN. The less likely side gets about `2**-abs(logit) / 2`."""
    is_negative = logit >> 15
    size = logit ^ is_negative  # below 2**15, so the shift by its whole bits is at most 15
    lesser = reinterpret(CERTAIN // 2 - (size & 2047) * 4, np.uint16) >> reinterpret(size >> 11, np.uint16)
    return reinterpret(lesser, np.int16) ^ (is_negative ^ -1) & CERTAIN - 1


@inline
def narrow(coder: Record, decoding: bool, m: Record, c: Record, lower: int, upper: int) -> tuple[int, int]:
    """The start and width of the part of the waiting interval that lies between two edges."""
    below = m.width * lower >> PRECISION
    width = (m.width * upper >> PRECISION) - below
    if not decoding and coder.measuring:  # the model's probabilities are these whole numbers
        note(coder, c.position - PAD, width / m.width, 0)
    return m.start + below, width


@inline
def nudge(rows: Span, row: int, old: Lanes, error: Lanes, rate: int) -> None:
    store(rows, row, saturating_sum(old, upper_product(error, rate) + 1 >> 1))


@inline
def code_symbol(coder: Record, decoding: bool, m: Record, c: Record, p_one: Lanes) -> int:
    edges = lower_edges(p_one)
    store(m.edges, 0, edges)
    if decoding:  # whatever the payload, the quantile lies in the waiting interval, and the first edge is 0
        symbol = count_true(edges <= divide((quantile(coder) - m.start + 1 << PRECISION) - 1, m.width)) - 1
    else:
        symbol = m.symbols[c.node * SYMBOL_ROW + m.source[c.position - PAD]]
    start, width = narrow(coder, decoding, m, c, m.edges[symbol], m.edges[symbol + 1])
    settle(coder, decoding, m, start, width)
    return symbol


@inline
def look_up(m: Record, c: Record) -> tuple[int, Lanes, int]:
    """The state and row of the long context, zeros if it is new, and where they will be written.

    Two spare slots save branches: one stays empty, and one takes what must not evict a slot in use.
    """
    slot, empty, unread = (c.key >> 8) * WAYS, len(m.table) - WAYS, len(m.table) - 2 * WAYS
    header = m.table[slot] & 0xFFFF ^ c.key << 8 & 0xFF00  # lane 0 holds a tag above the state
    is_known = header < STATES
    is_spared = (not is_known) & (header % STATES >= 2 * WAYS) & (c.position & m.tenure != 0)
    return pick(is_known, header, 0), load_wide(m.table, pick(is_known, slot, empty)), pick(is_spared, unread, slot)


@inline
def descend(m: Record, c: Record, child: int) -> None:
    if child >= INNER:
        c.node = child - INNER
    else:
        if c.grade > 0:
            learn_trust(m, c, child == c.guess)
        push(m, c, child)
    if not c.is_sure:
        aim(m, c)


@inline
def full_step(coder: Record, decoding: bool, m: Record, c: Record) -> None:
    """Code one 32-way choice, and move to the child that it leads to."""
    node, key, short_row, is_inner = c.node, c.key, c.short_row, c.node > 0
    state, by_long, slot = look_up(m, c)
    match_row = ((c.grade * 2 + is_inner) * (WAYS + 1) + m.symbols[node * SYMBOL_ROW + c.guess]) * WAYS
    state_row = (is_inner * STATES + state) * WAYS
    by_match, by_state = load_wide(m.by_match, match_row), load_wide(m.by_state, state_row)
    by_short = load_wide(m.by_short, short_row)
    p_one = squash(saturating_sum(saturating_sum(by_match, by_short), saturating_sum(by_long, by_state)))

    symbol = code_symbol(coder, decoding, m, c, p_one)

    error = load_wide(m.targets, symbol * WAYS) - p_one & load_wide(m.path, symbol * WAYS)
    short_rate, shared_rate, slot_rate = m.present_short_rate, m.present_shared_rate, m.slot_rates[state // WAYS]
    nudge(m.by_match, match_row, by_match, error, shared_rate)
    nudge(m.by_state, state_row, by_state, error, shared_rate)
    nudge(m.by_short, short_row, by_short, error, short_rate)
    nudge(m.table, slot, by_long, error, slot_rate)
    m.table[slot] = key << 8 | m.successors[state * WAYS + symbol]
    descend(m, c, m.children[node * WAYS + symbol])


@inline
def code_hit(coder: Record, decoding: bool, m: Record, c: Record) -> bool:
    """Code only whether the guess is right."""
    p_hit = c.trust >> 1 | 1
    if decoding:
        is_hit = quantile(coder) - m.start < m.width * p_hit >> PRECISION
    else:
        is_hit = m.source[c.position - PAD] == c.guess
    lower, upper = (0, p_hit) if is_hit else (p_hit, CERTAIN)
    m.start, m.width = narrow(coder, decoding, m, c, lower, upper)
    if m.width < NARROWEST:  # so seldom that a branch is quicker
        settle(coder, decoding, m, m.start, m.width)
    learn_trust(m, c, is_hit)
    return is_hit


@inline
def sure_steps(coder: Record, decoding: bool, m: Record, c: Record) -> None:
    """Follow the match for as long as it is trusted and right. No row is touched."""
    for _ in range(min(c.end - c.position, SLACK - 1)):  # each adds at most one interval and one note
        if code_hit(coder, decoding, m, c):
            push(m, c, c.guess)
        else:
            c.is_sure, c.grade = False, 0
        if not c.is_sure:
            aim(m, c)
            return


code_chunk = in_turns(begin_stripe, sure_steps, full_step)
