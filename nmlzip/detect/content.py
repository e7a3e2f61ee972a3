"""Tell from a sample what kind of data it is, which decides the contexts that the mixer gets."""

from enum import IntEnum
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.methods.base import Bytes
from nmlzip.methods.shared.branches import Filter

LONGEST_RECORD: Final = 1 << 13
_WINDOW: Final = 1 << 11
_SEPARATORS: Final = np.frombuffer(b",\t;|", np.uint8)
_CLASSES: Final = np.array(
    [
        np.bincount(list(members), minlength=256)
        for members in (
            set(range(32)) - set(b"\t\n\r\f\b\x1b"),  # control codes that text does not use
            range(32, 127),
            range(128, 256),
            b'{}[]<>=_;/\\()"',
            b"\x89\x8b\xf2",  # x86's moves, of integers and of doubles
            b"\xe8\x0f",  # its call, and the start of its long jumps and floating-point instructions
        )
    ]
)


# The highest bytes of its commonest instructions: loads, stores, additions, moves, calls and branches.
_IS_ARM64_OPCODE: Final = np.isin(np.arange(256), list(bytes.fromhex("f9b9a9a891aa529497541714eb")))
_UNLINKED: Final = 3  # if one call in so many has no address yet, a filter would only make them all differ


class Kind(IntEnum):
    PROSE = 0
    WIDE_PROSE = 1  # most letters take several bytes
    CODE = 2  # source, markup and JSON
    TABLE = 3
    X86 = 4
    DATABASE = 5  # binary, but mostly made of strings
    BINARY = 6
    RECORDS = 7  # binary with a fixed period; `classify` leaves these to `record_length`
    ARM64 = 8

    @property
    def is_text(self) -> bool:
        return self <= Kind.TABLE


def _sample(data: Bytes, windows: int, width: int) -> Bytes:
    """Evenly spread windows, end to end."""
    if len(data) <= windows * width:
        return data
    spacing = len(data) // windows & -4  # which keeps instructions in step
    return data[: spacing * windows].reshape(windows, -1)[:, :width].ravel()


def classify(data: Bytes) -> Kind:
    sample = _sample(data, 32, _WINDOW)
    counts, size = np.bincount(sample, minlength=256), len(sample)
    controls, printable, high, syntax, moves, calls = (_CLASSES @ counts).tolist()
    if 40 * controls > size:
        if (
            3 * np.count_nonzero(_IS_ARM64_OPCODE[sample[3::4]])
            > size // 4
            > 8 * np.count_nonzero(_IS_ARM64_OPCODE[sample[1::4]]) // 2
            and counts[[0x94, 0x97]].sum() * 400 > size
        ):
            return Kind.ARM64
        if 70 * min(moves, calls) > size:
            return Kind.X86
        return Kind.DATABASE if 9 * printable > 5 * size else Kind.BINARY
    if _is_table(sample, counts):
        return Kind.TABLE
    if 3 * high > size:
        return Kind.WIDE_PROSE
    return Kind.CODE if 22 * syntax > size else Kind.PROSE


def separator(data: Bytes) -> int:
    return _likeliest_separator(np.bincount(_sample(data, 8, _WINDOW), minlength=256))


def _likeliest_separator(counts: NDArray[np.intp]) -> int:
    return int(_SEPARATORS[counts[_SEPARATORS].argmax()])


def _is_table(sample: Bytes, counts: NDArray[np.intp]) -> bool:
    """Nearly every line has two separators or more, which neither indent it nor, as in prose, come before a space."""
    mark, lines = _likeliest_separator(counts), counts[ord("\n")]
    if lines < 8 or counts[mark] < lines:
        return False
    ends = np.flatnonzero(sample[:-1] == ord("\n"))
    per_line = np.diff(np.searchsorted(np.flatnonzero((sample[:-1] == mark) & (sample[1:] != ord(" "))), ends))
    return bool(8 * np.count_nonzero((per_line >= 2) & (sample[ends[:-1] + 1] != mark)) > 7 * lines)


def record_length(data: Bytes) -> int:
    """The distance at which bytes clearly tend to recur, or 0."""
    sample = _sample(data, 4, 2 * LONGEST_RECORD)
    changes = np.flatnonzero(sample[1:] != sample[:-1]) + 1  # a run would vote for every distance
    if len(changes) < 256:
        return 0
    by_value = changes[np.argsort(sample[changes], kind="stable")]
    gaps = np.diff(by_value)
    votes = np.bincount(gaps[(gaps > 1) & (gaps < min(LONGEST_RECORD, len(sample) // 8))], minlength=8)
    peaks = votes[2:-1] - (votes[1:-2] + votes[3:]) // 2

    def recurrences(distance: int) -> int:
        return int(np.count_nonzero(sample[changes - distance] == sample[changes]))

    def prominence(distance: int) -> int:
        return recurrences(distance) - (recurrences(distance - 1) + recurrences(distance + 1)) // 2

    scores = {distance: prominence(distance) for distance in (np.argsort(-peaks, kind="stable")[:4] + 2).tolist()}
    best = max(scores.values())
    if 10 * best < 3 * len(changes):
        return 0
    # A multiple of the length does about as well as the length itself.
    return min(distance for distance, score in scores.items() if 8 * score >= 7 * best)


class Content(NamedTuple):
    kind: Kind
    period: int = 0  # the length of a record, or the byte that separates a table's fields
    filter: Filter = Filter.NONE


def _filter(sample: Bytes, kind: Kind) -> Filter:
    if kind == Kind.X86:
        text = sample.tobytes()
        return Filter.NONE if _UNLINKED * text.count(b"\xe8\0\0\0\0") > text.count(b"\xe8") else Filter.X86
    words = sample[: len(sample) & -4].view("<u4")
    is_unlinked = _UNLINKED * np.count_nonzero(words == 0x94000000) > np.count_nonzero(words >> 26 == 0x25)
    return Filter.ARM64_ORDER if is_unlinked else Filter.ARM64


def examine(data: Bytes) -> Content:
    kind = classify(data)
    if kind == Kind.TABLE:
        return Content(kind, separator(data))
    if kind in (Kind.X86, Kind.ARM64):
        return Content(kind, 0, _filter(_sample(data, 32, _WINDOW), kind))
    if kind == Kind.BINARY and (period := record_length(data)):
        return Content(Kind.RECORDS, period)
    return Content(kind)
