"""The body of an autoregressive block: the bytes around the samples as they are, then the samples' bitstream.

Method 13 regresses each channel on a constant and the last samples, all measured from the channel's own origin and in
its own unit. Method 8, which is only read now, has no constant, an origin of 0 and a unit of 1.
"""

import math
from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding.coder import Decoder, Encoder
from nmlzip.coding.fields import Reader, varint
from nmlzip.coding.meter import Meter
from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import Pointer, State, Struct
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, Method, SideInputs
from nmlzip.methods.registry import MethodId
from nmlzip.methods.shared.geometry import MAX_CHANNELS, SampleRange, SampleType, read_sample_type, write_sample_type
from nmlzip.methods.shared.samples import BATCH_SAMPLES, Numbers, Samples

MAX_ORDER: Final = 32
CONSTANT_UNITS: Final = 8  # the constant regressor, so that the prior allows an intercept of several units
LARGEST_UNIT: Final = 1 << 33
WORKING_MEMORY: Final = 16 << 20

_KERNEL: Final = Kernel("nmlzip.exact.ar.kernel", "code_batch")
_STRUCT: Final = Struct(
    samples=Pointer("i8"),  # the piece in hand, each from -limit to limit - 1
    unnoted_bits=Pointer("f8"),  # ideal bits of each sample beyond what a float probability can tell the meter
    done="i8",
    earlier="i8",
    width="i8",
    limit="i8",
    terms="i8",  # regressors: the order, and the constant if there is one
    first_lag="i8",  # 1 if the constant comes first, and otherwise 0
    channels="i8",
    channel="i8",
    past=("f8", MAX_ORDER + 1),  # u, latest first
    gain=("f8", MAX_ORDER + 1),
    # Each channel has its own regression on the samples of all.
    origins=("f8", MAX_CHANNELS),
    constants=("f8", MAX_CHANNELS),
    coefficients=Pointer("f8"),  # b
    inverse=Pointer("f8"),  # V
    squares=("f8", MAX_CHANNELS),  # S
    freedoms=("f8", MAX_CHANNELS),  # nu
    norms=("f8", MAX_CHANNELS),  # 1 / B(1 / 2, nu / 2)
)


class Baseline(NamedTuple):
    """Where one channel lies. With these, adding a constant to it or scaling it leaves the choice of order alone."""

    origin: int  # among the centred samples; also the history before the start
    unit: int  # about the size of a prediction's error


class Recipe(NamedTuple):
    order: int
    type: SampleType
    channels: int
    baselines: tuple[Baseline, ...] = ()  # one for each channel; none in method 8

    @classmethod
    def read(cls, body: Reader) -> "Recipe":
        """As far as the baselines."""
        recipe = cls(
            body.choice(MAX_ORDER + 1, "ar at order"), read_sample_type(body), body.varint(MAX_CHANNELS - 1) + 1
        )
        if not has_code(recipe.type):
            raise UnsupportedError(f"autoregression on {recipe.type}")
        return recipe

    def read_baselines(self, body: Reader) -> "Recipe":
        def baseline() -> Baseline:
            origin = int.from_bytes(body.take(self.type.width), "little", signed=True)
            return Baseline(origin, body.varint(LARGEST_UNIT - 1) + 1)

        return self._replace(baselines=tuple(baseline() for _ in range(self.channels)))

    def write(self) -> bytes:
        fields = [varint(self.order), write_sample_type(self.type), varint(self.channels - 1)]
        for origin, unit in self.baselines:
            fields += origin.to_bytes(self.type.width, "little", signed=True), varint(unit - 1)
        return b"".join(fields)

    def new_state(self) -> State:
        terms = self.order + bool(self.baselines)
        origins, units = np.array(self.baselines or [Baseline(0, 1)] * self.channels, np.float64).T
        state = State(
            _STRUCT,
            width=self.type.width,
            limit=1 << 8 * self.type.width - 1,
            terms=terms,
            first_lag=bool(self.baselines),
            channels=self.channels,
            coefficients=np.zeros(self.channels * terms),
            inverse=np.outer(1 / (units * units), np.eye(terms)).ravel(),
            freedoms=1,
            norms=1 / math.pi,
        )
        for name, values in ("origins", origins), ("constants", CONSTANT_UNITS * units), ("squares", units * units):
            state[name][: self.channels] = values
        return state


def has_code(sample: SampleType) -> bool:
    return sample.kind != "f" and sample.width <= 4


def centre(sample: SampleType) -> int:
    return 1 << 8 * sample.width - 1 if sample.kind == "u" else 0


def _code_batch(coder: Encoder | Decoder, state: State, samples: Numbers) -> Numbers:
    state["earlier"] += state["done"]
    state["samples"], state["unnoted_bits"], state["done"] = samples, np.zeros(len(samples)), 0
    coder.run(_KERNEL, len(samples) * state["width"], state)
    return samples


def _add_unnoted(meter: Meter, state: State) -> None:
    bits, width = state["unnoted_bits"], state["width"]
    meter.ideal_bits += float(bits.sum())
    if meter.costs is not None:
        meter.costs[state["earlier"] * width :: width][: len(bits)] += bits


def encode_autoregression(data: Bytes, located: SampleRange, recipe: Recipe, meter: Meter | None = None) -> Coded:
    """The meter hears of the samples alone, and counts positions from the first."""
    encoder, state = Encoder(meter), recipe.new_state()
    for batch in Samples(data[located.start : located.stop], located.type):
        _code_batch(encoder, state, batch - centre(located.type))
        if meter is not None:
            _add_unnoted(meter, state)
    around = (varint(len(part)) + part.tobytes() for part in (data[: located.start], data[located.stop :]))
    method = MethodId.AR_INTERCEPT if recipe.baselines else MethodId.AR
    return Coded(method, b"".join([recipe.write(), *around]), encoder.finish())


class Autoregression(Method):
    def __init__(self, *, has_intercept: bool) -> None:
        self._has_intercept = has_intercept

    def describe(self, recipe: Reader) -> str:
        return f"ar:{Recipe.read(recipe).order}"

    def memory(self, recipe: Reader, size: int) -> int:
        return size + WORKING_MEMORY

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        recipe, data = Recipe.read(body), np.empty(size, np.uint8)
        if self._has_intercept:
            recipe = recipe.read_baselines(body)
        start = body.varint(size)
        data[:start] = np.frombuffer(body.take(start), np.uint8)
        stop = size - body.varint(size - start)
        data[stop:] = np.frombuffer(body.take(size - stop), np.uint8)
        if (stop - start) % recipe.type.width:
            raise DamagedError("an autoregressive block ends inside a sample")
        samples, decoder, state = Samples(data[start:stop], recipe.type), Decoder(body.rest()), recipe.new_state()
        for first in range(0, samples.count, BATCH_SAMPLES):
            batch = _code_batch(decoder, state, np.empty(min(BATCH_SAMPLES, samples.count - first), np.int64))
            samples.write(first, batch + centre(recipe.type))
        return data


METHOD = Autoregression(has_intercept=False)
WITH_INTERCEPT = Autoregression(has_intercept=True)
