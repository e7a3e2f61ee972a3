"""The mixer of release 1.0 as a block method."""

from nmlzip.coding import coder
from nmlzip.coding.fields import Reader
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Method, SideInputs
from nmlzip.methods.legacy.mixer.recipe import Recipe, peek_shape
from nmlzip.methods.legacy.mixer.start import KERNEL, new_arguments, state_memory
from nmlzip.methods.shared.turns import PAD


class Mixer(Method):
    def describe(self, recipe: Reader) -> str:
        return "mix"

    def memory(self, recipe: Reader, size: int) -> int:
        return state_memory(size, *peek_shape(recipe))

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        recipe = Recipe.unpack(body)
        arguments = new_arguments(recipe, size)
        coder.decode(body.rest(), KERNEL, size, *arguments)
        data: Bytes = arguments.mixer["history"][PAD:-PAD]
        return data


METHOD = Mixer()
