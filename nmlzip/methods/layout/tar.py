"""Tar headers, each coded by how it differs from the one before. Checksums and padding follow from the rest.

With a header go the zeros that pad the member before it, and the member itself if that only extends the next header,
as pax records and GNU long names do. Nothing here trusts a size: it only predicts where the next header lies.
"""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.errors import DamagedError
from nmlzip.methods.base import Bytes, Numbers
from nmlzip.methods.layout.moving import gather, packed_starts, scatter
from nmlzip.methods.shared.varints import fold, unfold

RECORD: Final = 512
SIZE: Final = slice(124, 135)  # eleven octal digits
CHECKSUM: Final = slice(148, 154)  # six
TYPE: Final = 156
# Strings end at their first zero: name, link, user, group and prefix.
STRINGS: Final = (slice(0, 100), slice(157, 257), slice(265, 297), slice(297, 329), slice(345, 500))
# The other bytes, in groups that tend to change together: time; mode and type; owner; and all the rest.
_FIXED: Final = (np.r_[136:148], np.r_[100:108, TYPE], np.r_[108:124], np.r_[135, 154:156, 257:265, 329:345, 500:512])
_IS_PADDED: Final = 1 << len(STRINGS) + len(_FIXED)  # a header's flags lie above a bit for each field that has changed
_IS_EXTENSION: Final = _IS_PADDED << 1
LONGEST_EXTENSION: Final = 1 << 12
NUMBERS_EACH: Final = 3 + len(STRINGS)  # at most


class Headers(NamedTuple):
    """In order, and with all that goes with them, apart."""

    places: Numbers
    sizes: Numbers
    is_padded: NDArray[np.bool_]  # the zeros before it go with it
    is_extension: NDArray[np.bool_]  # its member does

    @property
    def paddings(self) -> Numbers:
        return np.asarray(np.append(0, -self.sizes % RECORD)[:-1] * self.is_padded)

    @property
    def starts(self) -> Numbers:
        return self.places - self.paddings

    @property
    def stops(self) -> Numbers:
        return np.asarray(self.places + RECORD + self.sizes * self.is_extension)

    def expected(self) -> Numbers:
        """The distance from each header to the next in a plain archive."""
        return RECORD + self.sizes + -self.sizes % RECORD


def octal(numbers: Numbers, field: slice) -> Bytes:
    return (numbers[:, None] >> 3 * np.arange(field.stop - field.start)[::-1] & 7).astype(np.uint8) + ord("0")


def checksums(records: Bytes) -> Bytes:
    """The digits of each record's sum, in which the checksum's own eight bytes count as spaces."""
    own = records[:, CHECKSUM.start : CHECKSUM.start + 8].sum(1, dtype=np.int64)
    return octal(records.sum(1, dtype=np.int64) - own + 8 * ord(" "), CHECKSUM)


def records_at(data: Bytes, places: Numbers) -> Bytes:
    return gather(data, places, np.full(len(places), RECORD)).reshape(-1, RECORD)


def split_headers(data: Bytes, headers: Headers) -> tuple[Numbers, Bytes]:
    """Their numbers and their text. Sizes and checksums must be as `octal` spells them, and strings end in zeros."""
    records = records_at(data, headers.places)
    differs = records != np.concatenate([np.zeros_like(records[:1]), records[:-1]])
    flags, numbers, text = headers.is_padded * _IS_PADDED | headers.is_extension * _IS_EXTENSION, [], []
    for bit, field in enumerate((*STRINGS, *_FIXED)):
        rows = np.flatnonzero(differs[:, field].any(1))
        flags[rows] |= 1 << bit
        values = records[rows][:, field]
        if isinstance(field, slice):  # how many bytes it shares with the string before, then the others, then a zero
            values, columns = np.pad(values, ((0, 0), (0, 1))), np.arange(values.shape[1] + 1)
            numbers.append(shared := differs[rows, field].argmax(1))
            values = values[(columns >= shared[:, None]) & (columns <= values.argmin(1)[:, None])]
        text.append(values.ravel())
    text.append(gather(data, headers.places + RECORD, headers.sizes * headers.is_extension))
    surprises = np.diff(headers.places, prepend=0) - np.append(0, headers.expected())[:-1]
    return np.concatenate([flags, headers.sizes, fold(surprises), *numbers]), np.concatenate(text)


def _require(condition: object) -> None:
    if not condition:
        raise DamagedError("a block's tar headers do not fit together")


