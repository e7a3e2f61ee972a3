"""Where a block looks like noise, by a quick pass."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import Pointer, State, Struct
from nmlzip.methods.base import Bytes, Numbers

WINDOW: Final = 1 << 12
STRUCTURED, DOUBTFUL, RANDOM = range(3)  # the grades of a window

_SCAN: Final = Struct(
    data=Pointer("u1"),
    grades=Pointer("u1"),
    counts=("u2", 256),
    after_byte=("u1", 1 << 8),
    after_pair=("u1", 1 << 16),
)
_KERNEL: Final = Kernel("nmlzip.detect.noise_kernel", "scan_block")
_SMALLEST_SCANNED: Final = 1 << 14
_PAIRS: Final = 1 << 16
_PAIR_WINDOWS: Final = _PAIRS // WINDOW
# As many random pairs as there are values show 63.2% of those. This is where order 1 would save about 3%.
_FEWEST_PAIRS: Final = _PAIRS * 57 // 100
_SCRAPS: Final = 16  # lone windows of structure are ignored if they are one in this many, or fewer


class Noise(NamedTuple):
    windows: NDArray[np.bool_]  # the bytes after the last whole window count as it does

    def edges(self) -> Numbers:
        return (np.flatnonzero(self.windows[1:] != self.windows[:-1]) + 1) * WINDOW

    def fills(self, start: int, stop: int) -> bool:
        """Whether the range holds several whole windows, and all are noise."""
        inside = self.windows[-(-start // WINDOW) : stop // WINDOW]
        return len(inside) > 1 and bool(inside.all())

    def within(self, start: int | Numbers, stop: int | Numbers) -> Numbers:
        """About how many bytes of each range are noise."""
        before = WINDOW * np.append(0, np.cumsum(self.windows))
        return np.asarray(before[-(-stop // WINDOW)] - before[start // WINDOW])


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


def find_noise(data: Bytes) -> Noise:
    grades = np.zeros(len(data) // WINDOW + 1, np.uint8)
    if len(data) >= _SMALLEST_SCANNED:
        _KERNEL(State(_SCAN, data=data, grades=grades))
    return Noise(_noise(data, grades))
