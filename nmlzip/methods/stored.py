"""Bytes kept as they are."""

import numpy as np

from nmlzip.coding.fields import Reader
from nmlzip.errors import DamagedError
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Method, Salvaged, SideInputs


class Stored(Method):
    def describe(self, recipe: Reader) -> str:
        return "stored"

    def memory(self, recipe: Reader, size: int) -> int:
        return size

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        data = np.frombuffer(body.rest(), np.uint8)
        if len(data) != size:
            raise DamagedError("a stored block has the wrong length")
        return data

    def salvage(self, body: bytes, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Salvaged:
        return Salvaged.prefix(np.frombuffer(body, np.uint8)[:size], size)


METHOD = Stored()
