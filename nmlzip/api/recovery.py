"""Save the intact blocks of a damaged file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, Final, NamedTuple, Unpack

from nmlzip.api.arguments import DecodingOptions, for_decoding
from nmlzip.api.transport import READ_SIZE, Sink, Source, can_seek, read_pieces, read_some, write_all
from nmlzip.container.blocks import decoding_memory, undeclared_memory
from nmlzip.container.decoding import decoding_job
from nmlzip.container.header import Header, Place
from nmlzip.container.parser import Frame
from nmlzip.container.remains import Stream, find_frames, sort_into_streams
from nmlzip.container.workers import Resources, Workers
from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.methods.base import Bytes, SideInputs

# Headers may lie, so the zeros that they can ask for are limited, in proportion to the file.
_FREE_ZEROS: Final = 1 << 30
_ZEROS_PER_BYTE: Final = 1 << 10
_UNREADABLE: Final = (DamagedError, UnsupportedError)  # a damaged recipe may look like a newer one


class Lost(NamedTuple):
    """A range of the output that is zeros in place of data.

    A `size` of None marks a point where an unknown amount may be missing: nothing was filled in,
    so whatever follows may stand too early.
    """

    start: int
    size: int | None

    def __str__(self) -> str:
        if self.size is None:
            return f"an unknown amount at offset {self.start}"
        return f"bytes {self.start} to {self.start + self.size - 1}"


class _Output:
    def __init__(self, sink: Sink, zeros_allowed: int) -> None:
        self.lost: list[Lost] = []
        self._sink, self._zeros_allowed = sink, zeros_allowed
        self._position = 0

    def write(self, data: memoryview) -> None:
        write_all(self._sink, data)
        self._position += len(data)

    def fill(self, size: int) -> None:
        if size > self._zeros_allowed:
            self.lose_count()
        elif size:
            self._zeros_allowed -= size
            self.lost.append(Lost(self._position, size))
            zeros = memoryview(bytes(min(size, READ_SIZE)))
            for done in range(0, size, READ_SIZE):
                self.write(zeros[: size - done])

    def lose_count(self) -> None:
        if self.lost[-1:] != [Lost(self._position, None)]:
            self.lost.append(Lost(self._position, None))


class _Window:
    """Random access to a seekable file, from where it stood."""

    def __init__(self, file: Any) -> None:
        self._file, self._origin = file, file.tell()
        file.seek(0, io.SEEK_END)
        self.size: int = file.tell() - self._origin

    def read(self, position: int, size: int) -> bytes:
        self._file.seek(self._origin + position)
        data = io.BytesIO()
        while data.tell() < size and data.write(read_some(self._file, size - data.tell())):
            pass
        return data.getvalue()

    def has_stray_bytes(self, start: int, stop: int) -> bool:
        padding = b"\0" if start else b""  # it may only follow a stream
        return any(self.read(at, min(READ_SIZE, stop - at)).strip(padding) for at in range(start, stop, READ_SIZE))


def recover(source: Source, sink: Sink, **options: Unpack[DecodingOptions]) -> list[Lost]:
    """Write every intact block of `source` at its offset, with zeros for the rest, and return what was lost.

    A source that cannot seek is first copied to a temporary file.
    """
    resources, side = for_decoding(options)
    with _seekable(source) as file:
        window = _Window(file)
        streams = sort_into_streams(find_frames(window.read, window.size))
        if not streams:
            raise DamagedError("no block header of a .nml file is intact, so nothing can be recovered")
        output = _Output(sink, _FREE_ZEROS + _ZEROS_PER_BYTE * window.size)
        covered = 0
        for stream in streams:
            # Stray bytes before a whole beginning may be all that is left of another stream.
            if stream.has_beginning and window.has_stray_bytes(covered, stream.start):
                output.lose_count()
            _write_stream(stream, _decode(stream.frames, window, resources, side), output)
            covered = max(covered, stream.stop)
        if window.has_stray_bytes(covered, window.size):
            output.lose_count()
    return output.lost


@contextmanager
def _seekable(source: Source) -> Iterator[Source | IO[bytes]]:
    if can_seek(source):
        yield source
        return
    import tempfile

    with tempfile.TemporaryFile() as copy:
        copy.writelines(read_pieces(source))
        copy.seek(0)
        yield copy


def _write_stream(stream: Stream, blocks: Iterator[tuple[Header, Bytes]], output: _Output) -> None:
    expected = Place()
    for header, data in blocks:
        if header.place.offset < expected.offset:  # a second copy
            continue
        if header.place.offset == expected.offset and header.place != expected:  # one of the two is a stranger
            output.lose_count()
        output.fill(header.place.offset - expected.offset)
        output.write(data.data)
        expected = header.next_place
    output.fill(stream.size - expected.offset)
    if not stream.has_end:
        output.lose_count()


def _decode(
    frames: list[Frame], window: _Window, resources: Resources, side: SideInputs
) -> Iterator[tuple[Header, Bytes]]:
    """The blocks that pass their checksums."""
    workers: Workers[Bytes] = Workers(resources)
    headers: list[Header] = []

    def oldest() -> Iterator[tuple[Header, Bytes]]:
        header = headers.pop(0)
        with suppress(*_UNREADABLE):
            yield header, workers.take()

    try:
        for frame in frames:
            if (memory := _memory(frame, window)) is None:
                continue
            workers.require(memory)
            body = window.read(frame.mark.position + frame.header_size, frame.header.body_size)
            try:
                memory += undeclared_memory(frame.header, body)
            except _UNREADABLE:
                continue
            workers.require(memory)
            while not workers.has_room(memory):
                yield from oldest()
            workers.submit(decoding_job(frame, body, memory, side))
            headers.append(frame.header)
        while workers:
            yield from oldest()
    finally:
        workers.stop()


def _memory(frame: Frame, window: _Window) -> int | None:
    """None for a frame that has nothing to decode."""
    if frame.header.size and frame.end.position <= window.size:
        with suppress(*_UNREADABLE):
            return decoding_memory(frame.header, frame.recipe)
    return None
