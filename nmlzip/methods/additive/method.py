"""The additive coder as a block method."""

import numpy as np

from nmlzip.coding import coder
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.methods.additive.recipe import Recipe, Settings
from nmlzip.methods.additive.start import KERNEL, new_arguments, state_memory
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, Method, SideInputs
from nmlzip.methods.registry import MethodId
from nmlzip.methods.shared.turns import PAD


def encode_with(recipe: Recipe, data: Bytes, meter: Meter | None = None) -> Coded:
    payload = coder.encode(KERNEL, len(data), *new_arguments(recipe, len(data), data), meter=meter)
    return Coded(MethodId.ADDITIVE, recipe.pack(), payload)


class Additive(Method):
    def describe(self, recipe: Reader) -> str:
        return "mix"

    def memory(self, recipe: Reader, size: int) -> int:
        return state_memory(Settings.unpack(recipe), size)

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        recipe = Recipe.unpack(body)
        adder, *cursors = new_arguments(recipe, size, np.empty(0, np.uint8))
        coder.decode(body.rest(), KERNEL, size, adder, *cursors)
        data: Bytes = adder["history"][PAD : PAD + size]
        return data


METHOD = Additive()
