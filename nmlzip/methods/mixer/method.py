"""The mixer as a block method."""

import numpy as np

from nmlzip.coding import coder
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, Method, SideInputs
from nmlzip.methods.mixer.recipe import Recipe, peek_shape
from nmlzip.methods.mixer.start import KERNEL, new_arguments, state_memory
from nmlzip.methods.registry import MethodId
from nmlzip.methods.shared.turns import PAD


def encode_with(recipe: Recipe, data: Bytes, meter: Meter | None = None) -> Coded:
    payload = coder.encode(KERNEL, len(data), *new_arguments(recipe, len(data), data), meter=meter)
    return Coded(MethodId.MIXER, recipe.pack(), payload)


class Mixer(Method):
    def describe(self, recipe: Reader) -> str:
        return "mix"

    def memory(self, recipe: Reader, size: int) -> int:
        return state_memory(size, *peek_shape(recipe))

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        recipe = Recipe.unpack(body)
        arguments = new_arguments(recipe, size, np.empty(0, np.uint8))
        coder.decode(body.rest(), KERNEL, size, *arguments)
        data: Bytes = arguments.mixer["history"][PAD:-PAD]
        return data


METHOD = Mixer()
