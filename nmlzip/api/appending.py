"""Add a stream to a file only where a reader will get to it."""

import io
import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any, Final

from nmlzip.api.reading import walk_frames
from nmlzip.api.sharing import lock, reopened, unlock
from nmlzip.api.transport import Window, can_seek, write_all
from nmlzip.container.header import MAGIC, FrameType, Header
from nmlzip.container.parser import Frame, Mark, Parser, cut_short
from nmlzip.container.remains import last_frame
from nmlzip.errors import DamagedError, NMLZipError

_WALKED_FRAMES: Final = 8  # then only the last is read, or a log that grows a stream at a time would get ever slower
_PATIENCE_SECONDS: Final = 10.0
_POLL_SECONDS: Final = 0.005


class Appender:
    """A sink for one stream. Its first write ends the stream before, if that stops at a whole frame.

    It raises where the file is damaged in any other way, and holds a lock from its first write until `release`.
    Unless `must_be_nml`, a file that starts as no stream does is the caller's business, and is not checked.
    """

    def __init__(self, sink: Any, *, must_be_nml: bool) -> None:
        self._sink, self._must_be_nml = sink, must_be_nml
        self._twin = reopened(sink)
        self._has_started = False
        self._checked: tuple[int, Frame] | None = None  # the file's size then, and its last frame
        try:
            # A stream that its writer has yet to finish is no damage.
            last = self._last_frame() if self._try_lock() else None
            self.follows_data = bool(last.end.decoded or last.header.place.offset) if last else self._is_past_start()
            self._unlock()
        except BaseException:
            self.drop()
            raise

    def write(self, data: bytes | memoryview) -> int:
        if not self._has_started:  # another writer may have come and gone since the file was opened
            self._wait_for_lock()
            if (last := self._last_frame()) and last.end.expected:
                write_all(self._sink, Header(FrameType.END, last.end.expected).pack())
            self._has_started = True
        write_all(self._sink, data)
        return len(data)

    def flush(self) -> None:
        if hasattr(self._sink, "flush"):
            self._sink.flush()

    def release(self) -> None:
        """Let the next writer in. The sink stays open."""
        try:
            if self._twin is not None and self._has_started:
                self.flush()
        finally:
            self.drop()

    def drop(self) -> None:
        if self._twin is not None:
            self._twin.close()

    def _is_past_start(self) -> bool:
        with suppress(AttributeError, OSError):
            return bool(self._sink.tell() if self._twin is None else os.fstat(self._twin.fileno()).st_size)
        return False

    def _last_frame(self) -> Frame | None:
        """None if there is nothing before the new stream, or it cannot be read."""
        file = self._twin or self._sink
        if self._twin is not None:
            self.flush()
        elif not (can_seek(file) and hasattr(file, "readable") and file.readable()):
            return None
        position = file.tell()
        try:
            size = file.seek(0, io.SEEK_END)
            file.seek(0)
            is_at_end = self._twin is not None or position == size
            if size and is_at_end and (self._must_be_nml or MAGIC.startswith(file.read(len(MAGIC)))):
                if self._checked is None or self._checked[0] != size:
                    self._checked = size, _checked_end(file)
                return self._checked[1]
            return None
        except NMLZipError as problem:
            kind = DamagedError if isinstance(problem, DamagedError) else NMLZipError
            raise kind(f"cannot append, since no reader would get to the new data: {problem}") from None
        finally:
            file.seek(position)

    def _wait_for_lock(self) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._try_lock():
            if time.monotonic() > deadline:
                raise OSError("cannot append while another writer is in the middle of its stream")
            time.sleep(_POLL_SECONDS)

    def _try_lock(self) -> bool:
        """True as well where there are no locks."""
        try:
            if self._twin is not None:
                lock(self._twin.fileno())
        except OSError as problem:
            return not isinstance(problem, BlockingIOError)
        return True

    def _unlock(self) -> None:
        with suppress(OSError):
            if self._twin is not None:
                unlock(self._twin.fileno())


def _checked_end(file: IO[bytes]) -> Frame:
    """The last frame of a file whose framing is sound, except that its last stream may lack the end marker."""
    file.seek(0)
    window = Window(file)
    *_, (count, frame) = enumerate(islice(_frames_from(Mark(), file, window.size), _WALKED_FRAMES), 1)
    if frame.end.position > window.size:
        raise cut_short()
    if count == _WALKED_FRAMES and (last := last_frame(window.read, window.size)):
        last = last._replace(mark=last.mark._replace(decoded=frame.end.decoded))
        if last.end.position == window.size:
            return last
        if last.header.is_live and frame.end.position < last.end.position < window.size:
            frame = last  # its light frames have no magic to be found by
    return deque(chain([frame], _frames_from(frame.end, file, window.size)), 1)[0]


def _frames_from(mark: Mark, file: IO[bytes], size: int) -> Iterator[Frame]:
    file.seek(mark.position)
    try:
        yield from walk_frames(file, parser := Parser(mark))
    except DamagedError:
        if parser.mark.expected is None or parser.mark.position != size:
            raise
