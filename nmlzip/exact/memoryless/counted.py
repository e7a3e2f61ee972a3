"""Codes that send the exact counts, then the data.

NML weighs the counts by their Shtarkov mass and draws without replacement. The two-part code takes all counts as
equally likely, and then uses their frequencies for every symbol.
"""

from typing import Final

import numpy as np

from nmlzip.coding.coder import Decoder, Encoder
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.errors import DamagedError
from nmlzip.exact import common
from nmlzip.exact.alphabets import Alphabet, peek_alphabet, read_alphabet
from nmlzip.exact.memoryless.streams import Coder, code_nml_counts, draw
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, Method, SideInputs
from nmlzip.methods.registry import MethodId
from nmlzip.theory.lengths import Integers

MOST_SYMBOLS: Final = 1 << 20  # past this, the Shtarkov sums of bytes overflow a double
_METHODS: Final = {"nml": MethodId.NML, "two-part": MethodId.TWO_PART}


def memory(size: int, alphabet: Alphabet) -> int:
    """A few doubles a symbol for the weights of the counts. Refuses a size past the limit."""
    common.check_size(size << alphabet.shift, MOST_SYMBOLS)
    return (64 * size << alphabet.shift) + (8 << 20)


def encode(data: Bytes, name: str, alphabet: Alphabet, meter: Meter | None = None) -> Coded:
    encoder, symbols = Encoder(meter), alphabet.symbols(data)
    _code(encoder, name, alphabet, symbols, np.bincount(symbols, minlength=alphabet.size))
    return Coded(_METHODS[name], alphabet.recipe(), encoder.finish())


def _code(coder: Coder, name: str, alphabet: Alphabet, symbols: Bytes, counts: Integers) -> None:
    """Either direction. A decoder passes zeros, and finds the symbols filled in."""
    if alphabet.size > 1:
        counts = (code_nml_counts if name == "nml" else _code_uniform_counts)(coder, counts, len(symbols))
        draw(coder, symbols, counts, alphabet.shift, removed=name == "nml")


def _code_uniform_counts(coder: Coder, counts: Integers, n: int) -> Integers:
    """Counts are a row of `n` stars with a bar between symbols, and an urn makes all such rows equally likely."""
    bars = len(counts) - 1
    row = np.zeros(n + bars, np.uint8)
    row[(counts[:-1] + 1).cumsum() - 1] = 1
    draw(coder, row, np.array([n, bars], np.int64), 0, removed=True, is_data=False)
    places = np.flatnonzero(row)
    if len(places) != bars:
        raise DamagedError("a block's counts do not add up to its size")
    return np.diff(places, prepend=-1, append=len(row)) - 1


class Counted(Method):
    def __init__(self, name: str) -> None:
        self._name = name

    def describe(self, recipe: Reader) -> str:
        return self._name + peek_alphabet(recipe).suffix

    def memory(self, recipe: Reader, size: int) -> int:
        return memory(size, peek_alphabet(recipe))

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        alphabet = read_alphabet(body)
        common.check_size(size << alphabet.shift, MOST_SYMBOLS)
        symbols = np.zeros(size << alphabet.shift, np.uint8)
        _code(Decoder(body.rest()), self._name, alphabet, symbols, np.zeros(alphabet.size, np.int64))
        return alphabet.restore(symbols)


NML_METHOD = Counted("nml")
TWO_PART_METHOD = Counted("two-part")
