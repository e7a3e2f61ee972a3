"""The header that starts every frame, as docs/format.md specifies it."""

from binascii import crc_hqx
from enum import IntEnum
from typing import Final, NamedTuple
from zlib import crc32

from nmlzip.coding.fields import Reader, varint
from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.models.options import MAX_BLOCK_SIZE

MAGIC: Final = b"\x89NML"
VERSION: Final = 1
SHORTEST_HEADER: Final = 14
LONGEST_HEADER: Final = 47

_VERSION_SHIFT: Final = 3
_SHIFTED_FLAG: Final = 0b100
_KIND_MASK: Final = 0b011
_CHECK_START: Final = 0xFFFF


class FrameType(IntEnum):
    """A stream is one ONLY frame, or a FIRST, any number of NEXT, and an END."""

    ONLY = 0
    FIRST = 1
    NEXT = 2
    END = 3

    @property
    def opens(self) -> bool:
        return self <= FrameType.FIRST

    @property
    def closes(self) -> bool:
        return self in (FrameType.ONLY, FrameType.END)


class Place(NamedTuple):
    """Where a frame belongs. The defaults are the start of a stream."""

    offset: int = 0  # decoded bytes of its stream before it
    stream: int = 0  # the checksum of its stream's first block
    link: int = 0  # a CRC of the checksums of all the blocks before it


class Header(NamedTuple):
    """The defaults describe an empty block."""

    type: FrameType
    place: Place
    method: int = 0
    size: int = 0
    body_size: int = 0
    checksum: int = 0  # of the decoded bytes
    shifted: bool = False

    @property
    def stream(self) -> int:
        return self.checksum if self.type.opens else self.place.stream

    @property
    def next_place(self) -> Place:
        return Place(self.place.offset + self.size, self.stream, crc32(_word(self.checksum), self.place.link))

    def pack(self) -> bytes:
        fields = MAGIC + bytes([VERSION << _VERSION_SHIFT | _SHIFTED_FLAG * self.shifted | self.type])
        if not self.type.opens:
            fields += varint(self.place.offset) + _word(self.place.stream) + _word(self.place.link)
        fields += bytes([self.method]) + varint(self.size) + varint(self.body_size) + _word(self.checksum)
        return fields + _check(fields)


class Incomplete(Exception):
    """The header goes on past the bytes at hand."""


class _Fields(Reader):
    def take(self, count: int) -> memoryview:
        try:
            return super().take(count)
        except DamagedError:
            raise Incomplete from None

    def word(self) -> int:
        return int.from_bytes(self.take(4), "little")


def largest_body(size: int) -> int:
    """Exact codes may expand data, but even a 24-bit interval for every bit stays below this."""
    return 32 * size + (1 << 16) if size else 0


def unpack(data: bytes) -> tuple[Header, int]:
    """The header that `data` starts with, and its length. The caller has matched the magic."""
    fields = _Fields(data)
    fields.take(len(MAGIC))
    form = fields.byte()
    if form >> _VERSION_SHIFT != VERSION:
        raise UnsupportedError(f"format version {form >> _VERSION_SHIFT}")
    type = FrameType(form & _KIND_MASK)
    place = Place() if type.opens else Place(fields.varint(), fields.word(), fields.word())
    shifted = bool(form & _SHIFTED_FLAG)
    header = Header(type, place, fields.byte(), fields.varint(), fields.varint(), fields.word(), shifted)
    if _check(data[: fields.position]) != fields.take(2):
        raise DamagedError("a block's header fails its check")
    _validate(header)
    return header, fields.position


def _validate(header: Header) -> None:
    if header.size > MAX_BLOCK_SIZE:
        raise DamagedError(f"a block claims {header.size} bytes, and the format allows {MAX_BLOCK_SIZE >> 20} MiB")
    if header.body_size > largest_body(header.size):
        raise DamagedError("a block's body is too long for its size")
    if header.size:
        is_sound = header.type is not FrameType.END
    else:
        is_sound = header.type.closes and header == Header(header.type, header.place)
    if not is_sound:
        raise DamagedError("a block's header contradicts itself")


def _word(value: int) -> bytes:
    return value.to_bytes(4, "little")


def _check(fields: bytes) -> bytes:
    return crc_hqx(fields, _CHECK_START).to_bytes(2, "little")
