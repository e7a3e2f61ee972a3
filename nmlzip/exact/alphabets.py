"""How an exact code reads bytes as symbols, and how its recipe names that."""

import math
from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding.fields import Reader
from nmlzip.errors import DamagedError
from nmlzip.methods.base import Bytes, translate
from nmlzip.models.options import Options, ReportOptions

ALPHABETS: Final = ("bytes", "bits", "used")  # in the order of their numbers in a recipe
_EVERY_BYTE: Final = bytes(range(256))


class Alphabet(NamedTuple):
    name: str
    size: int
    values: bytes = b""  # of `used`: the byte that each symbol stands for, in rising order
    fresh_start: bool = False  # only in a report: the history before the start is not symbol 0, but unlike any symbol

    @property
    def shift(self) -> int:
        """A byte holds `1 << shift` symbols."""
        return 3 if self.name == "bits" else 0

    @property
    def symbol_bits(self) -> int:
        return (self.size - 1).bit_length()

    @property
    def deepest_context(self) -> int:
        """The most symbols that fit the 64 bits in which a coder keeps its context."""
        return 64 // max(self.symbol_bits, 1)

    @property
    def suffix(self) -> str:
        """What follows a model's name in listings."""
        return "" if self.name == "bytes" else f" {self.name}"

    def symbols(self, data: Bytes) -> Bytes:
        if self.name == "used":
            return translate(data, bytes.maketrans(self.values, _EVERY_BYTE[: self.size]))
        return np.unpackbits(data) if self.name == "bits" else data

    def restore(self, symbols: Bytes) -> Bytes:
        if self.name == "used":
            return translate(symbols, bytes.maketrans(_EVERY_BYTE[: self.size], self.values))
        return np.packbits(symbols) if self.name == "bits" else symbols

    def recipe(self) -> bytes:
        """Its number; for `used` also its size, and its rank among the sets of that size."""
        number = ALPHABETS.index(self.name)
        if self.name != "used":
            return bytes([number])
        rank = sum(math.comb(value, index + 1) for index, value in enumerate(self.values))
        return bytes([number, self.size - 1]) + rank.to_bytes(_rank_length(self.size), "little")

    @property
    def naming_bits(self) -> int:
        """What the recipe pays to say which values occur."""
        return 8 * (1 + _rank_length(self.size)) if self.name == "used" else 0


BYTES: Final = Alphabet("bytes", 256)
BITS: Final = Alphabet("bits", 2)


def settle_alphabet(name: str | None) -> str:
    if name is not None and name not in ALPHABETS:
        raise ValueError(f"there is no alphabet {name!r}; choose from {', '.join(ALPHABETS)}")
    return name or BYTES.name


def largest_alphabet(name: str | None) -> Alphabet:
    """The alphabet that limits and memory are planned for, before the data is seen."""
    return BITS if name == "bits" else BYTES


def choose_alphabet(name: str | None, data: Bytes) -> Alphabet:
    if name != "used":
        return largest_alphabet(name)
    unused = _EVERY_BYTE.translate(None, data.data)
    values = _EVERY_BYTE.translate(None, unused)
    return Alphabet(name, len(values), values)


def known_size(options: Options) -> int | None:
    """The size of an alphabet that the decoder is taken to know, as when a report reads a sequence."""
    return options.alphabet_size if isinstance(options, ReportOptions) else None


def is_known(options: Options) -> bool:
    return known_size(options) is not None


def alphabet_for(options: Options, data: Bytes) -> Alphabet:
    if not isinstance(options, ReportOptions) or (size := options.alphabet_size) is None:
        return choose_alphabet(options.alphabet, data)
    return Alphabet("used", size, _EVERY_BYTE[:size], bool(options.fresh_start))


def peek_alphabet(recipe: Reader) -> Alphabet:
    """Read as far as the name and size, which lie within a recipe's prefix."""
    name = ALPHABETS[recipe.choice(len(ALPHABETS), "alphabet number")]
    return Alphabet(name, recipe.byte() + 1) if name == "used" else largest_alphabet(name)


def read_alphabet(recipe: Reader) -> Alphabet:
    alphabet = peek_alphabet(recipe)
    if alphabet.name != "used":
        return alphabet
    rank = int.from_bytes(recipe.take(_rank_length(alphabet.size)), "little")
    if rank >= math.comb(256, alphabet.size):
        raise DamagedError("a block names an alphabet that does not exist")
    values: list[int] = []
    for value in reversed(range(256)):
        sets_below = math.comb(value, alphabet.size - len(values))
        if sets_below <= rank:
            values.append(value)
            rank -= sets_below
    return alphabet._replace(values=bytes(reversed(values)))


def _rank_length(size: int) -> int:
    return -(-(math.comb(256, size) - 1).bit_length() // 8)
