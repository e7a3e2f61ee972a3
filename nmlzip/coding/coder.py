"""Run a model's kernel in chunks, between it and the range coder.

A model's kernel is `code_chunk(coder, decoding, *arguments)`. It codes intervals with the steps in
`intervals.py` until the chunk is full, and returns how many of its bytes are done.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Final, Self

import numpy as np

from nmlzip.coding import watch
from nmlzip.coding.meter import Meter
from nmlzip.coding.ranges import PRECISION, new_encoder
from nmlzip.errors import DamagedError
from nmlzip.kernels.calling import Argument, Kernel
from nmlzip.kernels.request import Fixed
from nmlzip.kernels.state import Pointer, State, Struct

UNITS: Final = (1 << PRECISION) - 2  # what a model divides: the first and last unit belong to the outer symbols
CHUNK: Final = 1 << 13
SLACK: Final = 1 << 10  # how many more intervals or notes a kernel may add after the chunk is full
_ROOM: Final = CHUNK + SLACK

CODER: Final = Struct(
    count="i8",  # intervals in this chunk
    noted="i8",
    measuring="i8",
    range="i8",  # unsigned; 2**32 <= range between intervals
    point="i8",  # unsigned; below range unless the payload is damaged
    words_used="i8",
    words=Pointer("u4"),  # an interval uses at most one
    rows=Pointer("f4"),
    positions=Pointer("i4"),
    probabilities=Pointer("f8"),
    reserved=Pointer("i4"),
)
CODER_MEMORY: Final = 32 * _ROOM
_NOTES: Final = ("positions", "probabilities", "reserved")


class TwoWayKernel(Kernel):
    """It is told the direction as it runs. That costs it a branch or two, and saves users a second compilation."""


def _direction(kernel: Kernel, decoding: bool) -> Argument:
    return int(decoding) if isinstance(kernel, TwoWayKernel) else Fixed(decoding)


def _writer(is_measuring: bool) -> State:
    rows = np.empty(3 * (_ROOM + 1), np.float32)
    return (
        State(CODER, rows=rows, measuring=True, **dict.fromkeys(_NOTES, _ROOM))
        if is_measuring
        else State(CODER, rows=rows)
    )


def _chunks(coder: State, code_chunk: Callable[[], int], size: int) -> Iterator[None]:
    watcher, done = watch.current(), 0
    while done < size:
        watcher.check()
        coder["count"] = coder["noted"] = 0
        before, done = done, code_chunk()
        watcher.advance(done - before)
        yield


class Encoder:
    """One bitstream. Several kernels, or intervals computed in Python, may write to it in turn."""

    def __init__(self, meter: Meter | None = None) -> None:
        self._meter = meter
        self._encoder = new_encoder()
        self._coder = _writer(is_measuring=meter is not None)

    def run(self, kernel: Kernel, size: int, *arguments: Argument) -> None:
        """Call the kernel until it reports `size` bytes done."""
        coder = self._coder
        for _ in _chunks(coder, kernel.bind(coder, _direction(kernel, False), *arguments), size):
            rows = coder["rows"].reshape(-1, 3)[: coder["count"]]
            if len(rows):
                # Each interval is the middle one of three symbols, of which each is one unit wider than its share.
                self._encoder.encode(np.ones(len(rows), np.int32), rows)
            if self._meter is not None:
                notes = (coder[name][: coder["noted"]] for name in _NOTES)
                self._meter.add(rows[:, 1] + 1, *notes)

    def finish_trimmed(self) -> bytes:
        """Like `finish`, but the last word is rounded up within the final interval, and loses its low zero bytes."""
        lower, span = self._encoder.interval()
        payload = self.finish()
        last = int.from_bytes(payload[-4:], "little")
        room = (lower + span - 1 - (last << 32)) % (1 << 64) >> 32
        for dropped in 3, 2, 1:
            rounded = -(-last >> 8 * dropped)
            if last == (lower + 0xFFFFFFFF) >> 32 and rounded << 8 * dropped <= min(last + room, 0xFFFFFFFF):
                return payload[:-4] + rounded.to_bytes(4 - dropped, "little")
        return payload

    def finish(self) -> bytes:
        words = self._encoder.finish()
        del self._encoder  # the models' memory figures allow for two copies of the payload, not three
        payload: bytes = words.astype("<u4", copy=False).tobytes()
        return payload


class CutPayload(bytes):
    """The whole words that are left of a payload. A `Decoder` reads `filler` for the others, and does not complain.

    While every choice so far has come from real words, it shows its kernel's arguments to `follow` between chunks.
    If that returns true, the chunks shrink towards the cut, so that the last call comes just before it.
    """

    filler: int
    follow: Callable[[Sequence[Argument]], bool]
    is_read = False

    def __new__(cls, rest: memoryview, filler: int, follow: Callable[[Sequence[Argument]], bool]) -> Self:
        self = super().__new__(cls, rest[: len(rest) & ~3])
        self.filler, self.follow = filler, follow
        return self


class Decoder:
    """Reads what an `Encoder` wrote, given the same kernels in the same order."""

    def __init__(self, payload: bytes | memoryview) -> None:
        if len(payload) % 4:
            raise DamagedError("a block's payload is not a whole number of words")
        self._words = np.frombuffer(payload, "<u4")
        whole = payload.obj if isinstance(payload, memoryview) else payload
        self._cut = whole if isinstance(whole, CutPayload) else None
        self._filler = 0 if self._cut is None else self._cut.filler
        self._model: Sequence[Argument] = ()  # the first argument of the last run of a cut payload
        high, low = [*self._words[:2].tolist(), self._filler, self._filler][:2]
        self._coder = State(CODER, words=_ROOM + 1, range=-1, point=np.uint64(high << 32 | low).view(np.int64))
        self._used = 2

    def run(self, kernel: Kernel, size: int, *arguments: Argument) -> None:
        coder = self._coder
        self._refill()
        code_chunk = kernel.bind(coder, _direction(kernel, True), *arguments)
        if self._cut is not None:
            code_chunk = self._past_cut(self._cut, code_chunk, arguments)
        for _ in _chunks(coder, code_chunk, size):
            self._used += coder["words_used"]
            if self._used > len(self._words) + 2 and self._cut is None:  # the decoder reads two words ahead
                raise DamagedError("a block's payload ends before its data does")
            self._refill()

    def _past_cut(
        self, cut: CutPayload, code_chunk: Callable[[], int], arguments: Sequence[Argument]
    ) -> Callable[[], int]:
        coder, cut.is_read = self._coder, True
        # A second model may fill in bytes that the first has begun. Its very first choice must show that it guesses.
        if self._used > len(self._words) and self._model and self._model[0] is not arguments[0]:
            scale = coder["range"] % (1 << 64) >> PRECISION
            coder["point"] = np.uint64(scale * (UNITS if cut.filler else 1)).view(np.int64)
        self._model = arguments[:1]

        def code_short_chunk() -> int:
            words_left = len(self._words) - self._used
            if words_left >= 0 and cut.follow(arguments):
                coder["count"] = CHUNK - min(CHUNK, max(words_left, 1))  # an interval uses at most one word
            return code_chunk()

        return code_short_chunk

    def _refill(self) -> None:
        window = self._coder["words"]
        words = self._words[self._used : self._used + len(window)]
        window[: len(words)], window[len(words) :] = words, self._filler
        self._coder["words_used"] = 0


def untrimmed(payload: memoryview) -> bytes | memoryview:
    """The whole words that a payload from `finish_trimmed` stands for."""
    whole = len(payload) & ~3
    return payload if whole == len(payload) else b"".join([payload[:whole], bytes(-len(payload) % 4), payload[whole:]])


def encode(kernel: Kernel, size: int, *arguments: Argument, meter: Meter | None = None) -> bytes:
    """The payload of a model that has one kernel."""
    encoder = Encoder(meter)
    encoder.run(kernel, size, *arguments)
    return encoder.finish()


def decode(payload: bytes | memoryview, kernel: Kernel, size: int, *arguments: Argument) -> None:
    Decoder(payload).run(kernel, size, *arguments)


def rehearse(kernel: Kernel, size: int, *arguments: Argument, is_measuring: bool = True) -> None:
    """Run a kernel as an encoder would, but write nothing: for what it leaves in its own state."""
    coder = _writer(is_measuring)
    for _ in _chunks(coder, kernel.bind(coder, _direction(kernel, False), *arguments), size):
        pass
