"""Build the kernel's state from a recipe."""

from functools import cache
from typing import Any, Final

import numpy as np

from nmlzip.coding.coder import CODER_MEMORY, UNITS
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import State
from nmlzip.methods.additive import state
from nmlzip.methods.additive.recipe import Recipe, Settings
from nmlzip.methods.additive.state import CERTAIN, GRADES, HISTORIES, WAYS
from nmlzip.methods.base import Bytes
from nmlzip.methods.shared.features import byte_mask
from nmlzip.methods.shared.tree import signs
from nmlzip.methods.shared.turns import PAD, STRIPE, attach_data
from nmlzip.methods.shared.x86 import transitions

KERNEL: Final = Kernel("nmlzip.methods.additive.kernel", "code_chunk")

# For each history: how much it slows a slot's learning, in tenths, and the next if the symbol repeats or changes.
_HISTORIES: Final = ((10, 1, 1), (13, 3, 2), (16, 5, 6), (16, 4, 2), (19, 4, 6), (25, 7, 6), (34, 5, 6), (34, 7, 6))
_LENGTH_STEPS: Final = (1, 8, 20)
_FIRST_TRUST: Final = (20000, 40000, 52000, 62000)  # by the class of the match's length
_FIRST_VOTES: Final = (-500, *range(120, 1920, 240))  # by grade
_OVERRUN: Final = STRIPE  # a match that starts at the end may run on for a whole stripe
_SET_UP_MEMORY: Final = 1 << 19


@cache
def _start() -> dict[str, Any]:
    """The fields that no recipe changes."""
    decisions = signs(WAYS).astype(np.int16)
    history, last, symbol = np.indices((HISTORIES, WAYS, WAYS)).reshape(3, -1)
    votes = np.zeros((GRADES, 2, WAYS + 1, WAYS), np.int16)
    votes[:, :, :WAYS] = np.reshape(_FIRST_VOTES, (-1, 1, 1, 1)) * decisions
    return {
        "targets": (decisions > 0).ravel() * (CERTAIN - 1),
        "path": -np.abs(decisions).ravel(),
        "successors": np.array(_HISTORIES)[history, 1 + (last != symbol)] * WAYS + symbol,
        "length_classes": np.digitize(range(state.LONG_MATCH + 1), _LENGTH_STEPS),
        "letters": [byte if byte > 127 else byte | 32 if chr(byte).isalpha() else 0 for byte in range(256)],
        "x86": transitions(),
        "edges": CERTAIN,
        "by_match": votes.ravel(),
        "trust": np.tile(np.array(_FIRST_TRUST, np.uint16), 1 << state.CELL_BITS),
        "claimed": PAD,
        "width": UNITS,
    }


def state_memory(settings: Settings, size: int) -> int:
    tables = (2 * WAYS << settings.table_bits) + (2 * WAYS << settings.short_bits) + (4 << settings.bucket_bits)
    return state.ADDER.size + CODER_MEMORY + _SET_UP_MEMORY + tables + size + 2 * PAD + _OVERRUN


def new_arguments(recipe: Recipe, size: int, source: Bytes) -> tuple[State, State, State]:
    """The coder and its two cursors, for `size` bytes. A decoder passes an empty source."""
    settings = recipe.settings
    adder = State(
        state.ADDER,
        **_start(),
        is_x86=settings.is_x86,
        by_short=WAYS << settings.short_bits,
        table=(WAYS << settings.table_bits) + 2 * WAYS,  # and the two spare slots
        buckets=1 << settings.bucket_bits,
        short_mask=byte_mask(settings.short_context),
        word_mask=-settings.has_word,
        long_mask=byte_mask(settings.long_context),
        match_mask=byte_mask(settings.match_context),
        trust_mask=byte_mask(settings.trust_context),
        firm_length=settings.firm_length,
        trust_shift=settings.trust_shift,
        tenure=settings.tenure,
        short_shift=64 - settings.short_bits,
        key_shift=56 - settings.table_bits,
        bucket_shift=64 - settings.bucket_bits,
        sure=settings.sure << 8,
        short_rate=16 * settings.short_rate,
        shared_rate=16 * settings.shared_rate,
        slot_rates=[1280 * settings.slot_rate // slowness for slowness, _, _ in _HISTORIES],
    )
    adder["children"], adder["symbols"] = recipe.tree.tables()
    attach_data(adder, size, source, _OVERRUN)
    return adder, State(state.CURSOR), State(state.CURSOR, number=1)
