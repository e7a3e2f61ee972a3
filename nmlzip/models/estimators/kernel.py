"""The loop of all four estimators, at every order."""

import math
from typing import Final

from nmlzip.coding.intervals import has_room, note
from nmlzip.coding.jit import Record, inline, prefetch
from nmlzip.models.cumulative import add, code_symbol, count_of, erase, prefetch_rows, total_rest
from nmlzip.models.estimators.memory import HAS_TABLE, LIST, LISTED, SLOT
from nmlzip.models.estimators.weights import UNSEEN_SYMBOLS
from nmlzip.models.steps import find_slot, home_slot

_SCRATCH: Final = 0
_AHEAD: Final = 12
_WORDS: Final = SLOT // 8
_RESCALE_BITS: Final = 512
_RESCALE: Final = 2.0**_RESCALE_BITS


@inline
def _snml_weight(state: Record, count: int) -> float:
    if count < len(state.snml_weights):
        return state.snml_weights[count]
    return math.e * (count + 0.5 - 1 / (24 * (count + 0.5)))


@inline
def _learn(coder: Record, state: Record, number: int, symbol: int) -> None:
    table = number * state.table_length
    count = count_of(state.tables, table, symbol)
    add(state.tables, table, symbol, 1, state.rest_steps[min(count, len(state.rest_steps) - 1)])
    if coder.measuring and len(state.snml_weights):
        state.snml_gains[number] += _snml_weight(state, count + 1) - _snml_weight(state, count)


@inline
def _measure(coder: Record, state: Record, number: int, symbol: int, slope: float, total: float, position: int) -> None:
    count = count_of(state.tables, number * state.table_length, symbol)
    reserved = state.alphabet_size
    if len(state.snml_weights):
        probability = _snml_weight(state, count) / (state.alphabet_size + state.snml_gains[number])
        reserved += 1  # its rounded weights are low by up to 2^-24 of themselves
    else:
        probability = (slope * count + state.unseen_rest + (count > 0) * state.rest_steps[0]) / total
    note(coder, position >> state.shift, probability, reserved)
    state.likelihood *= probability
    if state.likelihood < 1 / _RESCALE:
        state.likelihood *= _RESCALE
        state.halvings += _RESCALE_BITS


@inline
def _own_table(state: Record, context: int) -> int:
    if state.directory[context] == 0:
        state.tables_given += 1
        state.directory[context] = state.tables_given
    return state.directory[context]


@inline
def _open_table(coder: Record, state: Record, slot: int) -> int:
    """The number of a table that holds the slot's counts: its own, or the scratch table."""
    listed = state.slot_bytes[8 * slot + LISTED]
    if listed == HAS_TABLE:
        return state.slot_words[slot + _WORDS - 1]
    state.tables_given += listed == state.list_length
    number = state.tables_given if listed == state.list_length else _SCRATCH
    for index in range(listed):
        _learn(coder, state, number, state.slot_bytes[8 * slot + LIST + index])
    if number != _SCRATCH:
        state.slot_bytes[8 * slot + LISTED] = HAS_TABLE
        state.slot_words[slot + _WORDS - 1] = number
    return number


@inline
def _extend_list(state: Record, slot: int, symbol: int) -> None:
    """Add the symbol to the slot's list, and leave the scratch table empty again."""
    listed = state.slot_bytes[8 * slot + LISTED]
    for index in range(listed):
        erase(state.tables, _SCRATCH, state.slot_bytes[8 * slot + LIST + index])
    state.snml_gains[_SCRATCH] = 0
    state.slot_bytes[8 * slot + LIST + listed] = symbol
    state.slot_bytes[8 * slot + LISTED] = listed + 1


@inline
def _fetch_ahead(state: Record, position: int, slots: int) -> None:
    """An encoder knows which counts it will soon need."""
    context, symbol = state.context_ahead, state.symbols[min(position + _AHEAD, len(state.symbols) - 1)]
    if slots:
        prefetch(state.slot_words, _WORDS * home_slot(slots, context, state.hash_factor))
    else:
        prefetch_rows(state.tables, state.directory[context] * state.table_length, symbol)
    state.context_ahead = (context << state.symbol_bits | symbol) & state.context_mask


@inline
def code_chunk(coder: Record, decoding: bool, state: Record) -> int:
    symbols, tables, size, unseen_rest = state.symbols, state.tables, state.alphabet_size, state.unseen_rest
    position, context, slots = state.position, state.context, len(state.slot_words) // _WORDS
    is_sparse = slots > 0
    while position < len(symbols) and has_room(coder):
        if not decoding:
            _fetch_ahead(state, position, slots)
        slot = find_slot(state.slot_words, 0, slots, _WORDS, context, state.hash_factor) if is_sparse else 0
        number = _open_table(coder, state, slot) if is_sparse else _own_table(state, context)
        table, slope = number * state.table_length, state.slope
        if slope == UNSEEN_SYMBOLS:
            slope = float(max(total_rest(tables, table, size, unseen_rest), 1))
        symbol, total = code_symbol(coder, decoding, symbols[position], state, table, slope, unseen_rest)
        if decoding:
            symbols[position] = symbol
        elif coder.measuring:
            _measure(coder, state, number, symbol, slope, total, position)
        if number == _SCRATCH:
            _extend_list(state, slot, symbol)
        else:
            _learn(coder, state, number, symbol)
        context = (context << state.symbol_bits | symbol) & state.context_mask
        position += 1
    state.position, state.context = position, context
    return position >> state.shift
