"""What a block tells its decoder about the mixer, and how it is written."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Final

from nmlzip.coding.fields import Reader, varint
from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.models.mixer.network import Network
from nmlzip.models.mixer.presets import PRESETS
from nmlzip.models.mixer.tree import HALVES, Tree

MIN_TABLE_BITS: Final = 10
MAX_TABLE_BITS: Final = MIN_TABLE_BITS + 15
MAX_PERIOD: Final = 1 << 24
SPELLED_OUT: Final = 63  # in place of a preset's number


class Structure(IntEnum):
    """What the features PLACE, SPOT, BEFORE and AROUND follow."""

    NONE = 0
    RECORDS = 1  # of `period` bytes
    FIELDS = 2  # separated by the byte `period`
    X86 = 3  # instructions, whose addresses are also made absolute


@dataclass(frozen=True)
class Recipe:
    network: Network
    table_bits: int  # the table has this many bits of 32-byte slots
    takes_turns: bool = False  # two cursors instead of one
    structure: Structure = Structure.NONE
    period: int = 0
    tree: Tree = HALVES

    @property
    def preset(self) -> int | None:
        return PRESETS.index(self.network) if self.network in PRESETS else None

    def pack(self) -> bytes:
        has_tree, preset = self.tree != HALVES, self.preset
        first = self.table_bits - MIN_TABLE_BITS | self.takes_turns << 4 | has_tree << 5 | self.structure << 6
        packed = bytes([first, SPELLED_OUT if preset is None else preset])
        if preset is None:
            packed += self.network.pack()
        if self.structure in (Structure.RECORDS, Structure.FIELDS):
            packed += varint(self.period)
        return packed + self.tree.pack() if has_tree else packed

    @classmethod
    def unpack(cls, body: Reader) -> "Recipe":
        first, preset = body.take(2)
        network = Network.unpack(body) if preset == SPELLED_OUT else _preset(preset)
        structure = Structure(first >> 6)
        period = body.varint(MAX_PERIOD) if structure in (Structure.RECORDS, Structure.FIELDS) else 0
        if structure == Structure.RECORDS and period < 2:
            raise DamagedError("a block's records are shorter than two bytes")
        tree = Tree.unpack(body) if first & 32 else HALVES
        return cls(network, MIN_TABLE_BITS + (first & 15), bool(first & 16), structure, period, tree)


def _preset(number: int) -> Network:
    if number >= len(PRESETS):
        raise UnsupportedError(f"mixer preset {number}")
    return PRESETS[number]


def peek_shape(prefix: Reader) -> tuple[int, int, int]:
    """Table bits, contexts and selectors, from the first bytes of a recipe."""
    first, preset = prefix.take(2)
    contexts, selectors = Network.unpack_shape(prefix) if preset == SPELLED_OUT else _preset(preset).shape
    return MIN_TABLE_BITS + (first & 15), contexts, selectors
