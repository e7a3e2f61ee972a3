"""The NML length of a column given a context, and the greedy search for the features of that context.

In each context, the first occurrence of a value costs what it did before that context was added. The rest is coded
by normalised maximum likelihood over the values that occur there. Logarithms come from a series, so that every
machine makes the same choice.
"""

import math
from typing import Final

import numpy as np

from nmlzip.detect.records import search_state as s
from nmlzip.kernels.jit import Record, bit_length, inline, pick, routine, shift_down
from nmlzip.methods.shared.hashes import SCATTER, STIR

_LOG2_E: Final = 1.4426950408889634
_ROOT_HALF: Final = 0x3FE6A09E667F3BCD  # the bits of sqrt(1/2)
_STAMP, _RUN, _TOTAL, _DISTINCT = range(4)  # of a context's tally
_DROPPED: Final = 1e30
_SURVIVORS: Final = 7


@routine
def log2(value: float) -> float:
    exponent = np.float64(value).view(np.int64) - _ROOT_HALF >> 52
    scaled = np.int64(np.float64(value).view(np.int64) - (exponent << 52)).view(np.float64)
    ratio = (scaled - 1) / (scaled + 1)
    square = ratio * ratio
    return exponent + 2 * _LOG2_E * ratio * (1 + square * (1 / 3 + square * (1 / 5 + square / 7)))


@routine
def complexity(m: Record, length: int, symbols: int) -> float:
    """The multinomial's parametric complexity, by Szpankowski and Weinberger's formula, which suits any alphabet."""
    if length == 0 or symbols < 2:
        return 0.0
    is_small = length < s.MEMO_LENGTHS and symbols < s.MEMO_SYMBOLS
    slot = (length * s.MEMO_SYMBOLS + symbols) * is_small
    if not is_small or m.complexities[slot] == 0:
        share = symbols / length
        root = 0.5 + 0.5 * math.sqrt(1 + 4 / share)
        each = log2(share) + (share + 2) * log2(root) - _LOG2_E / root
        m.complexities[slot] = length * each - 0.5 * log2(root + 2 / share)
    return m.complexities[slot]


@inline
def _context_bits(m: Record, total: int, distinct: int) -> float:
    """A context's length, less `sum(c log c)` over its counts and less the naming of its values.

    Those are named in no order. Where nearly every value is new, it is shorter to say which few are not.
    """
    repeats, spread = total - distinct, total * m.logs[total]
    as_set = spread + complexity(m, total, distinct) - m.log_factorials[distinct] + m.logs[min(total, 2 * distinct)]
    flags = (total - 1) * m.logs[total - 1] - (distinct - 1) * m.logs[distinct - 1] - repeats * m.logs[repeats]
    as_flags = flags + complexity(m, total - 1, 2) + repeats * (m.logs[total] + 0.5)
    return min(as_set, as_flags) if repeats < distinct else as_set


@inline
def _tally_of(m: Record, context: int, key: int) -> int:
    """Contexts that collide are merged, which can only hide a gain."""
    return 4 * shift_down((context + key) * STIR, m.tally_shift)


@routine
def _length(m: Record, feature: int, is_taken: bool) -> float:
    """With this feature added to the context. The cells are visited in the order of their values."""
    count, used, bits, first, tallies = m.count, 0, 0.0, feature * m.count, m.tallies
    for at in range(count):
        tally, symbol = _tally_of(m, m.contexts[at], m.keys[first + m.order[at]]), m.ordinals[at]
        is_new = tallies[tally + _STAMP] != symbol
        run = pick(is_new, 1, tallies[tally + _RUN] + 1)
        m.used[used], m.runs[at] = tally, run
        used += tallies[tally + _TOTAL] == 0
        tallies[tally + _STAMP], tallies[tally + _RUN] = symbol, run
        tallies[tally + _TOTAL] += 1
        tallies[tally + _DISTINCT] += is_new
        bits += m.sorted_costs[at] * (is_new - m.discount * (run == 2)) - m.gains[run]
    for at in range(used):
        total = tallies[m.used[at] + _TOTAL]
        if total > 1:
            bits += _context_bits(m, total, tallies[m.used[at] + _DISTINCT])
    if is_taken:
        _take(m, first, bits)
    for at in range(used):
        for field in range(4):
            tallies[m.used[at] + field] = 0
    return bits


