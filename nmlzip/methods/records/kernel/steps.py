"""The three ways to write to the range coder: a mixed choice among 32, a trusted yes or no, and raw bits.

A step's 31 binary decisions lie in the lanes of one vector, as a heap from lane 1. Each context has a slot, one cache
line, with a count of zeros and a count of ones for each. A context's estimate starts from that of the one before it,
as in PPM, and the mixer learns how much to make of each change.
"""

from typing import Any, Final

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from nmlzip.coding.intervals import note, quantile
from nmlzip.kernels.jit import I32, Record, bit_length, divide, inline, pick, prefetch, routine, shift_down
from nmlzip.kernels.lanes import Lanes, convert, count_true, load_wide, maximum, minimum, reinterpret, store, where
from nmlzip.methods.records.state import CERTAIN, NO_SYMBOL, STAGES, STATES, TEXT_STAGE, USES, VOTES, WAYS, WEIGHTS
from nmlzip.methods.shared.hashes import SCATTER, STIR
from nmlzip.methods.shared.narrowing import NARROWEST, lower_edges, settle

_EDGE_BITS: Final = 15
_ONE: Final = 1 << 23  # an octave, in the bits of a float
_SLOWEST: Final = 511  # the count at which a trust's rate stops falling
_RAW_BITS: Final = 10  # at a time
_MOST_VISITS: Final = 255  # then a decision's counts lose a quarter
_FLOOR: Final = np.float32(1 / 512)  # added to each count, so that no logarithm is infinite
_LEAST_RATE, _EARLY_RATE, _WARMING, _SHARED_RATE = map(np.float32, (1 / 256, 0.5, 32, 3 / 1024))


@intrinsic
def _sum(_: Any, value: Any) -> Any:
    """Of 32 floats, in a fixed order: the upper half is added to the lower, five times."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = args[0]
        for half in 16, 8, 4, 2, 1:
            orders = (ir.Constant(ir.VectorType(I32, half), list(range(at, at + half))) for at in (0, half))
            sums = builder.fadd(*[builder.shuffle_vector(sums, sums, order) for order in orders])
        return builder.extract_element(sums, I32(0))

    return value.element(value), emit


@inline
def _narrow(coder: Record, decoding: bool, m: Record, below: int, above: int) -> None:
    """Take a part of the waiting interval. The model's probabilities are these whole numbers."""
    if coder.measuring:
        note(coder, m.place, (above - below) / m.width, 0)
    settle(coder, decoding, m, m.start + below, above - below)


@inline
def _scaled_quantile(coder: Record, m: Record, bits: int) -> int:
    """Whatever the payload, the quantile lies in the waiting interval, so this has at most so many bits."""
    return divide(((quantile(coder) - m.start + 1) << bits) - 1, m.width)


@inline
def code_raw(coder: Record, decoding: bool, m: Record, value: int, bits: int) -> int:
    result = 0
    while bits > 0:
        count = min(bits, _RAW_BITS)
        bits -= count
        part = _scaled_quantile(coder, m, count) if decoding else shift_down(value, bits) & (1 << count) - 1
        _narrow(coder, decoding, m, m.width * part >> count, m.width * (part + 1) >> count)
        result = result << count | part
    return result


@inline
def chance_of_hit(m: Record, trust: int) -> int:
    """Out of CERTAIN. A trust is held as its distance from a half, above nine bits of its count."""
    return (m.trusts[trust] >> 9) + CERTAIN // 2


@inline
def learn_trust(m: Record, trust: int, is_hit: bool) -> None:
    chance, count = chance_of_hit(m, trust), m.trusts[trust] & _SLOWEST
    chance += pick(is_hit, CERTAIN - 1, 0) - chance >> bit_length(count + 1)
    m.trusts[trust] = chance - CERTAIN // 2 << 9 | min(count + 1, _SLOWEST)


