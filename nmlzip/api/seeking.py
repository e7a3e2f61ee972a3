"""The decoded bytes of a file object, as a raw stream that seeks by the blocks' headers."""

import io
from bisect import bisect_right
from collections.abc import Generator
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from nmlzip.api.reading import read_blocks, walk_frames
from nmlzip.api.recent import RecentBlocks
from nmlzip.api.transport import can_seek
from nmlzip.api.turns import Turns
from nmlzip.container.decoding import StreamDecoder
from nmlzip.container.parser import Mark, Parser
from nmlzip.container.workers import Resources
from nmlzip.methods.base import SideInputs

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


class _Blocks:
    """The blocks of a source, from any decoded offset on."""

    def __init__(self, source: Any, resources: Resources, side: SideInputs) -> None:
        self._source, self._resources, self._side = source, resources, side
        self._origin = source.tell() if can_seek(source) else None
        self._marks = [Mark()]  # before each frame that a seek has passed
        self._resume = Mark()
        self._blocks: Generator[memoryview, None, None] | None = None
        self._decoder: StreamDecoder | None = None
        self.spare_memory = resources.memlimit  # what decoding has not needed so far

    def next(self) -> memoryview:
        """Empty at the end."""
        if self._blocks is None or self._decoder is None:
            parser = self._parser_at(self._resume)
            self._decoder = StreamDecoder(parser, self._resources, self._side)
            self._blocks = read_blocks(self._source, parser, self._decoder)
        block = next(self._blocks, memoryview(b""))
        self.spare_memory = min(self.spare_memory, self._resources.memlimit - self._decoder.peak_memory)
        return block

    def go_to(self, offset: float) -> tuple[int, bool]:
        """Make the block that holds `offset` the next. Returns where it starts, and False if that is the end."""
        self.stop()
        self._resume = self._marks[bisect_right(self._marks, offset, key=attrgetter("decoded")) - 1]
        parser = self._parser_at(self._resume)
        for frame in walk_frames(self._source, parser):
            self._resume = frame.mark
            if frame.mark.position > self._marks[-1].position:
                self._marks.append(frame.mark)
            if offset < frame.end.decoded:
                return frame.mark.decoded, True
        self._resume = parser.mark
        return parser.mark.decoded, False

    def stop(self) -> None:
        if self._blocks is not None:
            self._blocks.close()
            self._blocks = self._decoder = None

    def _parser_at(self, mark: Mark) -> Parser:
        if self._origin is not None:
            self._source.seek(self._origin + mark.position)
        return Parser(mark)


class DecodedStream(io.RawIOBase):
    """Holds one decoded block, and once it has gone back, the last few too. A seek decodes nothing."""

    def __init__(self, source: Any, resources: Resources, side: SideInputs) -> None:
        self._blocks = _Blocks(source, resources, side)
        self._turns = Turns(self._blocks.stop)
        self._source = source
        self._block = memoryview(b"")
        self._start = 0  # of the block
        self._next = 0  # where the block that `_blocks` gives next starts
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
        if self._position >= self._start + len(self._block):
            self._load_block()
        data = self._block[self._position - self._start :][:size]
        self._position += len(data)
        return data

    def _load_block(self) -> None:
        end = self._start + len(self._block)
        if self._enter_recent(self._position):
            return
        self._leave_block()  # first, so that it is freed before the next is decoded
        if end != self._next:
            self._next, _ = self._blocks.go_to(self._position)
        self._start, self._block = self._next, self._blocks.next()
        self._next += len(self._block)

    def _seek(self, offset: int, whence: int) -> int:
        """As with `lzma`, a position outside the data becomes its start or its end."""
        if whence == io.SEEK_CUR:
            offset += self._position
        elif whence == io.SEEK_END:
            self._next, _ = self._blocks.go_to(float("inf"))
            offset += self._next
        offset = max(0, offset)
        if offset < self._start and self._recent is None:
            self._recent = RecentBlocks()
        if not self._start <= offset <= self._start + len(self._block) and not self._enter_recent(offset):
            self._leave_block()
            self._next, is_inside = self._blocks.go_to(offset)
            self._start = self._next
            offset = offset if is_inside else self._start
        self._position = offset
        return offset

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
