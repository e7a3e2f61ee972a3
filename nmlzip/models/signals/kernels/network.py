"""A small neural network, trained as it goes, that corrects the linear prediction and its spread.

It has one layer of rectifiers. Inputs are in units of the spread, so what it learns holds at any amplitude.
"""

import numpy as np

from nmlzip.coding.jit import Record, inline
from nmlzip.coding.lanes import LANES, Lanes, convert, load, maximum, repeat, store, total, where
from nmlzip.models.signals.kernels.numbers import clamp, clamp_lanes, magnitudes, rough_log2

EARLY_BOOST = 3.0
BOOST_SAMPLES = 100_000.0


@inline
def _squash(values: Lanes, softness: float) -> Lanes:
    values = clamp_lanes(values, 1e6)
    return values / (magnitudes(values) * softness + 1.0)


@inline
def set_inputs(state: Record, errors: Lanes, mean: float, step: float, spread: float, inverse_spread: float) -> None:
    """`step` is the prediction's difference from the anchor, which the features are measured from."""
    inputs = state.inputs
    store(state.last_inputs, 0, load(inputs, 0))
    store(state.last_inputs, LANES, load(inputs, LANES))
    store(inputs, 0, _squash(load(state.mean_errors, LANES * state.channel) * inverse_spread - 1.0, 0.5) * 0.5)
    inputs[1] = 1.0
    inputs[3] = clamp((rough_log2(spread) - state.usual_log_spread) * 0.5, -3.0, 3.0)
    inputs[5] = clamp((mean - state.middle) * state.inverse_range, -3.0, 3.0)
    inputs[7] = state.channel & 1
    inputs[9] = state.channel >> 1 & 1
    state.usual_log_spread += (rough_log2(spread) - state.usual_log_spread) * 2.0**-12
    store(inputs, LANES, _squash(errors * inverse_spread, 0.25) * 0.5)
    for lane in range(0, state.taps, LANES):
        store(state.last_inputs, 2 * LANES + lane, load(inputs, 2 * LANES + lane))
        offsets = convert((load(state.features, lane) - step) * inverse_spread, np.float32)
        store(inputs, 2 * LANES + lane, _squash(offsets * 0.25, 0.5))


@inline
def _through(state: Record, at: int, index: int, blame: Lanes) -> Lanes:
    """One input's share of 16 units. The last sample's gradient step is taken here, to save a pass over the weights."""
    weights = load(state.input_weights, at + LANES * index) + blame * state.last_inputs[index]
    store(state.input_weights, at + LANES * index, weights)
    return weights * state.inputs[index]


@inline
def run_network(state: Record) -> tuple[float, float]:
    """The shift of the mean in spreads, and of the spread in octaves."""
    count, units = 2 * LANES + state.taps, state.units
    shift = stretch = repeat(0, np.float32)
    for unit in range(0, units, LANES):
        blame, at = load(state.blames, unit), unit * count
        first = second = repeat(0, np.float32)
        for index in range(0, count, 4):
            first += _through(state, at, index, blame) + _through(state, at, index + 1, blame)
            second += _through(state, at, index + 2, blame) + _through(state, at, index + 3, blame)
        activity = maximum(first + second, 0)
        store(state.activities, unit, activity)
        shift += activity * load(state.output_weights, unit)
        stretch += activity * load(state.output_weights, units + unit)
    return clamp(np.float64(total(shift)), -8.0, 8.0), clamp(np.float64(total(stretch)), -4.0, 4.0)


@inline
def train_network(state: Record, surprise: float, narrowing: float) -> None:
    """A gradient step for an error of `surprise` scales, where the scale was the spread over `narrowing`."""
    state.network_age += 1
    rate = state.network_rate * (1 + EARLY_BOOST * BOOST_SAMPLES / (BOOST_SAMPLES + state.network_age))
    pull = surprise / np.sqrt(1 + 0.5 * surprise * surprise)
    shift_step = np.float32(rate * pull * min(narrowing, 2.0))
    stretch_step = np.float32(rate * 0.7 * (min(pull * surprise * 1.25, 5.0) - 1))
    units, weights = state.units, state.output_weights
    for unit in range(0, units, LANES):
        activity, to_shift, to_stretch = load(state.activities, unit), load(weights, unit), load(weights, units + unit)
        store(state.blames, unit, where(activity > 0, to_shift * shift_step + to_stretch * stretch_step, 0) * state.x0)
        store(weights, unit, clamp_lanes(to_shift + activity * shift_step * state.x1, 2.0))
        store(weights, units + unit, clamp_lanes(to_stretch + activity * stretch_step * state.x1, 2.0))
