"""Save the intact blocks of a damaged file, and the start of a block that is cut."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import pairwise
from typing import IO, Final, NamedTuple, TypeAlias, Unpack

import numpy as np

from nmlzip.api.arguments import DecodingOptions, for_decoding
from nmlzip.api.keywords import shows_decoding_options
from nmlzip.api.transport import READ_SIZE, Sink, Source, Window, can_seek, read_pieces, write_all
from nmlzip.container.blocks import (
    LiveBlock,
    Supplies,
    decoding_memory,
    is_cut,
    salvage_block,
    salvaging_memory,
    undeclared_memory,
)
from nmlzip.container.decoding import decoding_job
from nmlzip.container.header import Header, Place
from nmlzip.container.mending import Mender
from nmlzip.container.parser import Frame, Parser, is_padding
from nmlzip.container.past import past_memory
from nmlzip.container.remains import Stream, find_frames, sort_into_streams
from nmlzip.container.workers import Job, Resources, Workers
from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Draft, Salvaged
from nmlzip.models.options import MAX_BLOCK_SIZE

# Headers may lie, so the zeros that they can ask for are limited, in proportion to the file.
_FREE_ZEROS: Final = 1 << 30
_ZEROS_PER_BYTE: Final = 1 << 10
_UNREADABLE: Final = (DamagedError, UnsupportedError)  # a damaged recipe may look like a newer one
_LIGHT_STEP: Final = 1 << 14

_Decoded: TypeAlias = Bytes | Draft | Salvaged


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


class Unchecked(Lost):
    """A range of the output that came from a block that is cut. It is right if the cut is that block's only damage."""

    __slots__ = ()


class _Output:
    def __init__(self, sink: Sink, zeros_allowed: int) -> None:
        self.lost: list[Lost] = []
        self._sink, self._zeros_allowed = sink, zeros_allowed
        self._position = 0

    def write(self, data: memoryview) -> int:
        write_all(self._sink, data)
        self._position += len(data)
        return len(data)

    def write_known(self, block: Salvaged, is_checked: bool) -> int:
        """Up to the last known byte. Returns how far that is."""
        edges = np.flatnonzero(np.diff(block.known, prepend=False, append=False)).tolist()
        for start, stop in pairwise([0, *edges]):
            if stop > start and block.known[start]:
                if not is_checked:
                    self.lost.append(Unchecked(self._position, stop - start))
                self.write(block.data[start:stop].data)
            else:
                self.fill(stop - start)
        return edges[-1] if edges else 0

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


@shows_decoding_options
def recover(source: Source, sink: Sink, **options: Unpack[DecodingOptions]) -> list[Lost]:
    """Write every intact block of `source` at its offset, with zeros for the rest, and return what was lost.

    Of a block that is cut short, it writes what can be decoded, and lists that as `Unchecked`.
    A source that cannot seek is first copied to a temporary file.
    """
    resources, supplies = for_decoding(options)
    with _seekable(source) as file:
        window = Window(file)
        streams = sort_into_streams(find_frames(window.read, window.size))
        if not streams:
            raise DamagedError("no block header of a .nml file is intact, so nothing can be recovered")
        output = _Output(sink, _FREE_ZEROS + _ZEROS_PER_BYTE * window.size)
        decoding, covered, stream_start = _Decoding(window, resources, supplies), 0, 0
        for stream in streams:
            # Stray bytes before a whole beginning may be all that is left of another stream.
            if stream.has_beginning and _has_stray_bytes(window, range(covered, stream.start), stream_start):
                output.lose_count()
            _write_stream(stream, decoding.blocks(stream), Mender(supplies), output)
            covered, stream_start = max(covered, stream.stop), stream.start
        if _has_stray_bytes(window, range(covered, window.size), stream_start):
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


