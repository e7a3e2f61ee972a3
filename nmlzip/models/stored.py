"""Bytes kept as they are."""

from typing import Any

import numpy as np

from nmlzip.coding.fields import Reader
from nmlzip.errors import DamagedError
from nmlzip.models.base import Bytes, Coded, Method
from nmlzip.models.registry import MethodId


def store(data: Bytes) -> Coded:
    return Coded(MethodId.STORED, b"", data.tobytes())


class Stored(Method):
    def describe(self, recipe: Reader) -> str:
        return "stored"

    def memory(self, recipe: Reader, size: int) -> int:
        return size

    def decode(self, body: Reader, size: int, predictor: Any = None) -> Bytes:
        data = np.frombuffer(body.rest(), np.uint8)
        if len(data) != size:
            raise DamagedError("a stored block has the wrong length")
        return data


METHOD = Stored()
