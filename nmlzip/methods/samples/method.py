"""A body of samples: its recipe, and the series of keys that share its bitstream."""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding.coder import Decoder, Encoder
from nmlzip.coding.fields import Reader, varint
from nmlzip.coding.meter import Meter
from nmlzip.errors import DamagedError
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import State
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, Method, SideInputs
from nmlzip.methods.registry import MethodId
from nmlzip.methods.samples.mappings import MAPPINGS, MAX_PALETTE, Floats, Fractions, Mapping, Multiples, Palette
from nmlzip.methods.samples.recipe import (
    Series,
    SeriesRecipe,
    read_grid,
    read_series,
    read_series_recipe,
    write_grid,
    write_series,
)
from nmlzip.methods.samples.start import new_state
from nmlzip.methods.samples.state import state_memory
from nmlzip.methods.shared.geometry import Grid, SampleType, read_sample_type, write_sample_type
from nmlzip.methods.shared.samples import BATCH_SAMPLES, Numbers, Samples

_KERNEL: Final = Kernel("nmlzip.methods.samples.kernels.loop", "code_batch")
WORKING_MEMORY: Final = 32 << 20  # pieces, a palette and its tables


def _code_batch(coder: Encoder | Decoder, state: State, keys: Numbers) -> Numbers:
    state["earlier"] += state["done"]
    state["keys"], state["done"], state["next_run"] = keys, 0, 0
    coder.run(_KERNEL, len(keys) * state["width"], state)
    return keys


class Recipe(NamedTuple):
    """How samples become one or two series of keys, and how each series is predicted."""

    mapping: Mapping
    series: list[tuple[Series, SeriesRecipe]]
    phase: int = 0  # the column of the first sample
    palette: "Recipe | None" = None  # for the values of a mapping that is a `Palette`


def _encode_series(encoder: Encoder, samples: Samples, recipe: Recipe, grid: Grid, spacing: int) -> bytes:
    """Code the samples, after their palette if they have one, and return the recipe's bytes."""
    mapping = recipe.mapping
    written = bytes([MAPPINGS.index(type(mapping)) << 1 | len(recipe.series) - 1]) + mapping.write()
    if isinstance(mapping, Palette) and recipe.palette is not None:
        written += _encode_series(encoder, mapping.samples(samples.type), recipe.palette, Grid(), 0)
    written += varint(recipe.phase)
    states = []
    for series, its_recipe in recipe.series:
        written += write_series(series) + bytes(its_recipe)
        states.append(new_state(series, grid, recipe.phase, its_recipe, samples.type.width, spacing))
    for batch in samples:
        for state, keys in zip(states, mapping.split(batch), strict=False):
            _code_batch(encoder, state, keys)
    return written


def encode_samples(data: Bytes, sample: SampleType, grid: Grid, recipe: Recipe | None, meter: Meter | None) -> Coded:
    """Data shorter than one sample has no recipe."""
    samples, encoder = Samples(data, sample), Encoder(meter)
    written = write_sample_type(sample) + write_grid(grid) + data[samples.count * sample.width :].tobytes()
    if recipe is not None:
        written += _encode_series(encoder, samples, recipe, grid, sample.width)
    return Coded(MethodId.SAMPLES, written, encoder.finish())


class _Decoding:
    """A recipe that has been read, for a given number of samples."""

    def __init__(self, recipe: Reader, sample: SampleType, grid: Grid, is_palette: bool = False) -> None:
        self._sample = sample
        self._palette: _Decoding | None = None
        number, has_corrections = divmod(recipe.choice(2 * len(MAPPINGS), "mapping number"), 2)
        kind = MAPPINGS[number]
        if (has_corrections and kind is not Fractions) or (is_palette and kind not in (Multiples, Floats)):
            raise DamagedError("a recipe for samples has an impossible mapping")
        self._mapping: Mapping
        if kind is Palette:
            self._mapping = Palette(np.zeros(recipe.varint(MAX_PALETTE - 1) + 1, np.int64))
            self._palette = _Decoding(recipe, sample, Grid(), is_palette=True)
        elif kind is Fractions:
            self._mapping = Fractions.read(recipe, sample.width)
        else:
            self._mapping = (Multiples if kind is Multiples else Floats).read(recipe)
        phase = recipe.varint(max(grid.columns - 1, 0))
        self._states = [
            new_state(read_series(recipe), grid, phase, read_series_recipe(recipe), sample.width, 0)
            for _ in range(1 + has_corrections)
        ]

    def run(self, decoder: Decoder, samples: Samples) -> None:
        if self._palette is not None and isinstance(self._mapping, Palette):
            palette = Samples(np.empty(len(self._mapping.values) * self._sample.width, np.uint8), self._sample)
            self._palette.run(decoder, palette)
            self._mapping = Palette(palette.at(slice(None)))
        for start in range(0, samples.count, BATCH_SAMPLES):
            count = min(BATCH_SAMPLES, samples.count - start)
            keys = [_code_batch(decoder, state, np.empty(count, np.int64)) for state in self._states]
            samples.write(start, self._mapping.join(keys))


class SamplesMethod(Method):
    def describe(self, recipe: Reader) -> str:
        sample, grid = read_sample_type(recipe), read_grid(recipe)
        axes = [str(length) for length in (grid.rows, grid.columns, grid.channels) if length > 1]
        return f"{'array' if grid.columns else 'wave'}:{','.join([str(sample), *axes])}"

    def memory(self, recipe: Reader, size: int) -> int:
        read_sample_type(recipe)
        return size + 2 * state_memory(read_grid(recipe)) + WORKING_MEMORY

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        sample, grid = read_sample_type(body), read_grid(body)
        data = np.empty(size, np.uint8)
        data[size - size % sample.width :] = np.frombuffer(body.take(size % sample.width), np.uint8)
        if size >= sample.width:
            _Decoding(body, sample, grid).run(Decoder(body.rest()), Samples(data, sample))
        return data


METHOD = SamplesMethod()
