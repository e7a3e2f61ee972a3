"""Turn bytes into the frames of one stream."""

from collections.abc import Iterator
from typing import cast

from nmlzip.container.blocks import Cutter, Encoded, encode_block, encoding_memory
from nmlzip.container.header import FrameType, Header, Place
from nmlzip.container.workers import Job, Resources, Workers
from nmlzip.methods.base import Coded
from nmlzip.models.base import Block
from nmlzip.models.options import Options


class _Chain:
    """Gives a stream's blocks their headers, each linked to those before."""

    def __init__(self, block_size: int) -> None:
        self._block_size = block_size
        self._last: Header | None = None
        self.short_is_last = True  # until a flush ends a block early

    def header(self, method: int, size: int, body_size: int, checksum: int = 0, shifted: bool = False) -> bytes:
        if self._last is not None:
            frame_type, place = FrameType.NEXT, self._last.next_place
        else:
            is_whole_stream = self.short_is_last and size < self._block_size
            frame_type, place = FrameType.ONLY if is_whole_stream else FrameType.FIRST, Place()
        self._last = Header(frame_type, place, method, size, body_size, checksum, shifted)
        return self._last.pack()

    def ending(self) -> bytes:
        if self._last is None:
            return Header(FrameType.ONLY, Place()).pack()
        return b"" if self._last.type.closes else Header(FrameType.END, self._last.next_place).pack()


class StreamSize:
    """The exact length of the stream that some blocks would make, found without keeping them."""

    def __init__(self, block_size: int) -> None:
        self._chain = _Chain(block_size)
        self._frames = 0

    def add(self, size: int, coded: Coded) -> None:
        self._frames += len(self._chain.header(coded.method, size, coded.size)) + coded.size

    @property
    def file_bytes(self) -> int:
        return self._frames + len(self._chain.ending())


class StreamEncoder:
    """`feed`, `flush` and `finish` are generators of the stream's next pieces, and must be run to their end."""

    def __init__(self, options: Options, resources: Resources) -> None:
        """The options must be settled."""
        self._options = options
        self._block_size = cast(int, options.block_size)
        self._cutter = Cutter(self._block_size)
        self._chain = _Chain(self._block_size)
        self._workers: Workers[Encoded] = Workers(resources)

    def feed(self, data: bytes | memoryview) -> Iterator[bytes]:
        for block in self._cutter.feed(data):
            yield from self._submit(block)
            del block  # or it would stay in memory beside the next
        while self._workers.ready:
            yield from self._frame()

    def flush(self) -> Iterator[bytes]:
        """Every frame for the input so far. The stream goes on with a new block."""
        self._chain.short_is_last &= not self._cutter
        yield from self._drain()

    def finish(self) -> Iterator[bytes]:
        yield from self._drain()
        self.stop()
        yield self._chain.ending()

    def stop(self) -> None:
        """Free the threads and the unfinished block."""
        self._workers.stop()
        self._cutter = Cutter(self._block_size)

    def _drain(self) -> Iterator[bytes]:
        for block in self._cutter.finish():
            yield from self._submit(block)
        while self._workers:
            yield from self._frame()

    def _submit(self, block: Block) -> Iterator[bytes]:
        size, workers = len(block.data), self._workers
        memory = encoding_memory(self._options, size)
        workers.require(memory)
        while not workers.has_room(memory):
            yield from self._frame()
        is_whole_stream = block.offset + size < self._block_size
        workers.submit(
            Job(encode_block, (block, self._options), memory, size, size), worth_a_thread=not is_whole_stream
        )
        while workers.ready or not workers.has_room():
            yield from self._frame()

    def _frame(self) -> tuple[bytes, bytes]:
        method, size, checksum, shifted, body = self._workers.take()
        return self._chain.header(method, size, len(body), checksum, shifted), body
