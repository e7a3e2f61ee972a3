"""Which earlier samples a sample is predicted from, as distances back along the stream."""

from functools import lru_cache
from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.methods.shared.geometry import MAX_REACH, Grid

MAX_TAPS: Final = 64
RADIUS: Final = 6


@lru_cache(maxsize=64)
def nearest(grid: Grid, channel: int | None) -> NDArray[np.int64]:
    """The MAX_TAPS nearest samples, nearest first. With no channel, only those of a sample's own channel."""
    across = np.arange(-RADIUS, RADIUS + 1) if grid.columns else np.arange(MAX_TAPS + 1)
    down = np.arange(-RADIUS, RADIUS + 1) if grid.columns else np.arange(1)
    others = np.arange(1) if channel is None else channel - np.arange(grid.channels)
    z, y, x, other = np.meshgrid(np.arange(3 if grid.rows else 1), down, across, others, indexing="ij", sparse=True)
    distances = z * grid.plane + y * grid.row + x * grid.channels + other
    squares = 4 * (x * x + y * y + z * z)
    costs = np.where(other == 0, squares, (squares * grid.channels if not grid.columns else squares) + abs(other))
    distances, costs = distances.ravel(), costs.ravel()
    ranked = distances[np.lexsort((distances, costs))]
    # Narrow grids name a sample twice, and may name too few; the plain past makes up the number.
    ranked = np.concatenate([ranked, np.arange(1, MAX_TAPS + 1) * grid.channels])
    ranked = ranked[(ranked > 0) & (ranked <= MAX_REACH)][: 64 * MAX_TAPS]
    return np.array(list(dict.fromkeys(ranked.tolist()))[:MAX_TAPS])


def tap_distances(grid: Grid, channel: int, taps: int) -> NDArray[np.int64]:
    """The nearest samples, with the channel's previous one moved to the end."""
    distances = nearest(grid, channel)
    return np.append(distances[distances != grid.channels][: taps - 1], grid.channels)
