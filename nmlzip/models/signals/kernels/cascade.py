"""Long-range prediction for waves: normalised LMS filters, each of which predicts what the one before left over.

A filter is one channel's stage. Its history is a ring written twice, so the last `length` inputs are always in a row.
"""

import numpy as np

from nmlzip.coding.jit import Record, inline
from nmlzip.coding.lanes import LANES, load, repeat, store, total
from nmlzip.models.signals.kernels.numbers import clamp
from nmlzip.models.signals.state import STAGES

GAIN_RATE = 2.0**-7
OUTLIER = 3.0  # in scales: a larger error teaches no more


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
def train_cascade(state: Record, residual: float, surprise: float, inverse_scale: float) -> None:
    """`residual` is the linear prediction's error; `surprise` is the final error in scales, clamped."""
    weights, history = state.filter_weights, state.filter_history
    for stage in range(state.stages):
        length = state.lengths[stage]
        index, start = state.channel * STAGES + stage, _filter_start(state, stage)
        head, output = state.filter_heads[index], state.stage_outputs[stage]
        window = 2 * start + head
        energy, error = state.filter_energies[index], residual - output
        limit = OUTLIER / inverse_scale
        step = np.float32(state.filter_rates[stage] * clamp(error, -limit, limit) / (energy + 0.25 * limit * limit))
        for lane in range(0, length, LANES):
            store(
                weights,
                start + lane,
                load(weights, start + lane)
                + load(history, window + lane) * (step * load(state.tap_rates, state.stage_starts[stage] + lane)),
            )
        gain = state.filter_gains[index] + GAIN_RATE * surprise * clamp(output * inverse_scale, -1.0, 1.0)
        state.filter_gains[index] = clamp(gain, 0.0, 1.5)
        oldest, newest = np.float64(history[window]), np.float64(np.float32(residual))
        state.filter_energies[index] = abs(energy + newest * newest - oldest * oldest)
        history[window] = history[window + length] = newest
        state.filter_heads[index] = head + 1 if head + 1 < length else 0
        residual -= output * gain
