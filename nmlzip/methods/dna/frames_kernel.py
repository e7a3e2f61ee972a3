"""A hidden Markov model of where in a gene the next base lies, learned as the sequence goes by."""

import numpy as np

from nmlzip.kernels.jit import Record, inline, pick, shift_down
from nmlzip.kernels.lanes import Lanes, load, repeat, store
from nmlzip.methods.dna.bases import FRAME_CONTEXTS, FRAME_ORDER, FRAMES, PAIRS

SWITCH = np.float32(1 / 4096)  # the chance of jumping to any one frame, at each step
FLOOR = np.float32(1 / 4096)  # no pair's share falls below this
PRIOR_COUNT = np.float32(8)
MOST_COUNT = np.float32(4096)


@inline
def _row(model: Record, frame: int) -> int:
    return shift_down(model.recent, 64 - 2 * FRAME_ORDER) + frame * FRAME_CONTEXTS


@inline
def predict_frames(model: Record) -> Lanes:
    mixture = repeat(0, np.float32)
    for frame in range(FRAMES):
        mixture += load(model.frame_rows, PAIRS * _row(model, frame)) * model.beliefs[frame]
    return mixture


@inline
def update_frames(model: Record, pair: int, outcome: Lanes) -> None:
    """Bayes' rule, then one online step of expectation-maximisation, then two bases on."""
    evidence = np.float32(0)
    for frame in range(FRAMES):
        model.scratch[frame] = model.beliefs[frame] * model.frame_rows[PAIRS * _row(model, frame) + pair]
        evidence += model.scratch[frame]
    scale, target = np.float32(1) / evidence, outcome + FLOOR
    likeliest, highest = 0, np.float32(0)
    for frame in range(FRAMES):
        belief, row = model.scratch[frame] * scale, _row(model, frame)
        count = model.frame_counts[row] = min(model.frame_counts[row] + belief, MOST_COUNT)
        shares = load(model.frame_rows, PAIRS * row)
        store(model.frame_rows, PAIRS * row, shares + (target - shares) * (belief / (count + PRIOR_COUNT)))
        following = frame - frame % 3 + (frame + 2) % 3 if frame < FRAMES - 1 else frame
        model.beliefs[following] = belief + SWITCH
        likeliest, highest = pick(belief > highest, following, likeliest), pick(belief > highest, belief, highest)
    model.frame = likeliest
