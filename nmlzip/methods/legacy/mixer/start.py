"""Build the kernel's state from a recipe."""

from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding.coder import CODER_MEMORY, UNITS
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.request import Fixed
from nmlzip.kernels.state import State
from nmlzip.methods.legacy.mixer import state, tables, weights
from nmlzip.methods.legacy.mixer.recipe import Recipe, Structure
from nmlzip.methods.legacy.mixer.state import NO_GUESS, NO_SYMBOL
from nmlzip.methods.shared.features import Context, Feature, Parser, byte_mask
from nmlzip.methods.shared.turns import PAD, attach_data

KERNEL: Final = Kernel("nmlzip.methods.legacy.mixer.kernel.loop", "code_chunk")

# Copying a small mixer is several times quicker than building it, so a few are kept as templates.
_LARGEST_TEMPLATE: Final = 3 << 20
_TEMPLATES_KEPT: Final = 12
_SET_UP_MEMORY: Final = 1 << 19
_CURSOR: Final = State(state.CURSOR, guess=NO_GUESS, expected=NO_SYMBOL, recent_expected=NO_SYMBOL)
_PARSERS: Final = {
    Parser.STATELESS: {Feature.GUESS, Feature.TRUST, Feature.ALIGNMENT, Feature.COARSE, Feature.FAR},
    Parser.WORDS: {Feature.WORD, Feature.WORD_1, Feature.WORD_2},
    Parser.LINES: {Feature.UP, Feature.COLUMN, Feature.LINE_START, Feature.KEY, Feature.KEY_ABOVE},
    Parser.SYNTAX: {Feature.NESTING, Feature.PUNCTUATION, Feature.SHAPE},
    Parser.FOLLOWERS: {Feature.AFTER_1, Feature.AFTER_2},
}


class Arguments(NamedTuple):
    """The kernel's arguments."""

    mixer: State
    cursor: State
    other_cursor: State
    is_deep: Fixed


class Sizes(NamedTuple):
    """The tables grow with the data, so that a small file has little to set up."""

    size_bits: int
    table_bits: int
    contexts: int
    selectors: int

    @property
    def bucket_bits(self) -> int:
        return (
            min(self.size_bits, self.table_bits) + 1 if self.selectors > 1 else min(self.size_bits, self.table_bits, 20)
        )

    @property
    def cell_bits(self) -> int:
        return min(self.size_bits + 1, 20 if self.selectors > 1 else 16)

    @property
    def selector_bits(self) -> int:
        return min(max(self.size_bits - 4, 4), 10)

    def arrays(self) -> dict[str, int]:
        """The length of each of the mixer's own arrays."""
        upper_inputs = max(self.selectors - 2, 0) * (self.contexts + state.EXTRA_INPUTS)
        return {
            "by_history": self.contexts * 2 * state.STATES,
            "by_state": self.contexts * 2 * state.STATES * 16,
            "by_selector": (self.contexts + 2) * 16 << self.selector_bits,
            "upper": upper_inputs * 16 << self.selector_bits,
            "curves": (self.selectors > 1) * 3 * 16 << self.selector_bits + state.FINER_CURVES,
            "trust": state.RECORD_CELLS + (1 << self.cell_bits),
            "after_2": 1 << min(self.size_bits + 3, 16),
            "table": (16 << self.table_bits) + 16,
            "buckets": 1 << self.bucket_bits,
        }


def size_bits(size: int) -> int:
    return max((size - 1).bit_length(), 1)


def state_memory(size: int, table_bits: int, contexts: int, selectors: int) -> int:
    return size + _memory(Sizes(size_bits(size), table_bits, contexts, selectors))


@lru_cache
def _memory(sizes: Sizes) -> int:
    arrays = (length * np.dtype(state.MIXER.fields[name].dtype).itemsize for name, length in sizes.arrays().items())
    return state.MIXER.size + CODER_MEMORY + sum(arrays) + _SET_UP_MEMORY


def _set_contexts(mixer: State, start: int, contexts: tuple[Context, ...]) -> None:
    bytes_back, first, second = zip(*contexts, strict=True)
    for name, values in ("masks", [*map(byte_mask, bytes_back)]), ("first", first), ("second", second):
        mixer[name][start : start + len(contexts)] = values


def _parsers(recipe: Recipe) -> int:
    used = {feature for context in recipe.network.contexts + recipe.network.selectors for feature in context[1:]}
    parsers = sum(parser for parser, features in _PARSERS.items() if used & features)
    return parsers | Parser[recipe.structure.name] if recipe.structure else parsers


def _new_mixer(recipe: Recipe, size_bits: int) -> State:
    network, limits = recipe.network, recipe.network.limits
    sizes = Sizes(size_bits, recipe.table_bits, *network.shape)
    mixer = State(
        state.MIXER,
        **tables.constants(),
        **network.rates._asdict(),
        **sizes.arrays(),
        contexts=sizes.contexts,
        selectors=sizes.selectors,
        parsers=_parsers(recipe),
        period=recipe.period,
        is_x86=recipe.structure == Structure.X86,
        key_shift=56 - recipe.table_bits,
        bucket_shift=64 - sizes.bucket_bits,
        cell_shift=64 - sizes.cell_bits,
        selector_bits=sizes.selector_bits,
        position_bits=max(size_bits, PAD.bit_length()) + 1,
        match_length=limits.match_length,
        near_mask=byte_mask((1 << limits.match_length) - 1),
        far_mask=byte_mask(0xFF00 >> max(limits.match_length - 8, 0)),
        recent_mask=byte_mask((1 << limits.recent_length) - 1),
        patience=(1 << limits.patience) - 1,
        count_limit=limits.count_limit,
        claimed=PAD,
        width=UNITS,
    )
    mixer["children"], mixer["symbols"] = recipe.tree.tables()
    _set_contexts(mixer, 0, network.contexts)
    _set_contexts(mixer, state.MAX_CONTEXTS, network.selectors)
    weights.spread(weights.start_of(recipe), mixer)
    return mixer


_template = lru_cache(_TEMPLATES_KEPT)(_new_mixer)


def new_arguments(recipe: Recipe, size: int) -> Arguments:
    if state_memory(size, recipe.table_bits, *recipe.network.shape) <= _LARGEST_TEMPLATE:
        mixer = _template(recipe, size_bits(size)).copy()
    else:
        mixer = _new_mixer(recipe, size_bits(size))
    attach_data(mixer, size, np.empty(0, np.uint8))
    cursor = other = _CURSOR.copy()
    if recipe.takes_turns:
        other = _CURSOR.copy()
        other["number"] = 1
    return Arguments(mixer, cursor, other, Fixed(recipe.network.shape[1] > 1))
