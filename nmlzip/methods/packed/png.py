"""The steps between a PNG file's deflate stream and its chunks on one side, and its pixels on the other."""

import zlib
from collections.abc import Iterator
from typing import Any, Final

import numpy as np

from nmlzip.coding import watch
from nmlzip.errors import DamagedError
from nmlzip.kernels.calling import Kernel
from nmlzip.methods.base import Bytes
from nmlzip.methods.packed.spans import LARGEST, Coding, Layer, Numbers, Opened, Piece, Ranges, SimpleCoding, lengths_of

CHUNK_HEAD: Final = 8  # its length and its type
CHUNK_FRAME: Final = CHUNK_HEAD + 4  # and its CRC
IDAT_CRC: Final = zlib.crc32(b"IDAT")
# A row of the filter kernel's jobs.
START, HEIGHT, STRIDE, PIXEL_SIZE, ROWS_WANTED, ROWS_DONE, JOB_COLUMNS = range(7)
_FILTER: Final = Kernel("nmlzip.methods.packed.png_kernel", "filter_rows")


class Chunks(SimpleCoding):
    """IDAT chunks, whose contents are their data. The parameter is the length of each, but the last may be shorter."""

    usual = (8192,)
    largest = (LARGEST,)

    def open(self, span: memoryview, before: memoryview, *parameters: Any) -> Iterator[Piece]:
        step = parameters[0] + CHUNK_FRAME
        return (span[at : at + step][CHUNK_HEAD:-4] for at in range(0, len(span), step))

    def close(self, contents: memoryview, size: int, before: memoryview, *parameters: Any) -> Iterator[Piece]:
        if not parameters[0]:
            raise DamagedError("a span of PNG chunks has no chunk length")
        for at in range(0, len(contents), parameters[0]):
            length = min(parameters[0], size - at)
            yield length.to_bytes(4, "big") + b"IDAT"
            yield (data := contents[at : at + length])
            if len(data) == length:
                yield zlib.crc32(data, IDAT_CRC).to_bytes(4, "big")


class Rows(Coding):
    """Filtered rows, whose contents are all their filter types and then all their pixels.

    The parameters are the bytes of a row's pixels, and the bytes of one pixel.
    """

    usual = (0, 4)
    largest = (LARGEST, 8)

    def split(self, data: Bytes, layer: Layer) -> Opened:
        return Opened(self._filter(data, layer.ranges, layer.parameters, False), layer.ranges, layer.parameters)

    def join(self, opened: Opened, size: int) -> Bytes:
        if len(opened.plain) > size:
            raise DamagedError("a block's rows of pixels make more bytes than it holds")
        return self._filter(opened.plain, opened.ranges, opened.parameters, True)

    @staticmethod
    def _filter(source: Bytes, ranges: Ranges, parameters: Numbers, is_joining: bool) -> Bytes:
        strides, starts = parameters[:, 0], ranges[:, 0]
        heights, rest = np.divmod(lengths_of(ranges), strides + 1)
        if rest.any() or not parameters.all():
            raise DamagedError("a span of PNG rows does not hold whole rows")
        wanted = np.clip((len(source) - starts - heights) // strides, 0, heights)
        jobs = np.column_stack([starts, heights, parameters, wanted, np.zeros_like(wanted)])
        result = source.copy()
        run = _FILTER.bind(*((result, source) if is_joining else (source, result)), jobs, int(is_joining))
        while run():
            watch.current().check()
        return result[: (starts + wanted * (strides + 1))[wanted < heights].min(initial=len(result))]


class Green(SimpleCoding):
    """Pixels whose first and third bytes have had their second subtracted. The parameter is 1 if they have a fourth."""

    usual = (1,)
    largest = (1,)

    def open(self, span: memoryview, before: memoryview, *parameters: Any) -> Iterator[Piece]:
        return self._shifted(span, 3 + parameters[0], np.subtract)

    def close(self, contents: memoryview, size: int, before: memoryview, *parameters: Any) -> Iterator[Piece]:
        return self._shifted(contents, 3 + parameters[0], np.add)

    @staticmethod
    def _shifted(source: memoryview, channels: int, shift: np.ufunc) -> Iterator[Piece]:
        whole, step = len(source) - len(source) % channels, channels << 16
        for at in range(0, whole, step):
            pixels = np.array(source[at : min(at + step, whole)], np.uint8)
            for channel in 0, 2:
                shift(pixels[channel::channels], pixels[1::channels], out=pixels[channel::channels])
            yield pixels.data
