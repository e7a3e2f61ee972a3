"""What a block tells its decoder about the mixer."""

from enum import IntEnum
from typing import Final, NamedTuple

from nmlzip.coding.fields import Reader
from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.methods.legacy.mixer.network import Network
from nmlzip.methods.legacy.mixer.presets import PRESETS
from nmlzip.methods.shared.tree import HALVES, TEXT, Tree

MIN_TABLE_BITS: Final = 10
MAX_PERIOD: Final = 1 << 24
_TREES: Final = (HALVES, TEXT)
# In place of those numbers, for one that the recipe spells out.
_OWN_NETWORK: Final = 63
_OWN_TREE: Final = 2


class Structure(IntEnum):
    """What the features PLACE, SPOT, BEFORE and AROUND follow."""

    NONE = 0
    RECORDS = 1  # of `period` bytes
    FIELDS = 2  # separated by the byte `period`
    X86 = 3  # instructions, whose addresses are also made absolute

    @property
    def has_period(self) -> bool:
        return self in (Structure.RECORDS, Structure.FIELDS)


class Recipe(NamedTuple):
    network: Network
    table_bits: int  # the table has 2**table_bits slots of 32 bytes
    takes_turns: bool = False  # two cursors instead of one
    structure: Structure = Structure.NONE
    period: int = 0
    tree: Tree = HALVES
    preset: int | None = None  # the network's number, which also brings its starting weights; None spells it out

    @classmethod
    def unpack(cls, body: Reader) -> "Recipe":
        first, second = body.take(2)
        if first >> 7 or second >> 6 > _OWN_TREE:
            raise UnsupportedError("a setting of the mixer")
        structure = Structure(first >> 5)
        preset = _preset(second)
        network = Network.unpack(body) if preset is None else PRESETS[preset]
        period = body.varint(MAX_PERIOD) if structure.has_period else 0
        if structure == Structure.RECORDS and period < 2:
            raise DamagedError("a block's records are shorter than two bytes")
        tree = Tree.unpack(body) if second >> 6 == _OWN_TREE else _TREES[second >> 6]
        return cls(network, MIN_TABLE_BITS + (first & 15), bool(first & 16), structure, period, tree, preset)


def _preset(second: int) -> int | None:
    number = second & _OWN_NETWORK
    if len(PRESETS) <= number < _OWN_NETWORK:
        raise UnsupportedError(f"the mixer's preset {number}")
    return None if number == _OWN_NETWORK else number


def peek_shape(prefix: Reader) -> tuple[int, int, int]:
    """Table bits, contexts and selectors, from the first bytes of a recipe."""
    first, second = prefix.take(2)
    preset = _preset(second)
    return MIN_TABLE_BITS + (first & 15), *(Network.unpack_shape(prefix) if preset is None else PRESETS[preset].shape)