@inline
def _take(m: Record, first: int, bits: float) -> None:
    """Share the length among the cells, as what they cost before the next context."""
    tallies, together = m.tallies, 1e-9
    for at in range(m.count - 1, -1, -1):
        key = m.keys[first + m.order[at]]
        tally = _tally_of(m, m.contexts[at], key)
        if tallies[tally + _STAMP] != m.ordinals[at]:
            tallies[tally + _STAMP], tallies[tally + _RUN] = m.ordinals[at], m.runs[at]
        cost = m.logs[tallies[tally + _TOTAL]] - m.logs[tallies[tally + _RUN]]
        if m.runs[at] == 1:
            cost = m.sorted_costs[at] + min(m.logs[tallies[tally + _TOTAL]] - m.logs[tallies[tally + _DISTINCT]], 1)
        m.sorted_costs[at], m.contexts[at], together = cost, (m.contexts[at] + key) * SCATTER, together + cost
    for at in range(m.count):
        m.sorted_costs[at] *= bits / together


@inline
def _sort(m: Record) -> None:
    """Number the symbols from 1 as they appear, and sort the cells by those numbers."""
    distinct, mask = 0, (2 << bit_length(m.count)) - 1
    for slot in range(mask + 1):
        m.firsts[slot] = 0
    for at in range(m.count):
        slot = shift_down(m.symbols[at] * SCATTER, 40) & mask
        while m.firsts[slot] and m.symbols[m.firsts[slot] - 1] != m.symbols[at]:
            slot = slot + 1 & mask
        if m.firsts[slot] == 0:
            distinct += 1
            m.firsts[slot], m.runs[at], m.used[distinct] = at + 1, distinct, 0
        m.runs[at] = m.runs[m.firsts[slot] - 1]
        m.used[m.runs[at]] += 1
    start = 0
    for symbol in range(1, distinct + 1):
        m.used[symbol], start = start, start + m.used[symbol]
    for at in range(m.count):
        place = m.used[m.runs[at]]
        m.used[m.runs[at]] += 1
        m.order[place], m.ordinals[place], m.sorted_costs[place], m.contexts[place] = at, m.runs[at], m.costs[at], 0
    m.distinct = distinct


@inline
def _best_feature(m: Record) -> int:
    best = 0
    for feature in range(m.feature_count):
        best = feature if m.lengths[feature] < m.lengths[best] else best
    return best


@inline
def grow_context(m: Record) -> int:
    """Add features while they shorten `m.symbols`, and return how many. Feature 0 is the empty context."""
    _sort(m)
    m.tally_shift, m.bits, found = 63 - bit_length(m.count), 0.0, 0
    for at in range(m.count):
        m.bits += m.costs[at]
    if _length(m, 0, False) < m.bits:
        m.bits = _length(m, 0, True)
    for feature in range(m.feature_count):
        m.lengths[feature] = _DROPPED * (feature == 0)
    while found < m.rounds and m.bits > max(m.least_gain, m.count / 256) and 8 * m.distinct < 7 * m.count:
        for feature in range(m.feature_count):
            if m.lengths[feature] < _DROPPED:
                m.lengths[feature] = _length(m, feature, False)
            m.scores[found * s.MOST_CANDIDATES + feature] = m.lengths[feature] - m.bits
        best = _best_feature(m)
        if m.lengths[best] > m.bits - m.least_gain - m.bits / 512:
            break
        useless = m.bits + m.bits / 4
        m.bits, m.chosen[found], m.lengths[best] = _length(m, best, True), best, _DROPPED
        found += 1
        for feature in range(m.feature_count):  # only the most promising go on to the next round
            better = 0
            for other in range(m.feature_count):
                better += m.lengths[other] < m.lengths[feature]
            m.lengths[feature] = (
                _DROPPED if better >= _SURVIVORS or m.lengths[feature] > useless else m.lengths[feature]
            )
    for at in range(m.count):
        m.costs[m.order[at]] = m.sorted_costs[at]
    return found
