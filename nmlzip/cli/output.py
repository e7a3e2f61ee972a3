"""Write a file so that its name only ever holds the old content or all of the new."""

import errno
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Final

from nmlzip.cli import signals
from nmlzip.cli.rights import Audience, Original, set_metadata, set_times_by_name
from nmlzip.cli.streams import STDOUT, Sink, blaming, descriptor_named

STDOUT_NAME: Final = "(stdout)"
# Not derived from the final name, which may already be as long as a name can be.
TEMPORARY_NAME: Final = re.compile(r"\.nmlzip-[0-9a-f]{12}\.tmp")

_UNSUPPORTED: Final = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.ENOTTY, errno.EOPNOTSUPP}
_BINARY: Final = getattr(os, "O_BINARY", 0)

_temporaries: set[str] = set()
_creating = threading.RLock()


def _remove_temporaries() -> None:
    _creating.acquire()  # for good: the process is dying, and no thread may start another file
    for path in list(_temporaries):
        with suppress(OSError):
            os.unlink(path)


signals.last_steps.append(_remove_temporaries)


def already_exists(path: str) -> OSError:
    return FileExistsError(errno.EEXIST, "already exists; use -f to replace it", path)


def is_stream(path: str) -> bool:
    """Whether the name leads to a pipe, device or open descriptor, which must be written in place."""
    return path == "-" or descriptor_named(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def open_stream(path: str) -> Sink:
    descriptor = STDOUT if path == "-" else descriptor_named(path)
    name = STDOUT_NAME if descriptor == STDOUT else path
    with blaming(name):
        return Sink(os.open(path, os.O_WRONLY | _BINARY) if descriptor is None else os.dup(descriptor), name)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Sink]:
    """Write a file, whether or not it exists; or a pipe or device in place; or stdout for `-`."""
    path = os.fspath(path)
    with closing(open_stream(path)) if is_stream(path) else new_file(path, replace=True) as sink:
        yield sink


@contextmanager
def new_file(
    path: str, *, replace: bool, like: Original | Audience | None = None, durable: bool = False
) -> Iterator[Sink]:
    """A hidden file, also open for reading, that takes the name `path` if the block ends without an exception.

    It gets the metadata of `like`. If `durable`, both it and its name are on the disk by the end.
    """
    folder = os.path.dirname(path) or os.curdir
    temporary = os.path.join(folder, f".nmlzip-{os.urandom(6).hex()}.tmp")
    try:
        with closing(_create(temporary, path)) as sink:
            yield sink
            set_metadata(sink.descriptor, folder, like)
            if durable:
                with blaming(path):
                    _sync(sink.descriptor)
        set_times_by_name(temporary, like)
        with blaming(path):
            (os.replace if replace else _rename_if_free)(temporary, path)
            if durable:
                _sync_folder(folder)
    finally:
        with suppress(OSError):
            os.unlink(temporary)
        _temporaries.discard(temporary)


def _create(temporary: str, name: str) -> Sink:
    with _creating, blaming(name):
        _temporaries.add(temporary)
        if sys.platform == "win32":
            from nmlzip import windows

            return Sink(windows.create_removable(temporary), name)
        return Sink(os.open(temporary, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600), name)


def _rename_if_free(temporary: str, path: str) -> None:
    """Unlike a rename, a link fails if the name was taken during the run."""
    try:
        os.link(temporary, path)
    except OSError:
        if os.path.lexists(path):
            raise already_exists(path) from None
        os.replace(temporary, path)  # a file system without hard links, which each refuses in its own way


def _sync_folder(folder: str) -> None:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except PermissionError:  # a folder may be writable and not readable
        return
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


def _sync(descriptor: int) -> None:
    """On macOS, `fsync` only hands the data to the drive, which may keep it in its cache."""
    with _where_supported():
        os.fsync(descriptor)
    with suppress(ImportError), _where_supported():
        import fcntl

        if hasattr(fcntl, "F_FULLFSYNC"):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


@contextmanager
def _where_supported() -> Iterator[None]:
    try:
        yield
    except OSError as problem:
        if problem.errno not in _UNSUPPORTED:
            raise
