"""Encode a signal at a level, or try a sample of it."""

from typing import Final

from nmlzip.coding.meter import Meter
from nmlzip.models.base import Bytes, Coded
from nmlzip.models.signals.layout import MAX_CHANNELS, MAX_PLANE, Grid, SampleType, Signal, usable_grid
from nmlzip.models.signals.levels import tuning_for
from nmlzip.models.signals.mappings import Palette
from nmlzip.models.signals.method import WORKING_MEMORY, encode_samples
from nmlzip.models.signals.samples import Samples, to_bytes
from nmlzip.models.signals.state import state_memory
from nmlzip.models.signals.survey import best_plan

_TRIAL_SHARE: Final = 32
_SMALLEST_TRIAL: Final = 1 << 15


def encode_signal(data: Bytes, signal: Signal, level: int, meter: Meter | None = None) -> Coded:
    """`data` is any stretch of the signal that begins on a sample."""
    count, grid = len(data) // signal.type.width, signal.grid
    grid = usable_grid(grid.channels, grid.columns * (grid.row < count), grid.rows * (grid.plane < count))
    return encode_samples(data, signal.type, grid, tuning_for(level, signal.type, grid), meter)


def trial_size(data: Bytes, sample: SampleType, grid: Grid) -> int:
    """The size at the fastest level, for choosing between layouts."""
    return encode_samples(data, sample, grid, tuning_for(1, sample, grid)).size


def estimate_signal(data: Bytes, signal: Signal) -> tuple[slice, float]:
    """A stretch from the middle of the data, and its bits per byte at the fastest level."""
    frame = signal.type.width * signal.grid.channels
    size = max(len(data) // _TRIAL_SHARE, _SMALLEST_TRIAL, min(8 * signal.type.width * signal.grid.row, len(data) // 8))
    start = max(len(data) - size, 0) // 2 // frame * frame
    stretch = slice(start, min(start + size, len(data)))
    palette = best_plan(Samples(data, signal.type)).mapping if signal.type.width > 2 else None
    if not isinstance(palette, Palette):
        return stretch, 8 * encode_signal(data[stretch], signal, 1).size / (stretch.stop - start)
    # A stretch is too short to pay for a palette, so it borrows that of the whole.
    places = palette.split(Samples(data[stretch], signal.type).at(slice(None)))[0]
    as_places = signal._replace(type=signal.type._replace(kind="u"))
    places_size = encode_signal(to_bytes(places, as_places.type), as_places, 1).size
    palette_size = trial_size(to_bytes(palette.values, signal.type), signal.type, Grid())
    return stretch, 8 * (places_size / (stretch.stop - start) + palette_size / len(data))


def signal_memory(size: int) -> int:
    """The most bytes that `find_signal` and `encode_signal` allocate."""
    widest = Grid(MAX_CHANNELS, 1 + min(size, MAX_PLANE) // MAX_CHANNELS // 8, 8)
    return 3 * size + 2 * state_memory(widest) + WORKING_MEMORY
