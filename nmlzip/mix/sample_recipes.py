"""Code samples with the filters that a level can afford."""

from typing import Final

from nmlzip.coding.meter import Meter
from nmlzip.detect.samples.encoding import QUICK_ARRAY, QUICK_WAVE, encode_densely
from nmlzip.detect.samples.grids import usable_grid
from nmlzip.methods.base import Bytes, Coded
from nmlzip.methods.samples.recipe import SeriesRecipe
from nmlzip.methods.shared.geometry import Grid, SampleRange, SampleType
from nmlzip.mix.levels import Sampling

_THOROUGH: Final = SeriesRecipe(taps=2, stride=1, period=10, forgetting=23, ridge=40, spread_rate=28)


def _for_wave(sampling: Sampling, is_sound: bool) -> SeriesRecipe:
    if sampling is Sampling.QUICK:
        return QUICK_WAVE
    usual = _THOROUGH._replace(long_filter=16, long_rate=11, middle_filter=2, middle_rate=9)
    if sampling is Sampling.USUAL:
        return usual
    best = usual._replace(period=2, units=1, network_rate=44)
    if not is_sound:  # in a table or a grid, longer filters only add noise
        return best
    best = best._replace(long_filter=64, long_rate=16, middle_filter=16, middle_rate=10, short_filter=2, short_rate=9)
    return best._replace(taps=3, forgetting=25)


def _for_array(sampling: Sampling, is_wide: bool) -> SeriesRecipe:
    if sampling is Sampling.QUICK:
        return QUICK_ARRAY
    if sampling is Sampling.USUAL:
        taps, stride = (2, 2) if is_wide else (1, 4)
        return QUICK_ARRAY._replace(taps=taps, stride=stride, period=24, forgetting=30, units=1, network_rate=41)
    taps, units = (3, 4) if is_wide else (2, 6)
    return _THOROUGH._replace(taps=taps, period=16, forgetting=33, units=units, network_rate=44)


def _recipe_for(sampling: Sampling, sample: SampleType, grid: Grid) -> SeriesRecipe:
    """Time is counted per byte, so wide samples can afford more taps."""
    if not grid.columns:
        return _for_wave(sampling, is_sound=grid.channels <= 2 and sample.kind != "f")
    return _for_array(sampling, is_wide=sample.width > 1)


def encode_range(data: Bytes, found: SampleRange, sampling: Sampling, meter: Meter | None = None) -> Coded:
    """`data` is any run of the samples that begins on one."""
    count, grid = len(data) // found.type.width, found.grid
    grid = usable_grid(grid.channels, grid.columns * (grid.row < count), grid.rows * (grid.plane < count))
    return encode_densely(data, found.type, grid, _recipe_for(sampling, found.type, grid), meter)
