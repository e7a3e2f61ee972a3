"""Decide what an input's symbols are: its bytes, or a sequence that it holds or spells out."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from mmap import mmap
from pickle import PickleBuffer
from typing import Any, Final, NamedTuple

import numpy as np

from nmlzip.api.arguments import byte_view
from nmlzip.api.transport import read_pieces
from nmlzip.exact.alphabets import settle_alphabet
from nmlzip.reporting.inputs import text
from nmlzip.reporting.inputs.symbols import Symbols, number_symbols
from nmlzip.reporting.inputs.tables import read_columns

UNITS: Final = ("chars", "words", "lines", "tosses")
_NAMED_SIZES: Final = {"bits": 2, "bytes": 256}
_OWN_BITS: Final = "As its own bits, eight from each byte, since it is not typed tosses. For a table, use --column."
_TYPED: Final = (
    "As bytes, although it looks like typed tosses, so the spelling and the separators count too. "
    "With --symbols tosses, only the tosses do."
)


class Reading(NamedTuple):
    """What the user said about the input."""

    column: str | None = None
    symbols: str | None = None  # one of UNITS
    encoding: str | None = None
    decimal: str | None = None
    alphabet: Any = None  # a name, or the symbols themselves
    alphabet_size: int | None = None
    has_coins: bool = False  # a class or a grid, which gives tosses

    @property
    def is_text(self) -> bool:
        return self.column is not None or self.symbols is not None

    def check(self) -> None:
        if self.symbols not in (None, *UNITS):
            raise ValueError(f"symbols must be one of {', '.join(UNITS)}, not {self.symbols!r}")
        if self.decimal is not None and self.column is None:
            raise ValueError("a decimal mark is for the numbers of a column; name one")
        if self.encoding is not None and not (self.is_text or self.has_coins):
            raise ValueError("an encoding is for text; name a column or the symbols too")
        if isinstance(self.alphabet, str):
            settle_alphabet(self.alphabet)
        if self.alphabet is not None and self.alphabet_size is not None:
            raise ValueError("give the alphabet or its size, not both")


class Stream(NamedTuple):
    """An input that is read as bytes, a piece at a time."""

    pieces: Iterable[bytes | memoryview]
    remark: str = ""


def read(data: Any, reading: Reading) -> tuple[Symbols | Stream, int | None]:
    """The input, and the size in bytes of a file or buffer that had to be read whole."""
    found, size = read_unstated(data, reading)
    return found if isinstance(found, Stream) else stated(found, reading), size


def read_unstated(data: Any, reading: Reading) -> tuple[Symbols | Stream, int | None]:
    """As `read`, but a sequence is not yet numbered in the alphabet that was stated."""
    reading.check()
    if isinstance(data, str):
        return _from_text(data, reading), len(data.encode(errors="replace"))
    if hasattr(data, "read") and not isinstance(data, mmap):  # that is a buffer too, as `compress` takes it
        return _from_bytes(read_pieces(data), reading)
    if is_bytes(data):
        return _from_bytes([byte_view(data)], reading)
    if reading.is_text:
        raise TypeError("a column or symbols are read from text or a file, and this is a sequence already")
    symbols = number_symbols(memoryview(data) if isinstance(data, array) else data)
    if symbols.is_array and _means_its_memory(symbols, reading):
        return Stream([byte_view(np.asarray(data))], "As the bytes in the array's memory."), None
    return symbols, None


def is_bytes(data: Any) -> bool:
    if isinstance(data, np.ndarray):
        return data.dtype.kind in "cmMV"  # these are neither integers nor labels
    if isinstance(data, memoryview):
        return data.format in ("B", "c") or np.asarray(data).dtype.kind not in "biuf"
    if hasattr(data, "__array__") or isinstance(data, array):
        return False
    try:
        return isinstance(data, PickleBuffer) or memoryview(data) is not None
    except TypeError:
        return False


def _means_its_memory(symbols: Symbols, reading: Reading) -> bool:
    """An array whose values do not fit the alphabet that was named can only mean its bits or bytes."""
    assert symbols.numbers is not None
    if isinstance(reading.alphabet, str):
        return reading.alphabet in _NAMED_SIZES and not symbols.are_whole_below(_NAMED_SIZES[reading.alphabet])
    is_unstated = reading.alphabet is None and reading.alphabet_size is None
    return is_unstated and reading.has_coins and symbols.numbers.itemsize == 1 and not symbols.are_whole_below(2)


def _from_bytes(pieces: Iterable[bytes | memoryview], reading: Reading) -> tuple[Symbols | Stream, int | None]:
    head, pieces = _peek(iter(pieces))
    is_typed = text.looks_like_tosses(head, reading.encoding)
    if is_typed and reading.has_coins and reading.alphabet is None and not reading.is_text:
        reading = reading._replace(symbols="tosses")
    if reading.is_text:
        content = b"".join(pieces)
        return _from_text(content, reading), len(content)
    if reading.alphabet_size is not None or not isinstance(reading.alphabet, str | None):
        content = b"".join(pieces)
        return replace(number_symbols(np.frombuffer(content, np.uint8)), is_array=False), len(content)
    if reading.has_coins:
        return Stream(pieces, _OWN_BITS if reading.alphabet is None else ""), None
    is_spelled_out = reading.alphabet == "bits" or len(set(head.rstrip())) > 2
    return Stream(pieces, _TYPED if is_typed and is_spelled_out else ""), None


def _peek(pieces: Iterator[bytes | memoryview]) -> tuple[bytes, Iterable[bytes | memoryview]]:
    taken, head = [], b""
    while len(head) < text.HEAD_BYTES and (piece := next(pieces, None)) is not None:
        taken.append(piece)
        head += piece[: text.HEAD_BYTES - len(head)]
    return head, chain(taken, pieces)


def _from_text(content: bytes | str, reading: Reading) -> Symbols:
    unit = reading.symbols or ("tosses" if reading.has_coins and reading.alphabet in (None, "bits") else None)
    if reading.column is not None:
        (column,) = read_columns(content, [reading.column], reading.encoding, reading.decimal)
        if unit is None:
            symbols = column.symbols()
        elif unit == "tosses":
            symbols = column.symbols().as_tosses()
        else:
            symbols = replace(text.split("\n".join(column.cells), unit), origin=f" from column {column.name!r}")
    elif isinstance(content, str):
        symbols = text.characters(content) if unit is None else text.split(text.tidy(content), unit)
    else:
        symbols = text.split(text.decode(content, reading.encoding), unit or "chars")
    return symbols


def stated(symbols: Symbols, reading: Reading) -> Symbols:
    alphabet = reading.alphabet_size if reading.alphabet is None else reading.alphabet
    if isinstance(alphabet, str):
        alphabet = _NAMED_SIZES.get(alphabet)
        if reading.has_coins and alphabet == 2:
            alphabet = None
    if alphabet is not None:
        symbols = symbols.stating(alphabet)
    return symbols.as_tosses() if reading.has_coins else symbols
