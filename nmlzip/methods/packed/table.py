"""The table of spans: a record of numbers for each layer, in the order in which they were split."""

from collections.abc import Iterator
from typing import Final, NamedTuple

import numpy as np

from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.methods.packed.deflate.coding import Deflate
from nmlzip.methods.packed.directory import Directory
from nmlzip.methods.packed.png import Chunks, Green, Rows
from nmlzip.methods.packed.spans import SHORTEST_SPAN, Coding, CodingId, Numbers, Opened, Ranges
from nmlzip.methods.packed.text import Base64, Utf16
from nmlzip.methods.shared.varints import pack_numbers, unpack_numbers

MOST_LAYERS: Final = 32
CODINGS: Final[dict[int, Coding]] = {
    CodingId.DEFLATE: Deflate(),
    CodingId.BASE64: Base64(),
    CodingId.UTF16: Utf16(),
    CodingId.CHUNKS: Chunks(),
    CodingId.ROWS: Rows(),
    CodingId.GREEN: Green(),
    CodingId.DIRECTORY: Directory(),
}


def write_record(coding: CodingId, opened: Opened) -> bytes:
    """A parameter is left out if it is the usual one in every span, and given once if all spans share it."""
    columns = (opened.parameters ^ CODINGS[coding].usual).T
    varies = (columns != columns[:, :1]).any(axis=1)
    is_shared = columns.any(axis=1) & ~varies
    places = 1 << np.arange(len(columns))
    head = [coding, len(opened.plain), len(opened.notes), len(opened.ranges), places @ is_shared, places @ varies]
    gaps_and_sizes = np.diff(opened.ranges.ravel(), prepend=0).reshape(-1, 2).T
    numbers = np.concatenate([head, columns[is_shared, 0], gaps_and_sizes.ravel(), columns[varies].ravel()])
    return pack_numbers(numbers).tobytes()


class Record(NamedTuple):
    coding: Coding
    size: int  # before the layer was split
    plain_size: int
    notes_size: int
    ranges: Ranges
    shared: Numbers  # a row of parameters
    varies: Numbers  # which of them the columns replace
    columns: Numbers

    def parameters(self) -> Numbers:
        parameters = np.tile(self.shared, (len(self.ranges), 1))
        parameters[:, self.varies] = self.columns.T
        parameters ^= self.coding.usual
        if (parameters > self.coding.largest).any():
            raise UnsupportedError("a setting of a packed span")
        return parameters


def read_records(table: bytes | memoryview, size: int, room: int) -> Iterator[Record]:
    numbers = unpack_numbers(np.frombuffer(table, np.uint8), len(table))

    def take(count: int) -> Numbers:
        nonlocal numbers
        if count > len(numbers):
            raise DamagedError("a table of packed spans ends inside a layer")
        taken, numbers = numbers[:count], numbers[count:]
        return taken

    for _ in range(MOST_LAYERS):
        if not len(numbers):
            return
        if (number := int(take(1)[0])) not in CODINGS:
            raise UnsupportedError(f"the coding of packed spans {number}")
        coding = CODINGS[number]
        plain_size, notes_size, count, shared_bits, varying_bits = take(5).tolist()
        if plain_size > room or not 0 < count <= size // SHORTEST_SPAN:
            raise DamagedError("a layer of packed spans is larger than its block declares")
        if shared_bits & varying_bits or (shared_bits | varying_bits) >> len(coding.usual):
            raise DamagedError("a layer of packed spans has parameters that its coding lacks")
        places, shared = np.arange(len(coding.usual)), np.zeros(len(coding.usual), np.int64)
        shared[np.flatnonzero(shared_bits >> places & 1)] = take(shared_bits.bit_count())
        ranges = np.cumsum(take(2 * count).reshape(2, -1).T).reshape(-1, 2)
        if ranges[-1, 1] > plain_size:
            raise DamagedError("a packed span lies outside its block")
        varies = np.flatnonzero(varying_bits >> places & 1)
        columns = take(len(varies) * count).reshape(-1, count)
        yield Record(coding, size, plain_size, notes_size, ranges, shared, varies, columns)
        size = plain_size
    if len(numbers):
        raise DamagedError("a block has too many layers of packed spans")
