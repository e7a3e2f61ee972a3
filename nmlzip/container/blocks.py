"""One block at a time: cutting the input up, and the two jobs that workers run."""

from collections.abc import Iterator
from typing import Final, NamedTuple
from zlib import crc32

import numpy as np

from nmlzip.coding.fields import Reader
from nmlzip.container.header import MAGIC, Header, largest_body
from nmlzip.errors import DamagedError, LimitError
from nmlzip.methods import registry as methods
from nmlzip.methods.base import RECIPE_PREFIX, Bytes, SideInputs
from nmlzip.models import registry
from nmlzip.models.base import HEAD_SIZE, Block
from nmlzip.models.options import Options

# A body that holds the magic, such as a stored .nml file, has 1 added to each byte,
# so that recovery never mistakes the frames inside it for those of the stream.
_SHIFT: Final = bytes([*range(1, 256), 0])
_UNSHIFT: Final = bytes([255, *range(255)])


class Cutter:
    """Cuts input that arrives in any pieces into the blocks of a stream. Each block owns its bytes."""

    def __init__(self, block_size: int) -> None:
        self._block_size = block_size
        self._buffer = bytearray()
        self._offset = 0
        self._head = b""

    def feed(self, data: bytes | memoryview) -> Iterator[Block]:
        """The blocks that `data` completes, copied out one at a time."""
        start = 0
        while len(data) - start >= (room := self._block_size - len(self._buffer)):
            self._buffer += memoryview(data)[start : start + room]
            start += room
            yield self._cut()
        self._buffer += memoryview(data)[start:] if start else data

    def finish(self) -> Iterator[Block]:
        """The short last block, if there is one."""
        if self._buffer:
            yield self._cut()

    def _cut(self) -> Block:
        data, self._buffer = self._buffer, bytearray()
        self._head = self._head or bytes(data[:HEAD_SIZE])
        block = Block(np.frombuffer(data, np.uint8), self._offset, self._head)
        self._offset += len(data)
        return block


class Encoded(NamedTuple):
    """A block that is ready for its frame."""

    method: int
    size: int
    checksum: int
    shifted: bool
    body: bytes


def encode_block(block: Block, options: Options) -> Encoded:
    size, checksum = len(block.data), crc32(block.data.data)
    coded = registry.model(options.model).encode(block, options)
    if coded.size > largest_body(size):
        raise LimitError(f"model {options.model} expands a block by more than the format allows")
    body = coded.recipe + coded.payload
    shifted = MAGIC in body
    return Encoded(coded.method, size, checksum, shifted, body.translate(_SHIFT) if shifted else body)


def encoding_memory(options: Options, size: int) -> int:
    """The model's tables, with the block, its body and the next block being gathered."""
    return registry.model(options.model).encoding_memory(options, size) + 3 * size


def decode_block(header: Header, body: bytes, side: SideInputs) -> Bytes:
    data = methods.method(header.method).decode(_reader(header, body), header.size, side)
    if crc32(data.data) != header.checksum:
        suspect = ", or the predictor is not the one that wrote it" if header.method == methods.MethodId.OWN else ""
        raise DamagedError(f"a block fails its checksum{suspect}")
    return data


def decoding_memory(header: Header, body: bytes) -> int:
    """The method's tables, with two copies of the body and the block before. The body's start is enough."""
    tables = methods.method(header.method).memory(_reader(header, body[:RECIPE_PREFIX]), header.size)
    return tables + 2 * header.body_size + header.size


def undeclared_memory(header: Header, body: bytes) -> int:
    """What the whole body shows to be needed beyond `decoding_memory`."""
    return methods.method(header.method).undeclared_memory(_reader(header, body), header.size)


def describe(header: Header, body: bytes) -> str:
    return methods.method(header.method).describe(_reader(header, body[:RECIPE_PREFIX]))


def _reader(header: Header, body: bytes) -> Reader:
    return Reader(body.translate(_UNSHIFT) if header.shifted else body)
