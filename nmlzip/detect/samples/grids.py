"""Choose a grid for an array's shape."""

from math import prod
from typing import Final

from nmlzip.methods.shared.geometry import MAX_CHANNELS, MAX_PLANE, MAX_ROW, Grid

_FEW: Final = 8  # an axis this short holds channels, not space


def usable_grid(channels: int, columns: int = 0, rows: int = 0) -> Grid:
    """The nearest grid that the format can hold."""
    if channels > MAX_CHANNELS:
        channels, columns, rows = 1, channels, columns
    if columns < 2 or channels * columns > MAX_ROW:
        return Grid(channels)
    return Grid(channels, columns, rows if rows > 1 and channels * columns * rows <= MAX_PLANE else 0)


def grid_of_shape(shape: tuple[int, ...]) -> Grid | None:
    """The grid of an array in C order, or None if its shape says nothing."""
    axes = [length for length in shape if length > 1]
    if len(axes) < 2:
        return None
    channels = axes.pop() if axes[-1] <= _FEW or (len(axes) == 2 and axes[-1] <= MAX_CHANNELS < axes[0] // 8) else 1
    if len(axes) == 1 or (prod(axes[:-1]) <= _FEW and len(axes) == 2):
        return Grid(channels)  # a few long rows are a wave's channels, one after another
    return usable_grid(channels, axes[-1], axes[-2] if len(axes) > 2 else 0)
