"""Code samples with the densest keys that they have. A quick trial of that chooses between geometries."""

from typing import Final

from nmlzip.coding.meter import Meter
from nmlzip.detect.samples.probes import first_column
from nmlzip.detect.samples.survey import best_keying, plain_keying
from nmlzip.methods.base import Bytes, Coded
from nmlzip.methods.samples.mappings import Palette
from nmlzip.methods.samples.method import WORKING_MEMORY, Recipe, encode_samples
from nmlzip.methods.samples.recipe import SeriesRecipe
from nmlzip.methods.samples.state import state_memory
from nmlzip.methods.shared.geometry import MAX_CHANNELS, MAX_PLANE, Grid, SampleType
from nmlzip.methods.shared.samples import Samples

QUICK_ARRAY: Final = SeriesRecipe(taps=1, stride=16, period=16, forgetting=26, ridge=36, spread_rate=26)
QUICK_WAVE: Final = QUICK_ARRAY._replace(stride=12, forgetting=22, long_filter=2, long_rate=12)
_FOR_PALETTE: Final = QUICK_ARRAY._replace(stride=1, period=2, forgetting=12)


def encode_densely(data: Bytes, sample: SampleType, grid: Grid, main: SeriesRecipe, meter: Meter | None) -> Coded:
    samples, recipe = Samples(data, sample), None
    if samples.count:
        mapping, series = best_keying(samples)
        recipe = Recipe(mapping, list(zip(series, (main, QUICK_ARRAY), strict=False)), first_column(samples, grid))
        if isinstance(mapping, Palette):
            its_mapping, (its_series,) = plain_keying(mapping.samples(sample))
            recipe = recipe._replace(palette=Recipe(its_mapping, [(its_series, _FOR_PALETTE)]))
    return encode_samples(data, sample, grid, recipe, meter)


def trial_size(data: Bytes, sample: SampleType, grid: Grid) -> int:
    return encode_densely(data, sample, grid, QUICK_ARRAY if grid.columns else QUICK_WAVE, None).size


def samples_memory(size: int) -> int:
    """The most bytes that `find_samples` and `encode_range` allocate."""
    widest = Grid(MAX_CHANNELS, 1 + min(size, MAX_PLANE) // MAX_CHANNELS // 8, 8)
    return 3 * size + 2 * state_memory(widest) + WORKING_MEMORY
