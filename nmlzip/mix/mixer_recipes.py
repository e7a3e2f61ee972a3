"""The encoder's choice of a recipe for the mixer, from the level and the data."""

from typing import Final

import numpy as np

from nmlzip.detect.content import Content, Kind
from nmlzip.detect.trees import fit_tree
from nmlzip.methods.base import Bytes
from nmlzip.methods.mixer.network import Network
from nmlzip.methods.mixer.presets import PRESETS, preset_number
from nmlzip.methods.mixer.recipe import MIN_TABLE_BITS, PLAIN_TREE, TEXT_TREE, Recipe, Shape
from nmlzip.methods.mixer.state import WAYS
from nmlzip.methods.mixer.vocabulary import Outline
from nmlzip.methods.shared.tree import Tree
from nmlzip.mix.levels import Level, Mixing

_SMALLEST_FITTED: Final = 1 << 15  # a tree takes about 60 bytes to name
_SOON_OVER: Final = 1 << 16  # in less data, a shallow network learns no more than so many contexts
_LEARNED_SOON: Final = 6
_WIDEST_NUMBER: Final = 8
_FEWEST_FOR_TURNS: Final = 1 << 20  # with fewer bytes, cursors cost more in size than they save in time
# Counters, offsets and sorted keys are predicted best from the record before, which a cursor that jumps ahead lacks.
_IN_ORDER: Final = (Kind.RECORDS, Kind.TABLE, Kind.ARM64)


def mixing_for(level: Level, size: int) -> Mixing:
    if size >= level.small_below:
        return level.mixing
    if size < _SOON_OVER and not level.small_mixing.selectors:
        return level.small_mixing._replace(contexts=min(level.small_mixing.contexts, _LEARNED_SOON))
    return level.small_mixing


def _table_bits(mixing: Mixing, size: int) -> int:
    return max(MIN_TABLE_BITS, min((size - 1).bit_length() + (4 if mixing.selectors else 1), mixing.table_bits))


def shape_for(mixing: Mixing, size: int, has_vocabulary: bool) -> Shape:
    return Shape(_table_bits(mixing, size), mixing.contexts, mixing.selectors, has_vocabulary, False)


def _network(kind: str, mixing: Mixing) -> tuple[Network, int]:
    number = preset_number(kind, is_deep=mixing.selectors > 0)
    contexts, selectors = PRESETS[number].shape
    return PRESETS[number].first(min(mixing.contexts, contexts), min(mixing.selectors, selectors)), number


def _tree(data: Bytes, kind: Kind) -> Tree:
    """The plain tree keeps numbers and bit fields whole, but takes half as many steps again as one that fits."""
    if kind in (Kind.RECORDS, Kind.ARM64):
        return PLAIN_TREE
    if len(data) >= _SMALLEST_FITTED:
        return fit_tree(data, WAYS)
    return TEXT_TREE if kind is Kind.PROSE else PLAIN_TREE


def _takes_turns(size: int, content: Content, mixing: Mixing) -> bool:
    return size >= _FEWEST_FOR_TURNS and mixing.has_cursors and not mixing.selectors and content.kind not in _IN_ORDER


def for_bytes(data: Bytes, content: Content, mixing: Mixing, size: int | None = None) -> Recipe:
    """`size` is how much the mixer will see in all, if the data is only a sample of that."""
    network, preset = _network(content.kind.name.lower().replace("_", " "), mixing)
    takes_turns = size is None and _takes_turns(len(data), content, mixing)
    table_bits = _table_bits(mixing, size or len(data))
    return Recipe(network, table_bits, _tree(data, content.kind), takes_turns, content.period, preset)


def for_numbers(size: int, content: Content, mixing: Mixing) -> Recipe:
    network, preset = _network("numbers", mixing)
    return Recipe(network, _table_bits(mixing, size), PLAIN_TREE, False, content.period or _WIDEST_NUMBER, preset)


def for_lines(content: Content, mixing: Mixing, size: int) -> Recipe:
    """For a mixer that will see `size` bytes in small pieces. One of them says too little to fit a tree to."""
    if content.kind is Kind.TABLE or not content.kind.is_text:
        return for_bytes(np.zeros(0, np.uint8), content, mixing, size)
    network, preset = _network("lines", mixing)
    return Recipe(network, _table_bits(mixing, size), PLAIN_TREE, False, 0, preset)


def for_tokens(outline: Outline, content: Content, mixing: Mixing) -> Recipe:
    kind = {Kind.CODE: "code", Kind.TABLE: "table"}.get(content.kind, "prose")
    network, preset = _network(f"{kind} in words", mixing)
    takes_turns = _takes_turns(2 * outline.tokens, content, mixing)
    return Recipe(network, _table_bits(mixing, 2 * outline.tokens), outline, takes_turns, content.period, preset)
