"""Encode a signal at a level."""

from nmlzip.coding.meter import Meter
from nmlzip.models.base import Bytes, Coded
from nmlzip.models.signals.layout import MAX_CHANNELS, MAX_PLANE, Grid, SampleType, Signal, usable_grid
from nmlzip.models.signals.levels import tuning_for
from nmlzip.models.signals.method import WORKING_MEMORY, encode_samples
from nmlzip.models.signals.state import state_memory


def encode_signal(data: Bytes, signal: Signal, level: int, meter: Meter | None = None) -> Coded:
    """`data` is any stretch of the signal that begins on a sample."""
    count, grid = len(data) // signal.type.width, signal.grid
    grid = usable_grid(grid.channels, grid.columns * (grid.row < count), grid.rows * (grid.plane < count))
    return encode_samples(data, signal.type, grid, tuning_for(level, signal.type, grid), meter)


def trial_size(data: Bytes, sample: SampleType, grid: Grid) -> int:
    """The size at the fastest level, for choosing between layouts."""
    return encode_samples(data, sample, grid, tuning_for(1, sample, grid)).size


def signal_memory(size: int) -> int:
    """The most bytes that `find_signal` and `encode_signal` allocate."""
    widest = Grid(MAX_CHANNELS, 1 + min(size, MAX_PLANE) // MAX_CHANNELS // 8, 8)
    return 3 * size + 2 * state_memory(widest) + WORKING_MEMORY
