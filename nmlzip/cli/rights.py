"""Give a new file its source's owner, times and rights, so that nobody can read it who could not read the source."""

import os
import struct
from contextlib import suppress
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


def set_metadata(descriptor: int, folder: str, like: Original | None) -> None:
    """Each step may be refused, by the file system or for lack of rights. The file then stays more private."""
    if os.name != "posix":
        return
    if like is None:
        with suppress(OSError):
            os.fchmod(descriptor, 0o666 & ~_UMASK & _handed_down(folder))
        return
    status = like.status
    group, other = _safe_rights(like)
    with suppress(OSError):
        os.utime(descriptor, ns=(status.st_atime_ns, status.st_mtime_ns))
    try:
        os.fchown(descriptor, -1, status.st_gid)
    except OSError:  # some who were in the file's group now count as others, and the reverse
        group = other = group & other
    with suppress(OSError):
        if _acl(descriptor):  # from the folder: the group's bits would switch its named users on
            os.removexattr(descriptor, _ACCESS_ACL)
        os.fchmod(descriptor, status.st_mode & 0o700 | group << 3 | other)
    with suppress(OSError):
        os.fchown(descriptor, status.st_uid, -1)  # last, since the file is then no longer ours to change


def _safe_rights(source: Original) -> tuple[int, int]:
    """For the group and for the others, what all of them have. With an ACL, the group's bits are only its mask."""
    mask, other = source.status.st_mode >> 3 & 7, source.status.st_mode & 7
    group = mask
    for tag, rights in _acl(source.descriptor):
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
    with suppress(AttributeError, OSError):
        return [(tag, rights) for tag, rights, _ in _ENTRY.iter_unpack(os.getxattr(file, name)[4:])]
    return []
