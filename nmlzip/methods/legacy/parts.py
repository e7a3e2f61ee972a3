"""Method 3, for a block that is cut into pieces: each repeats earlier bytes, or comes next in one of the parts."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import watch
from nmlzip.coding.fields import Reader
from nmlzip.errors import DamagedError
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Salvaged, SideInputs
from nmlzip.methods.registry import MethodId
from nmlzip.methods.shared.bundle import MIXED_METHODS, Bundle, Transform, declared_memory, read_bundle
from nmlzip.methods.shared.varints import NUMBER_BYTES, unpack_numbers

REPEAT: Final = -1  # the source of a piece that belongs to no part
_INNER_METHODS: Final = {*MIXED_METHODS, MethodId.SAMPLES, MethodId.DNA}
_BATCH: Final = 1 << 14


def most_pieces(size: int) -> int:
    return size // 64 + 16


class Pieces(NamedTuple):
    """They follow one another, and cover the block."""

    sources: NDArray[np.int64]  # a part's number, or REPEAT
    lengths: NDArray[np.int64]
    distances: NDArray[np.int64]  # one for each repeat

    def starts(self) -> NDArray[np.int64]:
        return np.cumsum(self.lengths) - self.lengths


def _read_table(table: Bytes, parts: Sequence[Bytes], size: int) -> Pieces:
    numbers = unpack_numbers(table, 1 + 3 * most_pieces(size))
    count = numbers[:1].sum()
    sources, lengths, distances = np.split(numbers[1:], [count, 2 * count])
    pieces = Pieces(sources + REPEAT, lengths, distances)
    is_repeat = pieces.sources == REPEAT
    if not (
        len(lengths) == count <= most_pieces(size)
        and lengths.sum() == size
        and sources.max() <= len(parts)
        and np.bincount(sources, lengths, len(parts) + 1)[1:].tolist() == [len(part) for part in parts]
        and len(distances) == is_repeat.sum()
        and ((distances > 0) & (distances <= pieces.starts()[is_repeat])).all()
    ):
        raise DamagedError("a block's pieces do not fit together")
    return pieces


def _assemble(pieces: Pieces, parts: Sequence[Bytes], size: int) -> Bytes:
    data = np.empty(size, np.uint8)
    output, unused = data.data, [part.data for part in parts]
    distances = np.zeros_like(pieces.lengths)
    distances[pieces.sources == REPEAT] = pieces.distances
    rows, at = np.column_stack([pieces.sources, pieces.lengths, distances]), 0
    for first in range(0, len(rows), _BATCH):
        watch.current().check()
        for source, length, distance in rows[first : first + _BATCH].tolist():
            stop = at + length
            if source == REPEAT:
                origin = at - distance
                while at < stop:  # a repeat that overlaps itself doubles with each copy
                    count = min(at - origin, stop - at)
                    output[at : at + count] = output[origin : origin + count]
                    at += count
            else:
                output[at:stop], unused[source] = unused[source][:length], unused[source][length:]
                at = stop
    return data


def parts_memory(size: int) -> int:
    """What the pieces, the parts and the result take, besides the coder of any one part."""
    return 2 * size + 160 * most_pieces(size) + 256 * min(_BATCH, most_pieces(size))


def _read_bundle(body: Reader, size: int) -> Bundle:
    longest_table = NUMBER_BYTES * (1 + 3 * most_pieces(size))
    return read_bundle(body, _INNER_METHODS, size + longest_table)


class Parts(Transform):
    def describe(self, recipe: Reader) -> str:
        return "parts"

    def memory(self, recipe: Reader, size: int) -> int:
        return parts_memory(size) + declared_memory(recipe)

    def bundle(self, body: Reader, size: int) -> Bundle:
        return _read_bundle(body, size)

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        decoded = _read_bundle(body, size).decode(side)
        if not decoded or body.rest():
            raise DamagedError("a block's parts do not fill its body")
        table, *parts = decoded
        return _assemble(_read_table(table, parts, size), parts, size)

    def salvage(self, body: bytes, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Salvaged:
        bundle = _read_bundle(Reader(body), size)
        if not bundle.entries or bundle.entries[0].is_cut:
            raise DamagedError("a block ends inside its table of pieces")
        table, *parts = bundle.salvage(side)
        data, known = [part.data for part in parts], [part.known.view(np.uint8) for part in parts]
        pieces = _read_table(table.data, data, size)
        return Salvaged(_assemble(pieces, data, size), _assemble(pieces, known, size).view(np.bool_))


METHOD = Parts()
