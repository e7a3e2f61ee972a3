"""The loop that encodes, decodes and measures a batch of samples."""

import numpy as np

from nmlzip.coding.intervals import has_room
from nmlzip.kernels.jit import Record, inline
from nmlzip.kernels.lanes import LANES
from nmlzip.methods.samples.kernels.cascade import predict_cascade, train_cascade
from nmlzip.methods.samples.kernels.least_squares import predict_linear, train_linear
from nmlzip.methods.samples.kernels.network import run_network, set_inputs, train_network
from nmlzip.methods.samples.kernels.repeats import code_fill, code_flat, is_flat, mark_of
from nmlzip.methods.samples.kernels.residual import LARGEST_VALUE, code_key, value_of
from nmlzip.methods.samples.kernels.spread import predict_spread, track_errors, train_spread
from nmlzip.methods.samples.state import LEFT_EDGE, RIGHT_EDGE
from nmlzip.methods.shared.numbers import clamp, gather, rough_exp2

LARGEST_SPREAD = 2.0**56
OUTLIER_SHARE = 1 / 16  # an error of more than four scales counts for less in least squares


@inline
def _advance(state: Record, decoding: bool, key: int, value: float, error: float) -> None:
    """Record a sample. The rings are written twice, so that every neighbour is at a fixed distance below `now`."""
    now, ring = state.now, state.ring
    state.values[now] = state.values[now - ring] = value
    state.errors[now] = state.errors[now - ring] = error
    state.marks[now] = state.marks[now - ring] = mark_of(key)
    state.now = now + 1 if now + 1 < 2 * ring else ring
    state.last_keys[state.channel] = key
    if decoding:
        state.keys[state.done] = key
    state.done += 1
    state.channel = state.channel + 1 if state.channel + 1 < state.channels else 0
    state.column = state.column + 1 if state.column + 1 < state.row else 0


@inline
def _pass_over(state: Record, decoding: bool, key: int) -> None:
    """Record a sample that was not predicted. In place of a fill, its neighbours see the mean of the two nearest."""
    left, above = state.now - state.peer_distances[0], state.now - state.peer_distances[1]
    value, error = state.values[left], 0.0
    if state.has_fill and key == state.fill:
        value = (value + state.values[above]) * 0.5
        error = np.float64(max(abs(state.errors[left]), abs(state.errors[above])))
    _advance(state, decoding, key, value, error)


@inline
def _fit_number(state: Record) -> int:
    """Each channel has its own fit, and so has each column whose neighbours wrap around the end of a row."""
    channels, column = state.channels, state.column
    if column < LEFT_EDGE * channels and state.has_edges:
        return channels + column
    if column >= state.row - RIGHT_EDGE * channels and state.has_edges:
        return (1 + LEFT_EDGE + RIGHT_EDGE) * channels + column - state.row
    return state.channel


@inline
def _code_with_network(
    coder: Record, decoding: bool, state: Record, mean: float, spread: float, situation: int, is_lesson: bool
) -> tuple[int, float]:
    """Code the key, correcting the prediction if there is a network. Returns the key and the scale that was used."""
    shift, swell = run_network(state) if state.units else (0.0, 0.0)
    scale = spread
    if state.units:
        mean, scale = mean + shift * spread, spread * rough_exp2(swell)
    mean = clamp(mean, state.lowest_mean, state.highest_mean)
    key = code_key(coder, decoding, state, state.keys[state.done], mean, scale, situation, is_lesson)
    error = value_of(state, key) - mean
    # The first and last key take the tails, so a mean that lies beyond them has nothing to learn.
    if state.units and not ((key == state.lowest and error >= 0) or (key == state.highest and error <= 0)):
        inverse_scale = 1 / scale
        train_network(state, error * inverse_scale, swell, spread * inverse_scale)
    return key, scale


@inline
def _code_predicted(coder: Record, decoding: bool, state: Record, situation: int) -> None:
    """`situation` is 1 just after a flat run or a fill, and otherwise 0."""
    fit, anchor = _fit_number(state), state.values[state.now - state.channels]
    state.to_skip[fit] -= 1
    is_lesson = state.to_skip[fit] < 0 or situation != 0
    blend = 2 * fit + situation
    errors = gather(state.errors, state.now, state.error_distances, LANES * state.channel)
    spread = clamp(predict_spread(state, blend, errors) + state.least_spread, state.least_spread, LARGEST_SPREAD)
    inverse_spread = 1 / spread
    mean = linear = clamp(predict_linear(state, fit, anchor), -LARGEST_VALUE, LARGEST_VALUE)
    if state.stages:
        mean += predict_cascade(state)
    mean = clamp(mean, state.lowest_mean, state.highest_mean)
    if state.units:
        set_inputs(state, errors, mean, mean - anchor, spread, inverse_spread)

    key, scale = _code_with_network(coder, decoding, state, mean, spread, situation, is_lesson)

    # This error leaves out the network's correction. Fed its own errors, the network can oscillate.
    value = value_of(state, key)
    error = value - mean
    if state.stages:
        train_cascade(state, value - linear, error, spread, inverse_spread)
    if is_lesson:
        train_spread(state, blend, errors, abs(error), inverse_spread)
        train_linear(state, fit, value - anchor, max(scale * scale, error * error * OUTLIER_SHARE))
    track_errors(state, abs(error))
    _advance(state, decoding, key, value, error)


@inline
def _invent_past(state: Record) -> None:
    key = state.last_keys[0]
    value, values, marks = value_of(state, key), state.values, state.marks
    for at in range(state.ring):
        values[at], marks[at] = value, mark_of(key)


@inline
def code_batch(coder: Record, decoding: bool, state: Record) -> int:
    if state.earlier + state.done == 0:
        _invent_past(state)
    while state.done < len(state.keys) and has_room(coder):
        was_flat = is_flat(state)
        repeats = code_flat(coder, decoding, state) if was_flat else 0
        for _ in range(repeats):
            _pass_over(state, decoding, state.last_keys[state.channel])
        if repeats:
            continue
        was_fill = state.has_fill and state.last_keys[state.channel] == state.fill
        if state.has_fill and not (was_flat and was_fill) and code_fill(coder, decoding, state):
            _pass_over(state, decoding, state.fill)
        else:
            _code_predicted(coder, decoding, state, 1 if was_flat or was_fill else 0)
    return state.done * state.width
