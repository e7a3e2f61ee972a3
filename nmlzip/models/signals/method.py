"""A signal's body: its recipe, and the series of keys that share its bitstream."""

from typing import Any, Final

import numpy as np

from nmlzip.coding.coder import Decoder, Encoder
from nmlzip.coding.fields import Reader, varint
from nmlzip.coding.kernels import Kernel
from nmlzip.coding.meter import Meter
from nmlzip.coding.state import State
from nmlzip.errors import DamagedError
from nmlzip.models.base import Bytes, Coded, Method
from nmlzip.models.registry import MethodId
from nmlzip.models.signals.layout import Grid, SampleType
from nmlzip.models.signals.levels import CORRECTION_TUNING, PALETTE_TUNING
from nmlzip.models.signals.mappings import MAPPINGS, MAX_PALETTE, Floats, Fractions, Mapping, Palette, Steps
from nmlzip.models.signals.probes import first_column
from nmlzip.models.signals.recipe import (
    Tuning,
    read_grid,
    read_sample_type,
    read_series,
    read_tuning,
    write_grid,
    write_sample_type,
    write_series,
)
from nmlzip.models.signals.samples import PIECE, Numbers, Samples, to_bytes
from nmlzip.models.signals.start import new_state
from nmlzip.models.signals.state import state_memory
from nmlzip.models.signals.survey import Plan, best_plan, plain_plan

_KERNEL: Final = Kernel("nmlzip.models.signals.kernels.loop", "code_piece")
WORKING_MEMORY: Final = 32 << 20  # pieces, a palette and its tables


def _code_piece(coder: Encoder | Decoder, state: State, keys: Numbers) -> Numbers:
    state["earlier"] += state["done"]
    state["keys"], state["done"], state["next_run"] = keys, 0, 0
    coder.run(_KERNEL, len(keys) * state["width"], state)
    return keys


def _encode_series(encoder: Encoder, samples: Samples, plan: Plan, grid: Grid, tuning: Tuning, spacing: int) -> bytes:
    """Code the samples, after their palette if they have one, and return the recipe."""
    phase = first_column(samples, grid)
    recipe = bytes([MAPPINGS.index(type(plan.mapping)) << 1 | len(plan.series) - 1]) + plan.mapping.write()
    if isinstance(plan.mapping, Palette):
        palette = Samples(to_bytes(plan.mapping.values, samples.type), samples.type)
        recipe += _encode_series(encoder, palette, plain_plan(palette), Grid(), PALETTE_TUNING, 0)
    recipe += varint(phase)
    states = []
    for series, its_tuning in zip(plan.series, (tuning, CORRECTION_TUNING), strict=False):
        recipe += write_series(series) + bytes(its_tuning)
        states.append(new_state(series, grid, phase, its_tuning, samples.type.width, spacing))
    for piece in samples:
        for state, keys in zip(states, plan.mapping.split(piece), strict=False):
            _code_piece(encoder, state, keys)
    return recipe


def encode_samples(data: Bytes, sample: SampleType, grid: Grid, tuning: Tuning, meter: Meter | None = None) -> Coded:
    samples, encoder = Samples(data, sample), Encoder(meter)
    recipe = write_sample_type(sample) + write_grid(grid) + data[samples.count * sample.width :].tobytes()
    if samples.count:
        recipe += _encode_series(encoder, samples, best_plan(samples), grid, tuning, sample.width)
    return Coded(MethodId.SIGNAL, recipe, encoder.finish())


class _Decoding:
    """A recipe that has been read, for a given number of samples."""

    def __init__(self, recipe: Reader, sample: SampleType, grid: Grid, is_palette: bool = False) -> None:
        self._sample = sample
        self._palette: _Decoding | None = None
        number, has_corrections = divmod(recipe.varint(2 * len(MAPPINGS) - 1), 2)
        kind = MAPPINGS[number]
        if (has_corrections and kind is not Fractions) or (is_palette and kind not in (Steps, Floats)):
            raise DamagedError("a signal's recipe has an impossible mapping")
        self._mapping: Mapping
        if kind is Palette:
            self._mapping = Palette(np.zeros(recipe.varint(MAX_PALETTE - 1) + 1, np.int64))
            self._palette = _Decoding(recipe, sample, Grid(), is_palette=True)
        elif kind is Fractions:
            self._mapping = Fractions.read(recipe, sample.width)
        else:
            self._mapping = (Steps if kind is Steps else Floats).read(recipe)
        phase = recipe.varint(max(grid.columns - 1, 0))
        self._states = [
            new_state(read_series(recipe), grid, phase, read_tuning(recipe), sample.width, 0)
            for _ in range(1 + has_corrections)
        ]

    def run(self, decoder: Decoder, samples: Samples) -> None:
        if self._palette is not None and isinstance(self._mapping, Palette):
            palette = Samples(np.empty(len(self._mapping.values) * self._sample.width, np.uint8), self._sample)
            self._palette.run(decoder, palette)
            self._mapping = Palette(palette.at(slice(None)))
        for start in range(0, samples.count, PIECE):
            count = min(PIECE, samples.count - start)
            keys = [_code_piece(decoder, state, np.empty(count, np.int64)) for state in self._states]
            samples.write(start, self._mapping.join(keys))


class SignalMethod(Method):
    def describe(self, recipe: Reader) -> str:
        sample, grid = read_sample_type(recipe), read_grid(recipe)
        axes = [str(length) for length in (grid.rows, grid.columns, grid.channels) if length > 1]
        return f"{'array' if grid.columns else 'wave'}:{','.join([str(sample), *axes])}"

    def memory(self, recipe: Reader, size: int) -> int:
        read_sample_type(recipe)
        return size + 2 * state_memory(read_grid(recipe)) + WORKING_MEMORY

    def decode(self, body: Reader, size: int, predictor: Any = None) -> Bytes:
        sample, grid = read_sample_type(body), read_grid(body)
        data = np.empty(size, np.uint8)
        data[size - size % sample.width :] = np.frombuffer(body.take(size % sample.width), np.uint8)
        if size >= sample.width:
            _Decoding(body, sample, grid).run(Decoder(body.rest()), Samples(data, sample))
        return data


METHOD = SignalMethod()
