"""The decoded bytes of a file object, as a raw stream that seeks by the blocks' headers."""

import io
from bisect import bisect_right
from collections.abc import Generator
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from nmlzip.api.reading import read_blocks, walk_frames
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

    def next(self) -> memoryview:
        """Empty at the end."""
        if self._blocks is None:
            parser = self._parser_at(self._resume)
            self._blocks = read_blocks(self._source, parser, StreamDecoder(parser, self._resources, self._side))
        return next(self._blocks, memoryview(b""))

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
            self._blocks = None

    def _parser_at(self, mark: Mark) -> Parser:
        if self._origin is not None:
            self._source.seek(self._origin + mark.position)
        return Parser(mark)


class DecodedStream(io.RawIOBase):
    """Holds one decoded block. A seek decodes nothing."""

    def __init__(self, source: Any, resources: Resources, side: SideInputs) -> None:
        self._blocks = _Blocks(source, resources, side)
        self._turns = Turns(self._blocks.stop)
        self._source = source
        self._block = memoryview(b"")
        self._start = 0  # of the block; `_blocks` goes on from its end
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
        self._block = memoryview(b"")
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
            self._start += len(self._block)
            self._block = memoryview(b"")  # freed before the next is decoded
            self._block = self._blocks.next()
        data = self._block[self._position - self._start :][:size]
        self._position += len(data)
        return data

    def _seek(self, offset: int, whence: int) -> int:
        """As with `lzma`, a position outside the data becomes its start or its end."""
        if whence == io.SEEK_CUR:
            offset += self._position
        elif whence == io.SEEK_END:
            offset += self._leave_block(float("inf"))
        offset = max(0, offset)
        is_at_hand = self._start <= offset <= self._start + len(self._block)
        self._position = offset if is_at_hand else self._leave_block(offset)
        return self._position

    def _leave_block(self, offset: float) -> int:
        self._block = memoryview(b"")
        self._start, is_inside = self._blocks.go_to(offset)
        return int(offset) if is_inside else self._start
