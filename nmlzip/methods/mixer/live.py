"""A block that grows: one mixer goes on through many small bodies, each with a bitstream of its own."""

from nmlzip.coding.coder import Decoder, Encoder, untrimmed
from nmlzip.coding.fields import Reader
from nmlzip.errors import UnsupportedError
from nmlzip.methods.base import Bytes, Coded, Primer
from nmlzip.methods.mixer.primed import new_primed
from nmlzip.methods.mixer.recipe import Recipe
from nmlzip.methods.registry import MethodId
from nmlzip.methods.shared.tree import Tree


class LiveMixer:
    """Only the first body has a recipe."""

    def __init__(self, recipe: Recipe, capacity: int, primer: Primer | None) -> None:
        if recipe.takes_turns or not isinstance(recipe.spelling, Tree):
            raise UnsupportedError("a live block with a vocabulary or several cursors")
        self._mixer, self._recipe = new_primed(recipe, capacity, primer), recipe.pack()

    @classmethod
    def read(cls, body: Reader, capacity: int, primer: Primer | None) -> "LiveMixer":
        return cls(Recipe.unpack(body, capacity), capacity, primer)

    @property
    def room(self) -> int:
        return self._mixer.room

    def encode(self, data: Bytes) -> Coded:
        self._mixer.encode(encoder := Encoder(), data)
        recipe, self._recipe = self._recipe, b""
        return Coded(MethodId.MIXER, recipe, encoder.finish_trimmed())

    def decode(self, payload: memoryview, size: int) -> Bytes:
        return self._mixer.decode(Decoder(untrimmed(payload)), size)
