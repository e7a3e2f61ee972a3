"""What a quick pass can tell about a block: where it repeats itself at length, and where it is noise."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.kernels import Kernel
from nmlzip.coding.state import Layout, Pointer, State
from nmlzip.models.auto.parts import most_pieces
from nmlzip.models.base import Bytes
from nmlzip.models.sections import mixed_section

WINDOW: Final = 1 << 12
STRUCTURED, DOUBTFUL, RANDOM = range(3)  # the grades of a window
STRIDE: Final = 16  # between the places that a repeat can be traced back to
HUGE_REPEAT: Final = 1 << 16  # always cut out, even of DNA and samples

_SCAN: Final = Layout(
    data=Pointer("u1"),
    grades=Pointer("u1"),
    slots=Pointer("u4"),
    repeats=Pointer("i4"),
    used="i8",  # of `repeats`, three for each
    covered="i8",  # where the last repeat stops
    counts=("u2", 256),
    after_byte=("u1", 1 << 8),
    after_pair=("u1", 1 << 16),
)
_KERNEL: Final = Kernel("nmlzip.models.auto.scan_kernel", "scan_block")
_SMALLEST_SCANNED: Final = 1 << 14
_TRIAL_WINDOWS: Final = 8
_FEWEST_DOUBTS: Final = 64  # windows; with fewer, a trial would cost more time than it is likely to save in size
_TRIAL_RATIO: Final = 0.99

Numbers = NDArray[np.int64]


class Repeats(NamedTuple):
    """In order, and apart from one another."""

    starts: Numbers
    stops: Numbers
    distances: Numbers

    def where(self, chosen: NDArray[np.bool_]) -> "Repeats":
        return Repeats(*(column[chosen] for column in self))

    def cover(self, start: int, stop: int) -> int:
        """How many bytes of the range lie in a repeat."""
        near = slice(np.searchsorted(self.stops, start), np.searchsorted(self.starts, stop))
        return int((np.minimum(self.stops[near], stop) - np.maximum(self.starts[near], start)).sum())

    def distances_at(self, positions: Numbers) -> Numbers:
        """The distance of the repeat that each position lies in, or 0."""
        following = np.searchsorted(self.stops, positions, "right")
        return np.append(self.distances, 0)[following] * (np.append(self.starts, 0)[following] <= positions)


class Scan(NamedTuple):
    repeats: Repeats
    noise: NDArray[np.bool_]  # for each window; the bytes after the last whole one count as it does

    def noise_edges(self) -> Numbers:
        return (np.flatnonzero(self.noise[1:] != self.noise[:-1]) + 1) * WINDOW

    def left_to_model(self, start: int, stop: int) -> int:
        """At most about this many bytes of the range are neither noise nor repeats."""
        noise = WINDOW * int(np.count_nonzero(self.noise[start // WINDOW : -(-stop // WINDOW)]))
        return stop - start - max(noise, self.repeats.cover(start, stop))


def _noise(data: Bytes, grades: Bytes) -> NDArray[np.bool_]:
    """Counts cannot tell a JPEG file's slight bias from one that is worth coding, so a trial decides."""
    doubtful = np.flatnonzero(grades[:-1] == DOUBTFUL)
    if len(doubtful) >= _FEWEST_DOUBTS:
        chosen = doubtful[np.arange(_TRIAL_WINDOWS) * len(doubtful) // _TRIAL_WINDOWS]
        sample = data[: len(data) // WINDOW * WINDOW].reshape(-1, WINDOW)[chosen].ravel()
        if mixed_section(sample, 1, None).coded.size < _TRIAL_RATIO * len(sample):
            return np.asarray(grades == RANDOM)
    return np.asarray(grades != STRUCTURED)


def scan(data: Bytes) -> Scan:
    grades = np.zeros(len(data) // WINDOW + 1, np.uint8)
    room, used = np.empty(3 * (most_pieces(len(data)) // 3), np.int32), 0  # a repeat makes two pieces; others need some
    if len(data) >= _SMALLEST_SCANNED:
        slots = np.zeros(len(data) // STRIDE, np.uint32)
        used = _KERNEL(State(_SCAN, data=data, grades=grades, slots=slots, repeats=room))
    if used == len(room):  # the mixer must find the other repeats, so it needs to see everything
        grades[:] = STRUCTURED
    return Scan(Repeats(*room[:used].reshape(-1, 3).T.astype(np.int64, order="C")), _noise(data, grades))
