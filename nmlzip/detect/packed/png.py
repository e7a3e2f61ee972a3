"""Read what a PNG file says of its chunks and its rows, and judge its pixels."""

import struct
import zlib
from collections.abc import Iterator
from typing import Final, NamedTuple

import numpy as np

from nmlzip.detect.packed.marks import EDGES, KIND, PNG
from nmlzip.methods.base import Bytes
from nmlzip.methods.packed.png import CHUNK_FRAME
from nmlzip.methods.packed.spans import LARGEST, Numbers

_CHANNELS: Final = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type
_PALETTE: Final = 3
_HEADER: Final = struct.Struct(">8xI4sIIBB2xB4x")
_CHUNK: Final = struct.Struct(">I4s")
_PASSES: Final = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))
_SAMPLED_ROWS: Final = 24
_SMALLEST_PHOTO: Final = 1 << 15


class Image(NamedTuple):
    """Rows of pixels from byte `start` to byte `stop`. Samples of 16 bits are big-endian."""

    start: int
    stop: int
    width: int
    channels: int
    depth: int  # bits of a sample
    has_palette: bool
    is_photo: bool = False  # its pixels are smooth and seldom repeat, so a model of samples beats one of bytes

    @property
    def stride(self) -> int:
        return -(-self.width * self.channels * self.depth // 8)

    @property
    def pixel_size(self) -> int:
        return max(self.channels * self.depth // 8, 1)


class Png(NamedTuple):
    start: int
    first_chunk: int  # of its image data
    stop: int  # of that data
    chunk_lengths: list[int]  # of its whole chunks
    passes: list[tuple[Image, int]]  # with their heights; several if it is interlaced

    @property
    def has_palette(self) -> bool:
        return any(image.has_palette for image, _ in self.passes)

    @property
    def rows_size(self) -> int:
        return sum((image.stride + 1) * height for image, height in self.passes)


def _read_png(view: memoryview, start: int, stop: int) -> Png | int:
    """The file at `start`, or else how far it is known not to be one."""
    if start + _HEADER.size > stop:
        return start
    _, name, width, height, depth, colour, is_interlaced = _HEADER.unpack_from(view, start)
    if name != b"IHDR" or colour not in _CHANNELS or depth not in (1, 2, 4, 8, 16):
        return start
    at, lengths, first = start + _HEADER.size, [], 0
    while at + CHUNK_FRAME <= stop:
        length, name = _CHUNK.unpack_from(view, at)
        if name == b"IDAT":
            first = first or at
            if not 0 < length <= stop - at - CHUNK_FRAME:
                at = stop if length else at
                break
            lengths.append(length)
        elif first or not name.isalpha() or name == b"IEND" or length > stop - at:
            break
        at += CHUNK_FRAME + length
    passes = [
        (
            Image(0, 0, -((left - width) // across), _CHANNELS[colour], depth, colour == _PALETTE),
            -((top - height) // down),
        )
        for left, top, across, down in (_PASSES if is_interlaced else [(0, 0, 1, 1)])
        if left < width and top < height
    ]
    return Png(start, first, at, lengths, passes) if first else at


def read_pngs(data: Bytes, marks: Numbers) -> Iterator[Png]:
    covered = 0
    for start, stop in marks[marks[:, KIND] == PNG, EDGES].tolist():
        if start >= covered:
            png = _read_png(data.data, start, stop)
            covered = png if isinstance(png, int) else png.stop
            if not isinstance(png, int):
                yield png


def chunk_spans(data: Bytes, png: Png) -> list[list[int]]:
    """Rows of a start, a stop and a chunk length, up to the first chunk whose CRC is wrong."""
    view, at, is_open = data.data, png.first_chunk, False
    spans: list[list[int]] = []
    for length in png.chunk_lengths:
        stop = at + CHUNK_FRAME + length
        if zlib.crc32(view[at + 4 : stop - 4]) != int.from_bytes(view[stop - 4 : stop], "big"):
            break
        if not is_open or length > spans[-1][2]:
            spans.append([at, stop, length])
        spans[-1][1], is_open, at = stop, length == spans[-1][2], stop
    if len(spans) == 1 and len(png.chunk_lengths) == 1:
        spans[0][2] = LARGEST  # the same for every file of one chunk, which makes the table shorter
    return spans


def whole_rows(png: Png, start: int, stop: int) -> Iterator[tuple[int, Image]]:
    """For rows inflated from `start` to `stop`: where each pass starts, and where its pixels will lie unfiltered."""
    for image, height in png.passes:
        rows = min(height, (stop - start) // (image.stride + 1))
        if rows:
            yield start, image._replace(start=start + rows, stop=start + rows * (image.stride + 1))
        if rows < height:
            return
        start += height * (image.stride + 1)


def judge(data: Bytes, image: Image) -> tuple[bool, bool]:
    """Whether it is a photo, and if not, whether subtracting green makes the edges of its other colours fewer."""
    size, height = image.pixel_size, (image.stop - image.start) // image.stride
    if image.has_palette or image.depth < 8 or min(height, image.width) < 2:
        return False, False
    pixels = data[image.start : image.stop].reshape(height, image.width, size)
    step = -(-height // _SAMPLED_ROWS)
    rows, above = pixels[1::step], pixels[:-1:step]
    changes = rows[:, 1:] - rows[:, :-1]
    is_new = changes.any(axis=2) & (rows[:, 1:] != above[:, 1:]).any(axis=2)
    if 10 * np.count_nonzero(is_new) >= 3 * is_new.size and pixels.size >= _SMALLEST_PHOTO:
        return True, False
    if image.channels < 3 or image.depth > 8:
        return False, False
    others = changes[:, :, 0:3:2]
    return False, bool(np.count_nonzero(others != changes[:, :, 1:2]) < np.count_nonzero(others))
