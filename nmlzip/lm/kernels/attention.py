"""Attention over the cache of keys and values, a page at a time.

Queries, keys, values and the shares of attention are all rounded to bytes, so both products are exact. Each page's
shares have a scale of their own, since the first token draws most of the attention and would drown the others.
"""

from typing import Final

import numpy as np

from nmlzip.kernels.jit import Record, Span, inline
from nmlzip.kernels.lanes import (
    LANES,
    Lanes,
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
from nmlzip.lm.kernels.products import multiply
from nmlzip.lm.kernels.vectors import (
    F32,
    exp2,
    largest,
    nearest,
    peak_of,
    place_in_panel,
    power_of_two,
    quantise,
    round_row,
)
from nmlzip.lm.layout import PAGE, PANEL, TILE

_FARTHEST: Final = 1 << 20  # no score is larger in size
_ROOM: Final = F32(126.9)  # the largest share; `exp2(0)` may be a little above 1


@inline
def _turn(net: Record, scratch: Record, source: int, angles: Span, position: int) -> None:
    """The rotary position embedding of one head, into the scratch row."""
    half = net.head_width >> 1
    table = position % PAGE * net.head_width
    for at in range(0, half, LANES):
        first, second = load(net.values, source + at), load(net.values, source + half + at)
        cosines, sines = load(angles, table + at), load(angles, table + half + at)
        store(scratch.row, at, first * cosines - second * sines)
        store(scratch.row, half + at, second * cosines + first * sines)


@inline
def _slot(net: Record, layer: int, head: int, page: int) -> int:
    return (layer * net.key_heads + head) * net.pages + (1 + (page - 1) % (net.pages - 1) if page else 0)


@inline
def remember(net: Record, scratch: Record, layer: int, head: int, index: int, source: int) -> None:
    """Put the key and the value of one head at the pass's position `index` in the cache."""
    width, position = net.head_width, net.position + index
    slot, place = _slot(net, layer, head, position // PAGE), position % PAGE
    keys, factors = 2 * PAGE * width * slot, 3 * PAGE * slot + place
    source += (index * (net.heads + 2 * net.key_heads) + net.heads + head) * width
    _turn(net, scratch, source, net.angles, position)
    net.cache_factors[factors] = quantise(scratch.row, width, net.signs, scratch.bytes, 0)
    for entry in range(width):
        net.cache[keys + place_in_panel(place, entry)] = scratch.bytes[entry] + 128
    for at in range(0, width, LANES):
        store(scratch.row, at, load(net.values, source + net.key_heads * width + at))
    # A value's scale is a power of 2, so that it can be added to the score.
    exponent = (reinterpret(F32(peak_of(scratch.row, width) / F32(127)), np.int32) + 0x7FFFFF >> 23) - 127
    net.cache_factors[factors + PAGE], net.cache_factors[factors + 2 * PAGE] = exponent, power_of_two(-exponent)
    round_row(scratch.row, width, power_of_two(-exponent), scratch.bytes, 0)
    for entry in range(width):
        panel = keys + PAGE * (width + (entry & -PANEL))
        net.cache[panel + place_in_panel(entry % PANEL, place)] = scratch.bytes[entry] + 128


@inline
def _scores(net: Record, scratch: Record, row: int, at: int, factors: int, scale: float, visible: int) -> Lanes:
    sums = load(scratch.sums, PAGE * row + at)
    scores = convert(sums, F32) * load(net.cache_factors, factors + at) * scale
    scores += load(net.cache_factors, factors + PAGE + at)
    return where(lane_numbers(sums) < visible - at, scores, -_FARTHEST) if visible < PAGE else scores


@inline
def _share(net: Record, scratch: Record, row: int, at: int, factors: int, powers: Lanes, visible: int) -> Lanes:
    """Store the rounded shares. Returns them without the values' scales, for the softmax's denominator."""
    shares = exp2(minimum(powers, 0)) * _ROOM
    if visible < PAGE:  # what lies beyond is left from other tokens, and must count for exactly nothing
        shares = where(lane_numbers(shares) < visible - at, shares, 0)
    store(scratch.shares, PAGE * row + at, nearest(shares))
    return shares * load(net.cache_factors, factors + 2 * PAGE + at)


@inline
def _soften(net: Record, scratch: Record, row: int, factors: int, scale: float, visible: int) -> None:
    """One row's softmax over one page. The row's sums so far are kept in units of `2**highest`."""
    first = _scores(net, scratch, row, 0, factors, scale, visible)
    second = _scores(net, scratch, row, LANES, factors, scale, visible)
    third = _scores(net, scratch, row, 2 * LANES, factors, scale, visible)
    fourth = _scores(net, scratch, row, 3 * LANES, factors, scale, visible)
    peak = largest(maximum(maximum(first, second), maximum(third, fourth)))
    level = np.int64(min(max(peak, F32(-_FARTHEST)), F32(_FARTHEST)) + F32(_FARTHEST + 1)) - _FARTHEST
    if level > scratch.highest[row]:
        shrink = power_of_two(scratch.highest[row] - level)
        scratch.highest[row] = level
        store(scratch.totals, LANES * row, load(scratch.totals, LANES * row) * shrink)
        for at in range(row * net.head_width, (row + 1) * net.head_width, LANES):
            store(scratch.outputs, at, load(scratch.outputs, at) * shrink)
    scratch.share_scales[row] = power_of_two(level - scratch.highest[row])
    shares = _share(net, scratch, row, 0, factors, first - level, visible)
    shares += _share(net, scratch, row, LANES, factors, second - level, visible)
    shares += _share(net, scratch, row, 2 * LANES, factors, third - level, visible)
    shares += _share(net, scratch, row, 3 * LANES, factors, fourth - level, visible)
    store(scratch.totals, LANES * row, load(scratch.totals, LANES * row) + shares * scratch.share_scales[row])


@inline
def attend(net: Record, scratch: Record, layer: int, head: int, start: int, source: int, target: int) -> None:
    """Up to TILE of the queries that share a key head. They are numbered by position, and within it by head."""
    width, group = net.head_width, net.heads // net.key_heads
    count, last = min(TILE, net.count * group - start), net.position // PAGE
    for row in range(count):
        index, member = divmod(start + row, group)
        query = source + (index * (net.heads + 2 * net.key_heads) + head * group + member) * width
        for version in range(2):
            _turn(net, scratch, query, net.first_angles if version else net.angles, net.position + index)
            scale = quantise(scratch.row, width, net.signs, scratch.queries, (version * TILE + row) * width)
            scratch.query_scales[version * TILE + row] = scale * net.score_factor
        scratch.highest[row] = -_FARTHEST
        store(scratch.totals, LANES * row, repeat(0, F32))
    for at in range(0, count * width, LANES):
        store(scratch.outputs, at, repeat(0, F32))
    dropped = max(last + 1 - net.pages, 0)
    for order in range(last + 1 - dropped):
        page, queries = (order + dropped, 0) if order else (0, TILE)
        slot = _slot(net, layer, head, page)
        keys, ahead = 2 * PAGE * width * slot, 2 * PAGE * width * (slot + 1)
        multiply(net.cache, keys, scratch.queries, queries * width, width, count, scratch.sums, ahead)
        for row in range(count):
            visible = PAGE if page < last else net.position % PAGE + (start + row) // group + 1
            _soften(net, scratch, row, 3 * PAGE * slot, scratch.query_scales[queries + row], visible)
        for entry in range(0, width, PANEL):
            panel = PAGE * (width + entry)
            multiply(net.cache, keys + panel, scratch.shares, 0, PAGE, count, scratch.sums, ahead + panel)
            for row in range(count):
                for at in range(0, PANEL, LANES):
                    sums = convert(load(scratch.sums, PANEL * row + at), F32) * scratch.share_scales[row]
                    place = row * width + entry + at
                    store(scratch.outputs, place, load(scratch.outputs, place) + sums)
    for row in range(count):
        index, member = divmod(start + row, group)
        output = target + (index * net.heads + head * group + member) * width
        inverse = F32(1) / total(load(scratch.totals, LANES * row))
        for at in range(0, width, LANES):
            store(net.values, output + at, load(scratch.outputs, row * width + at) * inverse)
