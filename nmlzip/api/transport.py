"""Read and write file objects of any kind: raw or buffered, seekable or a pipe, blocking or not."""

import io
import select
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Final, Protocol

READ_SIZE: Final = 1 << 20  # the most that is read at once, whatever a header claims
_PAUSE_SECONDS: Final = 0.005


class Source(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class Sink(Protocol):
    def write(self, data: Any, /) -> int | None: ...


def read_some(source: Any, size: int = READ_SIZE) -> bytes:
    """Up to `size` bytes, as soon as there are any. Empty only at the end."""
    size = min(size, READ_SIZE)
    # `read1` does not wait for all of them, but cannot tell the end from a dry non-blocking pipe.
    data = source.read1(size) if isinstance(source, io.BufferedReader) and not source.isatty() else None
    while not data and (data := source.read(size)) is None:
        wait_for([source], [])
    if isinstance(data, str):
        raise TypeError("the file must be opened in binary mode")
    return data or b""


def read_exactly(source: Any, size: int) -> bytes:
    """Fewer only at the end."""
    data = io.BytesIO()
    while data.tell() < size and data.write(read_some(source, size - data.tell())):
        pass
    return data.getvalue()


def read_pieces(source: Any) -> Iterator[bytes]:
    """The rest of the source, as it arrives."""
    while piece := read_some(source):
        yield piece


def wait_for(sources: list[Any], sinks: list[Any]) -> None:
    """Until a non-blocking file is worth another try. Windows can tell that only of a socket."""
    if sys.platform == "win32":
        time.sleep(_PAUSE_SECONDS)
    else:
        select.select(sources, sinks, [])


def has_input(source: Any, timeout: float) -> bool:
    """Whether a read would return at once. True where there is no telling."""
    if sys.platform == "win32":
        from nmlzip import windows

        with suppress(AttributeError, OSError, ValueError):
            if windows.is_dry_pipe(source.fileno()):
                time.sleep(timeout)
                return not windows.is_dry_pipe(source.fileno())
    try:
        return bool(select.select([source], [], [], timeout)[0])
    except (OSError, TypeError, ValueError):
        return True


def can_seek(source: Any) -> bool:
    return hasattr(source, "seekable") and bool(source.seekable())


def skip(source: Any, count: int) -> bool:
    """Move on by `count` bytes. Returns whether they were all there."""
    if count > 1 and can_seek(source):
        source.seek(count - 1, io.SEEK_CUR)
        count = 1
    while count and (data := read_some(source, count)):
        count -= len(data)
    return not count


def write_all(sink: Any, data: bytes | memoryview) -> None:
    while data:
        try:
            written = sink.write(data)
        except BlockingIOError as error:
            written = getattr(error, "characters_written", 0)
        if written is None:  # from a raw file that would block, or from an object that does not count
            written = 0 if isinstance(sink, io.RawIOBase) else len(data)
        if not written:
            wait_for([], [sink])
        data = memoryview(data)[written:]


class Window:
    """Random access to a seekable file, from where it stood."""

    def __init__(self, file: Any) -> None:
        self._file, self._origin = file, file.tell()
        file.seek(0, io.SEEK_END)
        self.size: int = file.tell() - self._origin

    def read(self, position: int, size: int) -> bytes:
        self._file.seek(self._origin + position)
        return read_exactly(self._file, size)
