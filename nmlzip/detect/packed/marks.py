"""One quick pass that marks where something packed may begin. It inflates nothing."""

import re
import threading
from collections.abc import Callable
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.kernels.calling import Kernel
from nmlzip.methods.base import Bytes
from nmlzip.methods.packed.spans import Numbers, Ranges, clear_of

# What a mark is of. A doubtful stream has only zlib's two bytes to show for itself.
STREAM, DOUBTFUL_STREAM, PNG, ZIP_END, BASE64, UTF16 = range(6)
# The columns of a mark. Text lies from START to STOP. Anything else only starts at START, and ends by STOP.
KIND, START, STOP, DETAILS = range(4)
EDGES: Final = slice(START, STOP + 1)
HEADER, CHECK, HINT = range(DETAILS, DETAILS + 3)  # the details of a stream; those of text are its coding's parameters
# For a zip's end record, HEADER is the earliest place where its directory can start.
COLUMNS: Final = DETAILS + 5

# A hint is what a stream's container says of its writer: one of these efforts, plus bits that only tell writers apart.
USUAL, BEST, FAST, FASTEST = range(4)
WINDOW_SHIFT: Final = 2  # three bits say by how many the window is short of 15
CONTAINER_SHIFT: Final = 5

SMALLEST: Final = 40  # of data that is looked at; the kernel reads whole vectors
SHORTEST_BASE64: Final = 192  # digits; hashes, keys and identifiers are shorter
_SMALL: Final = 1 << 12
_MARK: Final = Kernel("nmlzip.detect.packed.marks_kernel", "mark_ranges")
_NO_MARKS: Final = np.empty((0, COLUMNS), np.int64)
_SIGNATURES: Final = tuple(map(re.compile, (b"\x1f\x8b\x08", b"PK\3\4", b"\x89PNG", b"stream[\r\n]")))
# Each byte as a digit of base64, a parting of words, a zero, or something else.
_CLASSES: Final = re.sub(rb"[^A \0]", b"~", re.sub(rb"[\n,]", b" ", re.sub(rb"[\w+/\\-]", b"A", bytes(range(256)))))
_ZERO_BY_PARTING: Final = re.compile(rb" (?:\0|(?<=\0 ))")


def zlib_hint(method: Any, flags: Any) -> Any:
    """From the two bytes of a zlib header, or from arrays of them. Its levels 0 to 3 become 3, 2, 0 and 1."""
    return ((flags >> 6 ^ 3) ^ (flags >> 7)) | (~method >> 4 & 7) << WINDOW_SHIFT


def outside(marks: Numbers, streams: Numbers) -> Numbers:
    """The marks that start in none of the streams. What a stored block holds is found again once that is inflated."""
    return marks[clear_of(marks[:, [START]] + np.arange(2), streams[:, EDGES])]


def _is_plainly_plain(data: bytes) -> bool:
    """For small data, which should not wait for a kernel to be compiled."""
    if data[:1] == b"x" or any(signature.search(data) for signature in _SIGNATURES):
        return False
    classes = data.translate(_CLASSES)
    return b"A" * 32 not in classes and not (b"\0" in classes and _ZERO_BY_PARTING.search(classes))


def _room_for_marks(size: int) -> NDArray[np.int32]:
    return np.empty((size // 32 + 64, COLUMNS), np.int32)  # data with more is not what it seems


class _SmallCall(threading.local):
    """Binding the kernel takes longer than running it on small data, so each thread does it once."""

    call: Callable[[], int] | None = None

    def __call__(self, data: bytes) -> NDArray[np.int32]:
        if self.call is None:
            self.data, self.edges, self.marks = (
                np.empty(_SMALL, np.uint8),
                np.zeros(2, np.int64),
                _room_for_marks(_SMALL),
            )
            self.call = _MARK.bind(self.data, self.edges, self.marks, 1)
        self.data.data[:], self.edges[1] = data.ljust(_SMALL, b"\0"), len(data)
        return self.marks[: self.call() // COLUMNS]


_mark_small: Final = _SmallCall()


def find_marks(data: Bytes, ranges: Ranges | None = None, has_text: bool = True) -> Numbers:
    """The marks within some ranges, or anywhere. Those of each kind are in order. Text may be passed over."""
    if len(data) < SMALLEST:
        return _NO_MARKS
    if ranges is None and len(data) <= _SMALL:
        return _NO_MARKS if _is_plainly_plain(small := data.tobytes()) else _mark_small(small).astype(np.int64)
    ranges = np.array([0, len(data)], np.int64) if ranges is None else np.ascontiguousarray(ranges)
    marks = _room_for_marks(len(data))
    return marks[: _MARK(np.ascontiguousarray(data), ranges, marks, int(has_text)) // COLUMNS].astype(np.int64)
