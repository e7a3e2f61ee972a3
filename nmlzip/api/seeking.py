"""The decoded bytes of a file object, as a raw stream that seeks by the blocks' headers."""

import io
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any

from nmlzip.api.index import Index
from nmlzip.api.reading import read_blocks
from nmlzip.api.recent import RecentBlocks
from nmlzip.api.transport import can_seek
from nmlzip.api.turns import Turns
from nmlzip.container.blocks import Supplies
from nmlzip.container.decoding import StreamDecoder
from nmlzip.container.parser import Mark, Parser
from nmlzip.container.past import Past
from nmlzip.container.workers import Resources

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


class _Blocks:
    """The blocks of a source, from any decoded offset on."""

    def __init__(self, source: Any, resources: Resources, supplies: Supplies) -> None:
        self._source, self._resources, self._supplies = source, resources, supplies
        self._index = Index(source) if can_seek(source) else None
        self._resume = Mark()
        self._next = 0  # where the block that the decoder gives next starts
        self._blocks: Generator[memoryview, None, None] | None = None
        self._decoder: StreamDecoder | None = None
        self._past: Past | None = None  # outlives a seek, so that a block that others copy from is decoded once
        self.spare_memory = resources.memlimit  # what decoding has not needed so far

    def clamp(self, offset: float) -> int:
        """The offset, or the end if that comes first."""
        assert self._index is not None
        mark, is_inside = self._index.find(offset)
        return int(offset) if is_inside else mark.decoded

    def holding(self, offset: int) -> tuple[int, memoryview]:
        """The block that holds this offset, and its start. Empty at the end."""
        if self._index is not None and offset != self._next:
            mark, _ = self._index.find(offset)
            if not mark.decoded <= self._next <= offset:  # within a live block, the decoder just goes on
                self._halt()
                self._resume, self._next = mark, mark.decoded
        for block in self._running():
            assert self._decoder is not None
            self.spare_memory = min(self.spare_memory, self._resources.memlimit - self._decoder.peak_memory)
            self._past = self._decoder.past
            self._next += len(block)
            if offset < self._next:
                return self._next - len(block), block
        return self._next, memoryview(b"")

    def stop(self) -> None:
        self._halt()
        self._past = None

    def _halt(self) -> None:
        if self._blocks is not None:
            self._blocks.close()
            self._blocks = self._decoder = None

    def _running(self) -> Iterator[memoryview]:
        if self._blocks is None:
            index = self._index
            parser = Parser(self._resume) if index is None else index.parser_at(self._resume)
            fetch = None if index is None else index.fetch
            self._decoder = StreamDecoder(parser, self._resources, self._supplies, fetch=fetch, past=self._past)
            self._blocks = read_blocks(self._source, parser, self._decoder)
        return self._blocks


class DecodedStream(io.RawIOBase):
    """Holds one decoded block, and once it has gone back, the last few too. A seek decodes nothing."""

    def __init__(self, source: Any, resources: Resources, supplies: Supplies) -> None:
        self._blocks = _Blocks(source, resources, supplies)
        self._turns = Turns(self._blocks.stop)
        self._source = source
        self._block = memoryview(b"")
        self._start = 0  # of the block
        self._recent: RecentBlocks | None = None
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return can_seek(self._source)

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        return self._turns.run(self._read_into, memoryview(buffer))

    def readall(self) -> bytes:
        return self._turns.run(self._read_all)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence not in (io.SEEK_SET, io.SEEK_CUR, io.SEEK_END):
            raise ValueError(f"whence must be 0, 1 or 2, not {whence}")
        return self._turns.run(self._seek, offset, whence)

    def close(self) -> None:
        self._blocks.stop()
        self._block, self._recent = memoryview(b""), None
        super().close()

    def _read_into(self, target: memoryview) -> int:
        with target:
            data = self._read(len(target))
            target[: len(data)] = data
        return len(data)

    def _read_all(self) -> bytes:
        output = io.BytesIO()
        while output.write(self._read(None)):
            pass
        return output.getvalue()

    def _read(self, size: int | None) -> memoryview:
        if not 0 <= self._position - self._start < len(self._block):
            self._load_block()
        data = self._block[self._position - self._start :][:size]
        self._position += len(data)
        return data

    def _load_block(self) -> None:
        if not self._enter_recent(self._position):
            self._leave_block()  # first, so that it is freed before the next is decoded
            self._start, self._block = self._blocks.holding(self._position)

    def _seek(self, offset: int, whence: int) -> int:
        """As with `lzma`, a position outside the data becomes its start or its end."""
        if whence == io.SEEK_CUR:
            offset += self._position
        elif whence == io.SEEK_END:
            offset += self._blocks.clamp(float("inf"))
        offset = max(0, offset)
        if offset < self._start and self._recent is None:
            self._recent = RecentBlocks()
        self._position = offset if offset <= self._start + len(self._block) else self._blocks.clamp(offset)
        return self._position

    def _enter_recent(self, offset: int) -> bool:
        if self._recent is None or (found := self._recent.take(offset)) is None:
            return False
        self._leave_block()
        self._start, self._block = found
        return True

    def _leave_block(self) -> None:
        if self._recent is not None:
            self._recent.keep(self._start, self._block, self._blocks.spare_memory)
        self._block = memoryview(b"")
