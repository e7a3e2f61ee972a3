"""Unbuffered writing that copes with any descriptor, and names the file when it fails."""

import errno
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Final

STDIN: Final = 0
STDOUT: Final = 1
STDERR: Final = 2

_STANDARD: Final = {"stdin": STDIN, "stdout": STDOUT, "stderr": STDERR}
_INVALID: Final = errno.EINVAL, None


def descriptor_named(path: str) -> int | None:
    """The open descriptor that a name such as /dev/fd/3 stands for. Such a name is never replaced or removed."""
    folder, name = os.path.split(path)
    if name in _STANDARD and os.path.realpath(folder) == "/dev":
        return _STANDARD[name]
    if re.fullmatch("[0-9]{1,9}", name) and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
        return int(name)
    return None


def is_terminal(descriptor: int) -> bool:
    if sys.platform == "win32" and os.isatty(descriptor):  # as it says of NUL too
        from nmlzip import windows

        return windows.is_console(descriptor)
    return os.isatty(descriptor)


def is_broken_pipe(problem: Exception, descriptor: int) -> bool:
    """Whether a write failed for lack of a reader. Windows calls that an invalid argument."""
    if sys.platform == "win32" and isinstance(problem, OSError) and (problem.errno, problem.filename) == _INVALID:
        return stat.S_ISFIFO(os.fstat(descriptor).st_mode)
    return isinstance(problem, BrokenPipeError)


def write_text(sink: "Sink", text: bytes) -> None:
    """Text in the encoding of file names. A Windows console would take those bytes for its own code page."""
    if sys.platform == "win32" and is_terminal(sink.descriptor):
        with open(sink.descriptor, "wb", closefd=False) as console:  # Python converts UTF-8 for a console
            console.write(text)
    else:
        sink.write(text)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Make an `OSError` name the file that the user knows, not a descriptor or a temporary file."""
    try:
        yield
    except OSError as problem:
        problem.filename = name
        raise


class Sink:
    """Owns a descriptor, and writes all that it is given."""

    def __init__(self, descriptor: int, name: str) -> None:
        self.descriptor, self.name = descriptor, name

    def fileno(self) -> int:
        return self.descriptor

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        with blaming(self.name):
            while rest:
                try:
                    rest = rest[os.write(self.descriptor, rest) :]
                except BlockingIOError:
                    from nmlzip.api.transport import wait_for

                    wait_for([], [self.descriptor])
                except OSError as problem:
                    if is_broken_pipe(problem, self.descriptor):
                        raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
                    raise
        return size

    def close(self) -> None:
        """Network file systems may report a full disk only now."""
        with blaming(self.name):
            os.close(self.descriptor)