def _write_stream(stream: Stream, blocks: Iterator[tuple[Header, _Decoded]], mender: Mender, output: _Output) -> None:
    expected, written = Place(), 0
    for header, decoded in blocks:
        if header.place.offset < expected.offset:  # a second copy
            continue
        if header.place.offset == expected.offset and header.place != expected:  # one of the two is a stranger
            output.lose_count()
            mender.distrust()
        try:
            data, is_checked = mender.complete(header, decoded)
        except DamagedError:
            continue
        if isinstance(data, Salvaged) and not data.known.any():
            continue
        output.fill(header.place.offset - written)
        count = output.write_known(data, is_checked) if isinstance(data, Salvaged) else output.write(data.data)
        expected, written = header.next_place, header.place.offset + count
    output.fill(max(stream.size - written, 0))
    if not stream.has_end:
        output.lose_count()


def _has_stray_bytes(window: Window, between: range, stream_start: int) -> bool:
    """Whether these bytes, which belong to no stream, are anything but the padding of the one before."""
    if not between:
        return False
    if not between.start or not is_padding(between, stream_start):
        return True
    return any(window.read(at, min(READ_SIZE, between.stop - at)).strip(b"\0") for at in between[::READ_SIZE])


class _Decoding:
    """Decodes what is left of one stream after another."""

    def __init__(self, window: Window, resources: Resources, supplies: Supplies) -> None:
        self._window, self._resources, self._supplies = window, resources, supplies
        # A cut block takes time by its stated size, however little is left of it.
        self._cut_bytes_allowed = MAX_BLOCK_SIZE + _ZEROS_PER_BYTE * window.size

    def blocks(self, stream: Stream) -> Iterator[tuple[Header, _Decoded]]:
        """Those that pass their checks, and what can be read of a last one that is cut."""
        workers: Workers[_Decoded] = Workers(self._resources)
        headers: deque[Header] = deque()

        def oldest() -> Iterator[tuple[Header, _Decoded]]:
            header = headers.popleft()
            with suppress(*_UNREADABLE):
                yield header, workers.take()

        try:
            for frame in stream.frames:
                self._supplies.reference_for(frame.header)
                if (job := self._job(frame, stream, workers)) is None:
                    continue
                while not workers.has_room(job.memory) or (workers and frame.header.is_live):
                    yield from oldest()
                if frame.header.is_live:
                    yield from self._live_frames(frame)
                else:
                    workers.submit(job)
                    headers.append(frame.header)
            while workers:
                yield from oldest()
        finally:
            workers.stop()

    def _job(self, frame: Frame, stream: Stream, workers: Workers[_Decoded]) -> Job | None:
        """None for a frame that has nothing to decode."""
        header, start, is_last = frame.header, frame.mark.position + frame.header_size, frame is stream.last
        stop = min(frame.end.position, (stream.limit if is_last else None) or self._window.size)
        if not header.size or stop <= start or (stop < frame.end.position and not is_last):
            return None
        require = partial(workers.require, reserved=past_memory(header))
        try:
            require(memory := decoding_memory(header, frame.recipe))
            body = self._window.read(start, stop - start)
            require(memory := memory + undeclared_memory(header, body))
            job = decoding_job(frame, body, memory, self._supplies)
        except _UNREADABLE:
            return None
        if not (is_last and is_cut(header, body) and header.size <= self._cut_bytes_allowed):
            return job if len(body) == header.body_size else None
        self._cut_bytes_allowed -= header.size
        memory += salvaging_memory(header)
        if memory > self._resources.memlimit and len(body) == header.body_size:  # it may well be intact
            return job
        require(memory)
        return job._replace(function=salvage_block, memory=memory)

    def _live_frames(self, head: Frame) -> Iterator[tuple[Header, Bytes]]:
        """A live block, up to its first frame that is damaged."""
        block, parser, position = LiveBlock(), Parser(head.end), head.end.position
        body = self._window.read(head.mark.position + head.header_size, head.header.body_size)
        with suppress(*_UNREADABLE):
            yield head.header, block.decode(head.header, body, self._supplies.side_inputs(head.header, body))
            while (frame := parser.frame()) is None or frame.header.is_light:
                if frame is not None and (light_body := parser.body(frame)) is not None:
                    self._resources.progress.advance(frame.length)
                    yield frame.header, block.decode(frame.header, light_body, NO_SIDE_INPUTS)
                elif data := self._window.read(position, _LIGHT_STEP):
                    parser.feed(data)
                    position += len(data)
                else:
                    return
