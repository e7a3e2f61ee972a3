"""Method 14: the exact codes on few symbols that methods 1 and 6 have no room for. A first byte names the form."""

from enum import IntEnum
from pkgutil import resolve_name
from typing import Final, cast

from nmlzip.coding.fields import Reader
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, Method, Salvaged, SideInputs
from nmlzip.methods.registry import MethodId


class Form(IntEnum):
    """These numbers are part of the format."""

    ONE_RUN = 0
    RUNS = 1
    WEIGHTED_COINS = 2


_READERS: Final = ("estimators.long_blocks:ONE_RUN", "estimators.long_blocks:RUNS", "memoryless.coins:WEIGHTED")


def in_form(form: Form, recipe: bytes, payload: bytes) -> Coded:
    return Coded(MethodId.FEW_SYMBOLS, bytes([form]) + recipe, payload)


def _reader(body: Reader) -> Method:
    return cast(Method, resolve_name(f"nmlzip.exact.{_READERS[body.choice(len(Form), 'form of exact code number')]}"))


class Forms(Method):
    def describe(self, recipe: Reader) -> str:
        return _reader(recipe).describe(recipe)

    def memory(self, recipe: Reader, size: int) -> int:
        return _reader(recipe).memory(recipe, size)

    def undeclared_memory(self, body: Reader, size: int) -> int:
        return _reader(body).undeclared_memory(body, size)

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        return _reader(body).decode(body, size, side)

    def salvage(self, body: bytes, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Salvaged:
        return _reader(Reader(body)).salvage(body[1:], size, side)


METHOD = Forms()
