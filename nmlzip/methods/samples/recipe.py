"""The numbers that steer the kernel, and how a block's body holds them."""

from typing import Final, NamedTuple

from nmlzip.coding.fields import Reader, varint
from nmlzip.errors import DamagedError
from nmlzip.methods.shared.geometry import MAX_CHANNELS, MAX_PLANE, MAX_ROW, Grid

MAX_EXTENT: Final = 1 << 62
MAX_EXPONENT: Final = 1900  # so that no key near a prediction overflows


class SeriesRecipe(NamedTuple):
    """One byte each. Taps and filters count 16s, units count 32s, and a rate `r` stands for about `2 ** (-r / 4)`."""

    taps: int
    stride: int  # least squares learns from one sample in this many
    period: int  # and is solved after this many batches
    forgetting: int  # the rate at which its sums decay, for each batch
    ridge: int
    spread_rate: int
    long_filter: int = 0
    long_rate: int = 0
    middle_filter: int = 0
    middle_rate: int = 0
    short_filter: int = 0
    short_rate: int = 0
    units: int = 0
    network_rate: int = 0


SMALLEST_RECIPE: Final = SeriesRecipe(1, 1, 1, 1, 0, 16)
LARGEST_RECIPE: Final = SeriesRecipe(4, 255, 255, 127, 127, 127, 128, 127, 32, 127, 8, 127, 8, 127)


def rate(code: int) -> float:
    return (8 - code % 4) / (8 << code // 4)


class Series(NamedTuple):
    """What the kernel knows in advance about a sequence of keys."""

    mantissa_bits: int | None  # None for integers
    extent: int  # integers: the highest key, the lowest being 0; floats: a usual value of the exponent field
    first: int = 0  # stands for every sample before the start
    fill: int | None = None  # marks missing data


def signed(value: int) -> bytes:
    """Any int64, folded so that small ones are short. Its lowest seven bits come apart, as a varint has only 63."""
    folded = value << 1 ^ value >> 63
    return bytes([folded & 0x7F | 0x80]) + varint(folded >> 7) if folded >> 7 else bytes([folded])


def read_signed(recipe: Reader) -> int:
    folded = recipe.byte()
    if folded & 0x80:
        folded = folded & 0x7F | recipe.varint((1 << 57) - 1) << 7
    return folded >> 1 ^ -(folded & 1)


def read_series_recipe(recipe: Reader) -> SeriesRecipe:
    return SeriesRecipe(*recipe.bounded(SMALLEST_RECIPE, LARGEST_RECIPE, "the model for samples"))


def write_grid(grid: Grid) -> bytes:
    return b"".join(map(varint, grid))


def read_grid(recipe: Reader) -> Grid:
    grid = Grid(recipe.varint(MAX_CHANNELS), recipe.varint(MAX_ROW), recipe.varint(MAX_PLANE))
    if not grid.is_valid:
        raise DamagedError("a recipe for samples has an impossible shape")
    return grid


def write_series(series: Series) -> bytes:
    form = 0 if series.mantissa_bits is None else series.mantissa_bits + 1
    fill = b"" if series.fill is None else signed(series.fill)
    return bytes([form << 1 | bool(fill)]) + varint(series.extent) + signed(series.first) + fill


def read_series(recipe: Reader) -> Series:
    form, has_fill = divmod(recipe.varint(2 * 53 + 1), 2)
    extent, first = recipe.varint(MAX_EXPONENT if form else MAX_EXTENT), read_signed(recipe)
    return Series(form - 1 if form else None, extent, first, read_signed(recipe) if has_fill else None)
