"""Build the kernel's state from a recipe."""

from functools import cache
from typing import Any, Final

import numpy as np

from nmlzip.coding.coder import CODER, UNITS
from nmlzip.coding.kernels import Argument, Fixed, Kernel
from nmlzip.coding.state import State, aligned_zeros
from nmlzip.models.base import Bytes
from nmlzip.models.mixer import layout, x86
from nmlzip.models.mixer.layout import PAD, Feature, Letter, Parser
from nmlzip.models.mixer.network import Context
from nmlzip.models.mixer.recipe import Recipe
from nmlzip.models.mixer.tree import HALVES, halves_tables

KERNEL: Final = Kernel("nmlzip.models.mixer.kernel.loop", "code_chunk")

# A slot's next history when its last symbol comes again, and when another does.
#           0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15
_REPEATS = [1, 2, 3, 4, 5, 5, 8, 10, 13, 12, 13, 12, 13, 14, 15, 15]
_CHANGES = [1, 6, 7, 9, 9, 9, 7, 11, 9, 11, 9, 11, 11, 9, 9, 9]
_PARSERS: Final = {
    Parser.WORDS: {Feature.WORD, Feature.WORD_1, Feature.WORD_2},
    Parser.LINES: {Feature.UP, Feature.COLUMN, Feature.LINE_START},
    Parser.SYNTAX: {Feature.NESTING, Feature.PUNCTUATION, Feature.SHAPE},
    Parser.FOLLOWERS: {Feature.AFTER_1, Feature.AFTER_2},
}


@cache
def _constants() -> dict[str, Any]:
    path, bits = np.zeros((2, 17, 16))
    for symbol in range(16):
        for level in range(4):
            lane = 16 + symbol >> 4 - level
            path[symbol, lane], bits[symbol, lane] = 1, symbol >> 3 - level & 1
    letters = np.zeros(256, np.uint8)
    letters[[byte for byte in range(256) if bytes([byte]).isalpha() or byte >= 128]] = Letter.LETTER
    for letter, members in {
        Letter.DIGIT: b"0123456789",
        Letter.BLANK: b" \t",
        Letter.OPEN: b"([{<",
        Letter.CLOSE: b")]}>",
    }.items():
        letters[list(members)] = letter
    history, last, symbol = np.indices((16, 16, 16)).reshape(3, -1)
    count = layout.MAX_CONTEXTS + layout.MAX_SELECTORS
    return {
        "path": path[:16].ravel(),
        "bits": bits[:16].ravel(),
        "signs": (2 * bits - path).ravel(),
        "successors": np.where(last == symbol, np.take(_REPEATS, history), np.take(_CHANGES, history)) << 4 | symbol,
        "length_classes": np.digitize(range(256), [1, 2, 4, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64, 128, 255]),
        "letters": letters,
        "multipliers": np.array([pow(0x5851F42D4C957F2D, index + 1, 1 << 63) for index in range(count)]),
        "x86": x86.transitions(),
    }


def _mask(bytes_back: int) -> int:
    return int.from_bytes(bytes(255 * (bytes_back >> back & 1) for back in range(8)), "little", signed=True)


def _set_contexts(mixer: State, start: int, contexts: tuple[Context, ...]) -> None:
    bytes_back, first, second = zip(*contexts, strict=True)
    for name, values in ("masks", [*map(_mask, bytes_back)]), ("first", first), ("second", second):
        mixer[name][start : start + len(contexts)] = values


def _index_bits(size: int, table_bits: int, selectors: int) -> tuple[int, int]:
    """Of the match buckets, and of the trust cells."""
    if selectors == 1:
        return min(size.bit_length(), table_bits - 1), min(size.bit_length(), 16)
    return min(size.bit_length(), table_bits) + 1, min(size.bit_length(), 20)


def _arrays(size: int, table_bits: int, contexts: int, selectors: int) -> dict[str, tuple[int, str]]:
    bucket_bits, cell_bits = _index_bits(size, table_bits, selectors)
    return {
        "by_history": (contexts * 2 * layout.HISTORIES * 32, "f4"),
        "by_selector": ((contexts + 2) * 16 << layout.SELECTOR_BITS, "f4"),
        "upper": ((selectors - 1) * (contexts + 4) * 16 << layout.SELECTOR_BITS, "f4"),
        "final": (16 * 8 * 16, "f4"),
        "trust": (layout.RECORD_CELLS + (1 << cell_bits), "f4"),
        "after_2": (1 << 16, "u2"),
        "table": ((16 << table_bits) + 16, "i2"),
        "buckets": (1 << bucket_bits, "u4"),
        "history": (size + 2 * PAD, "u1"),
    }


def machine_memory(size: int, table_bits: int, contexts: int, selectors: int) -> int:
    arrays = _arrays(size, table_bits, contexts, selectors).values()
    return layout.MIXER.size + CODER.size + sum(count * np.dtype(dtype).itemsize for count, dtype in arrays)


def new_machine(recipe: Recipe, size: int, source: Bytes) -> tuple[State, *tuple[Argument, ...]]:
    network = recipe.network
    contexts, selectors = len(network.contexts), len(network.selectors)
    used = {feature for context in network.contexts + network.selectors for feature in context[1:]}
    parsers = sum(parser for parser, features in _PARSERS.items() if used & features)
    if recipe.structure:
        parsers |= Parser[recipe.structure.name]
    bucket_bits, cell_bits = _index_bits(size, recipe.table_bits, selectors)
    limits = network.limits
    mixer = State(
        layout.MIXER,
        **_constants(),
        **network.rates._asdict(),
        contexts=contexts,
        selectors=selectors,
        parsers=parsers,
        period=recipe.period,
        stretch=1 << 14,
        key_shift=56 - recipe.table_bits,
        bucket_shift=64 - bucket_bits,
        cell_shift=64 - cell_bits,
        position_bits=(size + 2 * PAD).bit_length(),
        near_mask=_mask((1 << limits.match_length) - 1),
        far_mask=_mask(0xFF00 >> max(limits.match_length - 8, 0)),
        match_length=limits.match_length,
        recent_mask=_mask((1 << limits.recent_length) - 1),
        patience=(1 << limits.patience) - 1,
        count_limit=limits.count_limit,
        claimed=PAD,
        width=UNITS,
        **{name: aligned_zeros(*kind) for name, kind in _arrays(size, recipe.table_bits, *network.shape).items()},
        source=source,
    )
    mixer["count_offset"] = network.rates.count_offset
    mixer["children"], mixer["symbols"] = halves_tables() if recipe.tree == HALVES else recipe.tree.tables()
    mixer["by_history"].reshape(-1, 2, 16)[:, 0] = 1.2 / contexts
    mixer["final"].reshape(16, 8, 16)[:, 1:selectors] = 1 / max(selectors - 1, 1)
    _set_contexts(mixer, 0, network.contexts)
    _set_contexts(mixer, layout.MAX_CONTEXTS, network.selectors)
    cursors = [State(layout.CURSOR, guess=layout.NO_GUESS, expected=16, recent_expected=16) for _ in range(2)]
    return mixer, cursors[0], cursors[recipe.takes_turns], Fixed(selectors > 1)
