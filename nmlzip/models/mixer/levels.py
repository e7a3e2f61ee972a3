"""The encoder's choice of a recipe, from the level and the data. Nothing here is part of the format."""

from typing import Final

from nmlzip.models.base import Bytes
from nmlzip.models.mixer.kinds import Kind, classify, record_length, separator
from nmlzip.models.mixer.network import Network, contexts
from nmlzip.models.mixer.presets import PRESETS
from nmlzip.models.mixer.recipe import MIN_TABLE_BITS, Recipe, Structure
from nmlzip.models.mixer.tree import HALVES, fit_tree

SMALL: Final = 1 << 16
_STRUCTURES: Final = {Kind.TABLE: Structure.FIELDS, Kind.X86: Structure.X86, Kind.RECORDS: Structure.RECORDS}


def table_bits(level: int, size: int) -> int:
    return max(
        MIN_TABLE_BITS, min(size.bit_length() + (3 if level > 6 else 1), 24 if level > 6 else 21 if level > 3 else 18)
    )


def choose_recipe(data: Bytes, level: int) -> Recipe:
    kind, period = classify(data), 0
    if kind == Kind.TABLE:
        period = separator(data)
    elif kind == Kind.BINARY and (period := record_length(data)):
        kind = Kind.RECORDS
    network = PRESETS[kind + len(Kind) * (level > 6)]
    if level <= 3 and len(data) > SMALL:
        network = Network(contexts("12 1234 1+word"), contexts("1"))
    tree = fit_tree(data) if len(data) > SMALL else HALVES
    takes_turns = len(data) > 1 << 20 and level <= 6
    return Recipe(
        network, table_bits(level, len(data)), takes_turns, _STRUCTURES.get(kind, Structure.NONE), period, tree
    )
