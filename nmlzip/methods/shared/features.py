"""What a mixer's contexts can look at, and how a recipe spells a context."""

from enum import IntEnum, IntFlag
from typing import Final, NamedTuple

MAX_FIELDS: Final = 64


class Feature(IntEnum):
    """What a context may look at besides the last eight bytes. The numbers are part of the format."""

    NONE = 0
    GUESS = 1  # the byte that the match predicts
    TRUST = 2  # how far that guess is trusted
    ALIGNMENT = 3  # the position modulo 4
    COARSE = 4  # the high halves of the last four bytes
    FAR = 5  # bytes 9 to 14
    WORD = 6
    WORD_1 = 7  # the word before
    WORD_2 = 8
    UP = 9  # the byte in this column of the previous line
    COLUMN = 10
    LINE_START = 11  # the line's first byte that is not blank
    KEY = 12  # the line's first word
    KEY_ABOVE = 13  # that of the previous line
    NESTING = 14  # the open bracket and the last punctuation
    PUNCTUATION = 15
    SHAPE = 16  # the text with each run of letters or digits shrunk to its class
    AFTER_1 = 17  # what followed the last byte on earlier occasions
    AFTER_2 = 18
    # These four depend on the recipe's Structure.
    PLACE = 19
    SPOT = 20
    BEFORE = 21
    AROUND = 22
    # Only a deep network has these.
    RECENT_GUESS = 23  # the byte that the second match predicts
    SEEN = 24  # how many contexts have occurred before; known only to the upper layers


class Parser(IntFlag):
    """Groups of features; a group that no context uses is not computed."""

    WORDS = 1
    LINES = 2
    SYNTAX = 4
    FOLLOWERS = 8
    RECORDS = 16
    FIELDS = 32
    X86 = 64
    STATELESS = 128
    ARM64 = 256


class Letter(IntEnum):
    """Classes of bytes."""

    OTHER = 0
    LETTER = 1
    DIGIT = 2
    BLANK = 3
    OPEN = 4
    CLOSE = 5


class Context(NamedTuple):
    """Some of the last eight bytes (bit 0 is the newest), and up to two features."""

    bytes_back: int = 0
    first: int = Feature.NONE
    second: int = Feature.NONE


def parse_contexts(text: str) -> tuple[Context, ...]:
    """Read `12 3+word`: contexts apart, their parts joined by `+`, and a digit for each byte back. `0` is no byte."""

    def context(parts: list[str]) -> Context:
        digits = "".join(part for part in parts if part.isdigit())
        features = (Feature[part.upper()] for part in parts if not part.isdigit())
        return Context(sum(1 << int(digit) >> 1 for digit in digits), *features)

    return tuple(context(word.split("+")) for word in text.split())


LETTERS: Final = {
    Letter.LETTER: bytes([*range(ord("A"), ord("Z") + 1), *range(ord("a"), ord("z") + 1), *range(128, 256)]),
    Letter.DIGIT: b"0123456789",
    Letter.BLANK: b" \t",
    Letter.OPEN: b"([{<",
    Letter.CLOSE: b")]}>",
}


def byte_mask(bytes_back: int) -> int:
    """Widen each of the low 8 bits to a byte."""
    return int.from_bytes(bytes(255 * (bytes_back >> back & 1) for back in range(8)), "little", signed=True)
