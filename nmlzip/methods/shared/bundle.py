"""A body made of other methods' bodies: a directory with their recipes, and then their payloads."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding.fields import Reader, varint
from nmlzip.errors import DamagedError
from nmlzip.methods import registry
from nmlzip.methods.base import RECIPE_PREFIX, Bytes, Method, Salvaged, Share, SideInputs
from nmlzip.methods.registry import MethodId
from nmlzip.methods.shared.part import Part

_MOST_PARTS: Final = 1 << 14  # enough for the largest block, with a part for every 4 KiB
MEMORY_UNIT: Final = 1 << 20
_LARGEST_MEMORY: Final = (1 << 14) - 1  # in units: two bytes of a recipe
MIXED_METHODS: Final = (MethodId.STORED, MethodId.OLD_MIXER, MethodId.ADDITIVE, MethodId.MIXER)  # they take any bytes
DEEPEST: Final = 5  # of bundles within bundles
_MOST_NESTED_BYTES: Final = 1 << 30  # of all the parts of a block, at every depth


class Entry(NamedTuple):
    """A part that has not been decoded."""

    method: int
    size: int
    body: bytes
    is_cut: bool = False  # the block's body ends before this part's does
    is_gone: bool = False  # and nothing is left of its payload

    def decode(self, side: SideInputs) -> Bytes:
        if self.is_cut:
            raise DamagedError("a block ends inside one of its parts")
        # It is copied, since a view may keep its method's tables alive.
        return registry.method(self.method).decode(Reader(self.body), self.size, side).copy()

    def salvage(self, side: SideInputs) -> Salvaged:
        if not self.is_cut:
            return Salvaged(self.decode(side), np.ones(self.size, np.bool_))
        if not self.is_gone:
            with suppress(DamagedError):
                return registry.method(self.method).salvage(self.body, self.size, side)
        return Salvaged.prefix(np.zeros(0, np.uint8), self.size)

    def survey(self, depth: int = 0) -> tuple[int, int]:
        """The memory that decoding needs, and the bytes that it makes at all depths."""
        method = registry.method(self.method)
        stated = method.memory(Reader(self.body[:RECIPE_PREFIX]), self.size)
        if not isinstance(method, Transform):
            return stated + method.undeclared_memory(Reader(self.body), self.size), self.size
        undeclared, nested = method.bundle(Reader(self.body), self.size).survey(depth + 1)
        return stated + undeclared, self.size + nested

    def shares(self) -> list[Share]:
        return registry.method(self.method).shares(Reader(self.body), self.size)


class Bundle(NamedTuple):
    declared_memory: int
    entries: list[Entry]

    def survey(self, depth: int = 0) -> tuple[int, int]:
        """The memory needed beyond the declared, and the bytes made. This bounds nesting, so it comes before decoding.

        The writer's figure is only a forecast: a later decoder may need more, and a forger may state less.
        """
        if depth >= DEEPEST:
            raise DamagedError("a block's parts are nested too deeply")
        memory = total = 0
        for entry in self.entries:
            needed, nested = entry.survey(depth)
            memory, total = max(memory, needed - self.declared_memory), total + nested
        if total > _MOST_NESTED_BYTES:
            raise DamagedError("a block's parts expand too far")
        return memory, total

    def decode(self, side: SideInputs) -> list[Bytes]:
        return [entry.decode(side) for entry in self.entries]

    def salvage(self, side: SideInputs) -> list[Salvaged]:
        """What is left of each part. Where joining only moves bytes, join the parts' `known` just as their `data`."""
        return [entry.salvage(side) for entry in self.entries]


class Transform(Method):
    """A method that splits a block into streams, each coded by a method of its own."""

    @abstractmethod
    def bundle(self, body: Reader, size: int) -> Bundle: ...

    def undeclared_memory(self, body: Reader, size: int) -> int:
        return self.bundle(body, size).survey()[0]


def write_bundle(parts: Sequence[Part], own_fields: bytes = b"") -> tuple[bytes, bytes]:
    """The directory and the payloads. A method's own fields may follow the memory, which must lie near the start."""
    needed = max(Entry(coded.method, size, coded.recipe + coded.payload).survey()[0] for size, coded, _ in parts)
    # With the margin, `-l` still states enough for a later decoder that needs a little more than this one.
    fields = [varint((needed + needed // 8) // MEMORY_UNIT + 2), own_fields, varint(len(parts))]
    for size, coded, _ in parts:
        fields += bytes([coded.method]), varint(size)
        if coded.method != MethodId.STORED:
            fields += varint(len(coded.payload)), varint(len(coded.recipe)), coded.recipe
    return b"".join(fields), b"".join(part.coded.payload for part in parts)


def declared_memory(recipe: Reader) -> int:
    """What the writer expected the decoding of any one part to take."""
    return recipe.varint(_LARGEST_MEMORY) * MEMORY_UNIT


def read_bundle(body: Reader, methods: Collection[int], room: int, memory: int | None = None) -> Bundle:
    """The parts may use only `methods`, and hold `room` bytes between them. The payloads may be cut short.

    A method with fields of its own has read the memory already.
    """
    memory = declared_memory(body) if memory is None else memory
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
    return Bundle(memory, [_take_entry(body, *row) for row in directory])


def _take_entry(body: Reader, method: int, size: int, length: int, recipe: bytes) -> Entry:
    try:
        return Entry(method, size, recipe + body.take(length))
    except DamagedError:
        rest = body.rest()
        return Entry(method, size, recipe + rest, is_cut=True, is_gone=not rest)
