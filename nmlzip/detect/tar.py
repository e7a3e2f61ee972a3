"""Find tar headers by their magic and checksum, wherever they lie. No size is trusted, so a broken archive is fine."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.methods.base import Bytes, Numbers
from nmlzip.methods.layout import tar
from nmlzip.methods.layout.moving import gather, packed_starts
from nmlzip.methods.layout.tar import RECORD, Headers

LONGEST_PADDING: Final = 23 * RECORD  # after the last member: its own, the end marker, and up to a full block of 20
_MAGIC: Final = b"ustar"
_MAGIC_OFFSET: Final = 257
_EXTENSIONS: Final = list(b"xgLK")
_STEP: Final = 1 << 20


class Members(NamedTuple):
    """The headers of a block, in order and apart."""

    places: Numbers
    sizes: Numbers  # as stated
    is_regular: NDArray[np.bool_]  # the layout's code for headers can spell it
    is_extension: NDArray[np.bool_]

    def contents(self, size: int) -> tuple[Numbers, Numbers]:
        """The ranges between the headers, without the padding that a header's size accounts for."""
        starts, stops = np.append(0, self.places + RECORD), np.append(self.places, size)
        stated = starts + np.append(size, self.sizes)
        return starts, np.where((stops - stated < RECORD) & (stated < stops), stated, stops)


def _magic_places(data: Bytes) -> Numbers:
    places, following = [], 0
    for start in range(_MAGIC_OFFSET, len(data), _STEP):
        piece, at = data[start : start + _STEP + len(_MAGIC) - 1].tobytes(), max(following - start, 0)
        while (at := piece.find(_MAGIC, at)) >= 0:
            places.append(start + at - _MAGIC_OFFSET)
            following, at = start + at + RECORD, at + RECORD
    found = np.array(places, np.int64)
    return found[found + RECORD <= len(data)]


def find_members(data: Bytes) -> Members:
    places = _magic_places(data)
    if not len(places):
        return Members(places, places, places > 0, places > 0)
    records = tar.records_at(data, places)
    is_header = (records[:, tar.CHECKSUM] == tar.checksums(records)).all(1)
    places, records = places[is_header], records[is_header]
    sizes = (records[:, tar.SIZE] & 7) @ (8 ** np.arange(11)[::-1])
    is_regular = (records[:, tar.SIZE] & 0xF8 == ord("0")).all(1)
    for field in tar.STRINGS:
        is_used = records[:, field] != 0
        is_regular &= (is_used[:, 1:] <= is_used[:, :-1]).all(1)
    return Members(places, sizes, is_regular, np.isin(records[:, tar.TYPE], _EXTENSIONS))


def choose_headers(data: Bytes, members: Members, chosen: NDArray[np.bool_]) -> Headers:
    """The chosen headers that are regular, each with all that can go with it."""
    chosen = chosen & members.is_regular
    places, sizes, is_extension = members.places[chosen], members.sizes[chosen], members.is_extension[chosen]
    fits = places + RECORD + sizes <= np.append(places, len(data))[1:]
    headers = Headers(places, sizes, places >= 0, is_extension & fits & (sizes <= tar.LONGEST_EXTENSION))
    lengths = headers.paddings * (headers.starts >= np.append(0, headers.stops)[:-1])
    others = np.flatnonzero(gather(data, places - lengths, lengths))
    is_padded = lengths == headers.paddings
    is_padded[np.searchsorted(packed_starts(lengths), others, "right") - 1] = False
    return headers._replace(is_padded=is_padded)


def last_member(data: Bytes) -> tuple[int, int] | None:
    """The start and size of a member that goes on past the data."""
    places, sizes, *_ = find_members(data)
    going_on = np.flatnonzero(places + RECORD + sizes > len(data))
    return (int(places[going_on[0]]) + RECORD, int(sizes[going_on[0]])) if len(going_on) else None
