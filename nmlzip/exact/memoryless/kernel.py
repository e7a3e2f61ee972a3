"""The loops behind `streams.py`."""

from typing import Final

import numpy as np

from nmlzip.coding.coder import UNITS
from nmlzip.coding.intervals import code_bit, commit, has_room, note, quantile
from nmlzip.exact.cumulative import add, choose_group, code_in_group, count_of, weigh
from nmlzip.exact.kernel_steps import rescale
from nmlzip.kernels.jit import Record, Span, inline
from nmlzip.kernels.lanes import LANES, load, repeat, running_total, store

_STAGE_UNITS: Final = 16
_STAGE: Final = _STAGE_UNITS / 2**24


@inline
def draw(coder: Record, decoding: bool, urn: Record) -> int:
    symbols, table, size, position = urn.symbols, urn.tables, urn.alphabet_size, urn.position
    if position == 0:
        for symbol in range(size):
            add(table, 0, symbol, urn.counts[symbol], 0)
    while position < len(symbols) and has_room(coder):
        weights, total = weigh(urn, 0, 1.0, 0)
        group = choose_group(coder, decoding, symbols[position], urn, 0, weights)
        symbol = code_in_group(coder, decoding, symbols[position], urn, 0, weights, group)
        if decoding:
            symbols[position] = symbol
        count = count_of(table, 0, symbol)
        note(coder, (position >> urn.shift) * urn.is_data, count / total, size)
        add(table, 0, symbol, -min(urn.removed, count), 0)  # a damaged payload may draw a symbol that has run out
        position += 1
    urn.position = position
    return position >> urn.shift


@inline
def _code_rare(coder: Record, decoding: bool, happens: int, p_rare: float, p_usual: float) -> int:
    """Code whether the rarer of two outcomes happens.

    One interval costs 24 bits at most. A rarer event passes through stages of 20 bits, so that it costs what the model
    says and the bitstream shows the same regret on every input.
    """
    while p_rare < _STAGE:
        if decoding:
            happens = int(quantile(coder) < _STAGE_UNITS)
        if not happens:
            commit(coder, decoding, _STAGE_UNITS, UNITS - _STAGE_UNITS)
            note(coder, 0, p_usual, _STAGE_UNITS)
            return 0
        commit(coder, decoding, 0, _STAGE_UNITS)
        note(coder, 0, _STAGE, 0)
        p_rare /= _STAGE
        p_usual = 1 - p_rare
    return code_bit(coder, decoding, happens, p_usual, p_rare, 0)


@inline
def _sum(weights: Span, start: int, stop: int) -> float:
    total = 0.0
    for index in range(start, stop):
        total += weights[index]
    return total


@inline
def _bisect(coder: Record, decoding: bool, weights: Span, stop: int, index: int) -> int:
    """Code an index below `stop`. Each half is summed afresh, since a difference would lose a small one."""
    start = 0
    while stop - start > 1:
        middle = (start + stop) // 2
        lower, upper = _sum(weights, start, middle), _sum(weights, middle, stop)
        rare_half, total = int(upper < lower), lower + upper
        is_rare = int(int(index >= middle) == rare_half)
        is_rare = _code_rare(coder, decoding, is_rare, min(lower, upper) / total, max(lower, upper) / total)
        start, stop = (middle, stop) if is_rare == rare_half else (start, middle)
    return start


@inline
def choose(coder: Record, decoding: bool, choice: Record) -> int:
    choice.index = _bisect(coder, decoding, choice.weights, len(choice.weights), choice.index)
    return 1


@inline
def _weigh_splits(state: Record, items: int, lower_size: int, upper_size: int) -> None:
    """Set `lower[c]` in proportion to `B_lower(c) B_upper(items - c)`. The two sizes differ by 0 or 1."""
    lower, upper = state.lower, state.upper
    for start in range(0, items + 1, LANES):
        r = running_total(repeat(1, np.float64)) + (start - 1)
        current, following = load(state.one_symbol, start), load(state.two_symbols, start)
        for size in range(1, lower_size):
            current, following = following, following + r * (1 / size) * current
        store(lower, start, current)
        store(upper, start, following if upper_size > lower_size else current)
    scale = 1 / lower[items]  # B_128 reaches 2^907, so a plain product would overflow
    for count in range(items + 1):
        lower[count] = lower[count] * scale * upper[items - count]


@inline
def split_counts(coder: Record, decoding: bool, state: Record) -> int:
    """`below[a]` is how many items have a symbol below `a`. Each split settles it for the middle of a range."""
    splits, below = state.splits, state.below
    while 3 * state.done < len(splits) and has_room(coder):
        start, middle, stop = splits[3 * state.done], splits[3 * state.done + 1], splits[3 * state.done + 2]
        items = below[stop] - below[start]
        _weigh_splits(state, items, middle - start, stop - middle)
        below[middle] = below[start] + _bisect(coder, decoding, state.lower, items + 1, below[middle] - below[start])
        state.done += 1
    return state.done


@inline
def toss(coder: Record, decoding: bool, mixture: Record) -> int:
    bits, coins, posterior, epochs = mixture.bits, mixture.coins, mixture.posterior, mixture.epochs
    position, shift = mixture.position, mixture.shift
    while position < len(bits) and has_room(coder):
        zero = one = 0.0
        for member in range(len(coins)):
            zero += posterior[member] * (1 - coins[member])
            one += posterior[member] * coins[member]
        bit = code_bit(coder, decoding, bits[position], zero / (zero + one), one / (zero + one), position >> shift)
        if decoding:
            bits[position] = bit
        for member in range(len(coins)):
            gain = coins[member] / one if bit else (1 - coins[member]) / zero
            posterior[member], epochs[member] = rescale(posterior[member] * gain, epochs[member])
        position += 1
    mixture.position = position
    return position >> shift
