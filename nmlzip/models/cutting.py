"""Cut input that arrives in any pieces into the blocks of a stream. This stage sees them all, in order."""

from collections.abc import Iterator
from typing import Any, Final, NamedTuple

import numpy as np

from nmlzip.methods.base import Bytes

HEAD_SIZE: Final = 1 << 16


class Block(NamedTuple):
    """A run of the input. Its encoder sees no other block, but knows what the cutter found out."""

    data: Bytes  # contiguous, never empty, perhaps read-only
    offset: int = 0
    head: bytes = b""  # the first HEAD_SIZE bytes of the stream's first block
    counted: dict[Any, Any] | None = None  # where the codes of one report leave their counts for each other
    is_whole: bool = False  # it is all of its stream
    growth: int = 0  # the most that unpacking may add to it
    findings: Any = None  # of the model's own cutter


class Cutter:
    """Makes blocks of one size. A model's own may end them sooner. Each block owns its bytes."""

    def __init__(self, block_size: int) -> None:
        self.block_size = block_size
        self.offset = 0  # of the next block
        self._wanted = block_size  # so many bytes decide where it ends, however they arrive
        self._buffer = bytearray()
        self._head = b""

    def __len__(self) -> int:
        """The bytes that wait for their block to fill."""
        return len(self._buffer)

    def feed(self, data: bytes | memoryview) -> Iterator[Block]:
        """The blocks that `data` completes, copied out one at a time."""
        start = 0
        while len(data) - start >= (room := self._wanted - len(self._buffer)):
            self._buffer += memoryview(data)[start : start + room]
            start += room
            yield from self._cut(is_end=False)
        self._buffer += memoryview(data)[start:] if start else data

    def drain(self, *, is_end: bool) -> Iterator[Block]:
        """Blocks of all that waits. Unless this is the end, more input may follow."""
        while self._buffer:
            yield from self._cut(is_end)

    def waiting(self) -> Bytes:
        """A view, which must be dropped before more is fed."""
        return np.frombuffer(self._buffer, np.uint8)

    def take(self) -> Bytes:
        """All that waits, for a coder that keeps its own past. No later block copies from it."""
        data, self._buffer = self.waiting(), bytearray()
        self.offset += len(data)
        return data

    def memory(self, block: Block) -> int:
        """What the cutter holds once it has kept this block."""
        return 0

    def _examine(self, block: Block, is_end: bool) -> Block:
        """The next block, which may be only the start of this one. With `is_end`, no input follows this one."""
        return block

    def _keep(self, block: Block) -> None:
        """Called once the block's memory has been granted, unless no other can follow."""

    def _cut(self, is_end: bool) -> Iterator[Block]:
        waiting = self.waiting()
        head = self._head if self.offset else waiting[: min(HEAD_SIZE, self.block_size)].tobytes()
        block = self._examine(Block(waiting, self.offset, head), is_end)
        self._buffer, self._head = bytearray(waiting[len(block.data) :].data), head
        is_last = is_end and not self._buffer
        block = block._replace(is_whole=is_last and not self.offset and len(block.data) < self.block_size)
        self.offset += len(block.data)
        yield block
        if not is_last:
            self._keep(block)
