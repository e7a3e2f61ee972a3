"""Find the entries of zip directories whose members are in the same data."""

import struct
from collections.abc import Iterator
from typing import Final

from nmlzip.detect.packed.marks import HEADER, KIND, START, STOP, ZIP_END
from nmlzip.methods.base import Bytes
from nmlzip.methods.packed.directory import CENTRAL, ENTRY_FIELDS, ENTRY_SIZE, LOCAL, LOCAL_SIZE
from nmlzip.methods.packed.spans import CodingId, Layer, Numbers, rows_of

_END_SIZE: Final = 22
_ZIP64_END: Final = b"PK\6\6"
_ZIP64_SIZE: Final = 56 + 20  # of its end record and its locator
_FEWEST_ENTRIES: Final = 2  # in a span


def _spans(view: memoryview, floor: int, end: int) -> Iterator[tuple[int, int, int]]:
    """The runs of entries before an end record, as a start, a stop and the distance to their first member."""
    size, offset = struct.unpack_from("<II", view, end + 12)
    if end >= _ZIP64_SIZE and view[end - _ZIP64_SIZE :][:4] == _ZIP64_END:
        end -= _ZIP64_SIZE
        size, offset = struct.unpack_from("<QQ", view, end + 40)
    at = start = end - size
    base, origin, count = at - offset, 0, 0
    while floor <= at <= end - ENTRY_SIZE and view[at : at + 4] == CENTRAL:
        _, name_size, extra_size, comment_size, offset = ENTRY_FIELDS.unpack_from(view, at)
        header, stop = base + offset, at + ENTRY_SIZE + name_size + extra_size + comment_size
        member = view[max(header, 0) : end - size][: LOCAL_SIZE + name_size]
        is_named = (
            member[26:28] == view[at + 28 : at + 30] and member[LOCAL_SIZE:] == view[at + ENTRY_SIZE :][:name_size]
        )
        if header >= 0 and stop <= end and member[:4] == LOCAL and len(member) >= LOCAL_SIZE and is_named:
            if not count:
                start, origin = at, at - header
            count += 1
        else:
            if count >= _FEWEST_ENTRIES:
                yield start, at, origin
            count = 0
        at = stop
    if count >= _FEWEST_ENTRIES:
        yield start, at, origin


def directory_layer(data: Bytes, marks: Numbers) -> Layer:
    marks = marks[(marks[:, KIND] == ZIP_END) & (marks[:, START] + _END_SIZE <= marks[:, STOP])]
    ends = marks[:, START].tolist()
    pairs = zip(map(max, marks[:, HEADER].tolist(), [0, *ends]), ends, strict=True)
    spans = rows_of((span for floor, end in pairs for span in _spans(data.data, floor, end)), 3)
    return Layer(CodingId.DIRECTORY, spans[:, :2], spans[:, 2:])
