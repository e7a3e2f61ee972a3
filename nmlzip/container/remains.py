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


def find_frames(read: Callable[[int, int], bytes], size: int, start: int = 0) -> Iterator[Frame]:
    """Every header that passes its check, given `read(position, count)`. No length is trusted: bytes may be gone."""
    for position in range(start, size, _STEP):
        data, at = read(position, _STEP + _OVERLAP), -1
        while 0 <= (at := data.find(MAGIC, at + 1)) < _STEP:
            with suppress(NMLZipError, Incomplete):
                header, header_size = unpack(data[at : at + LONGEST_HEADER])
                recipe = data[at + header_size : at + header_size + min(header.body_size, RECIPE_PREFIX)]
                yield Frame(Mark(position=position + at), header, header_size, recipe)


def last_frame(read: Callable[[int, int], bytes], size: int) -> Frame | None:
    """The last header that passes its check, found from the end."""
    start, step = size, 1 << 8
    while start:
        start, step = max(0, start - step), 4 * step
        if frames := list(find_frames(read, size, start)):
            return frames[-1]
    return None


class Stream:
    """The frames that remain of one stream."""

    def __init__(self, start: int) -> None:
        self.start = self.stop = start  # in the file
        self.last: Frame | None = None  # the frame where the stream stops, which may be cut
        self.limit: int | None = None  # the position of the header after that frame, if there is one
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
        self.last, self.limit, self.stop = frame, None, frame.end.position
        self.size = max(self.size, header.next_place.offset)
        self.has_beginning |= header.type.opens
        self.has_end = header.type.closes


def sort_into_streams(frames: Iterable[Frame]) -> list[Stream]:
    streams: list[Stream] = []
    latest: dict[int, Stream] = {}  # by the checksum of the first block
    stream = None
    for frame in frames:
        header = frame.header
        if stream is not None:
            stream.limit = frame.mark.position
        stream = latest.get(header.stream)
        if stream is None or header.type is FrameType.ONLY or not stream.accepts(frame):
            stream = latest[header.stream] = Stream(frame.mark.position)
            streams.append(stream)
        stream.add(frame)
    return streams
