"""The Python half of `kernel.py`."""

from typing import Final

import numpy as np

from nmlzip.errors import DamagedError
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import Pointer, State, Struct
from nmlzip.methods.base import Bytes, Copies, Numbers
from nmlzip.methods.shared.window import WINDOW_FIELDS, Window

_STRUCT: Final = Struct(**WINDOW_FIELDS, **dict.fromkeys(Copies._fields, Pointer("i8")), is_mask="i8", is_moving="i8")
_KERNEL: Final = Kernel("nmlzip.methods.layout.kernel", "move_or_copy")
_FEW: Final = 64  # ranges, which Python moves sooner than it loads a kernel


def packed_starts(lengths: Numbers) -> Numbers:
    """Where ranges of these lengths start if they lie end to end."""
    return np.cumsum(lengths) - lengths


def _move(target: Bytes, places: Numbers, source: Bytes, starts: Numbers, lengths: Numbers) -> None:
    if len(lengths) <= _FEW:
        for place, start, length in zip(places.tolist(), starts.tolist(), lengths.tolist(), strict=True):
            target[place : place + length] = source[start : start + length]
        return
    ranges = {"starts": places, "distances": starts, "lengths": lengths}
    columns = {name: np.ascontiguousarray(column) for name, column in ranges.items()}
    _KERNEL(State(_STRUCT, data=target, reference=source, is_moving=True, **columns))


def gather(data: Bytes, starts: Numbers, lengths: Numbers) -> Bytes:
    """The ranges end to end, in a new array. They must lie within the data."""
    gathered = np.empty(int(lengths.sum()), np.uint8)
    _move(gathered, packed_starts(lengths), data, starts, lengths)
    return gathered


def scatter(gathered: Bytes, data: Bytes, starts: Numbers, lengths: Numbers) -> None:
    """The inverse of `gather`."""
    _move(data, starts, gathered, packed_starts(lengths), lengths)


def make_copies(data: Bytes, copies: Copies, window: Window, offset: int, *, is_mask: bool = False) -> None:
    """In place, in order. With `is_mask`, the data only tells which bytes are lost, and the window is not read."""
    if len(copies.starts):
        columns = {name: np.ascontiguousarray(column) for name, column in copies._asdict().items()}
        window.attach(state := State(_STRUCT, is_mask=is_mask, **columns), data, offset)
        if _KERNEL(state):
            raise DamagedError("a block copies from beyond its window")
