"""Push bytes through an encoder into a file object."""

from collections.abc import Iterable
from typing import Any, Final

from nmlzip.api.arguments import Data, byte_view
from nmlzip.api.transport import Sink, write_all
from nmlzip.api.turns import Turns
from nmlzip.container.encoding import StreamEncoder

_GATHERED: Final = 1 << 13


def write_pieces(sink: Sink, pieces: Iterable[bytes]) -> int:
    written = 0
    for piece in pieces:
        write_all(sink, piece)
        written += len(piece)
    return written


class Writer:
    """One stream on its way to a sink."""

    def __init__(self, encoder: StreamEncoder, sink: Any) -> None:
        self._encoder, self._sink = encoder, sink
        self._turns = Turns(encoder.stop)
        self._finished = False
        self._fed = self._flushed = 0
        self._short_writes = bytearray()  # gathered, since feeding the encoder line by line would be slow
        self._gather_below = _GATHERED  # 0 during a step that may fail, and so for good if it does

    @property
    def position(self) -> int:
        with self._turns.lock:
            return self._fed + len(self._short_writes)

    @property
    def holds_data(self) -> bool:
        """Whether anything was written since the last flush. It takes no lock."""
        return self._fed + len(self._short_writes) > self._flushed

    def write(self, data: Data) -> int:
        with self._turns.lock:
            if type(data) is bytes and len(self._short_writes) + len(data) < self._gather_below:
                self._short_writes += data
                return len(data)
            if self._finished:
                raise ValueError("I/O operation on closed file")
            with byte_view(data) as view:
                self._turns.run(self._write, view)
                return len(view)

    def flush(self) -> None:
        with self._turns.lock:
            if not self._finished:
                self._turns.run(self._flush)

    def finish(self) -> None:
        """After a failure there is no end marker, so the file reads as cut."""
        with self._turns.lock:
            is_due = not (self._finished or self._turns.failed)
            self._finished, self._gather_below = True, 0
            if is_due:
                self._turns.run(self._finish)

    def _write(self, data: memoryview) -> None:
        self._gather_below = 0
        self._feed(data)
        self._gather_below = _GATHERED

    def _flush(self) -> None:
        self._gather_below = 0
        self._feed(b"")
        write_pieces(self._sink, self._encoder.flush())
        if hasattr(self._sink, "flush"):
            self._sink.flush()
        self._flushed = self._fed
        self._gather_below = _GATHERED

    def _finish(self) -> None:
        self._feed(b"")
        write_pieces(self._sink, self._encoder.finish())

    def _feed(self, data: bytes | memoryview) -> None:
        earlier, self._short_writes = bytes(self._short_writes), bytearray()
        for piece in earlier, data:
            self._fed += len(piece)
            write_pieces(self._sink, self._encoder.feed(piece))
