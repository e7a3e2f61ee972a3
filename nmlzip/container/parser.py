"""Find the frames in compressed bytes that arrive in any pieces, and check that they make whole streams."""

from typing import Final, NamedTuple

from nmlzip.container.header import (
    LONGEST_HEADER,
    MAGIC,
    SHORTEST_HEADER,
    SHORTEST_LIGHT_HEADER,
    Header,
    Incomplete,
    Place,
    starts_light,
    unpack,
    unpack_light,
)
from nmlzip.errors import DamagedError, NMLZipError, TrailingDataError
from nmlzip.methods.base import RECIPE_PREFIX

_OTHER_FORMATS: Final = {b"\x1f\x8b": "gzip", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd", b"BZh": "bzip2"}
_PADDING_STEP: Final = 1 << 16
_RECORD: Final = 512  # archivers pad to a multiple of this


class Mark(NamedTuple):
    """A point between frames, from which parsing can resume. The defaults are the start of a file."""

    decoded: int = 0  # bytes before it, over all streams
    position: int = 0  # compressed bytes before it
    expected: Place | None = None  # None between streams
    stream_start: int = 0  # the position of the latest stream
    room: int = 0  # left in a live block, for light frames


class Frame(NamedTuple):
    mark: Mark
    header: Header
    header_size: int
    recipe: bytes  # the first RECIPE_PREFIX bytes of the body

    @property
    def length(self) -> int:
        return self.header_size + self.header.body_size

    @property
    def end(self) -> Mark:
        mark, header = self.mark, self.header
        expected = None if header.type.closes else header.next_place
        stream_start = mark.position if header.type.opens else mark.stream_start
        room = max((mark.room if header.is_light else header.extras.capacity) - header.size, 0)
        return Mark(mark.decoded + header.size, mark.position + self.length, expected, stream_start, room)


def is_padding(zeros: range, stream_start: int) -> bool:
    """Whether these zeros after a stream are an archiver's. Any others may be a stream that a crash wiped out."""
    return len(zeros) < SHORTEST_HEADER or zeros.stop % _RECORD in (0, stream_start % _RECORD)


class Parser:
    """`frame` shows the next frame; `body` or `skip` moves past it. None means that `wanted` more bytes are needed.

    Zeros that are no padding raise, unless there is a list of `gaps`, which then gets their positions.
    """

    def __init__(self, mark: Mark, gaps: list[range] | None = None) -> None:
        self.mark = mark
        self._gaps = gaps
        self._zeros = 0  # just before the mark, and not judged yet
        self.wanted = SHORTEST_HEADER  # never more than a sound stream still has, so reading them cannot stall
        self._buffer = bytearray()
        self._frame: Frame | None = None

    def feed(self, data: bytes | memoryview) -> None:
        self._buffer += data

    @property
    def unused(self) -> bytes:
        return bytes(self._buffer)

    def frame(self) -> Frame | None:
        if self._frame is None:
            self._frame = self._parse()
        return self._frame

    def body(self, frame: Frame) -> bytes | None:
        if not self._holds(frame.length):
            return None
        body = bytes(memoryview(self._buffer)[frame.header_size : frame.length])
        self.skip(frame)
        return body

    def skip(self, frame: Frame) -> int:
        """Returns how many of the frame's bytes have not been fed, and now must not be."""
        missing = max(0, frame.length - len(self._buffer))
        del self._buffer[: frame.length]
        self.mark, self._frame = frame.end, None
        return missing

    def finish(self) -> None:
        """There is no more input: raise unless it ended between streams."""
        if self._buffer or self.mark.expected is not None:
            raise cut_short()
        self._judge_zeros()
        if not self.mark.position:
            raise DamagedError("the input is empty, which no .nml file is")

    def _holds(self, count: int) -> bool:
        self.wanted = count - len(self._buffer)
        return self.wanted <= 0

    def _parse(self) -> Frame | None:
        self._skip_zeros()
        if self._zeros and not self._buffer:
            self.wanted = _PADDING_STEP
            return None
        self._judge_zeros()
        start = bytes(self._buffer[:LONGEST_HEADER])
        place, room = self.mark.expected, self.mark.room
        is_light = room > 0 and starts_light(start)
        if not is_light and not MAGIC.startswith(start[: len(MAGIC)]):
            raise self._not_a_frame(start)
        try:
            header, header_size = unpack_light(start, place, room) if is_light and place else unpack(start)
        except Incomplete:
            self.wanted = max(1, (SHORTEST_LIGHT_HEADER if room else SHORTEST_HEADER) - len(start))
            return None
        except DamagedError as error:
            raise located(error, self.mark.position) from None
        if (None if header.type.opens else header.place) != self.mark.expected:
            raise located(DamagedError("a block is missing, repeated or out of place"), self.mark.position)
        recipe_end = header_size + min(header.body_size, RECIPE_PREFIX)
        if not self._holds(recipe_end):
            return None
        return Frame(self.mark, header, header_size, bytes(self._buffer[header_size:recipe_end]))

    def _skip_zeros(self) -> None:
        if self.mark.expected is None and self.mark.position and self._buffer.startswith(b"\0"):
            rest = self._buffer.lstrip(b"\0")
            count, self._buffer = len(self._buffer) - len(rest), rest
            self.mark = self.mark._replace(position=self.mark.position + count)
            self._zeros += count

    def _judge_zeros(self) -> None:
        if self._zeros:
            zeros, self._zeros = range(self.mark.position - self._zeros, self.mark.position), 0
            if is_padding(zeros, self.mark.stream_start):
                return
            if self._gaps is None:
                raise DamagedError(f"{describe_gap(zeros)}; nmlzip.api.recover reads past them")
            self._gaps.append(zeros)

    def _not_a_frame(self, start: bytes) -> NMLZipError:
        if self.mark.expected is not None:
            return located(DamagedError("a block's header is missing"), self.mark.position)
        if self.mark.position:
            return TrailingDataError(f"other data follows the last stream, at offset {self.mark.position}")
        for magic, name in _OTHER_FORMATS.items():
            if start.startswith(magic):
                return NMLZipError(f"this is {name} data, not .nml; use {name} to decompress it")
        if start.startswith(bytes(len(MAGIC))):
            return DamagedError("this is not .nml data, or its start has turned to zeros")
        return NMLZipError("this is not .nml data")


def describe_gap(zeros: range) -> str:
    return f"the {len(zeros)} zero bytes at offset {zeros.start} are no padding, and may be a stream that was lost"


def located(error: DamagedError, position: int) -> DamagedError:
    return DamagedError(f"damaged at offset {position}: {error}")


def cut_short() -> DamagedError:
    return DamagedError("the data is cut short: it ends before its stream does")
