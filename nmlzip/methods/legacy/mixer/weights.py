"""Where a network's weights start: learned ones for a preset, and plain ones for any other network."""

import os
from functools import cache
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.kernels.state import State
from nmlzip.methods.legacy.mixer.presets import PRESETS
from nmlzip.methods.legacy.mixer.recipe import Recipe
from nmlzip.methods.legacy.mixer.state import MAX_SELECTORS, RECORD_CELLS, SITUATIONS
from nmlzip.methods.shared.tree import signs

# Little-endian float16: each preset's `Start` in turn. Part of the format, so it never changes.
WEIGHTS_FILE: Final = os.path.join(os.path.dirname(__file__), "weights.bin")


class Start(NamedTuple):
    """One number stands for all lanes, so the same start suits any byte tree."""

    by_history: NDArray[np.float32]  # the weight of a context's counters, by context, root or not, and history
    by_last: NDArray[np.float32]  # likewise, how strongly its last symbol is favoured
    by_match: NDArray[np.float32]  # by situation: the vote's weight, that weight per unit of trust, and a bias
    final: NDArray[np.float32]  # by situation and selector
    trust: NDArray[np.float32]  # by the match's record


def plain_start(contexts: int, selectors: int) -> Start:
    final = np.zeros((SITUATIONS, MAX_SELECTORS), np.float32)
    mixers = max(selectors - 1, 1)
    final[:, :mixers] = 1 / mixers
    return Start(
        np.full((contexts, 2, 16), 1.25 / contexts, np.float32),
        np.zeros((contexts, 2, 16), np.float32),
        np.tile(np.array([0.25, 0.125, 0], np.float32), (SITUATIONS, 1)),
        final,
        np.zeros(RECORD_CELLS, np.float32),
    )


@cache
def _learned_start(preset: int) -> Start:
    *before, start = (plain_start(*network.shape) for network in PRESETS[: preset + 1])
    with open(WEIGHTS_FILE, "rb") as file:
        file.seek(2 * sum(part.size for other in before for part in other))
        for part in start:
            part[:] = np.fromfile(file, "<f2", part.size).reshape(part.shape)
    return start


def start_of(recipe: Recipe) -> Start:
    preset = recipe.preset
    return plain_start(*recipe.network.shape) if preset is None else _learned_start(preset)


def spread(start: Start, mixer: State) -> None:
    """Set a new mixer's weights."""
    for name in "by_history", "by_match", "final":
        mixer[name].reshape(-1, 16)[:] = getattr(start, name).reshape(-1, 1)
    np.multiply(start.by_last.reshape(-1, 1), signs().ravel(), out=mixer["by_state"].reshape(-1, 256))
    mixer["trust"][:RECORD_CELLS] = start.trust
