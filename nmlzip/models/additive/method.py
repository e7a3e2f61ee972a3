"""The additive coder as a block method."""

from typing import Any

import numpy as np

from nmlzip.coding import coder
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.models.additive import levels
from nmlzip.models.additive.machine import KERNEL, machine_memory, new_machine
from nmlzip.models.additive.recipe import Recipe, Settings
from nmlzip.models.base import Bytes, Coded, Method
from nmlzip.models.mixer.layout import PAD
from nmlzip.models.registry import MethodId


def encode_with(recipe: Recipe, data: Bytes, meter: Meter | None = None) -> Coded:
    payload = coder.encode(KERNEL, len(data), *new_machine(recipe, len(data), data), meter=meter)
    return Coded(MethodId.ADDITIVE, recipe.pack(), payload)


def encode_additive(data: Bytes, meter: Meter | None = None) -> Coded | None:
    """None if the data is better off with the mixer."""
    recipe = levels.choose_recipe(data)
    return recipe and encode_with(recipe, data, meter)


def additive_memory(size: int) -> int:
    """The most that `encode_additive` allocates: the machine, a filtered copy and the payload."""
    return max(machine_memory(levels.scaled(settings, size), size) for settings in levels.SETTINGS.values()) + 3 * size


class Additive(Method):
    def describe(self, recipe: Reader) -> str:
        return "mix"

    def memory(self, recipe: Reader, size: int) -> int:
        return machine_memory(Settings.unpack(recipe), size)

    def decode(self, body: Reader, size: int, predictor: Any = None) -> Bytes:
        recipe = Recipe.unpack(body)
        adder, *cursors = new_machine(recipe, size, np.empty(0, np.uint8))
        coder.decode(body.rest(), KERNEL, size, adder, *cursors)
        data: Bytes = adder["history"][PAD : PAD + size]
        return data


METHOD = Additive()
