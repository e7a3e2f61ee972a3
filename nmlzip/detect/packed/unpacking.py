"""Find and split layer after layer, until nothing packed is left or a limit is met.

A *round* opens all that one pass has marked, and the next round searches only the contents that this revealed.
"""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.detect.packed import marks as m
from nmlzip.detect.packed import png
from nmlzip.detect.packed.streams import DEFAULTS, SIZE, Found, Limits, growths, stream_marks, survey, worth_opening
from nmlzip.detect.packed.text import base64_layer, utf16_layer
from nmlzip.detect.packed.tuning import choose_matchers
from nmlzip.detect.packed.zips import directory_layer
from nmlzip.methods.base import Bytes
from nmlzip.methods.packed.deflate import coding as deflate
from nmlzip.methods.packed.deflate.checks import ZLIB
from nmlzip.methods.packed.layers import Split, Streams, split
from nmlzip.methods.packed.png import CHUNK_HEAD
from nmlzip.methods.packed.spans import CodingId, Layer, Numbers, Ranges, clear_of, lengths_of, rows_of
from nmlzip.methods.packed.table import MOST_LAYERS

_MOST_ROUNDS: Final = MOST_LAYERS // len(CodingId)
_NO_RANGES: Final = np.empty((0, 2), np.int64)
# A layer costs a few copies of all the data, so its spans must be one part in so many. Text gains less than deflate.
_LEAST_SHARE: Final = {CodingId.DEFLATE: 4096, CodingId.DIRECTORY: 4096, CodingId.BASE64: 1024, CodingId.UTF16: 256}
_PNG_HINT: Final = 6  # past the checks, by which other containers are told apart


class Unpacked(NamedTuple):
    streams: Streams
    room: int  # the size of the largest layer, which `join` must be allowed
    members: Ranges  # where contents other than images lie in `plain`, by their starts; one may hold others
    images: list[png.Image]


def _merged(*ranges: Ranges) -> Ranges:
    together = np.concatenate(ranges)
    return together[np.argsort(together[:, 0], kind="stable")]


