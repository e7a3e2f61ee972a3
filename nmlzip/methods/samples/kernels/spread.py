"""How large the next error will be: a learnt blend of the neighbours' errors and of running means of the channel's."""

import numpy as np

from nmlzip.kernels.jit import Record, inline
from nmlzip.kernels.lanes import LANES, Lanes, load, maximum, minimum, store, total
from nmlzip.methods.shared.numbers import magnitudes

LARGEST_SHARE = 8.0
QUICK_MEAN = 4
LARGEST_LAG = 16.0
SMALLEST_WEIGHT = 2.0**-14


@inline
def predict_spread(state: Record, blend: int, errors: Lanes) -> float:
    near = load(state.blends, 2 * LANES * blend) * magnitudes(errors)
    lasting = load(state.blends, 2 * LANES * blend + LANES) * load(state.mean_errors, LANES * state.channel)
    return np.float64(total(near + lasting))


@inline
def _reweigh(state: Record, at: int, shares: Lanes, step: float) -> None:
    weights = load(state.blends, at)
    change = minimum(shares, LARGEST_SHARE) * step * (weights + 0.01)
    store(state.blends, at, maximum(weights + change, SMALLEST_WEIGHT))


@inline
def train_spread(state: Record, blend: int, errors: Lanes, size: float, inverse_spread: float) -> None:
    """A gradient step on the Laplace log-likelihood of an error of this `size`."""
    step = state.spread_rate * (min(size * inverse_spread, 6.0) - 1)
    means = load(state.mean_errors, LANES * state.channel)
    _reweigh(state, 2 * LANES * blend, magnitudes(errors) * inverse_spread, step)
    _reweigh(state, 2 * LANES * blend + LANES, means * inverse_spread, step)


@inline
def track_errors(state: Record, size: float) -> None:
    """Update the running means. None stays far above a quick one, so a burst of huge errors is soon forgotten."""
    at = LANES * state.channel
    means = minimum(load(state.mean_errors, at), state.mean_errors[at + QUICK_MEAN] * LARGEST_LAG)
    store(state.mean_errors, at, means + (size - means) * load(state.mean_rates, 0))
