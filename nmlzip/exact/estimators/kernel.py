"""The loop of all four estimators, at every order, on three symbols or more."""

from typing import Final

from nmlzip.coding.coder import PRECISION
from nmlzip.coding.intervals import has_room, quantile
from nmlzip.exact.cumulative import (
    add,
    choose_group,
    code_in_group,
    count_of,
    erase,
    prefetch_row,
    row_of,
    total_rest,
    weigh,
)
from nmlzip.exact.estimators import packs
from nmlzip.exact.estimators.gains import add_gain, measure, rest_of
from nmlzip.exact.estimators.memory import HAS_TABLE, LIST, LISTED, SCRATCH, SLOT
from nmlzip.exact.estimators.weights import UNSEEN_SYMBOLS
from nmlzip.exact.kernel_steps import find_slot, home_slot
from nmlzip.kernels.jit import Record, inline, prefetch

_AHEAD: Final = 12
_WORDS: Final = SLOT // 8


@inline
def _learn(state: Record, number: int, symbol: int, count: int) -> None:
    add(state.tables, number * state.table_length, symbol, 1, rest_of(state, count + 1) - rest_of(state, count))


@inline
def _open_table(coder: Record, state: Record, slot: int) -> int:
    """The number of a table that holds the slot's counts: its own, or the scratch table."""
    listed = state.slot_bytes[8 * slot + LISTED]
    if listed == HAS_TABLE:
        return state.slot_words[slot + _WORDS - 1]
    state.tables_given += listed == state.list_length
    number = state.tables_given if listed == state.list_length else SCRATCH
    for index in range(listed):
        symbol = state.slot_bytes[8 * slot + LIST + index]
        count = count_of(state.tables, number * state.table_length, symbol)
        if coder.measuring:
            add_gain(state, number, count)
        _learn(state, number, symbol, count)
    if number != SCRATCH:
        state.slot_bytes[8 * slot + LISTED] = HAS_TABLE
        state.slot_words[slot + _WORDS - 1] = number
    return number


@inline
def _extend_list(state: Record, slot: int, symbol: int) -> None:
    """Add the symbol to the slot's list, and leave the scratch table empty again."""
    listed = state.slot_bytes[8 * slot + LISTED]
    for index in range(listed):
        erase(state.tables, SCRATCH, state.slot_bytes[8 * slot + LIST + index])
    state.snml_gains[SCRATCH] = 0
    state.slot_bytes[8 * slot + LIST + listed] = symbol
    state.slot_bytes[8 * slot + LISTED] = listed + 1


@inline
def _fetch_ahead(state: Record, position: int, slots: int) -> None:
    """An encoder knows which counts it will soon need."""
    context, symbol = state.context_ahead, state.symbols[min(position + _AHEAD, len(state.symbols) - 1)]
    if slots:
        prefetch(state.slot_words, _WORDS * home_slot(slots, context, state.hash_factor))
    else:
        entry = state.directory[context]  # the form that it does not have is number 0, which is in the cache
        table = max(entry, SCRATCH) * state.table_length
        prefetch_row(state.tables, table)
        prefetch_row(state.tables, row_of(table, symbol))
        packs.fetch(state, max(-entry, 0))
    state.context_ahead = (context << state.symbol_bits | symbol) & state.context_mask


@inline
def _fetch_likely_rows(coder: Record, state: Record, table: int, context: int) -> None:
    """A decoder can only guess: that the table is flat, or that these are high bytes of 16-bit samples."""
    prefetch_row(state.tables, row_of(table, quantile(coder) >> PRECISION - 8))
    prefetch_row(state.tables, row_of(table, context >> 8 & 255))


@inline
def _code_symbol(
    coder: Record, decoding: bool, state: Record, position: int, context: int, entry: int, is_packed: bool
) -> tuple[int, float, float]:
    """Code from the table or pack that `entry` names. Returns the symbol, the slope and the total weight."""
    symbol, table, slope = state.symbols[position], max(entry, SCRATCH) * state.table_length, state.slope
    if is_packed:
        packs.write_groups(state, -entry, SCRATCH)
    elif decoding:
        _fetch_likely_rows(coder, state, table, context)
    if slope == UNSEEN_SYMBOLS:
        slope = float(max(total_rest(state.tables, table, state.alphabet_size, state.unseen_rest), 1))
    weights, total = weigh(state, table, slope, state.unseen_rest)
    group = choose_group(coder, decoding, symbol, state, table, weights)
    if is_packed:
        packs.write_row(state, -entry, SCRATCH, group)
    return code_in_group(coder, decoding, symbol, state, table, weights, group), slope, total


@inline
def code_chunk(coder: Record, decoding: bool, state: Record) -> int:
    position, context, slots = state.position, state.context, len(state.slot_words) // _WORDS
    is_sparse = slots > 0
    while position < len(state.symbols) and has_room(coder):
        if not decoding:
            _fetch_ahead(state, position, slots)
        slot = find_slot(state.slot_words, 0, slots, _WORDS, context, state.hash_factor) if is_sparse else 0
        entry = _open_table(coder, state, slot) if is_sparse else state.directory[context]
        number, is_packed = max(entry, SCRATCH), entry <= 0 and not is_sparse
        symbol, slope, total = _code_symbol(coder, decoding, state, position, context, entry, is_packed)
        count = count_of(state.tables, number * state.table_length, symbol)
        if decoding:
            state.symbols[position] = symbol
        elif coder.measuring:
            measure(coder, state, number if is_sparse else context, count, slope, total, position)
        if number != SCRATCH:
            _learn(state, number, symbol, count)
        elif is_sparse:
            _extend_list(state, slot, symbol)
        elif count < packs.HIGHEST_COUNT:
            state.directory[context] = -packs.increment(state, -entry, symbol, count)
        else:
            number = state.directory[context] = packs.promote(state, -entry)
            _learn(state, number, symbol, count)
        context = (context << state.symbol_bits | symbol) & state.context_mask
        position += 1
    state.position, state.context = position, context
    return position >> state.shift
