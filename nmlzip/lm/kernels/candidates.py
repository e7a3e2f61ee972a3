"""Choose the symbols that get a slot of their own, and gather what the block's past says of each."""

from typing import Any, Final

from nmlzip.kernels.jit import Record, Span, inline, shift_down
from nmlzip.kernels.lanes import LANES, count_true, lane_numbers, load, maximum, minimum, repeat, store, total, where
from nmlzip.lm.kernels.vectors import F32, LOG2_E, exp2, largest
from nmlzip.lm.layout import PAGE, RECALL
from nmlzip.lm.predictor import FAVOURITES, GROUP, HASH_BITS, MATCHES_PER_ORDER, NEIGHBOURS, ORDERS, SLOTS, VIEWS

_MULTIPLIER: Final = 0x2545F4914F6CDD1D
_LONGEST_MATCH: Final = 64
_LITERAL: Final = F32(2.0**-24)  # the chance of each, beside that of the likeliest token
_FAMILIAR: Final = F32(8)  # the factor on the rank of a symbol that has occurred
_SURE_SLOTS: Final = SLOTS - 1 - len(ORDERS) * MATCHES_PER_ORDER  # for the likeliest symbols, leaving room for matches
_SHARPNESS: Final = 16  # a neighbour whose cosine is less by 1/16 counts half
_UNMATCHED: Final = 8  # the weight of the symbols' counts, beside those of the matches
NOVELTY: Final = 256  # the count that all symbols share before any has occurred


@inline
def hashed(context: int, symbol: int) -> int:
    return (context + symbol + 1) * _MULTIPLIER


@inline
def bucket(context: int) -> int:
    return shift_down(context, 64 - HASH_BITS)


@inline
def find_matches(state: Record) -> None:
    """Earlier positions that end in the same symbols as the latest, the longer matches first."""
    position, longer = state.position, _LONGEST_MATCH + 1
    state.match_count = state.longest = 0
    for index in range(len(ORDERS)):
        order, context = ORDERS[index], 0
        if order <= position:
            for back in range(order):
                context = hashed(context, state.symbols[position - back])
            head = (index << HASH_BITS) + bucket(context)
            place = state.earlier[position * len(ORDERS) + index] = state.latest[head]
            state.latest[head] = position
            for _ in range(MATCHES_PER_ORDER):
                length = 0
                while length < min(place, longer) and state.symbols[place - length] == state.symbols[position - length]:
                    length += 1
                length = min(length, _LONGEST_MATCH)
                if order <= length < longer:
                    state.match_places[state.match_count], state.match_lengths[state.match_count] = place, length
                    state.match_count += 1
                    if length > state.longest:
                        state.longest, state.longest_place = length, place
                place = state.earlier[place * len(ORDERS) + index]
        longer = order


