"""The mixer as a block method."""

from typing import Any

import numpy as np

from nmlzip.coding import coder
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.models.base import Bytes, Coded, Method
from nmlzip.models.mixer import layout, levels
from nmlzip.models.mixer.machine import KERNEL, machine_memory, new_machine
from nmlzip.models.mixer.recipe import Recipe, peek_shape
from nmlzip.models.registry import MethodId


def encode_with(recipe: Recipe, data: Bytes, meter: Meter | None = None) -> Coded:
    payload = coder.encode(KERNEL, len(data), *new_machine(recipe, len(data), data), meter=meter)
    return Coded(MethodId.MIXER, recipe.pack(), payload)


def encode_mixed(data: Bytes, level: int, meter: Meter | None = None) -> Coded:
    return encode_with(levels.choose_recipe(data, level), data, meter)


def mixer_memory(level: int, size: int) -> int:
    """The most that `encode_mixed` allocates: the machine, a filtered copy and the payload."""
    return machine_memory(size, *levels.largest_shape(level, size)) + 3 * size


class Mixer(Method):
    def describe(self, recipe: Reader) -> str:
        return "mix"

    def memory(self, recipe: Reader, size: int) -> int:
        return machine_memory(size, *peek_shape(recipe))

    def decode(self, body: Reader, size: int, predictor: Any = None) -> Bytes:
        recipe = Recipe.unpack(body)
        machine = new_machine(recipe, size, np.empty(0, np.uint8))
        coder.decode(body.rest(), KERNEL, size, *machine)
        data: Bytes = machine.mixer["history"][layout.PAD : -layout.PAD]
        return data


METHOD = Mixer()
