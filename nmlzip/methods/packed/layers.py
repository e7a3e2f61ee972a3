"""Split data into streams that model well, and join those again.

Each layer replaces its spans by their contents, and the next works on the result. The layers' tables are put one after
another, and so are their notes. `docs/format/packed.md` is the specification.
"""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.errors import DamagedError, NMLZipError
from nmlzip.methods.base import Bytes
from nmlzip.methods.packed.spans import LARGEST, SHORTEST_SPAN, Layer, Numbers, Opened, Ranges, lengths_of
from nmlzip.methods.packed.table import CODINGS, read_records, write_record

_MOST_ATTEMPTS: Final = 16  # to find which spans of a layer fail; those still in doubt are dropped


class Streams(NamedTuple):
    plain: Bytes
    table: bytes = b""
    notes: bytes = b""  # range-coded already

    def then(self, inner: "Streams") -> "Streams":
        """These streams, after their `plain` has been split in its turn."""
        return Streams(inner.plain, self.table + inner.table, self.notes + inner.notes)


class Split(NamedTuple):
    streams: Streams
    kept: Numbers  # which spans of the layer were opened
    spans: Ranges  # where they lay in the data
    contents: Ranges  # where their contents lie in `plain`

    def moved(self, positions: Numbers) -> Numbers:
        """Where places of the data, which are not inside a span, lie in `plain`."""
        growth = np.append(0, self.contents[:, 1] - self.spans[:, 1])
        return np.asarray(positions + growth[np.searchsorted(self.spans[:, 1], positions, "right")])


def _attempt(data: Bytes, layer: Layer, kept: Numbers, room: int) -> Split | None:
    layer = layer.where(kept)
    try:
        opened = CODINGS[layer.coding].split(data, layer)
        streams = Streams(opened.plain, write_record(layer.coding, opened), opened.notes)
        is_sound = np.array_equal(join(streams, len(data), room), data)
    except (NMLZipError, ValueError):
        return None
    return Split(streams, kept, layer.ranges, opened.ranges) if is_sound else None


def split(data: Bytes, layer: Layer, room: int = LARGEST) -> Split:
    """Open the spans, except any that do not come back exactly or would make `plain` longer than `room`."""
    edges = np.concatenate([[0], layer.ranges.ravel(), [len(data)]])
    if (np.diff(edges) < 0).any() or max(len(data), room) > LARGEST:
        raise ValueError(f"spans must lie in order within the data, and that within {LARGEST} bytes")
    is_possible = ((layer.parameters >= 0) & (layer.parameters <= CODINGS[layer.coding].largest)).all(axis=1)
    doubtful = [np.flatnonzero(is_possible & (lengths_of(layer.ranges) >= SHORTEST_SPAN))]
    best = Split(Streams(data), doubtful[0][:0], layer.ranges[:0], layer.ranges[:0])
    for _ in range(_MOST_ATTEMPTS):
        if not doubtful or not len(group := doubtful.pop(0)):
            break
        if result := _attempt(data, layer, np.union1d(best.kept, group), room):
            best = result
        elif len(group) > 1:
            doubtful += np.array_split(group, 2)
    return best


def _join(streams: Streams, size: int, room: int, is_whole: bool) -> Bytes:
    records, data, stop = list(read_records(streams.table, size, room)), streams.plain, len(streams.notes)
    plain_size = records[-1].plain_size if records else size
    if sum(record.notes_size for record in records) != stop or len(data) > plain_size:
        raise DamagedError("a block's packed streams are not of the sizes in their table")
    for record in reversed(records):
        if is_whole and len(data) != record.plain_size:
            break
        notes, stop = streams.notes[stop - record.notes_size : stop], stop - record.notes_size
        data = record.coding.join(Opened(data, record.ranges, record.parameters(), notes), record.size)
    else:
        if len(data) == size or not is_whole:
            return data
    raise DamagedError("a block's packed spans make fewer bytes than it holds")


def join(streams: Streams, size: int, room: int) -> Bytes:
    """Exactly `size` bytes, from untrusted streams. No layer may be longer than `room`."""
    return _join(streams, size, room, is_whole=True)


def join_prefix(streams: Streams, size: int, room: int) -> Bytes:
    """The start of the data that a whole table, whole notes and only the start of `plain` determine."""
    return _join(streams, size, room, is_whole=False)


def join_memory(size: int, room: int, table_size: int, notes_size: int) -> int:
    """The most bytes that joining allocates, its result included and its streams not."""
    return 4 * max(size, room) + 512 * table_size + notes_size + (8 << 20)
