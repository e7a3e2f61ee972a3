"""Where the blocks of a seekable file lie, and which of them a block cannot be decoded without."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nmlzip.api.reading import walk_frames
from nmlzip.api.transport import read_exactly
from nmlzip.container.blocks import sources
from nmlzip.container.parser import Frame, Mark, Parser
from nmlzip.container.past import Held
from nmlzip.methods.base import Ranges


def _start_of(frame: Frame) -> int:
    return frame.mark.decoded


class Index:
    """It reads headers as it needs them, and leaves the file where it stood. Light frames count with their block."""

    def __init__(self, source: Any) -> None:
        self._source, self._origin = source, source.tell()
        self._frames: list[Frame] = []
        self._walked = Mark()

    def parser_at(self, mark: Mark) -> Parser:
        """This does move the file."""
        self._source.seek(self._origin + mark.position)
        return Parser(mark)

    def find(self, offset: float) -> tuple[Mark, bool]:
        """The mark before the block that holds this decoded offset; or else the file's end, and False."""
        if offset >= self._walked.decoded:
            with self._returning():
                for frame in walk_frames(self._source, parser := self.parser_at(self._walked)):
                    if frame.header.size and not frame.header.is_light:
                        self._frames.append(frame)
                    self._walked = frame.end
                    if offset < frame.end.decoded:
                        break
                else:
                    return parser.mark, False
        return self._frames[bisect_right(self._frames, offset, key=_start_of) - 1].mark, True

    def fetch(self, frame: Frame, wanted: Ranges, held: Held) -> Iterator[tuple[Frame, bytes]]:
        """The blocks that hold what is lacking of `wanted`, and those that they copy from in turn, in order."""
        self.find(frame.mark.decoded)
        offset, window = frame.header.place.offset, frame.header.extras.window
        needed, lowest = self._needed(frame, wanted, held)
        if lowest < offset - window:  # keeping such old blocks overwrites newer ones, so nothing held can be trusted
            near = [(max(start, offset - window), min(stop, offset)) for start, stop in held.ranges]
            needed, _ = self._needed(frame, wanted + [each for each in near if each[0] < each[1]], Held())
        return ((each, self._body(each)) for each in needed)

    def _needed(self, frame: Frame, wanted: Ranges, held: Held) -> tuple[list[Frame], int]:
        """Also returns the lowest offset that they cover or copy from."""
        base, lowest = frame.mark.decoded - frame.header.place.offset, frame.header.place.offset
        found: set[int] = set()
        waiting = [wanted]
        while waiting:
            ranges = waiting.pop()
            lowest = min([lowest, *(max(start, 0) for start, stop in ranges if stop > 0)])
            for start, stop in held.lacking(ranges):
                first = bisect_right(self._frames, base + start, key=_start_of) - 1
                for number in set(range(first, bisect_left(self._frames, base + stop, key=_start_of))) - found:
                    if not (source := self._frames[number]).header.is_live:
                        found.add(number)
                        lowest = min(lowest, source.header.place.offset)
                        waiting.append(sources(source.header, self._body(source)))
        return [self._frames[number] for number in sorted(found)], lowest

    def _body(self, frame: Frame) -> bytes:
        with self._returning():
            self._source.seek(self._origin + frame.mark.position + frame.header_size)
            return read_exactly(self._source, frame.header.body_size)

    @contextmanager
    def _returning(self) -> Iterator[None]:
        position = self._source.tell()
        try:
            yield
        finally:
            self._source.seek(position)
