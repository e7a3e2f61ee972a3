"""What a quick pass can tell about a block: where it repeats itself at length, and where it is noise."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.kernels import Kernel
from nmlzip.coding.state import Layout, Pointer, State
from nmlzip.models.auto.parts import most_pieces
from nmlzip.models.base import Bytes

WINDOW: Final = 1 << 12
GLANCE: Final = 1 << 7  # most windows are plainly not noise after this many bytes
CHANCE_HITS: Final = 2 * WINDOW // 256
MOST_HITS: Final = CHANCE_HITS + 40
# The sum of the squared counts: what chance gives, and the excess at which order 0 saves about 1.5%.
MOST_COLLISIONS: Final = WINDOW + WINDOW * WINDOW // 256 * 117 // 100

KEY_BYTES: Final = 24
POSITION_BITS: Final = 26  # the rest of a 32-bit slot checks the key
SHORTEST_IN_NOISE: Final = 32

_SCAN: Final = Layout(
    data=Pointer("u1"),
    noise=Pointer("u1"),
    slots=Pointer("u4"),
    repeats=Pointer("i4"),
    shortest="i8",
    found="i8",
    covered="i8",  # where the last repeat stops
    counts=("u2", 256),
    after_byte=("u1", 1 << 8),
    after_pair=("u1", 1 << 16),
)
_KERNEL: Final = Kernel("nmlzip.models.auto.scan_kernel", "scan_block")
STRIDE: Final = 16
_SMALLEST_SCANNED: Final = 1 << 14


class Repeats(NamedTuple):
    """In order, and apart from one another."""

    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    distances: NDArray[np.int64]

    def where(self, chosen: NDArray[np.bool_]) -> "Repeats":
        return Repeats(*(column[chosen] for column in self))

    def cover(self, start: int, stop: int) -> int:
        """How many bytes of the range lie in a repeat."""
        return int((self.stops.clip(start, stop) - self.starts.clip(start, stop)).sum())

    def distances_at(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        """The distance of the repeat that each position lies in, or 0."""
        following = np.searchsorted(self.stops, positions, "right")
        return np.append(self.distances, 0)[following] * (np.append(self.starts, 0)[following] <= positions)


class Scan(NamedTuple):
    repeats: Repeats
    noise: NDArray[np.bool_]  # for each window; the bytes after the last whole one count as it does

    def is_noise_at(self, positions: NDArray[np.int64]) -> NDArray[np.bool_]:
        return self.noise[positions // WINDOW]

    def noise_edges(self) -> NDArray[np.int64]:
        return (np.flatnonzero(self.noise[1:] != self.noise[:-1]) + 1) * WINDOW

    def left_to_model(self, start: int, stop: int) -> int:
        """At most about this many bytes of the range are neither noise nor repeats."""
        noise = WINDOW * int(np.count_nonzero(self.noise[start // WINDOW : -(-stop // WINDOW)]))
        return stop - start - max(noise, self.repeats.cover(start, stop))


def scan(data: Bytes, shortest_repeat: int) -> Scan:
    noise, found = np.zeros(len(data) // WINDOW + 1, np.bool_), np.zeros(0, np.int64)
    if len(data) >= _SMALLEST_SCANNED:
        room = np.empty(3 * (most_pieces(len(data)) // 3), np.int32)  # a repeat makes two pieces, and others need some
        slots = np.zeros(len(data) // STRIDE, np.uint32)
        state = State(_SCAN, data=data, noise=noise.view("u1"), slots=slots, repeats=room, shortest=shortest_repeat)
        found = room[: _KERNEL(state)].astype(np.int64)
        if len(found) == len(room):  # the mixer must find the rest, so it needs to see everything
            noise[:] = False
    return Scan(Repeats(*found.reshape(-1, 3).T.copy()), noise)