@inline
def code_trusted(coder: Record, decoding: bool, m: Record, trust: int, is_hit: bool) -> bool:
    cut = 1 + ((m.width - 2) * chance_of_hit(m, trust) >> 22)
    if decoding:
        is_hit = quantile(coder) - m.start < cut
    if is_hit and cut >= NARROWEST and not coder.measuring:  # so common that a branch is quicker
        m.width = cut
    else:
        _narrow(coder, decoding, m, 0 if is_hit else cut, cut if is_hit else m.width)
    return is_hit


@inline
def fetch_slots(m: Record) -> None:
    for index in range(m.key_count):
        slot = shift_down((m.keys[index] ^ m.node) * STIR, m.table_shift) * WAYS
        prefetch(m.table, slot)


@inline
def _find_slot(m: Record, index: int) -> None:
    """A header is a tag of ten bits, whether the last two symbols agreed, and the last symbol. It is never 0.

    Either slot of a pair will do. A new context takes the one that has counted less.
    """
    key = (m.keys[index] ^ m.node) * STIR
    slot, tag = shift_down(key, m.table_shift) * WAYS, max(key >> 24 & 0xFFC0, 64)
    if m.table[slot] & 0xFFC0 != tag:
        other = slot ^ WAYS
        if m.table[other] & 0xFFC0 == tag:
            slot = other
        else:
            slot = pick(_visits(m, other) < _visits(m, slot), other, slot)
            store(m.table, slot, load_wide(m.increments, NO_SYMBOL * WAYS))
            m.table[slot] = tag
    m.slots[index] = slot


@inline
def _visits(m: Record, slot: int) -> int:
    return (m.table[slot + 1] & 255) + (m.table[slot + 1] >> 8)


@inline
def _log_ratio(ones: Lanes, zeros: Lanes) -> Lanes:
    """In bits: a float's own bits are its logarithm, exact at powers of two and straight between them."""
    return convert(reinterpret(ones, np.int32) - reinterpret(zeros, np.int32), np.float32) * (1 / _ONE)


@inline
def _squash(logit: Lanes) -> Lanes:
    bounded = minimum(maximum(logit, -16), 16)
    return 1 / (1 + reinterpret(127 * _ONE - convert(bounded * _ONE, np.int32), np.float32))


@inline
def _weight(m: Record, own: int, shared: int, index: int) -> np.float32:
    return m.weights[own + index] + m.weights[shared + index]


@inline
def _descend(m: Record, own: int, shared: int, index: int, gradient: np.float32, rate: np.float32) -> None:
    m.weights[own + index] += gradient * rate
    m.weights[shared + index] += gradient * _SHARED_RATE


@inline
def _predict(m: Record, own: int, shared: int, vote: Lanes) -> Lanes:
    votes = VOTES + 2 * m.situation
    total = vote * (_weight(m, own, shared, votes) + load_wide(m.depths, 0) * _weight(m, own, shared, votes + 1))
    logit = vote * 0
    chance = logit + 0.5
    for index in range(m.key_count):
        slot = m.slots[index]
        header, visits, counts = m.table[slot], _visits(m, slot), load_wide(m.table, slot)
        m.headers[index] = header
        if visits == 0:
            m.chosen[index] = -1
            continue
        state = 2 * min(bit_length(visits) + 2 >> 1, 4) - 2 + (header >> 5 & 1)
        m.chosen[index] = chosen = 2 * (STATES * index + state)
        ones = convert(convert(counts >> 8, np.int32), np.float32) + chance + _FLOOR
        zeros = convert(convert(counts & 255, np.int32), np.float32) + (1 - chance) + _FLOOR
        refined, last = _log_ratio(ones, zeros), load_wide(m.signs, (header & 31) * WAYS)
        chance = ones / (ones + zeros)
        change, surprise = refined - logit, (last + last * last * (1 - 2 * chance)) * 2
        store(m.inputs, 2 * index * WAYS, change)
        store(m.inputs, (2 * index + 1) * WAYS, surprise)
        total += change * _weight(m, own, shared, chosen) + surprise * _weight(m, own, shared, chosen + 1)
        logit = refined
    return total


