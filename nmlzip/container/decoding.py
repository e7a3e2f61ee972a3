"""Turn frames back into blocks. Workers decode them side by side, and far copies are then made in order."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Final, NamedTuple, TypeAlias

from nmlzip.container.blocks import LiveBlock, Supplies, decode_block, decoding_memory, sources, undeclared_memory
from nmlzip.container.header import NO_EXTRAS, FrameType
from nmlzip.container.parser import Frame, Parser, located
from nmlzip.container.past import Held, Past, past_memory
from nmlzip.container.workers import Job, Resources, Workers
from nmlzip.errors import DamagedError, LimitError, NMLZipError
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Draft, Ranges

_SMALL_STREAM: Final = 1 << 18  # decoded sooner than a thread pool is imported and started

# For a frame, its sources and what is held: the earlier frames that must be decoded first, with their bodies.
Fetch: TypeAlias = Callable[[Frame, Ranges, Held], Iterator[tuple[Frame, bytes]]]


def decoding_job(frame: Frame, body: bytes, memory: int, supplies: Supplies) -> Job:
    header = frame.header
    return Job(decode_block, (header, body, supplies.side_inputs(header, body)), memory, header.size, frame.length)


class _Arrived(NamedTuple):
    frame: Frame
    body: bytes
    memory: int
    is_fetched: bool = False  # only for another block to copy from


class _Started(NamedTuple):
    frame: Frame
    past: Past | None
    is_fetched: bool


@contextmanager
def _locating(frame: Frame) -> Iterator[None]:
    try:
        yield
    except DamagedError as error:
        raise located(error, frame.mark.position) from None


class StreamDecoder:
    """Decodes the frames that a parser finds. A fault in the framing waits until the blocks before it are out.

    One that starts within a stream needs `fetch`, and may take over the `past` of another.
    """

    def __init__(
        self,
        parser: Parser,
        resources: Resources,
        supplies: Supplies,
        *,
        max_output: int | None = None,
        one_stream: bool = False,
        fetch: Fetch | None = None,
        past: Past | None = None,
    ) -> None:
        self.ended = False  # no more frames will be read
        self.past = past
        self._held = past.held if past else Held()  # once every block that has been started is done
        self._parser, self._supplies, self._fetch = parser, supplies, fetch
        self._max_output, self._one_stream = max_output, one_stream
        self._progress = resources.progress
        self._workers: Workers[Bytes | Draft] = Workers(resources)
        self._started: deque[_Started] = deque()
        self._live = LiveBlock()
        self._memory: int | None = None  # of the parser's frame, once that is admitted
        self._waiting: _Arrived | None = None  # until there is room for it
        self._behind: Iterator[_Arrived] = iter(())
        self._fault: NMLZipError | None = None

    def advance(self) -> bool:
        """Start every block that has arrived and has room. Returns whether only input is lacking for the next."""
        try:
            while not self.ended:
                if not self._workers.has_room():
                    return False
                if self._waiting is not None:
                    if not self._workers.has_room(self._waiting.memory):
                        return False
                    self._start(self._waiting)
                    self._waiting = next(self._behind, None)
                    continue
                if (frame := self._parser.frame()) is None:
                    return True
                if self._memory is None:
                    self._memory = self._admit(frame)
                if not self._workers.has_room(self._memory):
                    return False
                if (body := self._parser.body(frame)) is None:
                    return True
                self._memory, self._behind = None, self._with_sources(frame, body)
                self._waiting = next(self._behind)
        except NMLZipError as fault:
            self.ended, self._fault = True, fault
        return False

    def end_input(self) -> None:
        self.ended = True
        try:
            self._parser.finish()
        except NMLZipError as fault:
            self._fault = fault

    @property
    def pending(self) -> bool:
        """Whether `take` has a block to return, or a fault to raise."""
        return bool(self._started) or self._fault is not None

    @property
    def ready(self) -> bool:
        return self._workers.ready

    @property
    def peak_memory(self) -> int:
        return self._workers.peak_memory

    def take(self) -> memoryview:
        """Empty for a block that was only fetched."""
        if self._fault is not None and not self._started:
            raise self._fault
        frame, past, is_fetched = self._started.popleft()
        try:
            with _locating(frame):
                decoded = self._workers.take()
                data = decoded if past is None else past.complete(frame.header, decoded)
        finally:  # a reference that has changed is the cause of whatever else went wrong
            if reference := self._supplies.reference_for(frame.header):
                reference.check()
        assert not isinstance(data, Draft)
        return memoryview(b"") if is_fetched else data.data

    def stop(self) -> None:
        self._workers.stop()
        self._started.clear()
        self.past, self._waiting, self._behind, self._live = None, None, iter(()), LiveBlock()

    def _admit(self, frame: Frame, body: bytes | None = None) -> int:
        """Check what a frame asks for: before its body is gathered, and again with it. Returns the memory needed."""
        header = frame.header
        if self._max_output is not None and frame.end.decoded > self._max_output:
            raise LimitError(f"the data decodes to more than the limit of {self._max_output} bytes")
        if not header.size:
            return 0
        self._supplies.reference_for(header)
        with _locating(frame):
            memory = decoding_memory(header, frame.recipe)
            memory += 0 if body is None else undeclared_memory(header, body)
        self._workers.require(memory, reserved=past_memory(header))
        return memory

    def _with_sources(self, frame: Frame, body: bytes) -> Iterator[_Arrived]:
        header, arrived = frame.header, _Arrived(frame, body, self._admit(frame, body))
        if not header.size or header.is_live:
            return iter([arrived])
        with _locating(frame):
            wanted = sources(header, body)
        if not wanted and header.extras == NO_EXTRAS:
            self.past = None
        elif self.past is None or not self.past.serves(frame.end.stream_start, header):
            self.past, self._held = Past(frame.end.stream_start, header, self._supplies), Held()
        if self._fetch is None or not self._held.lacking(wanted):
            return iter([arrived])
        fetched = (_Arrived(*each, self._admit(*each), True) for each in self._fetch(frame, wanted, self._held))
        return chain(fetched, [arrived])

    def _start(self, arrived: _Arrived) -> None:
        frame, body, memory, is_fetched = arrived
        header, past = frame.header, None
        if not header.is_light:
            self._live = LiveBlock()
        if not header.size:
            self._progress.advance(frame.length)
        elif header.is_live:
            side = NO_SIDE_INPUTS if header.is_light else self._supplies.side_inputs(header, body)
            self._workers.submit_inline(Job(self._live.decode, (header, body, side), memory, header.size, frame.length))
        else:
            with _locating(frame):
                if past := self.past:
                    if self._held.lacking(sources(header, body)) or not past.serves(frame.end.stream_start, header):
                        raise DamagedError("a block copies from bytes that are missing, or beyond its window")
                    self._held = self._held.after(header)
                job = decoding_job(frame, body, memory, self._supplies)
            is_small = header.type is FrameType.ONLY and header.size < _SMALL_STREAM
            self._workers.submit(job._replace(weight=0) if is_fetched else job, worth_a_thread=not is_small)
        if header.size:
            self._started.append(_Started(frame, past, is_fetched))
        self.ended = self._one_stream and header.type.closes
