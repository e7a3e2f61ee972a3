"""One block at a time: cutting the input up, and the two jobs that workers run."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Final, NamedTuple
from zlib import crc32

import numpy as np

from nmlzip.coding.fields import Reader
from nmlzip.container.header import MAGIC, Header, largest_body
from nmlzip.errors import DamagedError, LimitError
from nmlzip.methods import registry as methods
from nmlzip.methods.base import RECIPE_PREFIX, Bytes, Salvaged, SideInputs
from nmlzip.models import registry
from nmlzip.models.base import HEAD_SIZE, Block
from nmlzip.models.options import Options

# A body that holds the magic, such as a stored .nml file, has 1 added to each byte,
# so that recovery never mistakes the frames inside it for those of the stream.
_SHIFT: Final = bytes([*range(1, 256), 0])
_UNSHIFT: Final = bytes([255, *range(255)])
_WIPED: Final = bytes(16)


class Cutter:
    """Cuts input that arrives in any pieces into the blocks of a stream. Each block owns its bytes."""

    def __init__(self, block_size: int) -> None:
        self._block_size = block_size
        self._buffer = bytearray()
        self._offset = 0
        self._head = b""

    def __len__(self) -> int:
        """The bytes that wait for their block to fill."""
        return len(self._buffer)

    def feed(self, data: bytes | memoryview) -> Iterator[Block]:
        """The blocks that `data` completes, copied out one at a time."""
        start = 0
        while len(data) - start >= (room := self._block_size - len(self._buffer)):
            self._buffer += memoryview(data)[start : start + room]
            start += room
            yield self._cut()
        self._buffer += memoryview(data)[start:] if start else data

    def finish(self) -> Iterator[Block]:
        """The short block that has begun, if there is one. More input may follow."""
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


def is_cut(header: Header, body: bytes) -> bool:
    """Whether the body is short, or may be: after a crash, the unwritten end of a file reads as zeros."""
    return len(body) < header.body_size or body.endswith(_WIPED)


def salvage_block(header: Header, body: bytes, side: SideInputs) -> Bytes | Salvaged:
    """For a body that `is_cut`: the whole block if that passes its checksum after all, or else what can be read."""
    if len(body) == header.body_size:
        with suppress(DamagedError):
            return decode_block(header, body, side)
    if body.endswith(_WIPED):
        body = body.rstrip(b"\0")
    salvaged = methods.method(header.method).salvage(_unshifted(header, body), header.size, side)
    return salvaged.data if crc32(salvaged.data.data) == header.checksum else salvaged


def salvaging_memory(header: Header) -> int:
    """Beyond `decoding_memory`: a second result, and masks."""
    return 4 * header.size + header.body_size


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
    return Reader(_unshifted(header, body))


def _unshifted(header: Header, body: bytes) -> bytes:
    return body.translate(_UNSHIFT) if header.shifted else body
