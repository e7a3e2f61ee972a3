"""Turn bytes into the frames of one stream."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from nmlzip.container.blocks import Encoded, encode_block, encoding_memory, for_frame, for_worker
from nmlzip.container.header import Extras, FrameType, Header, Place
from nmlzip.container.workers import Job, Resources, Workers
from nmlzip.methods.base import Coded
from nmlzip.models import registry
from nmlzip.models.cutting import Block, Cutter
from nmlzip.models.options import Options

if TYPE_CHECKING:
    from nmlzip.methods.mixer.live import LiveMixer


class _Chain:
    """Gives a stream's blocks their headers, each linked to those before."""

    def __init__(self, options: Options) -> None:
        self._extras = Extras(options.window or 0, options.given and options.given.number)
        self._last: Header | None = None

    def header(self, encoded: Encoded, body_size: int, capacity: int = 0, is_light: bool = False) -> bytes:
        method, size, checksum, shifted, _, is_whole = encoded
        if self._last is not None:
            frame_type, place = FrameType.NEXT, self._last.next_place
        else:
            frame_type, place = FrameType.ONLY if is_whole else FrameType.FIRST, Place()
        extras = self._extras._replace(window=0, capacity=capacity) if is_whole or capacity else self._extras
        self._last = Header(frame_type, place, method, size, body_size, checksum, shifted, extras, is_light)
        return self._last.pack()

    def ending(self) -> bytes:
        if self._last is None:
            return Header(FrameType.ONLY, Place()).pack()
        return b"" if self._last.type.closes else Header(FrameType.END, self._last.next_place).pack()


class StreamSize:
    """The exact length of the stream that some blocks would make, found without keeping them."""

    def __init__(self, options: Options) -> None:
        self._chain = _Chain(options)
        self._frames = 0

    def add(self, size: int, coded: Coded, is_whole: bool) -> None:
        header = self._chain.header(Encoded(coded.method, size, 0, False, b"", is_whole), coded.size)
        self._frames += len(header) + coded.size

    @property
    def file_bytes(self) -> int:
        return self._frames + len(self._chain.ending())


class StreamEncoder:
    """`feed`, `flush` and `finish` are generators of the stream's next pieces, and must be run to their end."""

    def __init__(self, options: Options, resources: Resources) -> None:
        """The options must be settled."""
        self._options, self._model = options, registry.model(options.model)
        self._block_size = cast(int, options.block_size)
        self._cutter = self._model.cutter(options)
        self._chain = _Chain(options)
        self._workers: Workers[Encoded] = Workers(resources)
        self._live: LiveMixer | None = None  # of the last block, while light frames may add to it

    def feed(self, data: bytes | memoryview) -> Iterator[bytes]:
        for block in self._cutter.feed(data):
            yield from self._submit(block)
            del block  # or it would stay in memory beside the next
        while self._workers.ready:
            yield from self._frame()

    def flush(self) -> Iterator[bytes]:
        """Every frame for the input so far. The stream goes on."""
        return self._drain(is_end=False)

    def finish(self) -> Iterator[bytes]:
        yield from self._drain(is_end=True)
        self.stop()
        yield self._chain.ending()

    def stop(self) -> None:
        """Free the threads, the window and the unfinished block."""
        self._workers.stop()
        self._cutter, self._live = Cutter(self._block_size), None

    def _drain(self, is_end: bool) -> Iterator[bytes]:
        live = None
        if self._cutter and (self._live is not None or not is_end):
            self._workers.require(encoding_memory(self._options, len(self._cutter)), reserved=self._block_size)
            live = self._model.live(self._cutter.waiting(), self._options, self._live)
        if live is None:
            for block in self._cutter.drain(is_end=is_end):
                yield from self._submit(block)
        while self._workers:
            yield from self._frame()
        if live is not None:
            yield self._live_frame(live)

    def _live_frame(self, live: "LiveMixer") -> bytes:
        """In one piece, so that a kill cannot come between its header and its body."""
        is_light, self._live, data = live is self._live, live, self._cutter.take()
        encoded = for_frame(data, live.encode(data), may_shift=not is_light)
        self._check_reference()
        return self._chain.header(encoded, len(encoded.body), self._block_size, is_light) + encoded.body

    def _submit(self, block: Block) -> Iterator[bytes]:
        size, workers, self._live = len(block.data), self._workers, None
        memory = encoding_memory(self._options, size, block.growth)
        workers.require(memory, self._cutter.memory(block), usual=self._model.usual_memory(self._options, memory))
        while not workers.has_room(memory):
            yield from self._frame()
        job = Job(encode_block, (block, for_worker(self._options)), memory, size, size)
        workers.submit(job, worth_a_thread=not block.is_whole)
        while workers.ready or not workers.has_room():
            yield from self._frame()

    def _frame(self) -> tuple[bytes, bytes]:
        encoded = self._workers.take()
        self._check_reference()
        return self._chain.header(encoded, len(encoded.body)), encoded.body

    def _check_reference(self) -> None:
        if self._options.given is not None:
            self._options.given.check()
