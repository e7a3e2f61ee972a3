"""The encoder's choice of a recipe, from the level and the data. Nothing here is part of the format."""

from dataclasses import dataclass
from functools import cache
from typing import Final

from nmlzip.models.base import Bytes
from nmlzip.models.mixer.kinds import Kind, classify, record_length, separator
from nmlzip.models.mixer.network import Network
from nmlzip.models.mixer.presets import DEEP, PRESETS, SHALLOW
from nmlzip.models.mixer.quick import QUICK
from nmlzip.models.mixer.recipe import MIN_TABLE_BITS, Recipe, Structure
from nmlzip.models.mixer.tree import HALVES, TEXT, Tree, fit_tree


@dataclass(frozen=True, eq=False)
class Effort:
    networks: tuple[Network, ...]  # by kind
    table_bits: int  # at most
    takes_turns: bool = False
    contexts: int | None = None  # keep only the first few, which matter most


_FASTEST: Final = Effort(QUICK, 18, True)
_FAST: Final = Effort(SHALLOW, 19, True, 3)
_USUAL: Final = Effort(SHALLOW, 21, True, 4)
_STRONG: Final = Effort(DEEP, 22, True, 7)
_STRONGER: Final = Effort(DEEP, 23, True, 11)
_STRONGEST: Final = Effort(DEEP, 24)
_EFFORTS: Final = (_FASTEST, _FASTEST, _FAST, _FAST, _USUAL, _USUAL, _STRONG, _STRONGER, _STRONGEST)
# Smaller data is soon done anyway. It gets a whole preset, with its starting weights.
_WHOLE: Final = Effort(SHALLOW, 19, True)
_FIRST_WHOLE_LEVEL: Final = 5
_FIRST_DEEP_LEVEL: Final = 7

_SMALL: Final = 1 << 16
_FITS_IN_CACHE: Final = 1 << 17  # its table does, so a second cursor would have no misses to hide
_MEDIUM: Final = 1 << 20
_LONGEST_SHARED_RECORD: Final = 256  # a cursor that jumps ahead lacks the record before
_PRESET_NUMBERS: Final = {network: number for number, network in enumerate(PRESETS)}
_STRUCTURES: Final = {Kind.TABLE: Structure.FIELDS, Kind.X86: Structure.X86, Kind.RECORDS: Structure.RECORDS}
_NUMERIC: Final = (Kind.DATABASE, Kind.RECORDS)  # counters and offsets are easier to predict half a byte at a time


def _effort(level: int, size: int) -> Effort:
    if size >= (_MEDIUM if level >= _FIRST_WHOLE_LEVEL else _SMALL):
        return _EFFORTS[level - 1]
    return _STRONGEST if level >= _FIRST_DEEP_LEVEL else _WHOLE


def _table_bits(effort: Effort, size: int) -> int:
    return max(MIN_TABLE_BITS, min((size - 1).bit_length() + (3 if effort.networks is DEEP else 1), effort.table_bits))


@cache
def _most_inputs(effort: Effort) -> tuple[int, int]:
    contexts, selectors = zip(*(network.shape for network in effort.networks), strict=True)
    return max(contexts), max(selectors)


def largest_shape(level: int, size: int) -> tuple[int, int, int]:
    """Table bits, contexts and selectors, whatever the data."""
    effort = _effort(level, size)
    return _table_bits(effort, size), *_most_inputs(effort)


def examine(data: Bytes) -> tuple[Kind, int]:
    """The data's kind, and its record length or separator."""
    kind = classify(data)
    if kind == Kind.TABLE:
        return kind, separator(data)
    if kind == Kind.BINARY and (period := record_length(data)):
        return Kind.RECORDS, period
    return kind, 0


def _tree(data: Bytes, kind: Kind, effort: Effort) -> Tree:
    """Halves give the smallest result, but take half as many steps again as a tree that fits."""
    if kind in _NUMERIC or (effort is _STRONGEST and len(data) < _MEDIUM):
        return HALVES
    if len(data) >= _SMALL:
        return fit_tree(data)
    return TEXT if kind == Kind.PROSE else HALVES


def choose_recipe(data: Bytes, level: int) -> Recipe:
    (kind, period), size = examine(data), len(data)
    effort = _effort(level, size)
    network = effort.networks[kind]
    network = network._replace(contexts=network.contexts[: effort.contexts])
    return Recipe(
        network,
        _table_bits(effort, size),
        effort.takes_turns and size > _FITS_IN_CACHE and period <= _LONGEST_SHARED_RECORD,
        _STRUCTURES.get(kind, Structure.NONE),
        period,
        _tree(data, kind, effort),
        _PRESET_NUMBERS.get(network),
    )
