"""Predict a 16-way choice, and learn from it. Lanes 1 to 15 are the binary decisions of a tree of depth 4."""

import numpy as np

from nmlzip.coding.jit import Record, Span, inline, pick
from nmlzip.coding.lanes import Lanes, convert, load, maximum, minimum, reinterpret, repeat, store, where
from nmlzip.models.mixer.kernel.hashing import selection
from nmlzip.models.mixer.layout import HISTORIES, SELECTOR_BITS


@inline
def squash(logit: Lanes) -> Lanes:
    clamped = minimum(maximum(logit, -12), 12)
    return 1 / (1 + reinterpret(convert(clamped * -12102203, np.int32) + 0x3F800000, np.float32))


@inline
def stretch(counters: Lanes) -> Lanes:
    centred = convert(counters, np.float32)
    return (
        convert(reinterpret(32800 + centred, np.int32) - reinterpret(32800 - centred, np.int32), np.float32) * 8.26e-8
    )


@inline
def add_to(weights: Span, index: int, change: Lanes) -> None:
    store(weights, index, load(weights, index) + change)


@inline
def predict(m: Record, c: Record, deep: bool) -> Lanes:
    contexts, side, is_inner = m.contexts, c.side, c.node > 0
    by_match = (c.grade * 2 + is_inner) * 48
    by_selector = selection(m, c, 0) * (contexts + 2) * 16
    m.selected[0], m.selected[7] = by_selector, by_match
    vote = load(m.signs, c.expected * 16)
    store(m.inputs, contexts * 16, vote)
    m.outputs[0] = c.trust
    a = vote * (load(m.by_match, by_match) + load(m.by_match, by_match + 16) * c.trust) + load(
        m.by_match, by_match + 32
    )
    b = vote * load(m.by_selector, by_selector + contexts * 16) + load(m.by_selector, by_selector + contexts * 16 + 16)
    empty = len(m.table) - 16
    sets = is_inner * HISTORIES * 32
    before = c.expected
    for index in range(contexts):
        key = c.keys[side + index]
        slot = key >> 8 << 4
        if deep:
            other = slot ^ 16
            here, there = (m.table[slot] ^ key) & 255 == 0, (m.table[other] ^ key) & 255 == 0
            slot = pick(there | (not here) & (m.table[other + 1] & 15 < m.table[slot + 1] & 15), other, slot)
            m.slots[index] = slot
        source = pick((m.table[slot] ^ key) & 255 == 0, slot, empty)
        state = m.table[source] >> 8 & 255
        counters = convert(load(m.table, source), np.int32)
        logit = stretch(counters)
        weights = sets + (state & 0xF0) * 2
        sets += 2 * HISTORIES * 32
        a += logit * (load(m.by_history, weights) + load(m.by_selector, by_selector + index * 16))
        b += load(m.signs, (state & 15) * 16) * load(m.by_history, weights + 16)
        if deep:
            m.sets[index] = weights
        m.states[index] = state
        store(m.counters, index * 16, counters)
        store(m.inputs, index * 16, logit)
    return a + b


@inline
def learn(m: Record, side: int, c: Record, is_inner: bool, symbol: int, error: Lanes, deep: bool) -> None:
    contexts, by_selector, by_match = m.contexts, m.selected[0], m.selected[7]
    agreement = load(m.inputs, contexts * 16) * error
    add_to(m.by_match, by_match, agreement * m.match_rate)
    add_to(m.by_match, by_match + 16, agreement * m.outputs[0])
    add_to(m.by_match, by_match + 32, error)
    add_to(m.by_selector, by_selector + contexts * 16, agreement * m.match_rate)
    add_to(m.by_selector, by_selector + contexts * 16 + 16, error * m.selected_rate)
    path = load(m.path, symbol * 16)
    target = convert(load(m.bits, symbol * 16) * 65500 - 32750, np.int32)
    damping = where(path > 0, repeat(m.count_offset, np.float32), 1e9)
    limit = convert(path, np.int32) * m.count_limit
    sign_error = error * m.sign_rate
    sets = is_inner * HISTORIES * 32
    for index in range(contexts):
        state, key = m.states[index], c.keys[side + index]
        weights = sets + (state & 0xF0) * 2
        sets += 2 * HISTORIES * 32
        change = load(m.inputs, index * 16) * error
        add_to(m.by_history, weights, change)
        add_to(m.by_selector, by_selector + index * 16, change)
        add_to(m.by_history, weights + 16, load(m.signs, (state & 15) * 16) * sign_error)
        counters = load(m.counters, index * 16)
        counts = counters & 15
        step = convert(convert(target - counters, np.float32) / (convert(counts, np.float32) + damping), np.int32)
        counters += step + 8 & -16
        slot = m.slots[index] if deep else key >> 8 << 4
        store(m.table, slot, convert(where(counts < limit, counters + 1, counters), np.int16))
        m.table[slot] = m.successors[state * 16 + symbol] << 8 | key & 255


@inline
def refine(m: Record, c: Record, base: Lanes) -> Lanes:
    inputs = m.contexts + 4
    store(
        m.inputs,
        inputs * 16 - 48,
        load(m.signs, c.recent_expected * 16) * np.float32(0.5 + 0.25 * min(c.recent_length, 8)),
    )
    store(m.inputs, inputs * 16 - 32, base)
    store(m.inputs, inputs * 16 - 16, repeat(1, np.float32))
    final = m.selected[7] // 48 * 8 * 16
    logit = base * load(m.final, final)
    for selector in range(1, m.selectors):
        weights = ((selector - 1 << SELECTOR_BITS) + selection(m, c, selector)) * inputs * 16
        output = base
        for index in range(inputs):
            output += load(m.inputs, index * 16) * load(m.upper, weights + index * 16)
        m.selected[selector] = weights
        store(m.outputs, selector * 16, output)
        logit += output * load(m.final, final + selector * 16)
    return logit


@inline
def learn_upper(m: Record, bits: Lanes, path: Lanes, error: Lanes) -> Lanes:
    inputs = m.contexts + 4
    final = m.selected[7] // 48 * 8 * 16
    base = load(m.inputs, inputs * 16 - 32)
    add_to(m.final, final, base * error * m.final_rate)
    for selector in range(1, m.selectors):
        output, weights = load(m.outputs, selector * 16), m.selected[selector]
        add_to(m.final, final + selector * 16, output * error * m.final_rate)
        own = (bits - squash(output)) * path
        own = (own + (error - own) * m.sharing) * m.upper_rate
        for index in range(inputs):
            add_to(m.upper, weights + index * 16, load(m.inputs, index * 16) * own)
    own = (bits - squash(base)) * path
    return own + (error - own) * m.P[0]
