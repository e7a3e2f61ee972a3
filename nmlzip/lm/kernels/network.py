"""Run the network over a few positions. Any number of threads may call `work` at once, and share its tasks.

No position's arithmetic depends on which others are in the pass, or on who does which task.
"""

import math
from typing import Any, Final

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nmlzip.kernels.jit import I64, Record, inline
from nmlzip.kernels.lanes import LANES, convert, load, minimum, repeat, store, total
from nmlzip.lm import layout
from nmlzip.lm.kernels.attention import attend, remember
from nmlzip.lm.kernels.products import multiply
from nmlzip.lm.kernels.vectors import F32, LOG2_E, exp2, gather, place_in_panel, quantise
from nmlzip.lm.layout import DEPTH, FACTORS, KIND, MATRIX, PANEL, RECALL, SOURCE, STEP_FIELDS, TARGET, TILE, WIDTH

_CLAIMED, _FINISHED = (layout.NETWORK.fields[name].offset for name in ("claimed", "finished"))
_PATIENCE: Final = 1 << 18  # how often a thread looks for a task before it makes way for the one that it waits for


def _counter(builder: Any, record: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(record, [offset]), I64.as_pointer())


@intrinsic
def _read(_: Any, record: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_counter(builder, *args), "acquire", 8)

    return types.int64(record, types.int64), emit


@intrinsic
def _count_on(_: Any, record: Any, offset: Any, value: Any) -> Any:
    """Add 1 to a counter if it still has this value."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        outcome = builder.cmpxchg(
            _counter(builder, *args[:2]), args[2], builder.add(args[2], I64(1)), "acq_rel", "acquire"
        )
        return cgutils.unpack_tuple(builder, outcome, 2)[1]

    return types.boolean(record, types.int64, types.int64), emit


@inline
def _embed(net: Record, scratch: Record, step: int, index: int) -> None:
    depth, token = net.steps[step + DEPTH], net.tokens[index]
    panel, scale = net.steps[step + MATRIX] + (token & -PANEL) * depth, net.factors[net.steps[step + FACTORS] + token]
    for entry in range(depth):
        scratch.row[entry] = F32(net.matrices[panel + place_in_panel(token % PANEL, entry)] - 128) * scale
    gather(scratch.row, depth, net.signs)
    for at in range(0, depth, LANES):
        store(net.values, net.steps[step + TARGET] + index * depth + at, load(scratch.row, at))


@inline
def _prepare(net: Record, scratch: Record, step: int, index: int) -> None:
    """One row of the next product's input."""
    kind, depth, source = net.steps[step + KIND], net.steps[step + DEPTH], net.steps[step + SOURCE]
    source += index * depth * (1 + (kind == layout.GATE))
    if kind == layout.NORMALISE:
        squares = repeat(0, F32)
        for at in range(source, source + depth, LANES):
            squares += load(net.values, at) * load(net.values, at)
        inverse = F32(1) / F32(math.sqrt(total(squares) / F32(net.hidden_size) + net.epsilon))
        for at in range(0, depth, LANES):
            gains = load(net.factors, net.steps[step + FACTORS] + at)
            store(scratch.row, at, load(net.values, source + at) * inverse * gains)
    else:
        for at in range(0, depth, LANES):
            lanes = load(net.values, source + at)
            if kind == layout.GATE:
                lanes = lanes * load(net.values, source + depth + at) / (exp2(minimum(lanes * -LOG2_E, 60)) + 1)
            store(scratch.row, at, lanes)
    net.row_scales[index] = quantise(scratch.row, depth, net.signs, net.rows, index * depth)


@inline
def _record(net: Record, step: int, index: int) -> None:
    """Keep a prepared row. With its scale set to make its length 1, a product with the kept rows gives cosines."""
    depth, place, squares = net.steps[step + DEPTH], (net.position + index) % RECALL, 1
    for entry in range(depth):
        value = net.rows[index * depth + entry]
        net.states[(place & -PANEL) * depth + place_in_panel(place % PANEL, entry)] = value + 128
        squares += value * value
    net.state_scales[place] = F32(1) / F32(math.sqrt(F32(squares)))


@inline
def _project(net: Record, scratch: Record, step: int, output: Any) -> None:
    """One panel's outputs for every position."""
    compares = net.steps[step + KIND] == layout.COMPARE
    matrices, factors = (net.states, net.state_scales) if compares else (net.matrices, net.factors)
    depth, width, adds = net.steps[step + DEPTH], net.steps[step + WIDTH], net.steps[step + KIND] == layout.ACCUMULATE
    panel, scales = net.steps[step + MATRIX] + output * depth, net.steps[step + FACTORS] + output
    for first in range(0, net.count, TILE):
        count, ahead = min(TILE, net.count - first), panel + (PANEL + min(first // TILE, 3) * PANEL // 4) * depth
        multiply(matrices, panel, net.rows, first * depth, depth, count, scratch.sums, ahead)
        for row in range(count):
            target = net.steps[step + TARGET] + (first + row) * width + output
            scale = factors[net.position % RECALL + first + row] if compares else net.row_scales[first + row]
            for at in range(0, PANEL, LANES):
                lanes = convert(load(scratch.sums, PANEL * row + at), F32) * load(factors, scales + at)
                lanes *= scale
                store(net.values, target + at, load(net.values, target + at) + lanes if adds else lanes)


@inline
def _do(net: Record, scratch: Record, step: int, part: int) -> None:
    kind, source, layer = net.steps[step + KIND], net.steps[step + SOURCE], net.steps[step + MATRIX]
    is_product = layout.COMPARE <= kind <= layout.ACCUMULATE
    each = (net.count * (net.heads // net.key_heads) + TILE - 1) // TILE if kind == layout.ATTEND else net.count
    units = net.steps[step + WIDTH] // PANEL if is_product else each * (net.key_heads if kind >= layout.CACHE else 1)
    if kind == layout.COMPARE:
        units = min(units, net.position // PANEL + 1)
    for unit in range(units * part // net.parts, units * (part + 1) // net.parts):
        if is_product:
            _project(net, scratch, step, np.int64(unit * PANEL))
        elif kind == layout.ATTEND:
            attend(net, scratch, layer, unit // each, unit % each * TILE, source, net.steps[step + TARGET])
        elif kind == layout.CACHE:
            remember(net, scratch, layer, unit // each, unit % each, source)
        elif kind == layout.RECORD:
            _record(net, step, unit)
        elif kind == layout.EMBED:
            _embed(net, scratch, step, unit)
        else:
            _prepare(net, scratch, step, unit)


@inline
def work(net: Record, scratch: Record, most: int) -> int:
    """Do at most so many tasks. Returns 1 once the pass is over, and -1 after a long wait for another thread."""
    tasks, waited = len(net.steps) // STEP_FIELDS * net.parts, 0
    while most and waited < _PATIENCE:
        finished, task = _read(net, _FINISHED), _read(net, _CLAIMED)
        if finished == tasks:
            return 1
        waited += 1
        # A task may begin once every task of the steps before it has finished.
        if task < tasks and finished >= task - task % net.parts and _count_on(net, _CLAIMED, task):
            _do(net, scratch, task // net.parts * STEP_FIELDS, task % net.parts)
            while not _count_on(net, _FINISHED, _read(net, _FINISHED)):
                pass
            most, waited = most - 1, 0
    return -1 if most else 0
