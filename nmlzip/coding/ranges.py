"""The range coder at the level of symbols: constriction's encoder, or where that is not installed, its twin.

A distribution is a row of shares. Each symbol is one unit wider than its share, and the widths add up to 2**PRECISION,
so that nothing is left to round. The encoder keeps an interval of 64 bits, from `lower` over `range` values, narrows it
for each symbol, and writes the top word of `lower` whenever `range` falls below 2**32.
"""

from functools import cache
from typing import Final, Protocol

import numpy as np
from numpy.typing import NDArray

from nmlzip.errors import DamagedError
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import State, Struct

PRECISION: Final = 24
_INTERVAL: Final = Struct(
    lower="i8",  # unsigned; when it wraps around, the words written so far grow by one
    range="i8",  # unsigned; 2**32 <= range between symbols, and 2**64 - 1 only before the first
    count="i8",  # of words written
)
_CLOSING_WORDS: Final = 2
_NARROW: Final = Kernel("nmlzip.coding.ranges_kernel", "narrow")


class RangeEncoder(Protocol):
    def encode(self, symbols: NDArray[np.int32], shares: NDArray[np.float32]) -> None:
        """`shares` has a row for each symbol. Its numbers are whole and below 2**24, so their sums are exact."""

    def interval(self) -> tuple[int, int]:
        """`lower` and `range`."""

    def finish(self) -> NDArray[np.uint32]:
        """All the words. Nothing more can be encoded."""


class ConstrictionEncoder:
    def __init__(self) -> None:
        import constriction

        self._encoder = constriction.stream.queue.RangeEncoder()
        self._family = constriction.stream.model.Categorical(perfect=False)

    def encode(self, symbols: NDArray[np.int32], shares: NDArray[np.float32]) -> None:
        self._encoder.encode(symbols, self._family, shares)

    def interval(self) -> tuple[int, int]:
        _, (lower, span) = self._encoder.pos()
        return lower, span

    def finish(self) -> NDArray[np.uint32]:
        words: NDArray[np.uint32] = self._encoder.get_compressed()
        return words


class KernelEncoder:
    """Writes the very words that constriction does."""

    def __init__(self) -> None:
        self._state = State(_INTERVAL, range=-1)
        self._words = np.empty(0, np.uint32)

    def encode(self, symbols: NDArray[np.int32], shares: NDArray[np.float32]) -> None:
        needed = self._state["count"] + len(symbols) + _CLOSING_WORDS  # a symbol writes at most one word
        if needed > len(self._words):
            self._words.resize(needed + needed // 8, refcheck=False)
        if _NARROW(self._state, self._words, symbols, shares, shares.shape[1]) < len(symbols):
            raise ValueError("a model gave the range coder an interval that is empty or out of range")

    def interval(self) -> tuple[int, int]:
        return self._state["lower"] % (1 << 64), self._state["range"] % (1 << 64)

    def finish(self) -> NDArray[np.uint32]:
        if self._state["range"] != -1:
            _NARROW(self._state, self._words, np.empty(0, np.int32), np.empty(0, np.float32), 0)
        return self._words[: self._state["count"]]


@cache
def _encoder_class() -> type[RangeEncoder]:
    try:
        import constriction  # noqa: F401
    except ImportError:  # pyproject.toml leaves it out where it has no wheel, and older systems cannot load it
        return KernelEncoder
    return ConstrictionEncoder


def new_encoder() -> RangeEncoder:
    return _encoder_class()()


class RangeDecoder:
    """For a model in Python; kernels decode with `intervals.py`. Past the end of the payload it reads zeros."""

    def __init__(self, payload: memoryview) -> None:
        self._words = map(int, np.frombuffer(payload, "<u4"))
        self._range = (1 << 64) - 1
        self._point = next(self._words, 0) << 32 | next(self._words, 0)  # counted from `lower`

    def decode(self, shares: NDArray[np.float32]) -> int:
        ends, scale = (shares + 1).cumsum(), self._range >> PRECISION
        if (unit := self._point // scale) >> PRECISION:
            raise DamagedError("a block is damaged, or was written with another predictor")
        symbol = int(ends.searchsorted(np.float32(unit), "right"))
        width = int(shares[symbol]) + 1
        self._point -= scale * (int(ends[symbol]) - width)
        self._range = scale * width
        if not self._range >> 32:
            self._point, self._range = self._point << 32 | next(self._words, 0), self._range << 32
        return symbol
