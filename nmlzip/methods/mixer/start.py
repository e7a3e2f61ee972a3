"""Build the kernel's state from a recipe."""

from functools import cache, lru_cache
from typing import Any, Final, NamedTuple

import numpy as np

from nmlzip.coding.coder import CODER_MEMORY, UNITS
from nmlzip.kernels.state import State
from nmlzip.methods.mixer import state
from nmlzip.methods.mixer.network import Settings, expand
from nmlzip.methods.mixer.recipe import Recipe
from nmlzip.methods.mixer.spelling import Spelling, letter_classes
from nmlzip.methods.mixer.state import (
    CERTAIN,
    GRADES,
    HISTORIES,
    MAX_SELECTORS,
    ONE,
    PAD,
    RECORD_CELLS,
    SITUATIONS,
    STATES,
    TAG_BITS,
    TRUST_LIMIT,
    WAYS,
)
from nmlzip.methods.shared import histories
from nmlzip.methods.shared.features import Feature, Parser, byte_mask
from nmlzip.methods.shared.tree import signs
from nmlzip.methods.shared.x86 import transitions

_PARSERS: Final = {
    Parser.STATELESS: {Feature.GUESS, Feature.TRUST, Feature.ALIGNMENT, Feature.COARSE, Feature.FAR},
    Parser.WORDS: {Feature.WORD, Feature.WORD_1, Feature.WORD_2},
    Parser.LINES: {Feature.UP, Feature.COLUMN, Feature.LINE_START, Feature.KEY, Feature.KEY_ABOVE},
    Parser.SYNTAX: {Feature.NESTING, Feature.PUNCTUATION, Feature.SHAPE},
    Parser.FOLLOWERS: {Feature.AFTER_1, Feature.AFTER_2},
}
_LENGTH_STEPS: Final = (1, 2, 4, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64, 128, 255)
_FIRST_VOTES: Final = (0, 4, 2, 6, 1, 3, 8, 9, 10, 1, 1, 3, 5, 7, 2, 12)  # by history, in quarters
_YOUTH: Final = (16, 10, 6, 6, 4, 4, 4, 3, 2, 0, 0, 0, 0, 0, 1, 0)  # by history, in sixteenths
_MULTIPLIER: Final = 0x5851F42D4C957F2D
_SET_UP_MEMORY: Final = 1 << 19


class Sizes(NamedTuple):
    """The tables grow with the data, so that a small file has little to set up."""

    size_bits: int
    table_bits: int
    contexts: int
    selectors: int

    @property
    def bucket_bits(self) -> int:
        return min(self.size_bits, self.table_bits + 1) + 2 * (self.selectors > 0)

    @property
    def cell_bits(self) -> int:
        return min(self.size_bits + 1, 22 if self.selectors else 16)

    @property
    def selector_bits(self) -> int:
        return min(max(self.size_bits - 5, 4), 10)

    def arrays(self) -> dict[str, int]:
        """The length of each of the mixer's own arrays."""
        weights = max(self.selectors - 1, 0) * (self.contexts + state.EXTRA_INPUTS) * WAYS
        return {
            "gates": self.contexts * 2 * HISTORIES * WAYS,
            "votes": (self.selectors > 0) * self.contexts * 2 * HISTORIES * WAYS,
            "by_state": self.contexts * 2 * STATES * WAYS,
            "upper": weights << self.selector_bits,
            "curves": (self.selectors > 0) * 3 * WAYS << self.selector_bits + state.FINER_CURVES,
            "followers": 1 << min(self.size_bits + 2, 16),
            "trust": RECORD_CELLS + (1 << self.cell_bits),  # `primed.py` relies on these three coming last
            "table": (WAYS << self.table_bits) + 2 * WAYS,
            "buckets": 1 << self.bucket_bits,
        }


