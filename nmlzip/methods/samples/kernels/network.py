"""A small neural network, trained as it goes, that corrects the linear prediction and its spread.

It has one layer of rectifiers. Inputs are in units of the spread, so what it learns holds at any amplitude.
"""

import numpy as np

from nmlzip.kernels.jit import Record, inline
from nmlzip.kernels.lanes import LANES, Lanes, convert, load, maximum, repeat, store, total, where
from nmlzip.methods.samples.state import GROUP
from nmlzip.methods.shared.numbers import clamp, clamp_lanes, magnitudes, rough_log2

LARGEST_SHIFT = 64.0
LARGEST_SWELL = 4.0
DAMPING = 8.0
EARLY_BOOST = 16.0  # the rate starts this much higher, and half of that is gone after BOOST_SAMPLES
BOOST_SAMPLES = 100_000.0
# Gains that bring each kind of input to about 1
ERROR_GAIN = 0.375
TAP_GAIN = 0.3
# The last 16 inputs are the running means of the errors, but for these places
BIAS, LOUDNESS, HEIGHT, CHANNEL, STAGE_OUTPUTS = 0, 2, 4, 6, 8


@inline
def _squash(values: Lanes) -> Lanes:
    values = clamp_lanes(values, 1e6)
    return values / (magnitudes(values) * 0.5 + 1.0)


@inline
def _replace_inputs(state: Record, lane: int, values: Lanes) -> None:
    store(state.last_inputs, lane, load(state.inputs, lane))
    store(state.inputs, lane, values)


@inline
def set_inputs(state: Record, errors: Lanes, mean: float, step: float, spread: float, inverse_spread: float) -> None:
    """`step` is the prediction's difference from the anchor, which the features are measured from."""
    _replace_inputs(state, 0, clamp_lanes(errors * (inverse_spread * ERROR_GAIN), 2.0))
    for lane in range(0, state.taps, LANES):
        offsets = (load(state.features, lane) - step) * (inverse_spread * TAP_GAIN)
        _replace_inputs(state, LANES + lane, _squash(convert(offsets, np.float32)))
    inputs, last = state.inputs, LANES + state.taps
    trends = load(state.mean_errors, LANES * state.channel) * inverse_spread - 1.0
    _replace_inputs(state, last, clamp_lanes(trends, 2.0) * 0.5)
    loudness = rough_log2(spread) - state.usual_log_spread
    state.usual_log_spread += loudness * 2.0**-12
    inputs[last + BIAS] = 1.0
    inputs[last + LOUDNESS] = clamp(loudness * 0.5, -3.0, 3.0)
    inputs[last + HEIGHT] = clamp((mean - state.middle) * state.inverse_range, -3.0, 3.0)
    inputs[last + CHANNEL] = min(state.channel, 2)
    for stage in range(state.stages):
        inputs[last + STAGE_OUTPUTS + stage] = clamp(state.stage_outputs[stage] * inverse_spread, -3.0, 3.0)


@inline
def _run_group(state: Record, unit: int) -> None:
    """Find the activities of 32 units, which share the loads of their inputs."""
    weights, at = state.input_weights, unit * state.input_count
    low_blame, high_blame = load(state.blames, unit), load(state.blames, unit + LANES)
    low = high = repeat(0, np.float32)
    for index in range(state.input_count):
        before, now = state.last_inputs[index], state.inputs[index]
        # The last sample's gradient step is taken here, to save a pass over the weights.
        low_weights = load(weights, at) + low_blame * before
        high_weights = load(weights, at + LANES) + high_blame * before
        store(weights, at, low_weights)
        store(weights, at + LANES, high_weights)
        low, high, at = low + low_weights * now, high + high_weights * now, at + GROUP
    store(state.activities, unit, maximum(low, 0))
    store(state.activities, unit + LANES, maximum(high, 0))


@inline
def run_network(state: Record) -> tuple[float, float]:
    """The shift of the mean in spreads, and of the spread in octaves."""
    units = state.units
    for unit in range(0, units, GROUP):
        _run_group(state, unit)
    shift = swell = repeat(0, np.float32)
    for unit in range(0, units, LANES):
        store(state.blames, unit, repeat(0, np.float32))
        shift += load(state.activities, unit) * load(state.output_weights, unit)
        swell += load(state.activities, unit) * load(state.output_weights, units + unit)
    spreads, octaves = np.float64(total(shift)), np.float64(total(swell))
    return clamp(spreads, -LARGEST_SHIFT, LARGEST_SHIFT), clamp(octaves, -LARGEST_SWELL, LARGEST_SWELL)


@inline
def train_network(state: Record, surprise: float, swell: float, narrowing: float) -> None:
    """A gradient step for an error of `surprise` scales, where the scale was the spread over `narrowing`."""
    units, weights, energy = state.units, state.output_weights, repeat(0, np.float32)
    for unit in range(0, units, LANES):
        energy += load(state.activities, unit) * load(state.activities, unit)
    state.network_age += 1
    rate = state.network_rate * (1 + EARLY_BOOST * BOOST_SAMPLES / (BOOST_SAMPLES + state.network_age))
    rate /= 1 + DAMPING * rate * total(energy)  # or a step could overshoot
    pull = surprise / np.sqrt(1 + 0.25 * surprise * surprise)  # as for a Gaussian near zero, and a Laplace far out
    widening = min(pull * surprise, 5.0) - 1
    if widening * swell > 0 and abs(swell) == LARGEST_SWELL:
        widening = 0.0
    shift_step, swell_step = np.float32(rate * pull * min(narrowing, 1.0)), np.float32(rate * 0.7 * widening)
    for unit in range(0, units, LANES):
        activity, to_shift, to_swell = load(state.activities, unit), load(weights, unit), load(weights, units + unit)
        store(state.blames, unit, where(activity > 0, to_shift * shift_step + to_swell * swell_step, 0))
        store(weights, unit, clamp_lanes(to_shift + activity * shift_step, 2.0))
        store(weights, units + unit, clamp_lanes(to_swell + activity * swell_step, 2.0))
