"""Tell data that was never compressed from a damaged stream, so that `-dcf` may copy it through."""

from nmlzip.api.transport import Source, read_some
from nmlzip.container.header import LONGEST_HEADER, MAGIC, Incomplete, unpack
from nmlzip.container.remains import find_frames
from nmlzip.errors import NMLZipError


class Peeked:
    """A source whose `start` has been read ahead: a header's length, and whatever else had arrived."""

    def __init__(self, source: Source) -> None:
        self._source, self.start = source, b""
        while len(self.start) < LONGEST_HEADER and (piece := read_some(source)):
            self.start += piece
        self._unread = memoryview(self.start)

    def read(self, size: int) -> bytes | None:
        piece, self._unread = self._unread[:size], self._unread[size:]
        return bytes(piece) or self._source.read(size)

    def fileno(self) -> int:
        """For asking whether a read would wait. There is none while it surely would not."""
        if self._unread:
            raise ValueError("data is at hand")
        return self._source.fileno()  # type: ignore[attr-defined]


def is_foreign(start: bytes) -> bool:
    """Whether data that starts so is no `.nml` file, nor one whose start is damaged."""
    if not start:
        return True
    if MAGIC.startswith(start) or sum(map(int.__eq__, MAGIC, start)) >= len(MAGIC) - 1 or _lacks_only_magic(start):
        return False
    # An archive may hold whole .nml files. A later block with no beginning, or zeros in place of a stream, is damage.
    frame = next(find_frames(lambda position, count: start[position : position + count], len(start)), None)
    return frame is None or (frame.header.type.opens and any(start[: frame.mark.position]))


def _lacks_only_magic(start: bytes) -> bool:
    try:
        unpack(MAGIC + start[len(MAGIC) : LONGEST_HEADER])
    except (NMLZipError, Incomplete):
        return False
    return True
