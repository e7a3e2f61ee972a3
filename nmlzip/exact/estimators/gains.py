"""Kernel steps that both loops of the estimators share: a count's weight, and what a report or `mdl` measures."""

import math
from typing import Final

from nmlzip.coding.intervals import note
from nmlzip.kernels.jit import Record, inline

_RESCALE_BITS: Final = 512
_RESCALE: Final = 2.0**_RESCALE_BITS


@inline
def rest_of(state: Record, count: int) -> int:
    """`rest(count) - rest(0)`."""
    return state.rests[min(count, len(state.rests) - 1)]


@inline
def _snml_weight(state: Record, count: int) -> float:
    if count < len(state.snml_weights):
        return state.snml_weights[count]
    return math.e * (count + 0.5 - 1 / (24 * (count + 0.5)))


@inline
def add_gain(state: Record, owner: int, count: int) -> None:
    """Keep sNML's unrounded total up to date, as one of the owner's counts rises from `count`."""
    if len(state.snml_weights):
        state.snml_gains[owner] += _snml_weight(state, count + 1) - _snml_weight(state, count)


@inline
def measure(coder: Record, state: Record, owner: int, count: int, slope: float, total: float, position: int) -> None:
    """Note the probability of the symbol just coded, which had been seen `count` times."""
    reserved = state.alphabet_size
    if len(state.snml_weights):
        probability = _snml_weight(state, count) / (state.alphabet_size + state.snml_gains[owner])
        reserved += 1  # its rounded weights are low by up to 2^-24 of themselves
    else:
        probability = (slope * count + state.unseen_rest + rest_of(state, count)) / total
    add_gain(state, owner, count)
    note(coder, position >> state.shift, probability, reserved)
    state.likelihood *= probability
    if state.likelihood < 1 / _RESCALE:
        state.likelihood *= _RESCALE
        state.halvings += _RESCALE_BITS
