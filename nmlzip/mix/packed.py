"""Choose the ranges of a block that are worth unpacking, and code what they hold."""

from collections.abc import Callable
from typing import Final

import numpy as np

from nmlzip.coding.meter import Meter
from nmlzip.detect.copies.ranges import covered, without
from nmlzip.detect.packed import marks as m
from nmlzip.detect.packed.png import Image, read_pngs
from nmlzip.detect.packed.streams import Found, Limits, stream_marks, survey, worth_opening
from nmlzip.detect.packed.unpacking import Unpacked, unpack
from nmlzip.methods.base import Bytes, Copies, Numbers
from nmlzip.methods.layout.moving import packed_starts
from nmlzip.methods.packed.method import MOST_EXPANSION, encode_packed
from nmlzip.methods.shared.geometry import Grid, SampleRange, SampleType
from nmlzip.methods.shared.part import Part, or_stored, stored_part
from nmlzip.mix.coders import Packed, Region, Samples
from nmlzip.mix.general import mixed_part
from nmlzip.mix.levels import LEVELS, Level, shallow

_SHARE: Final = 16  # a file is unpacked as a whole if one part in so many of it is packed
_SHORTEST_ALONE: Final = 1 << 12  # of a packed range in any other file
_TRAILER: Final = 16  # a stream's checksum and length lie within so many bytes after it
_MOSTLY_COPIED: Final = 0.6
_SAMPLE: Final = 1 << 12
_SAMPLE_SHARE: Final = 64
_CLEAR_GAIN: Final = 0.85  # over an estimate for the bytes as they are; with less, those are coded too


def _marked(data: Bytes, marks: Numbers, found: Found | None) -> Numbers:
    """The ranges of the streams, images and encoded texts, by their starts."""
    streams = found.marks if found else survey(data, stream_marks(data, marks), Limits(), Limits().room).marks
    others = m.outside(marks, streams)
    ranges = [worth_opening(streams)[:, [m.HEADER, m.STOP]], others[others[:, m.KIND] >= m.BASE64, m.EDGES]]
    ranges.append(np.array([(png.start, png.stop) for png in read_pngs(data, others)], np.int64).reshape(-1, 2))
    together = np.concatenate(ranges)
    together = together[np.argsort(together[:, 0], kind="stable")]
    together[1:, 0] = np.maximum(together[1:, 0], np.maximum.accumulate(together[:-1, 1]))
    return np.asarray(together[together[:, 0] < together[:, 1]])


def packed_regions(
    data: Bytes, files: tuple[Numbers, Numbers], found: Found | None, copies: Copies
) -> tuple[list[Region], Copies]:
    """The regions, and the copies less those that would break a stream."""
    marks = m.find_marks(data)
    if not (len(marks) or (found and len(found.marks))):
        return [], copies
    starts, stops = _marked(data, marks, found).T
    is_open = covered(copies.starts, copies.stops, starts, stops) < _MOSTLY_COPIED * (stops - starts)
    starts, stops = starts[is_open], stops[is_open]
    inside = covered(starts, stops, *files)
    is_whole = (inside > 0) & (_SHARE * inside >= files[1] - files[0])
    is_alone = (stops - starts >= _SHORTEST_ALONE) & (
        covered(files[0][is_whole], files[1][is_whole], starts, stops) == 0
    )
    alone = starts[is_alone], np.minimum(stops[is_alone] + _TRAILER, len(data))
    regions: list[Region] = []
    for start, stop in sorted(
        zip(*(np.append(edge[is_whole], more).tolist() for edge, more in zip(files, alone, strict=True)), strict=True)
    ):
        if regions and start <= regions[-1].stop:
            start, stop = regions[-1].start, max(stop, regions.pop().stop)
        regions.append(Region(start, stop, Packed()))
    edges = np.array([region[:2] for region in regions], np.int64).reshape(-1, 2).T
    is_taken = covered(edges[0], edges[1], starts, stops) > 0
    return regions, without(copies, starts[is_taken], stops[is_taken], 1)


def moved_streams(found: Found | None, starts: Numbers, lengths: Numbers) -> Found | None:
    """The streams that lie whole within these ranges, as they lie once those are gathered."""
    if found is None:
        return None
    marks = found.marks.copy()
    index = np.searchsorted(starts, marks[:, m.START], "right") - 1
    is_inside = (index >= 0) & (marks[:, m.STOP] <= (starts + lengths)[index])
    marks[:, m.HEADER] = np.maximum(marks[:, m.HEADER], starts[index])
    marks[:, [m.HEADER, m.START, m.STOP]] += (packed_starts(lengths) - starts)[index, None]
    return Found(marks[is_inside], found.opening if is_inside[:1].any() else None)


def photos(images: list[Image]) -> list[Region]:
    regions = []
    for image in images:
        grid = Grid(image.channels, image.width)
        if image.is_photo and grid.is_valid:
            located = SampleRange(
                0, image.stop - image.start, SampleType("u", image.depth // 8, image.depth > 8), grid, True
            )
            regions.append(Region(image.start, image.stop, Samples(located, image.start)))
    return regions


def _estimate(data: Bytes) -> int:
    """The size of the data as it is, from a sample. That is too high for a long text, and right for deflate."""
    count = len(data) // (_SAMPLE * _SAMPLE_SHARE) + 2
    if count * _SAMPLE >= len(data):
        return 0
    sample = data[: len(data) // count * count].reshape(count, -1)[:, -_SAMPLE:].ravel()
    return mixed_part(sample, LEVELS[2], None).coded.size * len(data) // len(sample)


def packed_part(
    data: Bytes,
    found: Found | None,
    room: int,
    level: Level,
    meter: Meter | None,
    code_unpacked: Callable[[Unpacked], Part],
    code_as_is: Callable[[], Part],
) -> Part:
    """Unpacked, if that is shorter."""
    unpacked = unpack(data, Limits(room=min(room, MOST_EXPANSION * len(data))), found)
    if unpacked is None or max(len(unpacked.streams.notes), len(unpacked.streams.table)) > len(data):
        return code_as_is()
    table, notes = (np.frombuffer(stream, np.uint8) for stream in unpacked.streams[1:])
    own = mixed_part(table, shallow(level), meter), stored_part(notes, meter)
    part = or_stored(encode_packed(len(data), unpacked.room, *own, code_unpacked(unpacked)), data)
    if part.coded.size < _CLEAR_GAIN * _estimate(data):
        return part
    return min(code_as_is(), part, key=lambda each: each.coded.size)
