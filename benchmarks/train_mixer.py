"""Learn the mixer presets' starting weights from a folder of files, and write nmlzip/models/mixer/weights.bin.

Usage: python benchmarks/train_mixer.py FOLDER

Each preset codes many short pieces of its kind. After each, its start moves toward the weights that the piece left,
so it settles where a new file has least to learn. docs/results.md names the files that the released weights came from.
They are part of the format: other weights need a new method number.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from nmlzip.coding import coder
from nmlzip.detect.content import Kind, examine
from nmlzip.kernels.state import State
from nmlzip.methods.base import Bytes
from nmlzip.methods.legacy.mixer import tables, weights
from nmlzip.methods.legacy.mixer.presets import PRESETS
from nmlzip.methods.legacy.mixer.start import KERNEL, new_arguments
from nmlzip.methods.legacy.mixer.state import RECORD_CELLS
from nmlzip.methods.legacy.mixer.weights import Start
from nmlzip.mix import mixer_recipes
from nmlzip.mix.levels import LEVELS

BATCH_SAMPLES = 24_000
PIECES_PER_FILE = 40
ROUNDS = 150


def pieces_by_kind(folder: Path) -> dict[Kind, list[Bytes]]:
    found = defaultdict(list)
    for path in sorted(folder.iterdir()):
        data = np.fromfile(path, np.uint8)
        for start in range(0, len(data) - BATCH_SAMPLES, max(len(data) // PIECES_PER_FILE, BATCH_SAMPLES)):
            piece = data[start : start + BATCH_SAMPLES]
            found[mixer_recipes.examine(piece)[0]].append(piece)
    return found


def collapse(mixer: State) -> Start:
    """A trained mixer's weights, averaged over the lanes; lane 0 is no decision."""
    by_history, by_match, final = (
        mixer[name].reshape(-1, 16)[:, 1:].mean(1) for name in ("by_history", "by_match", "final")
    )
    signs = tables.signs().ravel()
    by_last = mixer["by_state"].reshape(-1, len(signs)) @ signs / (signs @ signs)
    return Start(by_history, by_last, by_match, final, mixer["trust"][:RECORD_CELLS])


def train(number: int, pieces: list[Bytes]) -> Start:
    network = PRESETS[number]
    start, chance = weights.plain_start(*network.shape), np.random.default_rng(number)
    for done in range(ROUNDS):
        piece = pieces[chance.integers(len(pieces))]
        recipe = mixer_recipes.choose_recipe(piece, examine(piece), LEVELS[6])._replace(network=network, preset=None)
        machine = new_arguments(recipe, len(piece), piece)
        weights.spread(start, machine.mixer)
        coder.encode(KERNEL, len(piece), *machine)
        for part, reached in zip(start, collapse(machine.mixer), strict=True):
            part += (reached.reshape(part.shape) - part) * (1 - done / ROUNDS)
    return start


def main(folder: Path) -> None:
    pieces = pieces_by_kind(folder)
    if missing := [kind.name.lower() for kind in Kind if kind not in pieces]:
        sys.exit(f"{folder} has no data of these kinds: {', '.join(missing)}")
    starts = [train(number, pieces[Kind(number % len(Kind))]) for number in range(len(PRESETS))]
    np.concatenate([part.ravel() for start in starts for part in start]).astype("<f2").tofile(weights.WEIGHTS_FILE)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
