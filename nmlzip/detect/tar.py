"""Find the large members of a tar archive, in a block that may begin anywhere in it."""

from typing import Final

import numpy as np

from nmlzip.detect.groups import Range
from nmlzip.models.base import Block

_RECORD: Final = 512
LONGEST_PADDING: Final = 23 * _RECORD  # after the last member: its own, the end marker, and up to a full block of 20
_MAGIC: Final = b"ustar"
_MAGIC_OFFSET: Final = 257


def large_members(block: Block, smallest: int) -> list[Range] | None:
    """The long ranges between headers, padding included; None if there is no header.

    No field is read, so a header that lies cannot mislead.
    """
    first = -block.offset % _RECORD
    count = (len(block.data) - first) // _RECORD
    records = block.data[first : first + count * _RECORD].reshape(-1, _RECORD)
    candidates = np.flatnonzero(records[:, _MAGIC_OFFSET] == _MAGIC[0])
    is_header = (records[candidates, _MAGIC_OFFSET : _MAGIC_OFFSET + len(_MAGIC)] == list(_MAGIC)).all(axis=1)
    headers = first + _RECORD * candidates[is_header]
    if not len(headers):
        return None
    starts, stops = np.append(0, headers + _RECORD), np.append(headers, len(block.data))
    is_large = stops - starts >= smallest
    return list(zip(starts[is_large].tolist(), stops[is_large].tolist(), strict=True))
