"""The body of an autoregressive block: the bytes around the samples as they are, then the samples' bitstream."""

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
WORKING_MEMORY: Final = 16 << 20

_KERNEL: Final = Kernel("nmlzip.exact.ar.kernel", "code_batch")
_STRUCT: Final = Struct(
    samples=Pointer("i8"),  # the piece in hand, each from -limit to limit - 1
    unnoted_bits=Pointer("f8"),  # ideal bits of each sample beyond what a float probability can tell the meter
    done="i8",
    earlier="i8",
    width="i8",
    limit="i8",
    order="i8",
    channels="i8",
    channel="i8",
    past=("f8", MAX_ORDER),  # u, latest first
    gain=("f8", MAX_ORDER),
    # Each channel has its own regression on the samples of all.
    coefficients=Pointer("f8"),  # b
    inverse=Pointer("f8"),  # V
    squares=("f8", MAX_CHANNELS),  # S
    freedoms=("f8", MAX_CHANNELS),  # nu
    norms=("f8", MAX_CHANNELS),  # 1 / B(1 / 2, nu / 2)
)


class Recipe(NamedTuple):
    order: int
    type: SampleType
    channels: int

    @classmethod
    def read(cls, body: Reader) -> "Recipe":
        recipe = cls(
            body.choice(MAX_ORDER + 1, "ar at order"), read_sample_type(body), body.varint(MAX_CHANNELS - 1) + 1
        )
        if not has_code(recipe.type):
            raise UnsupportedError(f"autoregression on {recipe.type}")
        return recipe

    def write(self) -> bytes:
        return varint(self.order) + write_sample_type(self.type) + varint(self.channels - 1)

    def new_state(self) -> State:
        return State(
            _STRUCT,
            width=self.type.width,
            limit=1 << 8 * self.type.width - 1,
            order=self.order,
            channels=self.channels,
            coefficients=np.zeros(self.channels * self.order),
            inverse=np.tile(np.eye(self.order).ravel(), self.channels),
            squares=1,
            freedoms=1,
            norms=1 / math.pi,
        )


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


def encode_autoregression(data: Bytes, located: SampleRange, order: int, meter: Meter | None = None) -> Coded:
    """The meter hears of the samples alone, and counts positions from the first."""
    recipe = Recipe(order, located.type, located.grid.channels)
    encoder, state = Encoder(meter), recipe.new_state()
    for batch in Samples(data[located.start : located.stop], located.type):
        _code_batch(encoder, state, batch - centre(located.type))
        if meter is not None:
            _add_unnoted(meter, state)
    around = (varint(len(part)) + part.tobytes() for part in (data[: located.start], data[located.stop :]))
    return Coded(MethodId.AR, b"".join([recipe.write(), *around]), encoder.finish())


class Autoregression(Method):
    def describe(self, recipe: Reader) -> str:
        return f"ar:{Recipe.read(recipe).order}"

    def memory(self, recipe: Reader, size: int) -> int:
        return size + WORKING_MEMORY

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        recipe, data = Recipe.read(body), np.empty(size, np.uint8)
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


METHOD = Autoregression()
