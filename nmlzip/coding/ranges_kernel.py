"""The range encoder for machines without constriction.

constriction holds back the words that a carry could still change. These steps write every word at once and add a
carry afterwards, which gives the same words.
"""

import numpy as np

from nmlzip.coding.ranges import PRECISION
from nmlzip.kernels.jit import Record, Span, inline, shift_down


@inline
def _raised(lower: int, step: int, words: Span, count: int) -> int:
    """`lower + step`. The interval never leaves the first one, so some word is there to take a carry."""
    raised = lower + step
    if np.uint64(raised) < np.uint64(lower):
        at = count - 1
        while words[at] == 0xFFFFFFFF:
            words[at] = 0
            at -= 1
        words[at] += 1
    return raised


@inline
def narrow(state: Record, words: Span, symbols: Span, shares: Span, row_length: int) -> int:
    """Encode the symbols, and return how many had a proper interval. A `row_length` of 0 ends the bitstream."""
    lower, span, count = state.lower, state.range, state.count
    for index in range(len(symbols)):
        row, symbol = index * row_length, symbols[index]
        start = symbol
        for below in range(symbol):
            start += np.int64(shares[row + below])
        width = np.int64(shares[row + symbol]) + 1
        if start < 0 or width < 1 or start + width > 1 << PRECISION:
            return index
        scale = shift_down(span, PRECISION)
        lower = _raised(lower, scale * start, words, count)
        span = scale * width
        # Written in any case and kept only if due, since that cannot be predicted.
        words[count] = shift_down(lower, 32)
        is_short = span >> 32 == 0
        count += is_short
        lower, span = lower << 32 * is_short, span << 32 * is_short
    if row_length == 0:
        # The first whole word in the interval. If what follows it could lead outside, a zero follows.
        last = shift_down(_raised(lower, 0xFFFFFFFF, words, count), 32)
        words[count], words[count + 1] = last, 0
        count += 1 + (shift_down(lower + span, 32) == last)
    state.lower, state.range, state.count = lower, span, count
    return len(symbols)
