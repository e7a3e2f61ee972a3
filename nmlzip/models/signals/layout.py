"""What the samples of a signal are, and how they are arranged."""

from math import prod
from typing import Final, NamedTuple

MAX_CHANNELS: Final = 32
MAX_REACH: Final = 1 << 21  # in samples: no neighbour is farther back than this
MAX_ROW: Final = MAX_REACH // 8
MAX_PLANE: Final = MAX_REACH // 2
_FEW: Final = 8  # an axis this short holds channels, not space


class SampleType(NamedTuple):
    kind: str  # i, u or f, as in NumPy
    width: int  # in bytes; integers may have any width up to 8
    is_big_endian: bool = False

    def __str__(self) -> str:
        order = "" if self.width == 1 else ">" if self.is_big_endian else "<"
        return f"{order}{self.kind}{self.width}"

    @property
    def is_valid(self) -> bool:
        return self.width in (2, 4, 8) if self.kind == "f" else self.kind in ("i", "u") and 1 <= self.width <= 8


class Grid(NamedTuple):
    """Channels are interleaved. Without columns the signal is a wave; without rows, it is one plane."""

    channels: int = 1
    columns: int = 0
    rows: int = 0

    @property
    def row(self) -> int:
        return self.channels * self.columns

    @property
    def plane(self) -> int:
        return self.row * self.rows


class Signal(NamedTuple):
    """Samples that lie from byte `start` to byte `stop` of a block."""

    start: int
    stop: int
    type: SampleType
    grid: Grid
    is_stated: bool  # by a header or a hint, not guessed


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