def _hit_chances() -> list[int]:
    """The logistic function, by steps of 1/32 of a bit, in whole numbers so that every machine agrees."""
    odds, chances = 1 << 32, []  # out of 2**48, so they start at 2**-16
    for _ in range(2 * TRUST_LIMIT // 8 + 1):
        chances.append(min(max((odds << 16) // (odds + (1 << 48)), 1), 65535))
        odds = odds * 66971 >> 16
    return chances


@cache
def _constants() -> dict[str, Any]:
    decisions = signs(WAYS).astype(np.int16)
    following = np.array([row[1:] for row in histories.HISTORIES])
    history, last, symbol = np.indices((HISTORIES, WAYS, WAYS)).reshape(3, -1)
    return {
        "multipliers": [pow(_MULTIPLIER, 1 + n, 1 << 63) for n in range(state.HASHED)],
        "signs": np.append(decisions, np.zeros(WAYS)),  # NO_SYMBOL votes for nothing
        "targets": (decisions > 0).ravel() * (CERTAIN - 1),
        "on_path": -np.abs(decisions).ravel(),
        "successors": (following[history, 1 * (last != symbol)] * WAYS + symbol).astype(np.uint16),
        "grades": np.clip(np.arange(64) // 2 - 10, 2, GRADES - 1),
        "letters": letter_classes(),
        "length_classes": np.digitize(range(256), _LENGTH_STEPS),
        "hit_chances": _hit_chances(),
        "x86": transitions(),
        "edges": CERTAIN,
    }


def _parsers(recipe: Recipe) -> int:
    network = recipe.network
    used = {feature for each in network.contexts + network.selectors + network.trust_contexts for feature in each[1:]}
    parsers = sum(parser for parser, features in _PARSERS.items() if used & features)
    return parsers | Parser[network.structure.name] if network.structure else parsers


def _first_weights(mixer: State, settings: Settings, contexts: int, selectors: int) -> None:
    mixer["gates"][:] = expand(settings.first_gate) // contexts
    by_history = (np.array(_FIRST_VOTES) * expand(settings.first_vote) // contexts)[:, None]
    if selectors:
        mixer["votes"].reshape(-1, HISTORIES, WAYS)[:] = by_history
    else:
        mixer["by_state"].reshape(-1, HISTORIES, WAYS * WAYS)[:] = by_history * signs(WAYS).ravel()
    votes = mixer["match_votes"].reshape(GRADES, 2, 2, WAYS)
    votes[2:] = (500 + 500 * np.arange(GRADES - 2)).reshape(-1, 1, 1, 1)
    votes[1, :, 0] = -2500
    mixer["final"].reshape(SITUATIONS, MAX_SELECTORS, WAYS)[:, :selectors] = ONE // max(selectors, 1)
    length_class, record = np.divmod(np.arange(RECORD_CELLS), 64)
    mixer["trust"][:RECORD_CELLS] = 600 * length_class - 500 * np.bitwise_count(record).astype(int) - 1000


def new_mixer(recipe: Recipe, spelling: Spelling, token_bytes: int, size_bits: int) -> State:
    network, settings = recipe.network, recipe.network.settings
    sizes = Sizes(size_bits, recipe.table_bits, *network.shape)
    mixer = State(
        state.MIXER,
        **_constants(),
        **spelling._asdict() | {"by_node": len(spelling.by_node)},
        **sizes.arrays(),
        claimed=PAD,
        origin=PAD,
        width=UNITS,
        stripe=state.STRIPE if recipe.takes_turns else 1 << 40,
        token_bytes=token_bytes,
        contexts=sizes.contexts,
        selectors=sizes.selectors,
        parsers=_parsers(recipe),
        period=recipe.period,
        key_shift=64 - TAG_BITS - recipe.table_bits,
        bucket_shift=64 - sizes.bucket_bits,
        cell_shift=64 - sizes.cell_bits,
        selector_bits=sizes.selector_bits,
        near_mask=byte_mask((1 << settings.match_length) - 1),
        far_mask=byte_mask(0xFF00 >> max(settings.match_length - 8, 0)),
        match_length=settings.match_length,
        firm_length=settings.firm_length,
        recent_mask=byte_mask((1 << settings.recent_length) - 1),
        patience=(1 << settings.patience) - 1,
        tenure=(1 << settings.tenure) - 1,
        sure=16 * settings.sure,
        sharing=128 * settings.sharing,
        base_rates=[expand(code) for code in settings[: len(state.RATES)]],
        **{
            name: expand(getattr(settings, name))
            for name in ("boost", "half_life", "slot_rate", "own_rate", "youth", "record_rate", "cell_rate")
        },
    )
    mixer["by_node"][:] = spelling.by_node
    paces = np.add.outer(
        [expand(code) for code in network.floors], 2 * (expand(settings.youth) * np.array(_YOUTH) // 16,)
    )
    mixer["paces"][: paces.size] = np.minimum(paces, 32767).ravel()
    mixer["is_local"][: sizes.contexts] = np.negative(network.is_local, dtype=np.int8)
    for start, contexts in (
        (0, network.contexts),
        (state.FIRST_SELECTOR, network.selectors),
        (state.FIRST_TRUST, network.trust_contexts),
    ):
        for index, (bytes_back, first, second) in enumerate(contexts, start):
            mixer["masks"][index], mixer["first"][index], mixer["second"][index] = byte_mask(bytes_back), first, second
    _first_weights(mixer, settings, *network.shape)
    return mixer


@lru_cache(256)
def state_memory(sizes: Sizes) -> int:
    arrays = (length * np.dtype(state.MIXER.fields[name].dtype).itemsize for name, length in sizes.arrays().items())
    return state.MIXER.size + CODER_MEMORY + sum(arrays) + _SET_UP_MEMORY
