"""What the codings have in common: each replaces some *spans* of the data, in place, by their *contents*."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import Any, ClassVar, Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import watch
from nmlzip.errors import DamagedError
from nmlzip.methods.base import Bytes

Numbers: TypeAlias = NDArray[np.int64]
Ranges: TypeAlias = Numbers  # rows of a start and a stop, in order and apart
Piece: TypeAlias = bytes | memoryview

LARGEST: Final = (1 << 28) - 1  # of any size or parameter
SHORTEST_SPAN: Final = 12
PIECE: Final = 3 << 14  # how many bytes a coding in Python turns back at a time


class CodingId(IntEnum):
    DEFLATE = 0
    BASE64 = 1
    UTF16 = 2
    CHUNKS = 3
    ROWS = 4
    GREEN = 5
    DIRECTORY = 6


class Layer(NamedTuple):
    """Spans that share a coding, with a row of its parameters for each."""

    coding: CodingId
    ranges: Ranges
    parameters: Numbers
    guide: Any = None  # what else the coding needs to split them

    def where(self, chosen: NDArray[Any]) -> "Layer":
        return self._replace(ranges=self.ranges[chosen], parameters=self.parameters[chosen])


class Opened(NamedTuple):
    plain: Bytes
    ranges: Ranges  # of the contents in `plain`
    parameters: Numbers
    notes: bytes = b""


def rows_of(rows: Iterable[Iterable[int]], columns: int) -> Numbers:
    return np.array(list(rows), np.int64).reshape(-1, columns)


def clear_of(ranges: Ranges, taken: Ranges) -> NDArray[np.bool_]:
    """Which ranges overlap none of those taken."""
    following = np.searchsorted(taken[:, 1], ranges[:, 0], "right")
    return np.asarray(np.append(taken[:, 0], LARGEST << 8)[following] >= ranges[:, 1])


def lengths_of(ranges: Ranges) -> Numbers:
    return ranges[:, 1] - ranges[:, 0]


def resized(ranges: Ranges, lengths: Numbers) -> Ranges:
    """Where the ranges lie once they have these lengths, and the gaps between them are as before."""
    stops = ranges[:, 1] + np.cumsum(lengths - lengths_of(ranges))
    return np.column_stack([stops - lengths, stops])


class Coding(ABC):
    usual: ClassVar[tuple[int, ...]]  # the parameters that cost nothing in a table
    largest: ClassVar[tuple[int, ...]]

    @abstractmethod
    def split(self, data: Bytes, layer: Layer) -> Opened:
        """A span that is not of this coding raises `ValueError`, or gives contents that do not come back."""

    @abstractmethod
    def join(self, opened: Opened, size: int) -> Bytes:
        """At most `size` bytes, from untrusted contents and notes. The ranges and parameters are within their limits.

        If `plain` ends early, the result is the start of the original that it determines.
        """


class Output:
    """Bytes that grow up to a limit."""

    def __init__(self, most: int) -> None:
        self._bytes = np.empty(most, np.uint8)
        self._view, self._size = self._bytes.data, 0

    @property
    def written(self) -> memoryview:
        return self._view[: self._size]

    def append(self, piece: Piece) -> None:
        stop = self._size + len(piece)
        if stop > len(self._view):
            raise DamagedError("a block's packed spans make more bytes than it holds")
        self._view[self._size : stop], self._size = piece, stop

    def replace(
        self, source: Bytes, ranges: Ranges, pieces: Callable[[int, int, int], Iterable[Piece]], is_cut: bool = False
    ) -> tuple[Bytes, Ranges]:
        """Copy the source, with `pieces(number, start, stop)` for each range. Returns the copy and their new ranges.

        The copy ends with a range that the source lacks the end of, or with the last if `is_cut`.
        """
        view, check, edges, done = source.data, watch.current().check, [], 0
        for number, (start, stop) in enumerate(ranges.tolist()):
            self.append(view[done:start])
            edges.append(self._size)
            for piece in pieces(number, start, stop) if start <= len(view) else ():
                check()
                self.append(piece)
            edges.append(self._size)
            done = stop
            if stop > len(view):
                break
        if not is_cut:
            self.append(view[done:])
        return self._bytes[: self._size], np.array(edges, np.int64).reshape(-1, 2)


class SimpleCoding(Coding):
    """A coding without notes, whose spans are quick enough to take one at a time."""

    growth: ClassVar[int] = 1  # contents are at most so many times as long as their span

    @abstractmethod
    def open(self, span: memoryview, before: memoryview, *parameters: Any) -> Iterator[Piece]:
        """The contents. `before` is all the data that precedes the span."""

    @abstractmethod
    def close(self, contents: memoryview, size: int, before: memoryview, *parameters: Any) -> Iterator[Piece]:
        """The span, in pieces of bounded size. With fewer than `size` bytes of contents, only what they determine."""

    def split(self, data: Bytes, layer: Layer) -> Opened:
        view, rows = data.data, layer.parameters.tolist()
        plain, ranges = Output(self.growth * len(data)).replace(
            data, layer.ranges, lambda at, start, stop: self.open(view[start:stop], view[:start], *rows[at])
        )
        return Opened(plain, ranges, layer.parameters)

    def join(self, opened: Opened, size: int) -> Bytes:
        view, rows, output = opened.plain.data, opened.parameters, Output(size)
        return output.replace(
            opened.plain,
            opened.ranges,
            lambda at, start, stop: self.close(view[start:stop], stop - start, output.written, *rows[at].tolist()),
        )[0]


def xor(left: Piece, right: Piece) -> bytes:
    """As long as `left`. A field that equals its prediction becomes zeros, and any other still comes back."""
    return (int.from_bytes(left, "little") ^ int.from_bytes(right[: len(left)], "little")).to_bytes(len(left), "little")
