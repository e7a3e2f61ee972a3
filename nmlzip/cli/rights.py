"""Give a new file its source's owner, times and rights, so that nobody can read it who could not read the source."""

import os
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

_ACCESS_ACL: Final = "system.posix_acl_access"
_DEFAULT_ACL: Final = "system.posix_acl_default"
# Linux keeps an ACL as a version of four bytes, and then a tag, rights and an ID for each entry.
_ENTRY: Final = struct.Struct("<HHI")
_NAMED_USER, _GROUP, _NAMED_GROUP, _MASK, _OTHER = 0x02, 0x04, 0x08, 0x10, 0x20

_UMASK: Final = os.umask(0o077)  # setting it is the only way to read it
os.umask(_UMASK)


class Original(NamedTuple):
    """A file that lends its metadata."""

    status: os.stat_result
    descriptor: int


class Audience:
    """Those who can read every one of some files. Unless that is everybody, it is only the owner."""

    def __init__(self) -> None:
        self.is_everybody = True
        self._open_folders: set[str] = set()

    def narrow(self, path: str, descriptor: int) -> None:
        self.is_everybody = self.is_everybody and _is_for_all(descriptor, os.R_OK)
        for folder in map(str, Path(os.path.realpath(path)).parents if self.is_everybody else ()):
            if folder in self._open_folders:
                break
            self.is_everybody &= _is_for_all(folder, os.X_OK)
            self._open_folders.add(folder)


def _is_for_all(file: int | str, right: int) -> bool:
    return all(rights & right for rights in _safe_rights(os.stat(file), file))


def set_metadata(descriptor: int, folder: str, like: Original | Audience | None) -> None:
    """Each step may be refused, by the file system or for lack of rights. The file then stays more private."""
    if sys.platform == "win32":  # a new file has its folder's rights, as after `copy`
        return
    if not isinstance(like, Original):
        with suppress(OSError):
            mode = 0o666 if like is None or like.is_everybody else 0o600
            os.fchmod(descriptor, mode & ~_UMASK & _handed_down(folder))
        return
    status = like.status
    group, other = _safe_rights(*like)
    with suppress(OSError):
        os.utime(descriptor, ns=(status.st_atime_ns, status.st_mtime_ns))
    try:
        os.fchown(descriptor, -1, status.st_gid)
    except OSError:  # some who were in the file's group now count as others, and the reverse
        group = other = group & other
    with suppress(OSError):
        # An ACL from the folder: the group's bits would switch its named users on.
        if sys.platform == "linux" and _acl(descriptor):
            os.removexattr(descriptor, _ACCESS_ACL)
        os.fchmod(descriptor, status.st_mode & 0o700 | group << 3 | other)
    with suppress(OSError):
        os.fchown(descriptor, status.st_uid, -1)  # last, since the file is then no longer ours to change


def set_times_by_name(path: str, like: Original | Audience | None) -> None:
    """For Windows, where Python cannot set them through a descriptor. The file must have been closed."""
    if sys.platform == "win32" and isinstance(like, Original):
        with suppress(OSError):
            os.utime(path, ns=(like.status.st_atime_ns, like.status.st_mtime_ns))


def _safe_rights(status: os.stat_result, file: int | str) -> tuple[int, int]:
    """For the group and for the others, what all of them have. With an ACL, the group's bits are only its mask."""
    mask, other = status.st_mode >> 3 & 7, status.st_mode & 7
    group = mask
    for tag, rights in _acl(file):
        if tag in (_GROUP, _NAMED_USER):  # a named user may be in the group
            group &= rights
        if tag in (_NAMED_USER, _NAMED_GROUP):
            other &= rights & mask
    return group, other


def _handed_down(folder: str) -> int:
    """The most that a folder's default ACL lets a new file's mode be."""
    rights = dict(_acl(folder, _DEFAULT_ACL))
    return 0o700 | rights.get(_MASK, rights.get(_GROUP, 7)) << 3 | rights.get(_OTHER, 7)


def _acl(file: int | str, name: str = _ACCESS_ACL) -> list[tuple[int, int]]:
    """The tag and rights of each entry. Empty where there is no ACL."""
    if sys.platform == "linux":
        with suppress(OSError):
            return [(tag, rights) for tag, rights, _ in _ENTRY.iter_unpack(os.getxattr(file, name)[4:])]
    return []
