"""The header that starts every frame, as docs/format.md specifies it."""

from binascii import crc_hqx
from enum import IntEnum
from typing import Final, NamedTuple
from zlib import crc32

from nmlzip.coding.fields import Reader, varint
from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.methods.registry import MethodId
from nmlzip.models.options import MAX_BLOCK_SIZE, MAX_WINDOW

MAGIC: Final = b"\x89NML"
VERSION: Final = 2  # a header without extras is written as version 1
SHORTEST_HEADER: Final = 14
SHORTEST_LIGHT_HEADER: Final = 6
LONGEST_HEADER: Final = 70

_VERSION_SHIFT: Final = 3
_SHIFTED_FLAG: Final = 0b100
_KIND_MASK: Final = 0b011
_HAS_WINDOW, _HAS_REFERENCE, _IS_LIVE = 1, 2, 4
_CHECK_START: Final = 0xFFFF
_LONG_BODY: Final = 0x80  # a light header's first byte is from 1 to this, and so is neither padding nor the magic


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


class Extras(NamedTuple):
    """What ties a block to bytes outside it."""

    window: int = 0  # so many bytes of the stream are kept, for blocks to copy from
    reference: int | None = None  # the number of the bytes that the stream was coded given
    capacity: int = 0  # of a live block: light frames may add to it, up to this size

    def pack(self) -> bytes:
        window, reference, capacity = self
        flags = _HAS_WINDOW * bool(window) | _HAS_REFERENCE * (reference is not None) | _IS_LIVE * bool(capacity)
        named = b"" if reference is None else _word(reference)
        return bytes([flags]) + varint(window) * bool(window) + named + varint(capacity) * bool(capacity)


NO_EXTRAS: Final = Extras()


class Header(NamedTuple):
    """The defaults describe an empty block."""

    type: FrameType
    place: Place
    method: int = 0
    size: int = 0
    body_size: int = 0
    checksum: int = 0  # of the decoded bytes
    shifted: bool = False
    extras: Extras = NO_EXTRAS
    is_light: bool = False  # it adds to a live block, and states only the two sizes and the checksum

    @property
    def stream(self) -> int:
        return self.checksum if self.type.opens else self.place.stream

    @property
    def next_place(self) -> Place:
        return Place(self.place.offset + self.size, self.stream, crc32(_word(self.checksum), self.place.link))

    @property
    def is_live(self) -> bool:
        return self.is_light or self.extras.capacity > 0

    def pack(self) -> bytes:
        if self.is_light:
            length = (
                bytes([self.body_size + 1]) if self.body_size + 1 < _LONG_BODY else b"\x80" + varint(self.body_size)
            )
            return length + varint(self.size) + _word(self.checksum)
        version, extras = (1, b"") if self.extras == NO_EXTRAS else (VERSION, self.extras.pack())
        fields = MAGIC + bytes([version << _VERSION_SHIFT | _SHIFTED_FLAG * self.shifted | self.type]) + extras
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

    def extras(self) -> Extras:
        flags = self.choice(2 * _IS_LIVE, "header form")
        window = self.varint(MAX_WINDOW) if flags & _HAS_WINDOW else 0
        reference = self.word() if flags & _HAS_REFERENCE else None
        return Extras(window, reference, self.varint(MAX_BLOCK_SIZE) if flags & _IS_LIVE else 0)


def largest_body(size: int) -> int:
    """Exact codes may expand data, but even a 24-bit interval for every bit stays below this."""
    return 32 * size + (1 << 16) if size else 0


def unpack(data: bytes) -> tuple[Header, int]:
    """The header that `data` starts with, and its length. The caller has matched the magic."""
    fields = _Fields(data)
    fields.take(len(MAGIC))
    form = fields.byte()
    if not 1 <= (version := form >> _VERSION_SHIFT) <= VERSION:
        raise UnsupportedError(f"format version {version}")
    type, shifted = FrameType(form & _KIND_MASK), bool(form & _SHIFTED_FLAG)
    extras = NO_EXTRAS if version == 1 else fields.extras()
    place = Place() if type.opens else Place(fields.varint(), fields.word(), fields.word())
    header = Header(type, place, fields.byte(), fields.varint(), fields.varint(), fields.word(), shifted, extras)
    if _check(data[: fields.position]) != fields.take(2):
        raise DamagedError("a block's header fails its check")
    _validate(header)
    return header, fields.position


def starts_light(data: bytes) -> bool:
    return bool(data) and 0 < data[0] <= _LONG_BODY


def unpack_light(data: bytes, place: Place, room: int) -> tuple[Header, int]:
    """Like `unpack`, for data that `starts_light`, where a live block has room for so many more bytes."""
    fields = _Fields(data)
    body_size = first - 1 if (first := fields.byte()) < _LONG_BODY else fields.varint()
    size = fields.varint(room)
    header = Header(FrameType.NEXT, place, MethodId.MIXER, size, body_size, fields.word(), is_light=True)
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
    if capacity := header.extras.capacity:
        if header.method != MethodId.MIXER:
            raise UnsupportedError(f"a live block of model number {header.method}")
        is_sound &= header.size <= capacity and not header.type.closes
    if not is_sound:
        raise DamagedError("a block's header contradicts itself")


def _word(value: int) -> bytes:
    return value.to_bytes(4, "little")


def _check(fields: bytes) -> bytes:
    return crc_hqx(fields, _CHECK_START).to_bytes(2, "little")
