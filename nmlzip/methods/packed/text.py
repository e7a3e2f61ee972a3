"""Bytes that are spelled as text, and text that is spelled in 16-bit units."""

import binascii
import codecs
from collections.abc import Iterator
from typing import Any, Final

from nmlzip.errors import DamagedError
from nmlzip.methods.packed.spans import LARGEST, PIECE, Piece, SimpleCoding

STANDARD, URL_SAFE, ESCAPED = range(3)  # the alphabets of base64; the last writes its slash as JSON may
LONGEST_SEPARATOR: Final = 32
_FROM_URL_SAFE: Final = bytes.maketrans(b"-_", b"+/")
_TO_URL_SAFE: Final = bytes.maketrans(b"+/", b"-_")


class Base64(SimpleCoding):
    """The contents are the separator of the lines, and then the decoded bytes. Padding is no part of the span.

    The parameters are the alphabet; the separator's length; the digits of a line, or 0 for one line; how many fewer the
    first line has; and how many digits are missing from the first and from the last group of four.
    """

    usual = (STANDARD, 0, 0, 0, 0, 0)
    largest = (ESCAPED, LONGEST_SEPARATOR, LARGEST, LARGEST, 3, 3)
    growth = 2  # only by a few bytes, with a long separator

    def open(self, span: memoryview, before: memoryview, *parameters: Any) -> Iterator[Piece]:
        alphabet, separator_size, width, indent, head, tail = parameters
        text = bytes(span).replace(b"\\/", b"/") if alphabet == ESCAPED else bytes(span)
        yield (separator := text[width - indent :][:separator_size])
        digits = text.replace(separator, b"").translate(_FROM_URL_SAFE if alphabet == URL_SAFE else None)
        yield binascii.a2b_base64(b"".join([b"A" * head, digits, b"A" * tail, b"=="]))

    def close(self, contents: memoryview, size: int, before: memoryview, *parameters: Any) -> Iterator[Piece]:
        alphabet, separator_size, width, indent, head, tail = parameters
        if separator_size > size or indent >= max(width, 1):
            raise DamagedError("a span of base64 has impossible lines")
        separator, decoded = bytes(contents[:separator_size]), contents[separator_size:]
        if len(contents) < size:
            decoded = decoded[: len(decoded) // 3 * 3]
        stop, room = -(-4 * (size - separator_size) // 3) - tail, width - indent
        for at in range(0, len(decoded), PIECE):
            text = binascii.b2a_base64(decoded[at : at + PIECE], newline=False)
            text = text[: max(stop - at // 3 * 4, 0)][0 if at else head :]
            if width:
                lines = [text[:room], *(text[start : start + width] for start in range(room, len(text), width))]
                room = (width if len(lines) > 1 else room) - len(lines[-1])
                text = separator.join(lines)
            if alphabet != STANDARD:
                text = text.translate(_TO_URL_SAFE) if alphabet == URL_SAFE else text.replace(b"/", b"\\/")
            yield text


class Utf16(SimpleCoding):
    """The contents are the same text in UTF-8, lone surrogates included. The parameter is 1 for big-endian units."""

    usual = (0,)
    largest = (1,)
    growth = 2
    _ENCODINGS: Final = ("utf-16-le", "utf-16-be")

    def open(self, span: memoryview, before: memoryview, *parameters: Any) -> Iterator[Piece]:
        yield str(span, self._ENCODINGS[parameters[0]], "surrogatepass").encode("utf-8", "surrogatepass")

    def close(self, contents: memoryview, size: int, before: memoryview, *parameters: Any) -> Iterator[Piece]:
        decoder = codecs.getincrementaldecoder("utf-8")("surrogatepass")
        for at in range(0, len(contents), PIECE):
            try:
                text = decoder.decode(contents[at : at + PIECE], final=at + PIECE >= len(contents) == size)
            except UnicodeDecodeError:
                raise DamagedError("the contents of a span of UTF-16 are not UTF-8") from None
            yield text.encode(self._ENCODINGS[parameters[0]], "surrogatepass")