class _Unpacker:
    def __init__(self, data: Bytes, limits: Limits, unfilters: bool) -> None:
        self.streams, self.room, self._limits, self._unfilters = Streams(data), len(data), limits, unfilters
        self.members, self.fresh = _NO_RANGES, _NO_RANGES  # the latter have not been searched
        self.images: list[png.Image] = []
        self._following: list[Numbers] = []  # places in the data, which move with it as layers are split

    def _is_worth_it(self, coding: CodingId, ranges: Ranges) -> bool:
        return bool(lengths_of(ranges).sum() * _LEAST_SHARE[coding] >= len(self.streams.plain))

    def _split(self, layer: Layer) -> Split:
        result = split(self.streams.plain, layer, self._limits.room)
        if len(result.kept):
            self.streams, self.room = self.streams.then(result.streams), max(self.room, len(result.streams.plain))
            for places in self.members, self.fresh, *self._following:
                places[:] = result.moved(places)
            edges = result.moved(rows_of((image[:2] for image in self.images), 2)).tolist()
            self.images = [image._replace(start=a, stop=b) for image, (a, b) in zip(self.images, edges, strict=True)]
        return result

    def _add_members(self, contents: Ranges) -> None:
        self.members, self.fresh = _merged(self.members, contents), _merged(self.fresh, contents)

    def _survey(self, marks: Numbers, promised: int = 0) -> Numbers:
        data = self.streams.plain
        return survey(data, marks, self._limits, self._limits.room - len(data) - promised).marks

    def _unchunk(self, pngs: list[png.Png], chunks: Ranges) -> Numbers:
        """Join the chunks of each file, and return the marks of their streams, with the file's number as the header."""
        spans, marks = [], np.zeros((len(pngs), m.COLUMNS), np.int64)
        for number, (file, (start, stop)) in enumerate(zip(pngs, chunks.tolist(), strict=True)):
            its = png.chunk_spans(self.streams.plain, file._replace(first_chunk=start))
            marks[number, m.EDGES] = (start, its[-1][1]) if its else (min(start + CHUNK_HEAD, stop), stop)
            spans += its
        self._following.append(marks[:, m.EDGES])
        rows = rows_of(spans, 3)
        self._split(Layer(CodingId.CHUNKS, rows[:, :2], rows[:, 2:]))
        method, flags = self.streams.plain.take(marks[:, [m.START]] + np.arange(2), mode="clip").astype(np.int64).T
        sorts = _PNG_HINT + np.array([file.has_palette for file in pngs])
        marks[:, m.HINT] = m.zlib_hint(method, flags) | sorts << m.CONTAINER_SHIFT
        marks[:, m.KIND], marks[:, m.CHECK], marks[:, m.HEADER] = m.PNG, ZLIB, np.arange(len(pngs))
        marks[:, m.START] = np.minimum(marks[:, m.START] + 2, marks[:, m.STOP])
        return marks

    def _inflate(self, marks: Numbers, opening: deflate.Opening | None, pngs: list[png.Png]) -> None:
        marks = marks[np.argsort(marks[:, m.START], kind="stable")]
        parameters = np.tile(deflate.Deflate.usual, (len(marks), 1))
        parameters[:, deflate.CHECK] = marks[:, m.CHECK]
        if opening and marks[0, m.START] == 0:
            parameters[0, [deflate.HISTORY, deflate.UNWRITTEN]] = len(opening.history), opening.bits
        sizes, hints = (dict(marks[:, [m.START, column]].tolist()) for column in (SIZE, m.HINT))
        guide = deflate.Guide(
            sizes,
            opening or deflate.Opening(),
            lambda parsed, layer: choose_matchers(parsed, [hints[start] for start in layer.ranges[:, 0].tolist()]),
        )
        result = self._split(Layer(CodingId.DEFLATE, marks[:, m.EDGES], parameters, guide))
        is_png = marks[result.kept, m.KIND] == m.PNG
        self._add_members(result.contents[~is_png])
        files = zip(marks[result.kept[is_png], m.HEADER].tolist(), result.contents[is_png].tolist(), strict=True)
        passes = [rows for number, edges in files for rows in png.whole_rows(pngs[number], *edges)]
        if passes and self._unfilters:
            self._unfilter(passes)

    def _unfilter(self, passes: list[tuple[int, png.Image]]) -> None:
        rows = rows_of(((start, image.stop, image.stride, image.pixel_size) for start, image in passes), 4)
        kept, greens = self._split(Layer(CodingId.ROWS, rows[:, :2], rows[:, 2:])).kept, []
        for _, image in (passes[at] for at in kept.tolist()):
            is_photo, wants_green = png.judge(self.streams.plain, image)
            self.images.append(image._replace(is_photo=is_photo))
            greens += [(image.start, image.stop, image.channels - 3)] * wants_green
        rows = rows_of(greens, 3)
        self._split(Layer(CodingId.GREEN, rows[:, :2], rows[:, 2:]))

    def open_round(self, marks: Numbers, found: Found | None) -> None:
        """Where two things overlap, a deflate stream comes first, and text last."""
        data, self.fresh = self.streams.plain, _NO_RANGES
        streams, opening = found or Found(self._survey(stream_marks(data, marks)))
        marks, taken, streams = m.outside(marks, streams), streams[:, m.EDGES], worth_opening(streams)

        pngs = list(png.read_pngs(data, marks))
        chunks = rows_of(((file.first_chunk, file.stop) for file in pngs), 2)
        chosen = np.flatnonzero(clear_of(chunks, taken))
        if not self._is_worth_it(CodingId.DEFLATE, np.concatenate([streams[:, m.EDGES], chunks[chosen]])):
            streams, chosen = streams[:0], chosen[:0]
        pngs, chunks = [pngs[at] for at in chosen.tolist()], chunks[chosen]
        taken, layers = _merged(taken, chunks), []
        for layer in directory_layer(data, marks), base64_layer(data, marks), utf16_layer(marks):
            if self._is_worth_it(layer.coding, (layer := layer.where(clear_of(layer.ranges, taken))).ranges):
                layers.append(layer)
                taken = _merged(taken, layer.ranges)

        self._following = [streams[:, m.EDGES], chunks, *(layer.ranges for layer in layers)]
        for layer in layers:
            contents = self._split(layer).contents
            self._add_members(_NO_RANGES if layer.coding == CodingId.DIRECTORY else contents)
        if pngs:
            inside = self._survey(self._unchunk(pngs, chunks), int(growths(streams).sum()))
            streams = np.concatenate([streams, worth_opening(inside)])
        self._following = []
        if len(streams):
            self._inflate(streams, opening, pngs)


def unpack(
    data: Bytes, limits: Limits = DEFAULTS, found: Found | None = None, unfilters: bool = True
) -> Unpacked | None:
    """Open what is packed in the data, or return None if nothing is worth it.

    `found` is what a `Tracker` gave with this block. Without `unfilters`, the rows of PNG files stay filtered.
    """
    marks = m.find_marks(data)
    if len(data) > limits.room or not (len(marks) or (found and len(found.marks))):
        return None
    # The ratio holds for all layers together too, except where a tracker has let a long stream spend what it saved up.
    most = limits.grace + (limits.ratio + 1) * len(data) + (int(growths(found.marks).sum()) if found else 0)
    unpacker = _Unpacker(np.ascontiguousarray(data), limits._replace(room=min(limits.room, most)), unfilters)
    for depth in range(min(limits.depth, _MOST_ROUNDS)):
        if depth and not len(marks := m.find_marks(unpacker.streams.plain, unpacker.fresh)):
            break
        unpacker.open_round(marks, None if depth else found)
    if not unpacker.streams.table:
        return None
    return Unpacked(unpacker.streams, unpacker.room, unpacker.members, sorted(unpacker.images))
