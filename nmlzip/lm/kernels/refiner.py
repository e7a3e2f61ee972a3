"""The refiner: one hidden layer, shared by all slots, gives each a score by which its odds are multiplied."""

from typing import Any, Final

import numpy as np

from nmlzip.kernels.jit import Record, inline
from nmlzip.kernels.lanes import (
    LANES,
    convert,
    lane_numbers,
    load,
    maximum,
    minimum,
    reinterpret,
    repeat,
    store,
    total,
    where,
)
from nmlzip.lm.kernels.candidates import bucket, hashed
from nmlzip.lm.kernels.vectors import F32, exp2
from nmlzip.lm.predictor import FEATURES, HIDDEN, LINES, LOGARITHMS, SLOTS, VIEWS

_OUTPUT: Final = FEATURES * HIDDEN  # where the second layer's weights begin
_LARGEST_SCORE: Final = 30
_RATE: Final = F32(2.0**-9)
_SLIGHT: Final = 1 / 256  # a smaller error is not worth a step
_LINE_FEED, _RETURN, _SPACE, _LOWER_A, _LOWER_Z, _ZERO, _NINE = b"\n\r az09"
_CASE_BIT: Final = 32


@inline
def pair_of(state: Record, symbol: int) -> int:
    return 2 * bucket(hashed(hashed(0, state.symbols[state.position]), symbol))


@inline
def _margin(state: Record) -> int:
    """The longest of the last few lines: in wrapped text, about where a line must end."""
    longest = 0
    for line in range(LINES):
        longest = max(longest, state.lines[line])
    return longest


@inline
def follow_lines(state: Record, byte: int) -> None:
    if byte == _LINE_FEED:
        if state.column:
            is_full = abs(_margin(state) - state.column) < 12
            state.regularity += (F32(is_full) - state.regularity) / F32(8)
            state.lines[state.line_count % LINES] = state.column
            state.line_count += 1
        state.column = 0
    elif byte != _RETURN and byte & 0xC0 != 0x80:  # the later bytes of a UTF-8 character take no room
        state.column += 1


@inline
def _describe(state: Record, slot: int, margin: int) -> None:
    """One slot's features. Their constants keep each near 1 before its logarithm is taken, and away from 0."""
    row, at, position, chance = state.features, slot * FEATURES, state.position, state.forecasts[slot]
    count = expected = pairs = expected_pairs = 0.0
    seen = length = first = 0
    if slot:
        symbol = state.candidates[slot]
        count, expected, seen = state.counts[symbol], state.expected[symbol], state.last_seen[symbol]
        pairs, expected_pairs = state.pairs[pair_of(state, symbol)], state.pairs[pair_of(state, symbol) + 1]
        length = state.spelling_starts[symbol + 1] - state.spelling_starts[symbol]
        first = state.spellings[state.spelling_starts[symbol]]
    row[at] = 16 * chance + 2.0**-20
    row[at + 1] = 1.001 - chance
    row[at + 2] = 1.001 - state.forecasts[1]
    row[at + 3] = 16 * state.forecasts[0] + 2.0**-8
    row[at + 4] = 256 * state.forecasts[SLOTS + slot]
    row[at + 5] = count + 0.5
    row[at + 6] = (count + 0.5) / (expected + 0.5)
    row[at + 7] = (position + 1 - seen) / 256 if seen else 256
    row[at + 8] = state.slot_lengths[slot] + 0.5
    row[at + 9] = (position - state.slot_places[slot]) / 256 if state.slot_lengths[slot] else 1
    row[at + 10] = 1.002 - state.slot_cosines[slot]
    row[at + 11] = 8 * (1.002 - state.best_values[SLOTS])
    row[at + 12] = min(position + 16, 1 << 14) / 2048
    row[at + 13] = state.confidence + 2.0**-6
    row[at + 14] = (pairs + 0.25) / (expected_pairs + 0.25)
    row[at + 15] = min(state.column + 1, 256) / 32
    row[at + 16] = min(margin + 1, 256) / 64
    for view in range(VIEWS):
        row[at + 17 + view] = 128.0 * state.hits[view * SLOTS + slot] + 1
        row[at + 20 + view] = 2.0 * state.hits[view * SLOTS + slot] - 2.0 * state.hopes[view * SLOTS + slot]
    row[at + 19] = (state.hits[SLOTS + slot] + 2.0**-5) / (state.hopes[SLOTS + slot] + 2.0**-5)
    row[at + 22] = 1
    row[at + 23] = slot == 0
    row[at + 24] = (first == _LINE_FEED) | (first == _RETURN)
    row[at + 25] = first == _SPACE
    row[at + 26] = _LOWER_A <= first | _CASE_BIT <= _LOWER_Z
    row[at + 27] = _ZERO <= first <= _NINE
    row[at + 28] = chance
    row[at + 29] = state.regularity
    row[at + 30] = state.column + length > margin
    row[at + 31] = state.column == 0


@inline
def _take_logarithms(state: Record) -> None:
    """A float's bits, read as an integer, are its logarithm to within 0.09. A quarter of that is used."""
    for at in range(0, SLOTS * FEATURES, LANES):
        lanes = load(state.features, at)
        bits = reinterpret(lanes, np.int32) - (127 << 23)
        is_logged = lane_numbers(bits) < LOGARITHMS - at % FEATURES
        store(state.features, at, where(is_logged, convert(bits, F32) * F32(2.0**-25), lanes))


@inline
def _score(state: Record, slot: int) -> Any:
    first = second = third = fourth = repeat(0, F32)
    for feature in range(FEATURES):
        value, at = state.features[slot * FEATURES + feature], feature * HIDDEN
        first += load(state.refiner, at) * value
        second += load(state.refiner, at + LANES) * value
        third += load(state.refiner, at + 2 * LANES) * value
        fourth += load(state.refiner, at + 3 * LANES) * value
    sums, at = repeat(0, F32), 0
    for lanes in first, second, third, fourth:
        store(state.hidden, slot * HIDDEN + at, maximum(lanes, 0))
        sums += maximum(lanes, 0) * load(state.refiner, _OUTPUT + at)
        at += LANES
    return total(sums)


@inline
def refine(state: Record) -> None:
    """The refined model's forecast."""
    margin = _margin(state)
    for slot in range(SLOTS):
        _describe(state, slot, margin)
    _take_logarithms(state)
    for slot in range(SLOTS):
        state.scores[slot] = _score(state, slot)
    for at in range(0, SLOTS, LANES):
        store(state.scores, at, exp2(minimum(maximum(load(state.scores, at), -_LARGEST_SCORE), _LARGEST_SCORE)))
    whole = 0.0
    for slot in range(SLOTS):
        whole += state.forecasts[slot] * state.scores[slot]
    for slot in range(SLOTS):
        state.forecasts[2 * SLOTS + slot] = state.forecasts[slot] * state.scores[slot] / whole


@inline
def train(state: Record, right: int) -> None:
    """One step down the gradient of the refined model's code length."""
    for slot in range(SLOTS):
        error = (slot == right) - state.forecasts[2 * SLOTS + slot]
        if abs(error) > _SLIGHT:
            step = F32(error) * _RATE
            for at in range(0, HIDDEN, LANES):
                hidden, outputs = load(state.hidden, slot * HIDDEN + at), load(state.refiner, _OUTPUT + at)
                store(state.refiner, _OUTPUT + at, outputs + hidden * step)
                changes = where(hidden > 0, outputs * step, 0)
                for feature in range(FEATURES):
                    place, value = feature * HIDDEN + at, state.features[slot * FEATURES + feature]
                    store(state.refiner, place, load(state.refiner, place) + changes * value)
