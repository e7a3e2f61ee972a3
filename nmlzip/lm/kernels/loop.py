"""Code the symbols of one pass, in either direction."""

from typing import Final

from nmlzip.coding.coder import UNITS
from nmlzip.coding.intervals import commit, note, quantile
from nmlzip.kernels.jit import Record, inline
from nmlzip.lm.kernels.candidates import choose_candidates, dismiss, find_matches, pseudocount
from nmlzip.lm.kernels.refiner import follow_lines, pair_of, refine, train
from nmlzip.lm.kernels.vectors import F32
from nmlzip.lm.predictor import FAVOURITES, GROUP, MEMBERS, SLOTS

_MEMBERS: Final = len(MEMBERS)


@inline
def _code_choice(coder: Record, decoding: bool, state: Record, count: int, choice: int) -> int:
    """One of the first `count` of `choices`, in proportion to them. Each gets a unit besides."""
    whole = 0.0
    for index in range(count):
        whole += state.choices[index]
    scale = (UNITS - count) / max(whole, 1e-300)  # only a damaged payload chooses a group that has no weight
    unit = quantile(coder) if decoding else UNITS
    running, start, stop = 0.0, 0, 0
    for index in range(count if decoding else choice + 1):
        running += state.choices[index]
        start, stop, choice = stop, int(running * scale) + index + 1, index
        if stop > unit:
            break
    commit(coder, decoding, start, stop - start)
    note(coder, state.done, state.choices[choice] / whole, count + 1)
    return choice


@inline
def _code_symbol(coder: Record, decoding: bool, state: Record) -> int:
    symbol = 0 if decoding else state.symbols[state.position + 1]
    weights, forecasts = state.weights, state.forecasts
    for slot in range(SLOTS):
        mixed = weights[0] * forecasts[slot] + weights[1] * forecasts[SLOTS + slot]
        state.choices[slot] = mixed + weights[2] * forecasts[2 * SLOTS + slot]
    slot = _code_choice(coder, decoding, state, SLOTS, state.slots[symbol])
    if slot:
        return state.candidates[slot]
    per_chance = (weights[0] + weights[2] * forecasts[2 * SLOTS] / forecasts[0]) * state.chance_scale
    per_count = weights[1] * state.count_scale
    for group in range(len(state.group_chances)):
        counts = state.group_counts[group] + state.group_sizes[group] * pseudocount(state)
        state.choices[group] = per_chance * state.group_chances[group] + per_count * counts
    first = GROUP * _code_choice(coder, decoding, state, len(state.group_chances), symbol // GROUP)
    size = min(GROUP, state.tokens + 256 - first)
    for index in range(size):
        counts = 0 if state.slots[first + index] else state.counts[first + index] + pseudocount(state)
        state.choices[index] = per_chance * state.chances[first + index] + per_count * counts
    return first + _code_choice(coder, decoding, state, size, symbol % GROUP)


@inline
def _weigh_members(state: Record, symbol: int) -> None:
    """Bayes's rule, and then a little weight shared out, so that a member that fell behind can come back."""
    slot, first = state.slots[symbol], state.row * _MEMBERS
    for member in range(_MEMBERS):
        state.outcomes[first + member] = state.forecasts[member * SLOTS + slot]
    if not slot:
        state.outcomes[first] = state.chances[symbol] * state.chance_scale
        state.outcomes[first + 1] = (state.counts[symbol] + pseudocount(state)) * state.count_scale
        state.outcomes[first + 2] *= state.outcomes[first] / state.forecasts[0]
    whole, shared = 0.0, 1 / ((state.position + 2) * (state.position + 2))
    for member in range(_MEMBERS):
        state.weights[member] *= state.outcomes[first + member]
        whole += state.weights[member]
    for member in range(_MEMBERS):
        state.weights[member] = state.weights[member] / whole * (1 - shared) + shared / _MEMBERS


@inline
def _remember(state: Record, symbol: int) -> None:
    first, chance = state.position * (1 + FAVOURITES), F32(state.outcomes[state.row * _MEMBERS])
    state.favourites[first], state.favourite_chances[first] = symbol, chance
    for slot in range(1, SLOTS):
        candidate, hope = state.candidates[slot], F32(state.forecasts[slot])
        state.expected[candidate] += hope
        state.pairs[pair_of(state, candidate) + 1] += hope
        if slot <= FAVOURITES:
            state.favourites[first + slot] = candidate
            state.favourite_chances[first + slot] = F32(0) if candidate == symbol else hope
    state.pairs[pair_of(state, symbol)] += F32(1)
    state.confidence += (chance - state.confidence) / F32(16)
    dismiss(state)
    state.position += 1
    state.symbols[state.position], state.last_seen[symbol] = symbol, state.position
    state.counts[symbol] += 1
    state.group_counts[symbol // GROUP] += 1
    for at in range(state.spelling_starts[symbol], state.spelling_starts[symbol + 1]):
        follow_lines(state, state.spellings[at])
        if state.done < len(state.output):
            state.output[state.done] = state.spellings[at]
        state.done += 1


@inline
def code_pass(coder: Record, decoding: bool, state: Record, size: int) -> int:
    """Use the pass's rows for as long as the symbols that the network was given prove right."""
    while state.row < state.rows and state.batch[state.row] == state.symbols[state.position] and state.done < size:
        choose_candidates(state)
        refine(state)
        symbol = _code_symbol(coder, decoding != 0, state)
        _weigh_members(state, symbol)
        train(state, state.slots[symbol])
        _remember(state, symbol)
        find_matches(state)
        state.row += 1
    return state.done