@inline
def _learn(m: Record, own: int, shared: int, vote: Lanes, symbol: int, error: Lanes) -> None:
    m.weights[own + USES] = uses = m.weights[own + USES] + np.float32(1)
    rate = _LEAST_RATE + _EARLY_RATE / (uses + _WARMING)
    if m.is_expected:
        votes, pull = VOTES + 2 * m.situation, vote * error * 8
        _descend(m, own, shared, votes, _sum(pull), rate)
        _descend(m, own, shared, votes + 1, _sum(pull * load_wide(m.depths, 0)), rate)
    for index in range(m.key_count):
        slot, header, chosen = m.slots[index], m.headers[index], m.chosen[index]
        if chosen >= 0:
            _descend(m, own, shared, chosen, _sum(load_wide(m.inputs, 2 * index * WAYS) * error), rate)
            _descend(m, own, shared, chosen + 1, _sum(load_wide(m.inputs, (2 * index + 1) * WAYS) * error), rate)
        counts = load_wide(m.table, slot)
        is_full = (counts & 255) + (counts >> 8) >= _MOST_VISITS
        counts = where(is_full, counts - (counts >> 2 & 0x3F3F), counts)
        store(m.table, slot, counts + load_wide(m.increments, symbol * WAYS))
        m.table[slot] = header & 0xFFC0 | ((header & 31 == symbol) & (chosen >= 0)) << 5 | symbol


@routine
def code_step(coder: Record, decoding: bool, m: Record, symbol: int, expected: int, limit: int) -> int:
    """One symbol below `limit`, in the contexts of `m.keys` at `m.node`. The guess would take `expected`."""
    fetch_slots(m)
    for index in range(m.key_count):
        _find_slot(m, index)
    own, shared = ((m.column + 1) * STAGES + m.stage) * WEIGHTS, m.stage * WEIGHTS
    vote = load_wide(m.signs, pick(m.is_expected != 0, expected & 31, NO_SYMBOL) * WAYS)
    chance = where(load_wide(m.right_leaves, 0) < limit, _squash(_predict(m, own, shared, vote)), 0)
    edges = lower_edges(convert(convert(chance * 32767.5, np.int32), np.int16))
    store(m.edges, 0, edges)
    if decoding:
        symbol = count_true(edges <= _scaled_quantile(coder, m, _EDGE_BITS)) - 1
    _narrow(coder, decoding, m, m.width * m.edges[symbol] >> _EDGE_BITS, m.width * m.edges[symbol + 1] >> _EDGE_BITS)
    path = load_wide(m.signs, symbol * WAYS)
    _learn(m, own, shared, vote, symbol, (path + path * path * (1 - 2 * chance)) * 0.5)
    m.node, m.is_expected = (m.node + symbol + 1) * SCATTER, m.is_expected & (symbol == expected)
    m.stage += (m.stage != TEXT_STAGE - 1) & (m.stage != STAGES - 1)
    return min(symbol, limit - 1)


@routine
def code_bits(
    coder: Record, decoding: bool, m: Record, value: int, guess: int, bits: int, steps: int, last: int
) -> int:
    """The low bits of a value, at most `last`, from the highest: so many steps of five, and the others raw."""
    result = 0
    while bits > 0 and steps > 0:
        count = min(bits, 5)
        bits, steps, mask = bits - count, steps - 1, (1 << count) - 1
        limit = min(shift_down(last, bits) - (result << count), mask) + 1 if last >= 0 else mask + 1
        symbol, expected = shift_down(value, bits) & mask, shift_down(guess, bits) & mask
        result = result << count | code_step(coder, decoding, m, symbol, expected, limit)
    return result << bits | code_raw(coder, decoding, m, value, bits)
