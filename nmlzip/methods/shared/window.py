"""The bytes before a block, from which it may copy: the end of the stream so far, and a reference before the stream."""

from typing import Final

import numpy as np

from nmlzip.kernels.state import Pointer, State
from nmlzip.methods.base import Bytes

_NOTHING: Final = np.zeros(0, np.uint8)
# What `window_kernel.py` needs of a state.
WINDOW_FIELDS: Final[dict[str, str | Pointer]] = {
    "data": Pointer("u1"),  # the block
    "offset": "i8",  # of the block in its stream
    "ring": Pointer("u1"),  # byte p of the stream lies at p % window
    "window": "i8",
    "reference": Pointer("u1"),  # its last byte is byte -1 of the stream
}


def window_memory(size: int, offset: int) -> int:
    """What a window of this size takes once the stream has come so far. It grows in steps."""
    return min(offset + offset // 16, size)


class Window:
    """Its memory grows with the stream, up to `size`."""

    def __init__(self, size: int = 0, reference: Bytes | None = None) -> None:
        self.size, self.reference = size, _NOTHING if reference is None else reference
        self._ring = _NOTHING.copy()

    def keep(self, offset: int, data: Bytes) -> None:
        """Put a block at its place in the stream."""
        self._reserve(offset + len(data))
        done = max(len(data) - self.size, 0)
        while done < len(data):
            at = (offset + done) % self.size
            count = min(len(data) - done, self.size - at)
            self._ring[at : at + count] = data[done : done + count]
            done += count

    def attach(self, state: State, data: Bytes, offset: int) -> None:
        """Show a kernel the block at this offset, and what lies before it. The state must not outlive a `keep`."""
        self._reserve(offset)
        state["data"], state["offset"], state["window"] = data, offset, self.size
        state["ring"], state["reference"] = self._ring, self.reference

    def _reserve(self, offset: int) -> None:
        if len(self._ring) < min(offset, self.size):
            # In place, since the system can move a large block without copying it, and so without holding it twice.
            self._ring.resize(window_memory(self.size, offset), refcheck=False)
