"""A dictionary file: text for a mixer to learn from, behind a header that names and checks it."""

from typing import Final
from zlib import crc32

from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.methods.base import Bytes

MAGIC: Final = b"\x89NMD\r\n\x1a\n"
VERSION: Final = 1
HEADER_SIZE: Final = len(MAGIC) + 5


def write_dictionary(text: bytes) -> bytes:
    return MAGIC + bytes([VERSION]) + crc32(text).to_bytes(4, "little") + text


def given_bytes(file: Bytes) -> Bytes:
    """A dictionary's text, or else the whole of any other file."""
    header = file[:HEADER_SIZE].tobytes()
    if not header.startswith(MAGIC):
        return file
    if len(header) == HEADER_SIZE and header[len(MAGIC)] != VERSION:
        raise UnsupportedError(f"dictionary version {header[len(MAGIC)]}")
    if header[len(MAGIC) + 1 :] != crc32(file[HEADER_SIZE:].data).to_bytes(4, "little"):
        raise DamagedError("the dictionary is damaged or cut short: it fails its checksum")
    return file[HEADER_SIZE:]
