"""A body made of other methods' bodies: a directory with their recipes, and then their payloads."""

from collections.abc import Collection, Sequence
from typing import Final, NamedTuple

from nmlzip.coding.fields import Reader, varint
from nmlzip.errors import DamagedError
from nmlzip.methods import registry
from nmlzip.methods.base import RECIPE_PREFIX, Bytes, SideInputs
from nmlzip.methods.registry import MethodId
from nmlzip.methods.shared.part import Part

_MOST_PARTS: Final = 1 << 14  # enough for the largest block, with a part for every 4 KiB
MEMORY_UNIT: Final = 1 << 20
_LARGEST_MEMORY: Final = (1 << 14) - 1  # in units: two bytes of a recipe
MIXED_METHODS: Final = (MethodId.STORED, MethodId.MIXER, MethodId.ADDITIVE)  # those that take any bytes


class Entry(NamedTuple):
    """A part that has not been decoded."""

    method: int
    size: int
    body: bytes

    def memory(self) -> int:
        method = registry.method(self.method)
        stated = method.memory(Reader(self.body[:RECIPE_PREFIX]), self.size)
        return stated + method.undeclared_memory(Reader(self.body), self.size)


class Bundle(NamedTuple):
    declared_memory: int
    entries: list[Entry]

    def undeclared_memory(self) -> int:
        """The writer's figure is only a forecast: a later decoder may need more, and a forger may state less."""
        return max([0, *(entry.memory() - self.declared_memory for entry in self.entries)])

    def decode(self, side: SideInputs) -> list[Bytes]:
        # Each is copied, since a view may keep its method's tables alive.
        return [registry.method(method).decode(Reader(body), size, side).copy() for method, size, body in self.entries]


def write_bundle(parts: Sequence[Part]) -> tuple[bytes, bytes]:
    """The directory and the payloads."""
    needed = max(Entry(coded.method, size, coded.recipe + coded.payload).memory() for size, coded, _ in parts)
    # With the margin, `-l` still states enough for a later decoder that needs a little more than this one.
    fields = [varint((needed + needed // 8) // MEMORY_UNIT + 2), varint(len(parts))]
    for size, coded, _ in parts:
        fields += bytes([coded.method]), varint(size)
        if coded.method != MethodId.STORED:
            fields += varint(len(coded.payload)), varint(len(coded.recipe)), coded.recipe
    return b"".join(fields), b"".join(part.coded.payload for part in parts)


def declared_memory(recipe: Reader) -> int:
    """What the writer expected the decoding of any one part to take."""
    return recipe.varint(_LARGEST_MEMORY) * MEMORY_UNIT


def read_bundle(body: Reader, methods: Collection[int], room: int) -> Bundle:
    """The parts may use only `methods`, and hold `room` bytes between them."""
    memory = declared_memory(body)
    directory = []
    for _ in range(body.varint(_MOST_PARTS)):
        method, size = body.byte(), body.varint(room)
        room -= size
        registry.method(method)  # an unknown method calls for a newer nmlzip, and is not damage
        if method not in methods:
            raise DamagedError("a block holds a part of a kind that it may not")
        if method == MethodId.STORED:
            directory.append((method, size, size, b""))
        elif size:
            directory.append((method, size, body.varint(size), bytes(body.take(body.varint(size)))))
        else:
            raise DamagedError("a block holds an empty part that is not stored")
    return Bundle(memory, [Entry(method, size, recipe + body.take(n)) for method, size, n, recipe in directory])
