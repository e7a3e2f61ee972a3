"""A mixer at work. It can go on from where it stopped, which is what given bytes and flushed logs need."""

from functools import lru_cache
from typing import Final

import numpy as np

from nmlzip.coding import coder
from nmlzip.coding.coder import Decoder, Encoder, TwoWayKernel
from nmlzip.kernels.calling import Argument
from nmlzip.kernels.request import Fixed
from nmlzip.kernels.state import State
from nmlzip.methods.base import Bytes
from nmlzip.methods.mixer.recipe import Recipe
from nmlzip.methods.mixer.spelling import Spelling, spell_bytes
from nmlzip.methods.mixer.start import Sizes, new_mixer, state_memory
from nmlzip.methods.mixer.state import CURSOR, CURSORS, PAD
from nmlzip.methods.shared.tree import Tree

KERNEL: Final = TwoWayKernel("nmlzip.methods.mixer.kernel.loop", "code_chunk")

# Copying a small mixer is several times quicker than building it, so a few are kept as templates.
_LARGEST_TEMPLATE: Final = 4 << 20
_TEMPLATES_KEPT: Final = 12
_CURSOR: Final = State(CURSOR)
_NOTHING: Final = np.zeros(0, np.uint8)


def _for_bytes(recipe: Recipe, bits: int) -> State:
    assert isinstance(recipe.spelling, Tree)
    return new_mixer(recipe, spell_bytes(recipe.spelling), 1, bits)


_template = lru_cache(_TEMPLATES_KEPT)(_for_bytes)


class Mixer:
    def __init__(self, recipe: Recipe, capacity: int, vocabulary: Spelling | None = None) -> None:
        """`capacity` is the most bytes that it will ever see. With a vocabulary, those are two for each token."""
        bits = recipe.shape.size_bits(capacity)
        if vocabulary is not None:
            self.state = new_mixer(recipe, vocabulary, 2, bits)
        elif state_memory(Sizes(bits, recipe.table_bits, *recipe.network.shape)) <= _LARGEST_TEMPLATE:
            self.state = _template(recipe, bits).copy()
        else:
            self.state = _for_bytes(recipe, bits)
        self.state["history"] = self._history = np.zeros(capacity + 2 * PAD, np.uint8)
        self._end = PAD
        self.cursor = _CURSOR.copy()
        others = [State(CURSOR, number=n) if recipe.takes_turns else self.cursor for n in range(1, CURSORS)]
        contexts, selectors = recipe.network.shape
        self._arguments: tuple[Argument, ...] = self.state, self.cursor, *others, Fixed(0 if selectors else contexts)

    @property
    def room(self) -> int:
        return len(self._history) - PAD - self._end

    @property
    def seen(self) -> int:
        return self._end - PAD

    def forget(self, seen: int) -> None:
        """Go back to where it had seen so many bytes. The caller restores the state."""
        self._history[PAD + seen : self._end] = 0  # a match may look ahead, and must not see the last record there
        self._end = PAD + seen

    def learn(self, data: Bytes) -> None:
        coder.rehearse(KERNEL, len(data), *self._extend(len(data), data), is_measuring=False)

    def encode(self, encoder: Encoder, data: Bytes) -> None:
        encoder.run(KERNEL, len(data), *self._extend(len(data), data))

    def decode(self, decoder: Decoder, size: int) -> Bytes:
        """A view of the history."""
        decoder.run(KERNEL, size, *self._extend(size, _NOTHING))
        return self._history[self._end - size : self._end]

    def _extend(self, size: int, source: Bytes) -> tuple[Argument, ...]:
        assert size <= self.room  # no index is checked
        state = self.state
        state["origin"], state["end"], state["source"] = self._end, self._end + size, source
        self._end += size
        return self._arguments
