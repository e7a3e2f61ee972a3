"""The Python half of `cursors.py`: the fields that it needs, and the data that the cursors walk through."""

from typing import Final

import numpy as np

from nmlzip.kernels.state import Pointer, State
from nmlzip.methods.base import Bytes

PAD: Final = 64  # zeros before and after the history, so that looking back needs no check
STRIPE: Final = 1 << 14  # how many bytes a cursor takes at a time
# What `cursors.py` needs of a cursor, and of the model that owns it.
TURN_TAKER: Final = {
    "number": "i8",
    "position": "i8",  # in the history, so PAD more than in the data
    "end": "i8",
    "is_sure": "i8",  # the next step is only "is the guess right?"
}
TURNS: Final[dict[str, str | tuple[str, int] | Pointer]] = {
    "turn": "i8",  # the number of the cursor that took the last step of a chunk
    "claimed": "i8",  # the history below this has been given to a cursor
    "end": "i8",  # of the data in the history
    "start": "i8",  # the interval that waits to be narrowed further
    "width": "i8",
    "is_x86": "i8",
    "x86": ("u1", 1024),
    "source": Pointer("u1"),
    "history": Pointer("u1"),
}


def attach_data(model: State, size: int, source: Bytes, overrun: int = 0) -> None:
    """Give the cursors their source, and a history that may be read `overrun` bytes past its padding."""
    model["end"], model["history"] = PAD + size, np.zeros(size + 2 * PAD + overrun, np.uint8)
    model["source"] = source.copy() if model["is_x86"] else source  # the filter works in place
