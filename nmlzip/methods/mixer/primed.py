"""Mixers that have learned from given bytes. Those for small records are kept, and each record is undone after use."""

import os
import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Final

import numpy as np

from nmlzip.errors import NMLZipError
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import address_of
from nmlzip.methods.base import Primer
from nmlzip.methods.mixer.recipe import Recipe
from nmlzip.methods.mixer.running import Mixer
from nmlzip.methods.mixer.spelling import DEEPEST
from nmlzip.methods.mixer.state import RECORD_CELLS, WAYS

LONGEST_RECORD: Final = 1 << 15
_MOST_KEPT: Final = 4  # pairs of a primer and a recipe; each has a mixer for every thread that has used it at once
_UNDO: Final = Kernel("nmlzip.methods.mixer.kernel.journal", "undo")


def new_primed(recipe: Recipe, capacity: int, primer: Primer | None) -> Mixer:
    """A mixer with room for `capacity` more bytes. It learns from the primer if the recipe says so."""
    if not recipe.is_primed:
        return Mixer(recipe, capacity)
    if primer is None:
        raise NMLZipError("a block was coded given other bytes, which its header does not name")
    data = primer.data[-recipe.shape.longest_primer :]
    mixer = Mixer(recipe, len(data) + capacity)
    mixer.learn(data)
    return mixer


class _Reusable:
    def __init__(self, recipe: Recipe, primer: Primer) -> None:
        self.mixer = mixer = new_primed(recipe, LONGEST_RECORD, primer)
        state, slots = mixer.state, LONGEST_RECORD * DEEPEST * len(recipe.network.contexts)
        # Only as much of these is ever touched as the longest record so far has needed.
        state["journal_slots"], state["journal_places"] = np.empty(slots * WAYS, np.int16), np.empty(slots, np.int32)
        state["journal_entries"] = np.empty(4 * LONGEST_RECORD, np.int64)
        small = state.memory[: address_of(state["trust"][RECORD_CELLS:]) - state.address]
        self._saved = [(array, array.copy()) for array in (small, mixer.cursor.memory)]
        self._undo, self._seen = _UNDO.bind(state), mixer.seen

    def restore(self) -> None:
        self._undo()
        for array, saved in self._saved:
            array[:] = saved
        self.mixer.forget(self._seen)


class _Shelf:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._lock = threading.Lock()
        self._idle: OrderedDict[Hashable, list[_Reusable]] = OrderedDict()

    def idle(self, key: Hashable) -> list[_Reusable]:
        with self._lock:
            idle = self._idle.setdefault(key, [])
            self._idle.move_to_end(key)
            if len(self._idle) > _MOST_KEPT:
                self._idle.popitem(last=False)
            return idle


_shelf: Final = _Shelf()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shelf.clear)


def is_reused(recipe: Recipe, size: int, primer: Primer | None) -> bool:
    is_small = size <= LONGEST_RECORD and not recipe.network.selectors
    return recipe.is_primed and is_small and primer is not None and primer.key is not None


@contextmanager
def borrowed(recipe: Recipe, size: int, primer: Primer | None) -> Iterator[Mixer]:
    """Like `new_primed`, but its history may be another record's afterwards. One that meets an error is dropped."""
    if primer is None or not is_reused(recipe, size, primer):
        yield new_primed(recipe, size, primer)
        return
    idle = _shelf.idle((primer.key, recipe))
    try:
        reusable = idle.pop()
    except IndexError:
        reusable = _Reusable(recipe, primer)
    yield reusable.mixer
    reusable.restore()
    idle.append(reusable)
