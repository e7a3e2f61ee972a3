"""Turn frames back into blocks."""

from collections import deque
from typing import Final

from nmlzip.container.blocks import decode_block, decoding_memory, undeclared_memory
from nmlzip.container.header import FrameType
from nmlzip.container.parser import Frame, Parser, located
from nmlzip.container.workers import Job, Resources, Workers
from nmlzip.errors import DamagedError, LimitError, NMLZipError
from nmlzip.methods.base import Bytes, SideInputs

_SMALL_STREAM: Final = 1 << 18  # decoded sooner than a thread pool is imported and started


def decoding_job(frame: Frame, body: bytes, memory: int, side: SideInputs) -> Job:
    return Job(decode_block, (frame.header, body, side), memory, frame.header.size, frame.length)


class StreamDecoder:
    """Decodes the frames that a parser finds. A fault in the framing waits until the blocks before it are out."""

    def __init__(
        self,
        parser: Parser,
        resources: Resources,
        side: SideInputs,
        *,
        max_output: int | None = None,
        one_stream: bool = False,
    ) -> None:
        self.ended = False  # no more frames will be read
        self._parser, self._side = parser, side
        self._max_output, self._one_stream = max_output, one_stream
        self._progress = resources.progress
        self._workers: Workers[Bytes] = Workers(resources)
        self._positions: deque[int] = deque()
        self._memory: int | None = None  # of the parser's frame, once that is admitted
        self._waiting: tuple[Frame, bytes, int] | None = None  # a whole frame, until there is room for it
        self._fault: NMLZipError | None = None

    def advance(self) -> bool:
        """Start every block that has arrived and has room. Returns whether only input is lacking for the next."""
        try:
            while not self.ended:
                if not self._workers.has_room():
                    return False
                if self._waiting is not None:
                    if not self._workers.has_room(self._waiting[2]):
                        return False
                    self._start(*self._waiting)
                    continue
                if (frame := self._parser.frame()) is None:
                    return True
                if self._memory is None:
                    self._memory = self._admit(frame)
                if not self._workers.has_room(self._memory):
                    return False
                if (body := self._parser.body(frame)) is None:
                    return True
                self._waiting = frame, body, self._admit(frame, body)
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
        return bool(self._positions) or self._fault is not None

    @property
    def ready(self) -> bool:
        return self._workers.ready

    @property
    def peak_memory(self) -> int:
        return self._workers.peak_memory

    def take(self) -> memoryview:
        if self._fault is not None and not self._positions:
            raise self._fault
        position = self._positions.popleft()
        try:
            return self._workers.take().data
        except DamagedError as error:
            raise located(error, position) from None

    def stop(self) -> None:
        self._workers.stop()

    def _admit(self, frame: Frame, body: bytes | None = None) -> int:
        """Check what a frame asks for: before its body is gathered, and again with it. Returns the memory needed."""
        if self._max_output is not None and frame.end.decoded > self._max_output:
            raise LimitError(f"the data decodes to more than the limit of {self._max_output} bytes")
        if not frame.header.size:
            return 0
        try:
            memory = decoding_memory(frame.header, frame.recipe)
            memory += 0 if body is None else undeclared_memory(frame.header, body)
        except DamagedError as error:
            raise located(error, frame.mark.position) from None
        self._workers.require(memory)
        return memory

    def _start(self, frame: Frame, body: bytes, memory: int) -> None:
        header, self._memory, self._waiting = frame.header, None, None
        if header.size:
            is_small = header.type is FrameType.ONLY and header.size < _SMALL_STREAM
            self._workers.submit(decoding_job(frame, body, memory, self._side), worth_a_thread=not is_small)
            self._positions.append(frame.mark.position)
        else:
            self._progress.advance(frame.length)
        self.ended = self._one_stream and header.type.closes
