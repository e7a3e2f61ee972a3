"""The one step whose instructions are chosen by hand for each CPU, on its own."""

import numpy as np

from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.jit import inline
from nmlzip.lm.kernels.products import multiply
from nmlzip.lm.layout import PANEL, TILE


@inline
def kernel(panel, rows, depth, count, sums):
    multiply(panel, 0, rows, 0, depth, count, sums, 0)
    return 0


def multiplied(weights, rows):
    """By the first row, the first two, and so on."""
    panel = (weights.view(np.uint8) ^ 128).reshape(PANEL, -1, 4).swapaxes(0, 1).copy()
    sums = [np.zeros((count, PANEL), np.int32) for count in range(1, TILE + 1)]
    for each in sums:
        Kernel(__name__, "kernel")(panel, rows, rows.shape[1], len(each), each)
    return sums
