"""What a block tells its decoder about the mixer, and how it is written."""

from typing import Final, NamedTuple

from nmlzip.coding.fields import Reader, varint
from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.methods.mixer.network import Network, Structure
from nmlzip.methods.mixer.presets import PRESETS
from nmlzip.methods.mixer.state import MOST_SHALLOW_CONTEXTS, WAYS
from nmlzip.methods.mixer.vocabulary import Outline
from nmlzip.methods.shared.tree import Tree

MIN_TABLE_BITS: Final = 9
MAX_PERIOD: Final = 1 << 24

PLAIN_TREE: Final = Tree(ways=WAYS)  # a byte's top three bits, and then the other five
TEXT_TREE: Final = Tree(b"\n ,.aeiouybcdfghlmnprstw", ways=WAYS)
_TREES: Final = (PLAIN_TREE, TEXT_TREE)
_OWN_TREE, _VOCABULARY = 2, 3
_OWN_NETWORK: Final = 127
_TAKES_TURNS: Final = 0x10  # these two flags are in the first byte
_IS_PRIMED: Final = 0x80
_IS_PARTIAL: Final = 0x80  # and this one in the second


class Shape(NamedTuple):
    """What decides how much memory decoding takes. It lies within the first bytes of a recipe."""

    table_bits: int
    contexts: int
    selectors: int
    has_vocabulary: bool
    is_primed: bool

    @property
    def longest_primer(self) -> int:
        """Of more given bytes than this, the mixer learns only the last."""
        return 16 << self.table_bits if self.is_primed else 0

    def size_bits(self, capacity: int) -> int:
        """What the smaller tables go by. A primed mixer ignores the data's size, so that it serves any record."""
        return self.table_bits + 1 if self.is_primed else max((capacity - 1).bit_length(), 1)


class Recipe(NamedTuple):
    network: Network
    table_bits: int  # the table has 2**table_bits slots of 64 bytes
    spelling: Tree | Outline = PLAIN_TREE  # of bytes, or of a vocabulary's tokens
    takes_turns: bool = False  # several cursors instead of one
    period: int = 0
    preset: int | None = None  # the network is this one or its first part, with its starting weights; or spelled out
    is_primed: bool = False  # the mixer has first learned from the given bytes

    @property
    def shape(self) -> Shape:
        return Shape(self.table_bits, *self.network.shape, isinstance(self.spelling, Outline), self.is_primed)

    def pack(self) -> bytes:
        spelling, network, preset = self.spelling, self.network, self.preset
        form = (
            _VOCABULARY
            if isinstance(spelling, Outline)
            else _TREES.index(spelling)
            if spelling in _TREES
            else _OWN_TREE
        )
        first = (
            self.table_bits - MIN_TABLE_BITS | _TAKES_TURNS * self.takes_turns | form << 5 | _IS_PRIMED * self.is_primed
        )
        if preset is None:
            packed = bytes([first, _OWN_NETWORK]) + network.pack()
        elif network.shape == PRESETS[preset].shape:
            packed = bytes([first, preset])
        else:
            packed = bytes([first, preset | _IS_PARTIAL, *network.shape])
        if network.structure.has_period:
            packed += varint(self.period)
        return packed + spelling.pack() if form >= _OWN_TREE else packed

    @classmethod
    def unpack(cls, body: Reader, size: int) -> "Recipe":
        first, second = body.take(2)
        preset, form = _preset(second), first >> 5 & 3
        network = Network.unpack(body) if preset is None else PRESETS[preset].first(*_shape_of(second, body))
        _check_shape(*network.shape)
        period = body.varint(MAX_PERIOD) if network.structure.has_period else 0
        if network.structure is Structure.RECORDS and period < 2:
            raise DamagedError("a block's records are shorter than two bytes")
        if first & _IS_PRIMED and (form == _VOCABULARY or first & _TAKES_TURNS):
            raise UnsupportedError("a primed mixer with a vocabulary or several cursors")
        spelling = (
            Outline.unpack(body, size)
            if form == _VOCABULARY
            else Tree.unpack(body, WAYS)
            if form == _OWN_TREE
            else _TREES[form]
        )
        table_bits = MIN_TABLE_BITS + (first & 15)
        return cls(network, table_bits, spelling, bool(first & _TAKES_TURNS), period, preset, bool(first & _IS_PRIMED))


def _preset(second: int) -> int | None:
    number = second & ~_IS_PARTIAL
    if number >= len(PRESETS) and second != _OWN_NETWORK:
        raise UnsupportedError(f"the mixer's preset {number}")
    return None if second == _OWN_NETWORK else number


def _shape_of(second: int, rest: Reader) -> tuple[int, int]:
    if (preset := _preset(second)) is None:
        return Network.unpack_shape(rest)
    whole = PRESETS[preset].shape
    contexts, selectors = rest.bounded((1, min(whole[1], 1)), whole, "a preset") if second & _IS_PARTIAL else whole
    return contexts, selectors


def _check_shape(contexts: int, selectors: int) -> None:
    """Each size of shallow network has a kernel of its own, so a file may not ask for many."""
    if not selectors and contexts > MOST_SHALLOW_CONTEXTS:
        raise UnsupportedError(f"a shallow mixer with {contexts} contexts")


def peek_shape(prefix: Reader) -> Shape:
    first, second = prefix.take(2)
    has_vocabulary = first >> 5 & 3 == _VOCABULARY
    return Shape(MIN_TABLE_BITS + (first & 15), *_shape_of(second, prefix), has_vocabulary, bool(first & _IS_PRIMED))
