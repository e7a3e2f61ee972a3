"""Long-range prediction for waves: normalised LMS filters, each of which predicts what the one before left over.

A filter is one channel's stage. Its history is a ring written twice, so the last `length` inputs are always in a row.
"""

import numpy as np

from nmlzip.kernels.jit import Record, inline
from nmlzip.kernels.lanes import LANES, load, repeat, store, total
from nmlzip.methods.samples.state import STAGES
from nmlzip.methods.shared.numbers import clamp

GAIN_RATE = 2.0**-7
LARGEST_GAIN = 1.5
WILD = 4.0  # in outliers
OUTLIER = 3.0  # in spreads: a larger error teaches no more


@inline
def _filter_start(state: Record, stage: int) -> int:
    return state.channel * len(state.tap_rates) + state.stage_starts[stage]


@inline
def predict_cascade(state: Record) -> float:
    """The correction to the linear prediction."""
    correction, weights, history = 0.0, state.filter_weights, state.filter_history
    for stage in range(state.stages):
        index, start = state.channel * STAGES + stage, _filter_start(state, stage)
        window, sums = 2 * start + state.filter_heads[index], repeat(0, np.float32)
        for lane in range(0, state.lengths[stage], LANES):
            sums += load(weights, start + lane) * load(history, window + lane)
        state.stage_outputs[stage] = total(sums)
        correction += state.stage_outputs[stage] * state.filter_gains[index]
    return correction


@inline
def _train_filter(state: Record, stage: int, target: float, limit: float) -> None:
    """Step the weights towards `target`, and add it to the history."""
    weights, history, length = state.filter_weights, state.filter_history, state.lengths[stage]
    index, start = state.channel * STAGES + stage, _filter_start(state, stage)
    head, energy = state.filter_heads[index], state.filter_energies[index]
    window, error = 2 * start + head, clamp(target - state.stage_outputs[stage], -limit, limit)
    step = np.float32(state.filter_rates[stage] * error / (energy + 0.25 * limit * limit))
    for lane in range(0, length, LANES):
        steps = step * load(state.tap_rates, state.stage_starts[stage] + lane)
        store(weights, start + lane, load(weights, start + lane) + load(history, window + lane) * steps)
    # A wild input would upset the output for as long as it stayed in the window.
    oldest, newest = np.float64(history[window]), np.float64(np.float32(clamp(target, -WILD * limit, WILD * limit)))
    state.filter_energies[index] = abs(energy + newest * newest - oldest * oldest)
    history[window] = history[window + length] = newest
    state.filter_heads[index] = head + 1 if head + 1 < length else 0


@inline
def train_cascade(state: Record, residual: float, error: float, spread: float, inverse_spread: float) -> None:
    """`residual` is what least squares left over, and `error` what the whole cascade did."""
    surprise = clamp(error * inverse_spread, -2.0, 2.0)
    for stage in range(state.stages):
        _train_filter(state, stage, residual, OUTLIER * spread)
        index, output = state.channel * STAGES + stage, state.stage_outputs[stage]
        gain = state.filter_gains[index] + GAIN_RATE * surprise * clamp(output * inverse_spread, -1.0, 1.0)
        state.filter_gains[index] = gain = clamp(gain, 0.0, LARGEST_GAIN)
        residual -= output * gain
