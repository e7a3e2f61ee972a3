"""The interface of a method: what a block's header names, and what reads its body."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Any, Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.fields import Reader

Bytes: TypeAlias = NDArray[np.uint8]
Numbers: TypeAlias = NDArray[np.int64]
Ranges: TypeAlias = list[tuple[int, int]]  # starts and stops, in order and apart
RECIPE_PREFIX: Final = 16  # `Method.memory` and `Method.describe` see no more of a body than this


def translate(data: Bytes, table: bytes) -> Bytes:
    return np.frombuffer(data.tobytes().translate(table), np.uint8)


class Coded(NamedTuple):
    """An encoded block. Its body in the file is the recipe followed by the payload."""

    method: int
    recipe: bytes
    payload: bytes

    @property
    def size(self) -> int:
        return len(self.recipe) + len(self.payload)


class Salvaged(NamedTuple):
    """What a cut body still gives. Both arrays have the size of the whole block."""

    data: Bytes
    known: NDArray[np.bool_]  # the other bytes of `data` mean nothing

    @classmethod
    def prefix(cls, start: Bytes, size: int) -> "Salvaged":
        salvaged = cls(np.zeros(size, np.uint8), np.zeros(size, np.bool_))
        salvaged.data[: len(start)], salvaged.known[: len(start)] = start, True
        return salvaged


class Copies(NamedTuple):
    """Ranges of a block that repeat earlier bytes, in order and apart. Those may lie before the block.

    A patch mends a copy where it differs from its source: it adds a number to the four bytes from its place on, read
    as little-endian, or to as many of them as lie within the copy.
    """

    starts: Numbers
    lengths: Numbers
    distances: Numbers
    patch_places: Numbers  # in the block, in order
    patch_values: Numbers

    @property
    def stops(self) -> Numbers:
        return self.starts + self.lengths

    @property
    def is_far(self) -> NDArray[np.bool_]:
        return self.distances > self.starts


class Draft(NamedTuple):
    """A block whose copies from earlier bytes are still to be made."""

    data: Bytes
    copies: Copies
    known: NDArray[np.bool_] | None = None  # of a body that is cut


class Share(NamedTuple):
    """Where some of a block's bytes went."""

    kind: str
    size: int
    coded_size: int


class Primer(NamedTuple):
    """Bytes of a reference that a mixer learns from before it codes anything."""

    data: Bytes
    key: Hashable = None  # equal for equal bytes, so that what was learned can be kept; None if that is not worth it


class SideInputs(NamedTuple):
    """What a decoder may need besides the body. A file never holds these; at most it names them."""

    predictor: Any = None  # makes the caller's own model
    given: Primer | None = None
    lm: Any = None  # an `LMChoice`


NO_SIDE_INPUTS: Final = SideInputs()


class Method(ABC):
    """Reads one kind of body. A body is untrusted: a bad one raises `NMLZipError`, or decodes to wrong bytes."""

    @abstractmethod
    def describe(self, recipe: Reader) -> str:
        """A name for listings, such as `snml:2`."""

    @abstractmethod
    def memory(self, recipe: Reader, size: int) -> int:
        """The most bytes that `decode` allocates, its result included. Refuses a size past the method's limit."""

    def shares(self, body: Reader, size: int) -> list[Share]:
        """From the whole body, without decoding it."""
        whole = body.rest()
        return [Share(self.describe(Reader(whole)), size, len(whole))]

    def sources(self, body: Reader, size: int) -> Ranges:
        """The ranges before the block that it copies from, counted from its start. If any, only `draft` decodes it."""
        return []

    def primer(self, body: Reader, size: int) -> Ranges:
        """The ranges of the reference that make up `SideInputs.given`: counted from its end, perhaps past its start."""
        return []

    def draft(self, body: bytes, size: int, side: SideInputs, is_cut: bool) -> Draft:
        raise NotImplementedError

    def undeclared_memory(self, body: Reader, size: int) -> int:
        """What the whole body shows `decode` to need beyond `memory`, which had to trust a figure in the recipe."""
        return 0

    @abstractmethod
    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        """Exactly `size` bytes."""

    def salvage(self, body: bytes, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Salvaged:
        """Decode a body that lacks its end, as far as it lasts. May raise `DamagedError` if that gives nothing.

        This serves any method that hands `body.rest()` to the range decoder, makes its bytes in order or with the
        shared cursors, and gets to the end of a block whatever the words are. A bundle has `Bundle.salvage`.
        """
        from nmlzip.methods.shared.salvage import decode_cut

        return Salvaged(*decode_cut(lambda reader: self.decode(reader, size, side), body))
