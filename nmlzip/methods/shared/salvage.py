"""Decode a range-coded body as far as its cut payload lasts, with no help from its method.

The decoder is run to the end of the block with made-up words for the missing ones. What remains is to tell which
bytes of its result came from real words.
"""

from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.coder import CutPayload
from nmlzip.coding.fields import Reader
from nmlzip.errors import DamagedError
from nmlzip.kernels.state import State, address_of

_WIDEST_SYMBOL: Final = 8  # two different samples, or filtered addresses, may start with the same bytes


class _Cursors(NamedTuple):
    """How far a mixer's cursors have come, in positions of the model's history."""

    model: State
    claimed: int
    unfinished: list[tuple[int, int]]

    def known(self, data: NDArray[np.uint8]) -> NDArray[np.bool_] | None:
        """None unless `data` is the history itself."""
        history = self.model["history"]
        if not np.may_share_memory(data, history):
            return None
        known = np.zeros(len(history), np.bool_)
        known[: self.claimed] = True
        for position, end in self.unfinished:
            known[position:end] = False
        known = known[address_of(data) - address_of(history) :][: len(data)]
        # The address filter is undone in one walk, which loses its step at the first gap.
        return _prefix(known) if "is_x86" in self.model.structure.fields and self.model["is_x86"] else known


class _Attempt(Reader):
    """A body whose `rest` goes on for ever with one word."""

    def __init__(self, body: bytes, filler: int) -> None:
        super().__init__(body)
        self.payload: CutPayload | None = None
        self.cursors: _Cursors | None = None
        self._filler = filler

    def rest(self) -> memoryview:
        self.payload = CutPayload(super().rest(), self._filler, self._note_cursors)
        return memoryview(self.payload)

    def _note_cursors(self, arguments: Sequence[object]) -> bool:
        model, *others = arguments
        if not (isinstance(model, State) and {"claimed", "history"} <= model.structure.fields.keys()):
            return False
        cursors = [each for each in others if isinstance(each, State)]
        self.cursors = _Cursors(model, model["claimed"], [(each["position"], each["end"]) for each in cursors])
        return True


def _prefix(is_right: NDArray[np.bool_]) -> NDArray[np.bool_]:
    known = np.ones(len(is_right), np.bool_)
    if not is_right.all():
        known[max(0, int(is_right.argmin()) - _WIDEST_SYMBOL + 1) :] = False
    return known


def decode_cut(
    decode: Callable[[Reader], NDArray[np.uint8]], body: bytes
) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """The block, and which of its bytes are known."""
    lowest = decode(attempt := _Attempt(body, 0))
    if attempt.payload is None or not attempt.payload.is_read:
        raise DamagedError("a block is cut short, and its method cannot read a part of one")
    # Cursors work at once, so a wrong choice by one spoils bytes of the others that come earlier in the block.
    if attempt.cursors and (known := attempt.cursors.known(lowest)) is not None:
        return lowest, known
    # The true payload lies between all zeros and all ones, so wherever those two make the same choice, it does too.
    lowest, attempt.cursors = lowest.copy(), None  # frees the tables
    return lowest, _prefix(lowest == decode(_Attempt(body, 0xFFFFFFFF)))
