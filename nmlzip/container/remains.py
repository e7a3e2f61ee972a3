"""Find what is left of the streams in a damaged file."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Final

from nmlzip.container.header import LONGEST_HEADER, MAGIC, FrameType, Header, Incomplete, unpack
from nmlzip.container.parser import Frame, Mark
from nmlzip.errors import NMLZipError
from nmlzip.methods.base import RECIPE_PREFIX

_STEP: Final = 1 << 20
_OVERLAP: Final = LONGEST_HEADER + RECIPE_PREFIX


def find_frames(read: Callable[[int, int], bytes], size: int) -> Iterator[Frame]:
    """Every header that passes its check, given `read(position, count)`. No length is trusted: bytes may be gone."""
    for position in range(0, size, _STEP):
        data, at = read(position, _STEP + _OVERLAP), -1
        while 0 <= (at := data.find(MAGIC, at + 1)) < _STEP:
            with suppress(NMLZipError, Incomplete):
                header, header_size = unpack(data[at : at + LONGEST_HEADER])
                recipe = data[at + header_size : at + header_size + min(header.body_size, RECIPE_PREFIX)]
                yield Frame(Mark(position=position + at), header, header_size, recipe)


class Stream:
    """The frames that remain of one stream."""

    def __init__(self, start: int) -> None:
        self.start = self.stop = start  # in the file
        self.size = 0  # decoded, as far as the headers tell
        self.has_beginning = self.has_end = False
        self._frames: list[Frame] = []
        self._headers: dict[int, Header] = {}

    @property
    def frames(self) -> list[Frame]:
        """In the order of their data. A repeated frame is kept, since either copy may be the intact one."""
        return sorted(self._frames, key=lambda frame: frame.header.place.offset)

    def accepts(self, frame: Frame) -> bool:
        header = frame.header
        # Stray bytes before a second beginning may be this stream's end, and then a stream just like it follows.
        begins_again = header.type.opens and self.has_beginning and frame.mark.position > self.stop
        return not (self.has_end or begins_again) and self._headers.get(header.place.offset, header) == header

    def add(self, frame: Frame) -> None:
        header = frame.header
        self._frames.append(frame)
        self._headers[header.place.offset] = header
        self.stop = frame.end.position
        self.size = max(self.size, header.next_place.offset)
        self.has_beginning |= header.type.opens
        self.has_end = header.type.closes


def sort_into_streams(frames: Iterable[Frame]) -> list[Stream]:
    streams: list[Stream] = []
    latest: dict[int, Stream] = {}  # by the checksum of the first block
    for frame in frames:
        header = frame.header
        stream = latest.get(header.stream)
        if stream is None or header.type is FrameType.ONLY or not stream.accepts(frame):
            stream = latest[header.stream] = Stream(frame.mark.position)
            streams.append(stream)
        stream.add(frame)
    return streams
