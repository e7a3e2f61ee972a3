"""What a quick pass can tell about a block: where it repeats itself at length, and where it is noise."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import Pointer, State, Struct
from nmlzip.methods.base import Bytes
from nmlzip.methods.parts import most_pieces

WINDOW: Final = 1 << 12
STRUCTURED, DOUBTFUL, RANDOM = range(3)  # the grades of a window
STRIDE: Final = 16  # between the places that a repeat can be traced back to
HUGE_REPEAT: Final = 1 << 16  # always cut out, even of DNA and samples

_SCAN: Final = Struct(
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
_KERNEL: Final = Kernel("nmlzip.detect.scan_kernel", "scan_block")
_SMALLEST_SCANNED: Final = 1 << 14
_PAIRS: Final = 1 << 16
_PAIR_WINDOWS: Final = _PAIRS // WINDOW
# As many random pairs as there are values show 63.2% of those. This is where order 1 would save about 3%.
_FEWEST_PAIRS: Final = _PAIRS * 57 // 100
_SCRAPS: Final = 16  # lone windows of structure are ignored if they are one in this many, or fewer

Numbers = NDArray[np.int64]
Places = int | Numbers


class Repeats(NamedTuple):
    """In order, and apart from one another."""

    starts: Numbers
    stops: Numbers
    distances: Numbers

    def where(self, chosen: NDArray[np.bool_]) -> "Repeats":
        return Repeats(*(column[chosen] for column in self))

    def cover(self, start: Places, stop: Places) -> Numbers:
        """How many bytes of each range lie in a repeat."""
        near = slice(np.searchsorted(self.stops, np.min(start)), np.searchsorted(self.starts, np.max(stop)))
        edges = np.append(0, np.column_stack([self.starts[near], self.stops[near]]))
        totals = np.append(0, np.cumsum(self.stops[near] - self.starts[near])).repeat(2)[:-1]
        return np.asarray(np.rint(np.interp(stop, edges, totals) - np.interp(start, edges, totals)), np.int64)

    def distances_at(self, positions: Numbers) -> Numbers:
        """The distance of the repeat that each position lies in, or 0."""
        following = np.searchsorted(self.stops, positions, "right")
        return np.append(self.distances, 0)[following] * (np.append(self.starts, 0)[following] <= positions)


class Scan(NamedTuple):
    repeats: Repeats
    noise: NDArray[np.bool_]  # for each window; the bytes after the last whole one count as it does

    def noise_edges(self) -> Numbers:
        return (np.flatnonzero(self.noise[1:] != self.noise[:-1]) + 1) * WINDOW

    def is_all_noise(self, start: int, stop: int) -> bool:
        """Whether the range holds several whole windows, and all are noise."""
        inside = self.noise[-(-start // WINDOW) : stop // WINDOW]
        return len(inside) > 1 and bool(inside.all())

    def left_to_model(self, start: Places, stop: Places) -> Numbers:
        """About how many bytes of each range are neither noise nor repeats."""
        noise = WINDOW * np.append(0, np.cumsum(self.noise))
        skipped = np.maximum(noise[-(-stop // WINDOW)] - noise[start // WINDOW], self.repeats.cover(start, stop))
        return np.asarray(np.maximum(stop - start - skipped, 0))


def _has_biased_pairs(data: Bytes, windows: Numbers) -> bool:
    """A few common pairs, as in a JPEG file, make hits but save little; what saves much is that many are rare."""
    if len(windows) < _PAIR_WINDOWS:
        return False
    chosen = windows[np.arange(_PAIR_WINDOWS) * len(windows) // _PAIR_WINDOWS]
    sample = data[: len(data) // WINDOW * WINDOW].reshape(-1, WINDOW)[chosen].ravel().astype(np.intp)
    is_seen = np.zeros(_PAIRS, np.bool_)
    is_seen[sample[:-1] << 8 | sample[1:]] = True
    return bool(np.count_nonzero(is_seen) < _FEWEST_PAIRS)


def _noise(data: Bytes, grades: Bytes) -> NDArray[np.bool_]:
    is_biased = _has_biased_pairs(data, np.flatnonzero(grades[:-1] == DOUBTFUL))
    noise: NDArray[np.bool_] = grades >= (RANDOM if is_biased else DOUBTFUL)
    if _SCRAPS * np.count_nonzero(~noise) <= len(noise):
        noise[1:-1] |= noise[:-2] & noise[2:]
    return noise


def scan(data: Bytes) -> Scan:
    grades = np.zeros(len(data) // WINDOW + 1, np.uint8)
    room, used = np.empty(3 * (most_pieces(len(data)) // 3), np.int32), 0  # a repeat makes two pieces; others need some
    if len(data) >= _SMALLEST_SCANNED:
        slots = np.zeros(len(data) // STRIDE, np.uint32)
        used = _KERNEL(State(_SCAN, data=data, grades=grades, slots=slots, repeats=room))
    if used == len(room):  # the mixer must find the other repeats, so it needs to see everything
        grades[:] = STRUCTURED
    return Scan(Repeats(*room[:used].reshape(-1, 3).T.astype(np.int64, order="C")), _noise(data, grades))