def read_places(numbers: Numbers, count: int, size: int) -> Headers:
    _require(len(numbers) >= 3 * count)
    flags, sizes, surprises = numbers[: 3 * count].reshape(3, -1)
    _require((flags < 2 * _IS_EXTENSION).all() and (sizes < 8**11).all())
    headers = Headers(sizes, sizes, flags & _IS_PADDED != 0, flags & _IS_EXTENSION != 0)
    steps = unfold(surprises) + np.append(0, headers.expected())[:-1]
    _require((steps >= 0).all() and (steps <= size).all())
    headers = headers._replace(places=np.cumsum(steps))
    _require((np.append(headers.starts, size) >= np.append(0, headers.stops)).all())
    return headers


def _fill_down(values: Bytes, is_stated: NDArray[np.bool_]) -> Bytes:
    """Each byte that is not stated is the one above it. The first row is all zeros."""
    rows = np.maximum.accumulate(is_stated * np.arange(len(values), dtype=np.int32)[:, None])
    return np.take_along_axis(values, rows, 0)


def _read_strings(text: Bytes, shared: Numbers, width: int) -> tuple[Bytes, int]:
    """The strings after a first row of zeros, and how much of the text they took."""
    ends = np.flatnonzero(text[: len(shared) * (width + 1)] == 0)[: len(shared)] + 1
    _require(len(ends) == len(shared))
    used, stops = int(ends.max(initial=0)), shared + np.diff(ends, prepend=0)
    _require((stops <= width + 1).all())
    values, columns = np.zeros((len(shared) + 1, width + 1), np.uint8), np.arange(width + 1)
    is_stated = columns >= np.append(0, shared)[:, None]
    values[is_stated & (columns < np.append(0, stops)[:, None])] = text[:used]
    return _fill_down(values, is_stated)[:, :width], used


def join_headers(headers: Headers, numbers: Numbers, text: Bytes, data: Bytes) -> None:
    """Write them into `data`, which holds zeros where their padding lies."""
    count = len(headers.places)
    records, flags, numbers = np.empty((count, RECORD), np.uint8), numbers[:count], numbers[3 * count :]
    for bit, field in enumerate((*STRINGS, *_FIXED)):
        versions = np.cumsum(flags >> bit & 1)
        changes = int(versions[-1])
        if isinstance(field, slice):
            _require(len(numbers) >= changes)
            values, used = _read_strings(text, numbers[:changes], field.stop - field.start)
            numbers = numbers[changes:]
        else:
            _require(len(text) >= (used := changes * len(field)))
            values = np.pad(text[:used].reshape(changes, len(field)), ((1, 0), (0, 0)))
        records[:, field], text = values[versions], text[used:]
    extensions = headers.sizes * headers.is_extension
    _require(not len(numbers) and len(text) == extensions.sum())
    records[:, SIZE] = octal(headers.sizes, SIZE)
    records[:, CHECKSUM] = checksums(records)
    scatter(records.ravel(), data, headers.places, np.full(count, RECORD))
    scatter(text, data, headers.places + RECORD, extensions)


class Rest:
    """The bytes of a block that no header takes, counted as if they lay end to end."""

    def __init__(self, headers: Headers, size: int) -> None:
        self.starts = np.append(0, headers.stops)
        self.lengths = np.append(headers.starts, size) - self.starts
        self._packed = packed_starts(self.lengths)
        self.size = int(self.lengths.sum())

    def counted(self, places: Numbers) -> Numbers:
        """How many of them lie before these places of the block."""
        run = np.searchsorted(self.starts, places, "right") - 1
        return np.asarray(self._packed[run] + np.minimum(places - self.starts[run], self.lengths[run]))

    def placed(self, counts: Numbers) -> Numbers:
        """The inverse: where in the block the next of them lies."""
        run = np.searchsorted(self._packed, counts, "right") - 1
        return np.asarray(self.starts[run] + counts - self._packed[run])

    def ranges(self, starts: Numbers, lengths: Numbers) -> tuple[Numbers, Numbers]:
        """The starts and lengths in the block of ranges that are counted so, which headers may cut into more."""
        inside = np.searchsorted(starts, self._packed, "right") - 1
        is_cut = (inside >= 0) & (self._packed < np.append(starts + lengths, 0)[inside])
        cuts = np.union1d(starts, self._packed[is_cut])
        stops = (starts + lengths)[np.searchsorted(starts, cuts, "right") - 1]
        return self.placed(cuts), np.minimum(np.append(cuts, self.size)[1:], stops) - cuts
