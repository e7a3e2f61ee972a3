"""The encoder's choice of a recipe, from the level and the data. Nothing here is part of the format."""

from functools import cache
from typing import Final

from nmlzip.detect.content import Content, Kind
from nmlzip.detect.trees import fit_tree
from nmlzip.methods.base import Bytes
from nmlzip.methods.mixer.presets import DEEP, PRESETS
from nmlzip.methods.mixer.recipe import MIN_TABLE_BITS, Recipe, Structure
from nmlzip.methods.shared.tree import HALVES, TEXT, Tree
from nmlzip.mix.levels import Level, Mixing

_SMALLEST_FITTED: Final = 1 << 16
_FITS_IN_CACHE: Final = 1 << 17  # its table does, so a second cursor would have no misses to hide
_MEDIUM: Final = 1 << 20
_LONGEST_SHARED_RECORD: Final = 256  # a cursor that jumps ahead lacks the record before
_PRESET_NUMBERS: Final = {network: number for number, network in enumerate(PRESETS)}
_STRUCTURES: Final = {Kind.TABLE: Structure.FIELDS, Kind.X86: Structure.X86, Kind.RECORDS: Structure.RECORDS}
_NUMERIC: Final = (Kind.DATABASE, Kind.RECORDS)  # counters and offsets are easier to predict half a byte at a time


def _effort(level: Level, size: int) -> Mixing:
    return level.mixing if size >= level.small_below else level.small_mixing


def _takes_turns(effort: Mixing) -> bool:
    """The slowest network has too much work between its cache misses to gain from a second cursor."""
    return not (effort.contexts is None and effort.networks is DEEP)


def _table_bits(effort: Mixing, size: int) -> int:
    return max(MIN_TABLE_BITS, min((size - 1).bit_length() + (3 if effort.networks is DEEP else 1), effort.table_bits))


@cache
def _most_inputs(effort: Mixing) -> tuple[int, int]:
    contexts, selectors = zip(*(network.shape for network in effort.networks), strict=True)
    return max(contexts), max(selectors)


def largest_shape(level: Level, size: int) -> tuple[int, int, int]:
    """Table bits, contexts and selectors, whatever the data."""
    effort = _effort(level, size)
    return _table_bits(effort, size), *_most_inputs(effort)


def _tree(data: Bytes, kind: Kind, effort: Mixing) -> Tree:
    """Halves give the smallest result, but take half as many steps again as a tree that fits."""
    if kind in _NUMERIC or (not _takes_turns(effort) and len(data) < _MEDIUM):
        return HALVES
    if len(data) >= _SMALLEST_FITTED:
        return fit_tree(data)
    return TEXT if kind == Kind.PROSE else HALVES


def choose_recipe(data: Bytes, content: Content, level: Level) -> Recipe:
    (kind, period), size = content, len(data)
    effort = _effort(level, size)
    network = effort.networks[kind]
    network = network._replace(contexts=network.contexts[: effort.contexts])
    return Recipe(
        network,
        _table_bits(effort, size),
        _takes_turns(effort) and size > _FITS_IN_CACHE and period <= _LONGEST_SHARED_RECORD,
        _STRUCTURES.get(kind, Structure.NONE),
        period,
        _tree(data, kind, effort),
        _PRESET_NUMBERS.get(network),
    )
