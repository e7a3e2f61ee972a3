"""Build the kernel's state from a recipe."""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding.coder import CODER, UNITS
from nmlzip.coding.kernels import Fixed, Kernel
from nmlzip.coding.state import State, aligned_zeros
from nmlzip.models.base import Bytes
from nmlzip.models.mixer import layout, tables, weights
from nmlzip.models.mixer.layout import NO_GUESS, NO_SYMBOL, PAD, Feature, Parser
from nmlzip.models.mixer.network import Context
from nmlzip.models.mixer.recipe import Recipe
from nmlzip.models.mixer.tree import HALVES, halves_tables

KERNEL: Final = Kernel("nmlzip.models.mixer.kernel.loop", "code_chunk")

_PARSERS: Final = {
    Parser.WORDS: {Feature.WORD, Feature.WORD_1, Feature.WORD_2},
    Parser.LINES: {Feature.UP, Feature.COLUMN, Feature.LINE_START, Feature.KEY, Feature.KEY_ABOVE},
    Parser.SYNTAX: {Feature.NESTING, Feature.PUNCTUATION, Feature.SHAPE},
    Parser.FOLLOWERS: {Feature.AFTER_1, Feature.AFTER_2},
}


class Machine(NamedTuple):
    """The kernel's arguments."""

    mixer: State
    cursor: State
    other_cursor: State
    is_deep: Fixed


def _index_bits(size: int, table_bits: int, is_deep: bool) -> tuple[int, int]:
    """Of the match buckets, and of the hashed trust cells."""
    if is_deep:
        return min(size.bit_length(), table_bits) + 1, min(size.bit_length() + 1, 20)
    return min(size.bit_length(), table_bits, 20), min(size.bit_length() + 1, 16)


def _arrays(size: int, table_bits: int, contexts: int, selectors: int) -> dict[str, tuple[int, str]]:
    bucket_bits, cell_bits = _index_bits(size, table_bits, selectors > 1)
    return {
        "by_history": (contexts * 2 * layout.STATES, "f4"),
        "by_state": (contexts * 2 * layout.STATES * 16, "f4"),
        "by_selector": ((contexts + 2) * 16 << layout.SELECTOR_BITS, "f4"),
        "upper": (max(selectors - 2, 0) * (contexts + layout.EXTRA_INPUTS) * 16 << layout.SELECTOR_BITS, "f4"),
        "curves": ((selectors > 1) * 48 << layout.CURVE_BITS, "f4"),
        "trust": (layout.RECORD_CELLS + (1 << cell_bits), "f4"),
        "after_2": (1 << 16, "u2"),
        "table": ((16 << table_bits) + 16, "u2"),
        "buckets": (1 << bucket_bits, "u4"),
        "history": (size + 2 * PAD, "u1"),
    }


def machine_memory(size: int, table_bits: int, contexts: int, selectors: int) -> int:
    arrays = _arrays(size, table_bits, contexts, selectors).values()
    return layout.MIXER.size + CODER.size + sum(count * np.dtype(dtype).itemsize for count, dtype in arrays)


def _mask(bytes_back: int) -> int:
    """Widen each of the low 8 bits to a byte."""
    return int.from_bytes(bytes(255 * (bytes_back >> back & 1) for back in range(8)), "little", signed=True)


def _set_contexts(mixer: State, start: int, contexts: tuple[Context, ...]) -> None:
    bytes_back, first, second = zip(*contexts, strict=True)
    for name, values in ("masks", [*map(_mask, bytes_back)]), ("first", first), ("second", second):
        mixer[name][start : start + len(contexts)] = values


def _parsers(recipe: Recipe) -> int:
    used = {feature for context in recipe.network.contexts + recipe.network.selectors for feature in context[1:]}
    parsers = sum(parser for parser, features in _PARSERS.items() if used & features)
    return parsers | Parser[recipe.structure.name] if recipe.structure else parsers


def new_machine(recipe: Recipe, size: int, source: Bytes, start: weights.Start | None = None) -> Machine:
    """A machine for `size` bytes. A decoder passes an empty source."""
    network, limits = recipe.network, recipe.network.limits
    contexts, selectors = network.shape
    bucket_bits, cell_bits = _index_bits(size, recipe.table_bits, selectors > 1)
    mixer = State(
        layout.MIXER,
        **tables.constants(),
        **network.rates._asdict(),
        **{name: aligned_zeros(*kind) for name, kind in _arrays(size, recipe.table_bits, *network.shape).items()},
        contexts=contexts,
        selectors=selectors,
        parsers=_parsers(recipe),
        period=recipe.period,
        end=PAD + size,
        key_shift=56 - recipe.table_bits,
        bucket_shift=64 - bucket_bits,
        cell_shift=64 - cell_bits,
        position_bits=(size + 2 * PAD).bit_length(),
        match_length=limits.match_length,
        near_mask=_mask((1 << limits.match_length) - 1),
        far_mask=_mask(0xFF00 >> max(limits.match_length - 8, 0)),
        recent_mask=_mask((1 << limits.recent_length) - 1),
        patience=(1 << limits.patience) - 1,
        count_limit=limits.count_limit,
        claimed=PAD,
        width=UNITS,
        source=source,
    )
    mixer["children"], mixer["symbols"] = halves_tables() if recipe.tree == HALVES else recipe.tree.tables()
    _set_contexts(mixer, 0, network.contexts)
    _set_contexts(mixer, layout.MAX_CONTEXTS, network.selectors)
    weights.spread(start or weights.start_of(recipe), mixer)
    cursors = [State(layout.CURSOR, guess=NO_GUESS, expected=NO_SYMBOL, recent_expected=NO_SYMBOL) for _ in range(2)]
    return Machine(mixer, cursors[0], cursors[recipe.takes_turns], Fixed(selectors > 1))
