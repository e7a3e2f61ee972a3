"""A small neural network, trained as it goes, that corrects the linear prediction and its spread.

It has one layer of rectifiers. Inputs are in units of the spread, so what it learns holds at any amplitude.
"""

import numpy as np

from nmlzip.coding.jit import Record, inline
from nmlzip.coding.lanes import LANES, Lanes, convert, load, maximum, repeat, store, total, where
from nmlzip.models.signals.kernels.numbers import clamp, clamp_lanes, magnitudes, rough_log2
from nmlzip.models.signals.state import GROUP

LARGEST_SHIFT = 64.0
LARGEST_STRETCH = 4.0
DAMPING = 8.0
EARLY_BOOST = 16.0
BOOST_SAMPLES = 100_000.0


@inline
def _squash(values: Lanes, softness: float) -> Lanes:
    values = clamp_lanes(values, 1e6)
    return values / (magnitudes(values) * softness + 1.0)


@inline
def _set_inputs(state: Record, lane: int, values: Lanes) -> None:
    store(state.last_inputs, lane, load(state.inputs, lane))
    store(state.inputs, lane, values)


@inline
def set_inputs(state: Record, errors: Lanes, mean: float, step: float, spread: float, inverse_spread: float) -> None:
    """`step` is the prediction's difference from the anchor, which the features are measured from."""
    _set_inputs(state, 0, clamp_lanes(errors * (inverse_spread * 0.375), 2.0))
    for lane in range(0, state.taps, LANES):
        offsets = convert((load(state.features, lane) - step) * (inverse_spread * 0.3), np.float32)
        _set_inputs(state, LANES + lane, _squash(offsets, 0.5))
    inputs, last = state.inputs, LANES + state.taps
    _set_inputs(
        state, last, clamp_lanes(load(state.mean_errors, LANES * state.channel) * inverse_spread - 1.0, 2.0) * 0.5
    )
    inputs[last] = 1.0
    inputs[last + 2] = clamp((rough_log2(spread) - state.usual_log_spread) * 0.5, -3.0, 3.0)
    inputs[last + 4] = clamp((mean - state.middle) * state.inverse_range, -3.0, 3.0)
    inputs[last + 6] = min(state.channel, 2)
    for stage in range(state.stages):
        inputs[last + 8 + stage] = clamp(state.stage_outputs[stage] * inverse_spread, -3.0, 3.0)
    state.usual_log_spread += (rough_log2(spread) - state.usual_log_spread) * 2.0**-12


@inline
def _run_group(state: Record, unit: int) -> None:
    """Find the activities of 32 units, which share the loads of their inputs."""
    weights, at = state.input_weights, unit * state.input_count
    low_blame, high_blame = load(state.blames, unit), load(state.blames, unit + LANES)
    low = high = repeat(0, np.float32)
    for index in range(state.input_count):
        before, now = state.last_inputs[index], state.inputs[index]
        # The last sample's gradient step is taken here, to save a pass over the weights.
        low_weights, high_weights = (
            load(weights, at) + low_blame * before,
            load(weights, at + LANES) + high_blame * before,
        )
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
    shift = stretch = repeat(0, np.float32)
    for unit in range(0, units, LANES):
        store(state.blames, unit, repeat(0, np.float32))
        shift += load(state.activities, unit) * load(state.output_weights, unit)
        stretch += load(state.activities, unit) * load(state.output_weights, units + unit)
    return clamp(np.float64(total(shift)), -LARGEST_SHIFT, LARGEST_SHIFT), clamp(
        np.float64(total(stretch)), -LARGEST_STRETCH, LARGEST_STRETCH
    )


@inline
def train_network(state: Record, surprise: float, stretch: float, narrowing: float) -> None:
    """A gradient step for an error of `surprise` scales, where the scale was the spread over `narrowing`."""
    units, weights, energy = state.units, state.output_weights, repeat(0, np.float32)
    for unit in range(0, units, LANES):
        energy += load(state.activities, unit) * load(state.activities, unit)
    state.network_age += 1
    rate = state.network_rate * (1 + EARLY_BOOST * BOOST_SAMPLES / (BOOST_SAMPLES + state.network_age))
    rate /= 1 + DAMPING * rate * total(energy)  # or a step could overshoot
    pull = surprise / np.sqrt(1 + 0.25 * surprise * surprise)
    widening = min(pull * surprise, 5.0) - 1
    if widening * stretch > 0 and abs(stretch) == LARGEST_STRETCH:
        widening = 0.0
    shift_step, stretch_step = np.float32(rate * pull * min(narrowing, 1.0)), np.float32(rate * 0.7 * widening)
    for unit in range(0, units, LANES):
        activity, to_shift, to_stretch = load(state.activities, unit), load(weights, unit), load(weights, units + unit)
        store(state.blames, unit, where(activity > 0, to_shift * shift_step + to_stretch * stretch_step, 0))
        store(weights, unit, clamp_lanes(to_shift + activity * shift_step, 2.0))
        store(weights, units + unit, clamp_lanes(to_stretch + activity * stretch_step, 2.0))
