"""Read where a file's header says that its samples are. A header only picks a model, so a wrong one does no harm."""

import re
import struct
from collections.abc import Iterator
from itertools import islice
from math import prod
from typing import Final, NamedTuple

from nmlzip.detect.samples.grids import grid_of_shape, usable_grid
from nmlzip.methods.shared.geometry import Grid, SampleType

ENDLESS: Final = 1 << 63
_MOST_CHUNKS: Final = 1 << 10

Head = bytes | memoryview


class Stated(NamedTuple):
    """Samples from byte `start` to byte `stop` of the file. Without a grid, the samples must show it."""

    start: int
    stop: int
    type: SampleType
    grid: Grid | None


def _chunks(head: Head, order: str) -> Iterator[tuple[bytes, int, int]]:
    """The name, start and size of each chunk of a RIFF or IFF file. Odd sizes are padded."""
    at = 12
    while at + 8 <= len(head):
        name, size = struct.unpack_from(f"{order}4sI", head, at)
        yield name, at + 8, size
        at += 8 + size + size % 2


_WAVE_PCM, _WAVE_FLOAT, _WAVE_EXTENSIBLE = 1, 3, 0xFFFE
_STREAMED_SIZE: Final = 0x7FFF0000  # programs that write to a pipe leave a size of 0, or one above this


def _wave(head: bytes) -> Stated | None:
    if head[:4] not in (b"RIFF", b"RIFX", b"RF64", b"BW64") or head[8:12] != b"WAVE":
        return None
    order = ">" if head[:4] == b"RIFX" else "<"
    tag = channels = frame = long_size = 0
    for name, start, size in _chunks(head, order):
        if name == b"ds64":  # RF64 keeps the real size of the samples here
            (long_size,) = struct.unpack_from("<8xQ", head, start)
        elif name == b"fmt ":
            tag, channels, frame = struct.unpack_from(f"{order}HH8xH", head, start)
            if tag == _WAVE_EXTENSIBLE:  # a GUID begins with the real tag; in RIFX, writers differ on which half has it
                tag = max(struct.unpack_from(f"{order}HH", head, start + 24))
        elif name == b"data" and channels and tag in (_WAVE_PCM, _WAVE_FLOAT):
            width = frame // channels
            sample = SampleType("f" if tag == _WAVE_FLOAT else "u" if width == 1 else "i", width, order == ">")
            length = size if 0 < size < _STREAMED_SIZE else long_size
            return Stated(start, start + length if length else ENDLESS, sample, usable_grid(channels))
    return None


_AIFC_TYPES: Final = {b"none": "i", b"twos": "i", b"sowt": "i", b"in24": "i", b"in32": "i", b"raw ": "u"}
_AIFC_OF_ONE_WIDTH: Final = {
    b"fl32": SampleType("f", 4, True),
    b"fl64": SampleType("f", 8, True),
    b"42n1": SampleType("i", 3),  # `in24` and `in32`, little-endian
    b"42ni": SampleType("i", 3),
    b"23ni": SampleType("i", 4),
}


def _aiff(head: Head) -> Stated | None:
    if head[:4] != b"FORM" or head[8:12] not in (b"AIFF", b"AIFC"):
        return None
    chunks = {name: (start, size) for name, start, size in islice(_chunks(head, ">"), _MOST_CHUNKS)}
    if b"COMM" not in chunks or b"SSND" not in chunks:
        return None
    common, (sound, size) = chunks[b"COMM"][0], chunks[b"SSND"]
    channels, bits = struct.unpack_from(">H4xH", head, common)
    coding = bytes(head[common + 18 : common + 22]).lower() if head[8:12] == b"AIFC" else b"none"
    if coding in _AIFC_OF_ONE_WIDTH:
        sample = _AIFC_OF_ONE_WIDTH[coding]
    else:
        sample = SampleType(_AIFC_TYPES.get(coding, ""), (bits + 7) // 8, coding != b"sowt")
    (skip,) = struct.unpack_from(">I", head, sound)
    return Stated(sound + 8 + skip, sound + size if size > 8 else ENDLESS, sample, usable_grid(channels or 1))


_NPY_TYPE: Final = re.compile(rb"""['"]descr['"]\s*:\s*['"]([<>|][biufcmM]\d{1,2})[\[\]\w]*['"]""")
_NPY_SHAPE: Final = re.compile(rb"""['"]shape['"]\s*:\s*\(([\d\sL,]{0,999})\)""")
_NPY_FORTRAN: Final = re.compile(rb"""['"]fortran_order['"]\s*:\s*True""")


def _npy(head: bytes) -> Stated | None:
    if head[:6] != b"\x93NUMPY":
        return None
    length = struct.Struct("<H" if head[6:7] == b"\1" else "<I")
    start = 8 + length.size + length.unpack_from(head, 8)[0]
    text = head[:start]
    name, axes = _NPY_TYPE.search(text), _NPY_SHAPE.search(text)
    if name is None or axes is None:
        return None
    shape = tuple(map(int, re.findall(rb"\d+", axes[1])))
    stated = stated_array(name[1].decode(), shape[::-1] if _NPY_FORTRAN.search(text) else shape)
    return stated._replace(start=start, stop=start + prod(shape) * int(name[1][2:]))


def stated_array(dtype: str, shape: tuple[int, ...]) -> Stated:
    """An array in C order, of a type as NumPy spells it: `<f4`. A complex number is two channels."""
    kind, width = dtype[1], int(re.split(r"\D", dtype[2:])[0] or 0)
    sample = SampleType({"b": "u", "c": "f", "m": "i", "M": "i"}.get(kind, kind), width, dtype[0] == ">")
    if kind == "c":
        return Stated(0, ENDLESS, sample._replace(width=width // 2), grid_of_shape((*shape, 2)) or Grid(2))
    return Stated(0, ENDLESS, sample, grid_of_shape(shape))


_PNM: Final = re.compile(rb"P([56])" + 3 * rb"(?:\s|#[^\r\n]*+[\r\n])++(\d{1,9})" + rb"(?:#[^\r\n]*+)?\s")


def _pnm(head: bytes) -> Stated | None:
    if (header := _PNM.match(head)) is None:
        return None
    kind, columns, _, brightest = map(int, header.groups())
    sample = SampleType("u", 2, True) if brightest > 255 else SampleType("u", 1)
    # More images may follow the first, and are most likely of its size.
    return Stated(header.end(), ENDLESS, sample, usable_grid(3 if kind == 6 else 1, columns))


def read_header(head: bytes, rest: Head = b"") -> Stated | None:
    """`rest` is more of the same file from its start, if that is at hand: AIFF may describe its sound after it."""
    try:
        stated = _wave(head) or _aiff(max(head, rest, key=len)) or _npy(head) or _pnm(head)
    except struct.error:  # the header is cut short
        return None
    return stated if stated is not None and stated.type.is_valid else None
