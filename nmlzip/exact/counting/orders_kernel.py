"""One pass of the search over orders: tally each context of this order, and split it into those of the next.

`source` lists positions, grouped by context, and within a group in rising order. The last of each group is stored as
`~position`. The pass writes `target` in the same form for contexts that are one symbol longer. A context that occurs
once can never split, so it is dropped and only counted.
"""

import math
from typing import Final

from nmlzip.exact.counting.kernel import record
from nmlzip.exact.counting.orders import CELLS, DISTINCT, RESCALE_BITS, TOTALS
from nmlzip.kernels.jit import Record, Span, inline, pick, prefetch

_RESCALE: Final = 2.0**RESCALE_BITS
_AHEAD: Final = 24


@inline
def _position(entry: int) -> int:
    return entry ^ (entry >> 63)


@inline
def _excess_rise(state: Record, count: int) -> float:
    """`E(c + 1) - E(c) - e`. sNML's normaliser is kept as `e t` plus these, so that rounding does not pile up."""
    if count < len(state.excess_rises):
        return state.excess_rises[count]
    return math.e / 24 / ((count + 0.5) * (count + 1.5))


@inline
def _tally_context(state: Record, symbols: Span, source: Span, start: int) -> tuple[int, int]:
    """Returns where the group stops, and how many groups it splits into. Leaves their sizes in `sizes`."""
    counts, sizes, product, rest = state.counts, state.sizes, state.normalisers, float(state.alphabet_size)
    at, lag, distinct, groups, last_new, entry = start, state.lag, 0, 0, start, 0
    while entry >= 0:
        entry = source[at]
        prefetch(symbols, _position(source[at + _AHEAD]))
        symbol, older = symbols[_position(entry)], symbols[_position(entry) - lag]
        count, size = counts[symbol], sizes[older]
        counts[symbol], sizes[older] = count + 1, size + 1
        state.followers[distinct], state.olders[groups] = symbol, older
        distinct += count == 0
        groups += size == 0
        last_new = pick(count == 0, at, last_new)
        product *= rest + math.e * (at - start)
        rest += _excess_rise(state, count)
        if product > _RESCALE:
            product /= _RESCALE
            state.normaliser_scales += 1
        at += 1
    state.normalisers = product

    record(state.common, state.limit, state.rare, TOTALS, at - start)
    record(state.common, state.limit, state.rare, DISTINCT, distinct)
    for index in range(distinct):
        record(state.common, state.limit, state.rare, CELLS, counts[state.followers[index]])
        counts[state.followers[index]] = 0
    if distinct == state.alphabet_size:
        state.escapes *= (at - start) / (last_new + 1 - start)
        if state.escapes > _RESCALE:
            state.escapes /= _RESCALE
            state.escape_scales += 1
    return at, groups


@inline
def refine(state: Record, symbols: Span, source: Span, target: Span) -> int:
    """Returns how many positions `target` lists."""
    sizes, olders, lag = state.sizes, state.olders, state.lag
    read = written = 0
    while read < state.listed:
        if source[read] < 0:
            state.lone += 1
            read += 1
            continue
        stop, groups = _tally_context(state, symbols, source, read)
        for index in range(groups):  # each size becomes the place where its group goes on
            size = sizes[olders[index]]
            sizes[olders[index]] = written
            written += size
        for at in range(read, stop):
            position = _position(source[at])
            older = symbols[position - lag]
            place = sizes[older]
            target[place], sizes[older] = position, place + 1
        for index in range(groups):
            last = sizes[olders[index]] - 1
            target[last], sizes[olders[index]] = ~target[last], 0
        read = stop
    return written
