"""Sequential NML for autoregression: recursive least squares, and its Student-t predictive coded in binary steps."""

import numpy as np

from nmlzip.coding.intervals import code_bit, has_room
from nmlzip.exact.ar.student import LN2, SMALLEST_LOG, exp, log_tail
from nmlzip.kernels.jit import Record, inline
from nmlzip.methods.shared.numbers import clamp, floor

HUGE = 2.0**100  # caps the fit's outputs, should rounding ever wreck it
NO_TAIL = -1e300  # the logarithm of nothing
LEAST_MASS = 2.0**-60


@inline
def _predict(state: Record) -> tuple[float, float]:
    """The mean `b.u` and the leverage `u.V u`; leaves `V u` in `gain`."""
    order, past, gain = state.terms, state.past, state.gain
    mean = leverage = 0.0
    for row in range(order):
        gain[row] = 0.0
    for row in range(order):
        at, sample = (state.channel * order + row) * order, past[row]
        mean += state.coefficients[state.channel * order + row] * sample
        for column in range(order):
            gain[column] += state.inverse[at + column] * sample
    for row in range(order):
        leverage += gain[row] * past[row]
    return clamp(mean, -HUGE, HUGE), clamp(leverage, 0.0, HUGE)


@inline
def _update(state: Record, sample: float, error: float, leverage: float) -> None:
    order, channel, gain, shrink = state.terms, state.channel, state.gain, 1 / (1 + leverage)
    for row in range(order):
        at, own = (channel * order + row) * order, gain[row]
        state.coefficients[channel * order + row] += own * (error * shrink)
        for column in range(order):
            state.inverse[at + column] -= own * gain[column] * shrink
    state.squares[channel] += error * error * shrink
    state.norms[channel] = state.freedoms[channel] / (2 * np.pi * state.norms[channel])
    state.freedoms[channel] += 1
    for row in range(order - 1, state.first_lag, -1):
        state.past[row] = state.past[row - 1]
    state.past[state.first_lag] = sample
    state.channel = channel + 1 if channel + 1 < state.channels else 0


@inline
def _code_step(
    coder: Record, decoding: bool, state: Record, is_far: bool, near: float, drop: float, far: float
) -> bool:
    """Choose between the masses `near` and `exp(drop) * far`."""
    near, far = max(near, LEAST_MASS), exp(drop) * max(far, LEAST_MASS)
    position = (state.earlier + state.done) * state.width
    is_far = code_bit(coder, decoding, int(is_far), near / (near + far), far / (near + far), position) != 0
    if is_far and drop < SMALLEST_LOG:
        state.unnoted_bits[state.done] += (SMALLEST_LOG - drop) / LN2
    return is_far


@inline
def _code_sample(coder: Record, decoding: bool, state: Record, sample: int, mean: float, scale: float) -> int:
    """First the side of the mean, then the distance: in doubling strides, and then by halves."""
    freedom, norm, limit = state.freedoms[state.channel], state.norms[state.channel], state.limit
    upper = floor(clamp(mean, -limit, limit - 2.0)) + 1  # the first sample of the upper side
    gap = upper - 0.5 - mean
    drop = log_tail(abs(gap) / scale, freedom, norm)
    is_far = _code_step(coder, decoding, state, (sample >= upper) == (gap > 0), 1 - exp(drop), drop, 1.0)
    first, direction = (upper, 1) if is_far == (gap > 0) else (upper - 1, -1)
    distance, gap = (sample - first) * direction, gap * direction
    low, high = 0, limit - first if direction > 0 else first + limit + 1
    low_tail, high_tail = log_tail(gap / scale, freedom, norm), NO_TAIL
    stride = int(clamp(scale, 1.0, limit))
    while high - low > 1:
        middle = min(low + stride, (low + high) >> 1)
        tail = log_tail((gap + middle) / scale, freedom, norm)
        drop, beyond = min(tail - low_tail, 0.0), min(high_tail - tail, 0.0)
        if _code_step(coder, decoding, state, distance >= middle, 1 - exp(drop), drop, 1 - exp(beyond)):
            low, low_tail, stride = middle, tail, 2 * stride
        else:
            high, high_tail = middle, tail
    return first + direction * low


@inline
def code_batch(coder: Record, decoding: bool, state: Record) -> int:
    while state.done < len(state.samples) and has_room(coder):
        if state.first_lag:
            state.past[0] = state.constants[state.channel]
        origin = state.origins[state.channel]
        mean, leverage = _predict(state)
        scale = np.sqrt(state.squares[state.channel] * (1 + leverage) / state.freedoms[state.channel])
        sample = _code_sample(coder, decoding, state, state.samples[state.done], origin + mean, scale)
        if decoding:
            state.samples[state.done] = sample
        _update(state, sample - origin, (sample - origin) - mean, leverage)
        state.done += 1
    return state.done * state.width
