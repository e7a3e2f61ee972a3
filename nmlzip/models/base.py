"""The interface of a model: what a user picks. It chooses a method and a recipe for each block."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypedDict, cast

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.meter import Meter
from nmlzip.methods.base import Bytes, Coded
from nmlzip.models.cutting import Block, Cutter
from nmlzip.models.options import Options

if TYPE_CHECKING:
    from nmlzip.methods.mixer.live import LiveMixer


class Details(TypedDict, total=False):
    """The figures that only some models have. Lengths are in bits."""

    order: int
    symbols: int  # how many were coded
    alphabet_size: int
    chosen: str  # the code that mdl took
    candidates: dict[str, float]  # the length of each code that it weighed
    fits: dict[str, float]  # and their maximum-likelihood lengths
    floor_bits_by_order: list[float]  # from order 0: no estimator at that order or a higher one is shorter
    uniform_bits: float  # of a search over all orders: the length with every symbol equally likely
    member_bits: list[float]  # the length under each member of a mixture
    member_names: tuple[str, ...]  # where they have any
    samples: int
    step: float  # to which ar's samples were rounded
    is_exact: bool  # that lost nothing
    has_prior: bool  # the coins of the class have unequal weights
    density_bits_by_order: list[float]  # of ar, from order 0
    reference_bits_by_order: list[float | None]
    certificate_bits: float  # the longest payload that keeps the promise of mix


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
    details: Details = field(default_factory=Details)


class Model(ABC):
    """Chooses a method and a recipe for each block."""

    takes: tuple[str, ...] = ()  # the options that it reads, besides level and block_size

    @abstractmethod
    def settle(self, options: Options) -> Options:
        """Fill in defaults, `block_size` among them. A `ValueError` says why there is no such code, and what to use."""

    def usual_memory(self, options: Options, most: int) -> int:
        """What encoding a block takes on ordinary data, if it takes `most` in the worst case."""
        return most

    def cutter(self, options: Options) -> Cutter:
        """For one stream."""
        return Cutter(cast(int, options.block_size))

    def live(self, data: Bytes, options: Options, current: "LiveMixer | None") -> "LiveMixer | None":
        """The coder for bytes that are flushed: that of the last flush, a new one, or None to make them a block."""
        return None

    @abstractmethod
    def encoding_memory(self, options: Options, size: int) -> int:
        """The most bytes that `encode` allocates for a block of this size."""

    @abstractmethod
    def encode(self, block: Block, options: Options) -> Coded: ...

    @abstractmethod
    def account(self, block: Block, options: Options, costs: NDArray[np.float64] | None = None) -> Account:
        """Encode the block as `encode` does, and measure it. `costs`, zeroed, receives each byte's ideal bits."""
