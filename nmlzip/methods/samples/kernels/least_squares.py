"""The first predictor: weighted least squares on a sample's neighbours, solved afresh every few samples.

Features are differences from the channel's previous sample. That sample is the last tap, so the last feature is always
zero, and its place holds the target in training: one symmetric matrix has both sides of the normal equations.
"""

import numpy as np

from nmlzip.kernels.jit import Record, inline
from nmlzip.kernels.lanes import LANES, load, repeat, store, total
from nmlzip.methods.samples.state import BATCH
from nmlzip.methods.shared.numbers import gather

EAGER_BATCHES = 32  # a fit learns from every sample until it has this many
ROUNDING_GUARD = 2.0**-44
LEVERAGE_GUARD = 2.0**-30  # keeps one wild neighbour from ruling the sums for long


@inline
def predict_linear(state: Record, fit: int, anchor: float) -> float:
    taps, sums = state.taps, repeat(0, np.float64)
    for lane in range(0, taps, LANES):
        features = gather(state.values, state.now, state.tap_distances, state.channel * taps + lane) - anchor
        store(state.features, lane, features)
        sums += features * load(state.weights, fit * taps + lane)
    return anchor + total(sums)


@inline
def _fold_batch(state: Record, fit: int) -> None:
    """Decay the fit's sums of products and add its batch. Only lanes that reach the upper triangle are kept up."""
    taps, batch, products = state.taps, state.batches, state.products
    first, keep = fit * BATCH * taps, state.keep
    for lane in range(0, taps, LANES):
        for row in range(lane + LANES):
            at = (fit * taps + row) * taps + lane
            sums = load(products, at) * keep
            for sample in range(BATCH):
                sums += load(batch, first + sample * taps + lane) * batch[first + sample * taps + row]
            store(products, at, sums)


@inline
def _solve(state: Record, fit: int) -> None:
    """Gaussian elimination without pivoting, which a positive definite matrix does not need."""
    taps, upper, scaled = state.taps, state.upper, state.scaled_upper
    for row in range(taps - 1):
        first, at = row & -LANES, row * taps
        for lane in range(first, taps, LANES):
            even, odd = load(state.products, fit * taps * taps + at + lane), repeat(0, np.float64)
            for above in range(0, (row - 1) * taps, 2 * taps):
                even -= load(upper, above + lane) * scaled[above + row]
                odd -= load(upper, above + taps + lane) * scaled[above + taps + row]
            if row & 1:
                even -= load(upper, at - taps + lane) * scaled[at - taps + row]
            store(upper, at + lane, even + odd)
        ridge = state.ridge + state.products[fit * taps * taps + at + row] * ROUNDING_GUARD
        inverse = 1 / (abs(upper[at + row]) + ridge)
        for lane in range(first, taps, LANES):
            store(scaled, at + lane, load(upper, at + lane) * inverse)
    weights = state.weights
    for row in range(taps - 2, -1, -1):
        weight = scaled[row * taps + taps - 1]
        for column in range(taps - 2, row, -1):
            weight -= scaled[row * taps + column] * weights[fit * taps + column]
        weights[fit * taps + row] = weight


@inline
def train_linear(state: Record, fit: int, target: float, variance: float) -> None:
    """Learn from this sample, weighted by the inverse of `variance`, and set how many to skip before the next."""
    taps, seen = state.taps, state.samples_seen[fit]
    squares = repeat(0, np.float64)
    for lane in range(0, taps, LANES):
        squares += load(state.features, lane) * load(state.features, lane)
    weight = 1 / np.sqrt(variance + total(squares) * LEVERAGE_GUARD)
    at = (fit * BATCH + (seen & (BATCH - 1))) * taps
    for lane in range(0, taps, LANES):
        store(state.batches, at + lane, load(state.features, lane) * weight)
    state.batches[at + taps - 1] = target * weight
    seen += 1
    state.samples_seen[fit] = seen
    state.to_skip[fit] = 0 if seen < EAGER_BATCHES * BATCH else state.stride - 1
    if seen & (BATCH - 1) == 0:
        _fold_batch(state, fit)
        if seen >= state.next_solve[fit]:
            state.next_solve[fit] = seen + min(seen >> 2, state.period * BATCH)
            _solve(state, fit)
