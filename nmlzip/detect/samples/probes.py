"""Cheap looks at samples. Every sum is of integers, so that every machine makes the same choices."""

import numpy as np
from numpy.typing import NDArray

from nmlzip.methods.shared.geometry import Grid
from nmlzip.methods.shared.samples import Numbers, Samples


def bit_lengths(differences: Numbers) -> NDArray[np.int32]:
    """Roughly the cost of each difference."""
    return np.frexp(differences.astype(np.float64))[1]


def probe_places(first: int, stop: int, count: int) -> NDArray[np.intp]:
    """Places in order, spread evenly and in step with no row length."""
    return np.sort(first + ((np.arange(1, count + 1) * 0x9E3779B9 & 0xFFFFFFFF) * (stop - first) >> 32))


def first_column(samples: Samples, grid: Grid) -> int:
    """The column of the first sample. Rows are taken to begin where samples differ most from those before."""
    rows = samples.count // grid.row - 1 if grid.columns else 0
    if rows < 2:
        return 0
    starts = probe_places(1, rows + 1, min(rows, 4 + (1 << 15) // grid.columns)) * grid.row
    places = (starts[:, None] + np.arange(grid.columns) * grid.channels).ravel()
    jumps = bit_lengths(samples.at(places) - samples.at(places - grid.channels)).reshape(-1, grid.columns).sum(axis=0)
    return -int(jumps.argmax()) % grid.columns if 8 * jumps.max() > 9 * jumps[0] else 0
