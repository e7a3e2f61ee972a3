"""The bytes that data is coded given: an older version, a sample, or a dictionary."""

import hashlib
import mmap
import os
import stat
from contextlib import suppress
from functools import lru_cache
from typing import Final

import numpy as np

from nmlzip.coding import watch
from nmlzip.errors import NMLZipError
from nmlzip.methods.base import Bytes, Primer, Ranges
from nmlzip.methods.dictionary import given_bytes

_LARGEST_READ: Final = 1 << 26  # a larger file is mapped, and so takes no memory of its own
_LARGEST_KEPT: Final = 1 << 23
_MOST_KEPT: Final = 4
_STEP: Final = 1 << 24


def signature(status: os.stat_result) -> tuple[int, ...]:
    """It changes whenever a file's content may have."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Reference:
    """It never changes, so threads can share it. A stream names it by `number`, the start of its SHA-256."""

    def __init__(self, file: Bytes, path: str | bytes | None = None, status: os.stat_result | None = None) -> None:
        self.path, self.status, self.data = path, status, given_bytes(file)
        hashed = hashlib.sha256()
        for start in range(0, len(file), _STEP):
            watch.current().check()
            hashed.update(file[start : start + _STEP].data)
        self._digest = hashed.digest()
        self.number = int.from_bytes(self._digest[:4], "big")

    @classmethod
    def read(cls, path: str | bytes, may_map: bool = True) -> "Reference":
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                return cls(np.frombuffer(file.read(), np.uint8))
            is_large = may_map and status.st_size > _LARGEST_READ
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if is_large else file.read()
        reference = cls(np.frombuffer(content, np.uint8), os.path.abspath(path), status)
        reference.check()
        return reference

    def check(self) -> None:
        """Raises if its file has changed since it was read: the result could not be decoded with that file."""
        if self.path is not None and self.status is not None:
            with suppress(OSError):
                if self._is_still(self.path, self.status):
                    return
            raise NMLZipError(f"the reference {os.fsdecode(self.path)} changed while it was in use")

    def _is_still(self, path: str | bytes, before: os.stat_result) -> bool:
        """New rights, a new link or a fresh copy of the same content must not end a long run."""
        now = os.stat(path)
        if signature(now) == signature(before):
            return True
        if not stat.S_ISREG(now.st_mode) or now.st_size != before.st_size:
            return False
        if now.st_size > _LARGEST_READ and os.path.samestat(now, before) and now.st_mtime_ns != before.st_mtime_ns:
            return False  # a map may have shown other bytes meanwhile
        with open(path, "rb") as file:
            if hashlib.file_digest(file, "sha256").digest() != self._digest:
                return False
        self.status = now
        return True

    def primer(self, ranges: Ranges) -> Primer:
        """The ranges are counted from its end."""
        size = len(self.data)
        pieces = [self.data[max(size + start, 0) : max(size + stop, 0)] for start, stop in ranges]
        if len(pieces) == 1:
            return Primer(pieces[0], (self._digest, len(pieces[0]), ranges[0][1]))
        return Primer(np.concatenate(pieces))


def of_file(path: str | bytes) -> Reference:
    """A small file is read once, for as long as it stays the same."""
    status = os.stat(path)
    is_kept = stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_KEPT
    return _kept_file(os.path.abspath(path), signature(status)) if is_kept else Reference.read(path)


def of_bytes(data: bytes | memoryview) -> Reference:
    """What the caller could still change is copied."""
    if isinstance(data, memoryview) and (not data.readonly or len(data) <= _LARGEST_KEPT):
        data = data.tobytes()
    return _kept_bytes(data) if len(data) <= _LARGEST_KEPT else Reference(np.frombuffer(data, np.uint8))


@lru_cache(_MOST_KEPT)
def _kept_file(path: str | bytes, _: tuple[int, ...]) -> Reference:
    return Reference.read(path)


@lru_cache(_MOST_KEPT)
def _kept_bytes(data: bytes) -> Reference:
    return Reference(np.frombuffer(data, np.uint8))
