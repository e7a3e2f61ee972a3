"""Turn frames back into blocks."""

from collections import deque
from typing import Any, Final

from nmlzip.container.blocks import decode_block, decoding_memory
from nmlzip.container.header import Kind
from nmlzip.container.parser import Frame, Parser, located
from nmlzip.container.workers import Job, Resources, Workers
from nmlzip.errors import DamagedError, LimitError, NMLZipError
from nmlzip.models.base import Bytes

_SMALL_STREAM: Final = 1 << 18  # decoded sooner than a thread pool is imported and started


def decoding_job(frame: Frame, body: bytes, memory: int, predictor: Any) -> Job:
    return Job(decode_block, (frame.header, body, predictor), memory, frame.header.size, frame.length)


class StreamDecoder:
    """Decodes the frames that a parser finds. A fault in the framing waits until the blocks before it are out."""

    def __init__(
        self,
        parser: Parser,
        resources: Resources,
        predictor: Any,
        *,
        max_output: int | None = None,
        one_stream: bool = False,
    ) -> None:
        self.ended = False  # no more frames will be read
        self._parser, self._predictor = parser, predictor
        self._max_output, self._one_stream = max_output, one_stream
        self._progress = resources.progress
        self._workers: Workers[Bytes] = Workers(resources)
        self._positions: deque[int] = deque()
        self._memory: int | None = None  # of the parser's frame, once that is admitted
        self._fault: NMLZipError | None = None

    def advance(self) -> bool:
        """Start every block that has arrived and has room. Returns whether only input is lacking for the next."""
        try:
            while not self.ended:
                if not self._workers.has_room():
                    return False
                if (frame := self._parser.frame()) is None:
                    return True
                if self._memory is None:
                    self._memory = self._admit(frame)
                if not self._workers.has_room(self._memory):
                    return False
                if (body := self._parser.body(frame)) is None:
                    return True
                self._start(frame, body, self._memory)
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

    def _admit(self, frame: Frame) -> int:
        """Check what a header asks for, before its body is gathered. Returns the memory needed."""
        if self._max_output is not None and frame.end.decoded > self._max_output:
            raise LimitError(f"the data decodes to more than the limit of {self._max_output} bytes")
        if not frame.header.size:
            return 0
        try:
            memory = decoding_memory(frame.header, frame.recipe)
        except DamagedError as error:
            raise located(error, frame.mark.position) from None
        self._workers.require(memory)
        return memory

    def _start(self, frame: Frame, body: bytes, memory: int) -> None:
        header, self._memory = frame.header, None
        if header.size:
            is_small = header.kind is Kind.ONLY and header.size < _SMALL_STREAM
            self._workers.submit(decoding_job(frame, body, memory, self._predictor), worth_a_thread=not is_small)
            self._positions.append(frame.mark.position)
        else:
            self._progress.advance(frame.length)
        self.ended = self._one_stream and header.kind.closes
