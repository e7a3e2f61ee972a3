"""The index of a stream's anchors, and the window that it points into."""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding import watch
from nmlzip.detect.copies.ranges import NO_COPIES
from nmlzip.detect.copies.state import FINDER, GRAIN_BITS
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import State
from nmlzip.methods.base import Bytes, Copies
from nmlzip.methods.layout.table import most_patches, most_pieces
from nmlzip.methods.shared.window import Window, window_memory

_KERNEL: Final = Kernel("nmlzip.detect.copies.kernel", "find_copies")
SMALLEST_SEARCHED: Final = 1 << 14
_STEP: Final = 1 << 24  # bytes between two looks for Ctrl-C
_DENSE_BITS: Final = 22  # up to so many entries, the index keeps the full density of anchors
_SPARSEST_BITS: Final = 9  # of 2**this many bytes, at least one is an anchor


class Search(NamedTuple):
    spacing_bits: int = 4  # one place in 2**this many is an anchor, at first
    key_words: int = 3
    shortest_far: int = 64
    shortest_near: int = 256
    shortest_binary: int = 64  # these two hold for a far copy that is not of text
    binary_patch_cost: int = 4


def _index_shape(reach: int, search: Search) -> tuple[int, int]:
    """The bits of an index over so many bytes, and of its anchors' spacing. Past a point, they share the growth."""
    # A window of a power of two, with its block, must not double the index.
    wanted = max((reach - reach // 8).bit_length() - search.spacing_bits, 8)
    thinning = min((max(wanted - _DENSE_BITS, 0) + 1) // 2, _SPARSEST_BITS - search.spacing_bits)
    return wanted - thinning, search.spacing_bits + thinning


class Finder:
    """Give `find` the blocks of a stream in order, and `keep` each one that more may follow."""

    def __init__(self, window: Window, search: Search) -> None:
        self._window, self._search = window, search
        self._index = np.zeros(1, np.int64)
        self._distance = 0
        self._is_reference_indexed = not len(window.reference)

    def memory(self, offset: int, size: int) -> int:
        """Of the index and the window, once they hold a block of this size at this offset."""
        kept = window_memory(self._window.size, offset + size)
        return kept + (12 << _index_shape(self._reach(offset, size), self._search)[0])

    def find(self, data: Bytes, offset: int) -> Copies:
        bits, spacing_bits = _index_shape(self._reach(offset, len(data)), self._search)
        if len(self._index) < 1 << bits:  # an entry may belong in any slot that its own has become
            is_empty = len(self._index) == 1
            self._index = (
                np.zeros(1 << bits, np.int64) if is_empty else self._index.repeat((1 << bits) // len(self._index))
            )
        if not self._is_reference_indexed:
            reference, self._is_reference_indexed = self._window.reference, True
            for start in range(0, len(reference), _STEP):
                self._run(reference[start : start + _STEP], start - len(reference), spacing_bits, is_indexing=True)
        state = self._run(data, offset, spacing_bits, is_indexing=False)
        self._distance = state["distance"]
        if not state["copies_used"]:
            return NO_COPIES
        copies = state["copies"][: state["copies_used"]].reshape(-1, 3).T.copy()
        return Copies(*copies, *state["patches"][: state["patches_used"]].reshape(-1, 2).T.astype(np.int64, order="C"))

    def keep(self, data: Bytes, offset: int) -> None:
        self._window.keep(offset, data)

    def _reach(self, offset: int, size: int) -> int:
        return len(self._window.reference) + min(offset, self._window.size) + size // (2 if offset else 1)

    def _run(self, data: Bytes, offset: int, spacing_bits: int, is_indexing: bool) -> State:
        room = 0 if is_indexing else len(data)
        state = State(
            FINDER,
            index=self._index,
            index_shift=65 - len(self._index).bit_length(),
            threshold=1 << 16 - spacing_bits,
            key_words=self._search.key_words,
            is_indexing=is_indexing,
            shortest_far=self._search.shortest_far,
            shortest_near=self._search.shortest_near,
            shortest_binary=self._search.shortest_binary,
            binary_patch_cost=self._search.binary_patch_cost,
            distance=self._distance,
            is_copied=(room >> GRAIN_BITS) + 1,
            copies=np.empty(
                3 * (most_pieces(room) // 3), np.int64
            ),  # each makes two pieces, and other things need some
            patches=np.empty(2 * most_patches(room), np.int32),
        )
        self._window.attach(state, data, offset)
        for start in range(0, len(data), _STEP):
            watch.current().check()
            state["at"], state["stop"] = start, start + _STEP
            _KERNEL(state)
        return state


def find_near(data: Bytes, search: Search) -> Copies:
    """The copies within one block."""
    return Finder(Window(), search).find(data, 0) if len(data) >= SMALLEST_SEARCHED else NO_COPIES
