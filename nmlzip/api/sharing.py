"""What an appender needs of the system: to know a file that is written at its end, to read it too, and to lock it."""

import os
import stat
import sys
from contextlib import suppress
from typing import IO, Any

if sys.platform == "win32":
    from nmlzip import windows

    lock, unlock = windows.lock, windows.unlock

    def _is_appending(descriptor: int) -> bool:
        """Windows keeps no flag for it: `>>` opens the file and moves to its end."""
        return os.lseek(descriptor, 0, os.SEEK_CUR) == os.fstat(descriptor).st_size

else:
    import fcntl

    def lock(descriptor: int) -> None:
        """Raises `BlockingIOError` if another has the lock."""
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)

    def _is_appending(descriptor: int) -> bool:
        return bool(fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_APPEND)


def writes_at_end(descriptor: int) -> bool:
    """Whether this is a regular file that was opened for appending."""
    return stat.S_ISREG(os.fstat(descriptor).st_mode) and _is_appending(descriptor)


def reopened(sink: Any) -> IO[bytes] | None:
    """The file that the sink appends to, for reading and with a lock of its own."""
    try:
        descriptor = sink.fileno()
    except (AttributeError, OSError):
        return None
    if sys.platform == "win32":
        with suppress(OSError):
            # Another writer may have moved the end since this one was opened.
            if writes_at_end(descriptor) or (os.path.isfile(descriptor) and "a" in str(getattr(sink, "mode", ""))):
                return open(windows.reopen(descriptor), "rb", buffering=0)
    elif writes_at_end(descriptor):
        for name in getattr(sink, "name", None), f"/dev/fd/{descriptor}":
            with suppress(OSError):
                if isinstance(name, str | bytes | os.PathLike) and os.path.samestat(
                    os.stat(name), os.fstat(descriptor)
                ):
                    return open(name, "rb", buffering=0)
    return None