@inline
def _exponentiate(state: Record) -> None:
    """From the row's logits to `chances` and `ranks`."""
    tokens, start = state.tokens, state.row * (len(state.logits) // PAGE)
    peaks = repeat(-(2.0**40), F32)
    for at in range(0, tokens, LANES):
        lanes = load(state.logits, start + at)
        peaks = maximum(
            lanes if at + LANES <= tokens else where(lane_numbers(lanes) < tokens - at, lanes, peaks), peaks
        )
    peak = largest(peaks)
    for at in range(0, tokens, LANES):
        store(state.chances, at, exp2(minimum((load(state.logits, start + at) - peak) * LOG2_E, 0)))
    for literal in range(256):
        state.chances[tokens + literal] = _LITERAL
    for at in range(0, len(state.chances), LANES):
        chances = load(state.chances, at)
        store(state.ranks, at, where(load(state.counts, at) > 0, chances * _FAMILIAR, chances))


@inline
def _select(state: Record, values: Span, start: int, count: int, first: int, wanted: int) -> None:
    """The highest positive values, into `best[first:]`, in order. Of equal ones the earlier wins; the rest is 0."""
    last = first + wanted - 1
    for at in range(first, last + 1):
        state.best_values[at] = 0
    for run in range(0, count, LANES):
        if count_true(load(values, start + run) > state.best_values[last]):
            for index in range(run, run + LANES):
                value, at = values[start + index], last
                if value > state.best_values[last]:
                    while at > first and value > state.best_values[at - 1]:
                        state.best[at], state.best_values[at] = state.best[at - 1], state.best_values[at - 1]
                        at -= 1
                    state.best[at], state.best_values[at] = index, value


@inline
def _find_neighbours(state: Record) -> int:
    """The earlier positions whose hidden states are most like the latest. Returns how many."""
    position, start, found = state.position, state.row * RECALL, 0
    end_of_page = (position | PAGE - 1) + 1
    for later in range(position, end_of_page):
        state.cosines[start + later % RECALL] = 0
    _select(state, state.cosines, start, min(end_of_page, RECALL), SLOTS, NEIGHBOURS)
    while found < NEIGHBOURS and state.best_values[SLOTS + found] > 0:
        state.best[SLOTS + found] = position - (position - state.best[SLOTS + found]) % RECALL
        found += 1
    return found


@inline
def _nominate(state: Record, symbol: int) -> None:
    slot = state.used
    if slot < SLOTS and not state.slots[symbol]:
        state.slots[symbol], state.candidates[slot], state.used = slot, symbol, slot + 1
        state.forecasts[slot], state.chances[symbol] = state.chances[symbol], 0
        state.group_counts[symbol // GROUP] -= state.counts[symbol]
        state.group_sizes[symbol // GROUP] -= 1


@inline
def dismiss(state: Record) -> None:
    for slot in range(1, SLOTS):
        symbol = state.candidates[slot]
        state.slots[symbol] = 0
        state.group_counts[symbol // GROUP] += state.counts[symbol]
        state.group_sizes[symbol // GROUP] += 1


@inline
def _normalise(state: Record) -> None:
    """The language model's forecast."""
    rest = 0.0
    for group in range(len(state.group_chances)):
        sums = repeat(0, F32)
        for at in range(group * GROUP, (group + 1) * GROUP, LANES):
            sums += load(state.chances, at)
        state.group_chances[group] = total(sums)
        rest += state.group_chances[group]
    state.forecasts[0], whole = rest, 0.0
    for slot in range(SLOTS):
        whole += state.forecasts[slot]
    state.chance_scale = 1 / whole
    for slot in range(SLOTS):
        state.forecasts[slot] *= state.chance_scale


@inline
def _vote(state: Record, view: int, place: int, weight: Any) -> None:
    """Count what followed an earlier position, and what the language model hoped for there."""
    first = place * (1 + FAVOURITES)
    state.hits[view * SLOTS + state.slots[state.favourites[first]]] += weight
    for at in range(first, first + 1 + FAVOURITES):
        state.hopes[view * SLOTS + state.slots[state.favourites[at]]] += weight * state.favourite_chances[at]


@inline
def pseudocount(state: Record) -> float:
    return NOVELTY / (state.tokens + 256)


@inline
def _poll_matches(state: Record) -> None:
    """The first view, and the repeat model's forecast."""
    whole = _UNMATCHED
    for match in range(state.match_count):
        whole += state.match_lengths[match] * state.match_lengths[match] * state.match_lengths[match]
    state.count_scale = _UNMATCHED / (whole * (state.position + NOVELTY))
    counts, sizes = state.position, state.tokens + 256 - (SLOTS - 1)
    for slot in range(1, SLOTS):
        counts -= state.counts[state.candidates[slot]]
        state.forecasts[SLOTS + slot] = (state.counts[state.candidates[slot]] + pseudocount(state)) * state.count_scale
    state.forecasts[SLOTS] = (counts + sizes * pseudocount(state)) * state.count_scale
    for match in range(state.match_count):
        place, length = state.match_places[match], state.match_lengths[match]
        slot, share = state.slots[state.symbols[place + 1]], length * length * length / whole
        state.forecasts[SLOTS + slot] += share
        _vote(state, 0, place, F32(share))
        if length > state.slot_lengths[slot]:
            state.slot_lengths[slot], state.slot_places[slot] = length, place


@inline
def _poll_neighbours(state: Record, count: int) -> None:
    """The second view."""
    whole = F32(0)
    for at in range(0, NEIGHBOURS, LANES):  # `scores` is free until the refiner runs
        store(state.scores, at, exp2((load(state.best_values, SLOTS + at) - state.best_values[SLOTS]) * _SHARPNESS))
    for index in range(count):
        whole += state.scores[index]
    for index in range(count):
        _vote(state, 1, state.best[SLOTS + index], state.scores[index] / whole)
    for index in range(count - 1, -1, -1):
        state.slot_cosines[state.slots[state.symbols[state.best[SLOTS + index] + 1]]] = state.best_values[SLOTS + index]


@inline
def choose_candidates(state: Record) -> None:
    """Fill every slot, and the forecasts of the language model and the repeat model."""
    _exponentiate(state)
    _select(state, state.ranks, 0, len(state.ranks), 0, SLOTS - 1)
    neighbours = _find_neighbours(state)
    state.used = 1
    for index in range(_SURE_SLOTS):
        _nominate(state, state.best[index])
    for match in range(state.match_count):
        _nominate(state, state.symbols[state.match_places[match] + 1])
    for index in range(neighbours):
        _nominate(state, state.symbols[state.best[SLOTS + index] + 1])
    for index in range(_SURE_SLOTS, SLOTS - 1):
        _nominate(state, state.best[index])
    _normalise(state)
    for at in range(VIEWS * SLOTS):
        state.hits[at] = state.hopes[at] = 0
    for slot in range(SLOTS):
        state.slot_lengths[slot] = state.slot_places[slot] = state.slot_cosines[slot] = 0
    _poll_matches(state)
    _poll_neighbours(state, neighbours)
