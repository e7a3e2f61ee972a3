"""A zip file's central directory, less what the members' own headers already say."""

import struct
from collections.abc import Iterator
from typing import Any, Final

from nmlzip.errors import DamagedError
from nmlzip.methods.packed.spans import LARGEST, Piece, SimpleCoding, xor

LOCAL, CENTRAL, DESCRIPTOR = b"PK\3\4", b"PK\1\2", b"PK\7\x08"
LOCAL_SIZE: Final = 30
ENTRY_SIZE: Final = 46
HAS_DESCRIPTOR: Final = 8
_SOUGHT: Final = 1 << 14  # how far into a member its descriptor is looked for
_LOCAL_FIELDS: Final = struct.Struct("<6xH18xHH")  # flags, and the lengths of the name and of the extra field
ENTRY_FIELDS: Final = struct.Struct("<20xI4xHHH8xI")  # packed size, three lengths, and the offset of the local header


class _Members:
    """Predicts each entry from the local header that it points to. `origin` is where the first lies in `before`."""

    def __init__(self, before: memoryview, origin: int) -> None:
        self._before, self._origin = before, origin
        self._base: int | None = None  # where an offset of 0 would lie
        self.offset = 0  # the likeliest for the next entry

    def translate(self, fields: Piece, is_masked: bool) -> tuple[bytes, memoryview]:
        """The fixed fields, masked or unmasked, and the member's name."""
        likeliest = (self.offset & 0xFFFFFFFF).to_bytes(4, "little")
        offset = int.from_bytes(xor(fields[-4:], likeliest) if is_masked else fields[-4:], "little")
        if self._base is None:
            self._base = self._origin - offset
        at, before = self._base + offset, self._before
        if not 0 <= at <= len(before) - LOCAL_SIZE:
            raise DamagedError("a zip directory points outside its block")
        flags, name_size, extra_size = _LOCAL_FIELDS.unpack_from(before, at)
        data = at + LOCAL_SIZE + name_size + extra_size
        sums: Piece = before[at + 14 : at + 26]
        if flags & HAS_DESCRIPTOR:
            start = bytes(before[data : data + _SOUGHT])
            sums = start.partition(DESCRIPTOR)[2][:12].ljust(12, b"\0")
        parts = CENTRAL, bytes(2), before[at + 4 : at + 14], sums, before[at + 26 : at + 28], bytes(12), likeliest
        result = xor(fields, b"".join(parts))
        packed_size = ENTRY_FIELDS.unpack(result if is_masked else fields)[0]
        self.offset = offset + data - at + packed_size + (16 if flags & HAS_DESCRIPTOR else 0)
        return result, before[at + LOCAL_SIZE :][:name_size]


class Directory(SimpleCoding):
    """Each entry's contents are its masked fixed fields, its extra field and its comment.

    The parameter is how far before the span the first entry's local header lies.
    """

    usual = (0,)
    largest = (LARGEST,)

    def open(self, span: memoryview, before: memoryview, *parameters: Any) -> Iterator[Piece]:
        members, at = _Members(before, len(before) - parameters[0]), 0
        while at + ENTRY_SIZE <= len(span):
            _, name_size, extra_size, comment_size, _ = ENTRY_FIELDS.unpack_from(span, at)
            masked, _ = members.translate(span[at : at + ENTRY_SIZE], is_masked=False)
            at += ENTRY_SIZE + name_size + extra_size + comment_size
            yield masked + span[at - extra_size - comment_size : at]

    def close(self, contents: memoryview, size: int, before: memoryview, *parameters: Any) -> Iterator[Piece]:
        members, at = _Members(before, len(before) - parameters[0]), 0
        while at + ENTRY_SIZE <= len(contents):
            fields, name = members.translate(contents[at : at + ENTRY_SIZE], is_masked=True)
            _, _, extra_size, comment_size, _ = ENTRY_FIELDS.unpack(fields)
            at += ENTRY_SIZE + extra_size + comment_size
            yield fields + name + contents[at - extra_size - comment_size : at]
        if at != size == len(contents):
            raise DamagedError("a zip directory ends inside an entry")
