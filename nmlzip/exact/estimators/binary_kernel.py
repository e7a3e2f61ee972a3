"""The loop of all four estimators on two symbols, where one word holds all of a context's counts."""

from typing import Final

from nmlzip.coding.coder import UNITS
from nmlzip.coding.intervals import commit, has_room, quantile
from nmlzip.exact.estimators.gains import measure, rest_of
from nmlzip.exact.estimators.memory import BINARY_SLOT_WORDS
from nmlzip.exact.estimators.weights import UNSEEN_SYMBOLS
from nmlzip.exact.kernel_steps import find_slot
from nmlzip.kernels.jit import Record, inline, pick, prefetch

_COUNT_BITS: Final = 32  # the zeros are counted in the lower half of the word, and the ones in the upper
_AHEAD: Final = 5
_LINE_WORDS: Final = 8


@inline
def _find_counts(state: Record, context: int) -> int:
    words = state.slot_words
    if state.binary_slots:
        return find_slot(words, 0, state.binary_slots, BINARY_SLOT_WORDS, context, state.hash_factor) + 1
    # Whichever bits come, the context that they lead to is among these neighbours.
    for word in range(0, 1 << _AHEAD, _LINE_WORDS):
        prefetch(words, (context << _AHEAD & state.context_mask) + word)
    return context


@inline
def code_chunk(coder: Record, decoding: bool, state: Record) -> int:
    symbols, words, position, context = state.symbols, state.slot_words, state.position, state.context
    while position < len(symbols) and has_room(coder):
        at = _find_counts(state, context)
        zeros, ones = words[at] & (1 << _COUNT_BITS) - 1, words[at] >> _COUNT_BITS
        zero_rest = state.unseen_rest + rest_of(state, zeros)
        rests = zero_rest + state.unseen_rest + rest_of(state, ones)
        slope = float(max(rests, 1)) if state.slope == UNSEEN_SYMBOLS else state.slope
        total = slope * (zeros + ones) + rests
        scale = (UNITS - 2) / total
        cut, end = 1 + int((slope * zeros + zero_rest) * scale), 2 + int(total * scale)
        bit = int(quantile(coder) >= cut) if decoding else symbols[position]
        commit(coder, decoding, pick(bit != 0, cut, 0), pick(bit != 0, end - cut, cut))
        if decoding:
            symbols[position] = bit
        elif coder.measuring:
            measure(coder, state, at, pick(bit != 0, ones, zeros), slope, total, position)
        words[at] += 1 << _COUNT_BITS * bit
        context = (context << 1 | bit) & state.context_mask
        position += 1
    state.position, state.context = position, context
    return position >> state.shift
