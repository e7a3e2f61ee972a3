"""Unbuffered writing that copes with any descriptor, and names the file when it fails."""

import os
import re
import select
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Final

STDIN: Final = 0
STDOUT: Final = 1
STDERR: Final = 2

_STANDARD: Final = {"stdin": STDIN, "stdout": STDOUT, "stderr": STDERR}


def descriptor_named(path: str) -> int | None:
    """The open descriptor that a name such as /dev/fd/3 stands for. Such a name is never replaced or removed."""
    folder, name = os.path.split(path)
    if name in _STANDARD and os.path.realpath(folder) == "/dev":
        return _STANDARD[name]
    if re.fullmatch("[0-9]{1,9}", name) and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
        return int(name)
    return None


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
                    select.select([], [self.descriptor], [])
        return size

    def close(self) -> None:
        """Network file systems may report a full disk only now."""
        with blaming(self.name):
            os.close(self.descriptor)
