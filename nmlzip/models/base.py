"""The two interfaces of this package: a `Model` is what a user picks, a `Method` is what a block's header names."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.models.options import Options

Bytes: TypeAlias = NDArray[np.uint8]

HEAD_SIZE: Final = 1 << 16
RECIPE_PREFIX: Final = 16  # `Method.memory` and `Method.describe` see no more of a body than this


def translate(data: Bytes, table: bytes) -> Bytes:
    return np.frombuffer(data.tobytes().translate(table), np.uint8)


class Block(NamedTuple):
    """A stretch of the input. Its decoder sees no other block, but its encoder may look at the file's header."""

    data: Bytes  # contiguous, never empty, perhaps read-only
    offset: int = 0
    head: bytes = b""  # the first HEAD_SIZE bytes of the stream's first block


class Coded(NamedTuple):
    """An encoded block. Its body in the file is the recipe followed by the payload."""

    method: int
    recipe: bytes
    payload: bytes

    @property
    def size(self) -> int:
        return len(self.recipe) + len(self.payload)


@dataclass
class Account:
    """One block's bitstream beside the theory, in bits. None marks a figure that means nothing for the model."""

    coded: Coded
    meter: Meter
    within_bound: bool
    guarantee: str  # what was checked, in a few plain words
    ml_bits: float | None = None
    bound_bits: float | None = None
    minimax_bits: float | None = None
    details: dict[str, Any] = field(default_factory=dict)  # particular to the model, such as the order that MDL chose


class Method(ABC):
    """Reads one kind of body. A body is untrusted: a bad one raises `NMLZipError`, or decodes to wrong bytes."""

    @abstractmethod
    def describe(self, recipe: Reader) -> str:
        """A name for listings, such as `snml:2`."""

    @abstractmethod
    def memory(self, recipe: Reader, size: int) -> int:
        """The most bytes that `decode` allocates, its result included. Refuses a size past the method's limit."""

    @abstractmethod
    def decode(self, body: Reader, size: int, predictor: Any = None) -> Bytes:
        """Exactly `size` bytes. Only the method for the caller's own model looks at `predictor`."""


class Model(ABC):
    """Chooses a method and a recipe for each block."""

    takes: tuple[str, ...] = ()  # the options that it reads, besides level and block_size

    @abstractmethod
    def settle(self, options: Options) -> Options:
        """Fill in defaults, `block_size` among them. A `ValueError` says why there is no such code, and what to use."""

    @abstractmethod
    def encoding_memory(self, options: Options, size: int) -> int:
        """The most bytes that `encode` allocates for a block of this size."""

    @abstractmethod
    def encode(self, block: Block, options: Options) -> Coded: ...

    @abstractmethod
    def account(self, block: Block, options: Options, costs: NDArray[np.float64] | None = None) -> Account:
        """Encode the block as `encode` does, and measure it. `costs`, zeroed, receives each byte's ideal bits."""
