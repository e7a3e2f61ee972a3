"""Mask the checksums and sizes that a container keeps beside a deflate stream, since its contents imply them."""

import struct
import zlib
from typing import Final

from nmlzip.methods.base import Bytes
from nmlzip.methods.packed.directory import DESCRIPTOR, LOCAL
from nmlzip.methods.packed.spans import Ranges, xor

NO_CHECK, ZLIB, GZIP, ZIP_HEADER, ZIP_DESCRIPTOR, ZIP64_DESCRIPTOR = range(6)
_HEADER_REACH: Final = 1 << 10  # how far before a stream its local header is looked for
_SUMS_IN_HEADER: Final = 14


def _implied(check: int, contents: memoryview, packed_size: int) -> bytes:
    if check == ZLIB:
        return struct.pack(">I", zlib.adler32(contents))
    if check == GZIP:
        return struct.pack("<II", zlib.crc32(contents), len(contents))
    sums = struct.pack(
        "<IQQ" if check == ZIP64_DESCRIPTOR else "<III", zlib.crc32(contents), packed_size, len(contents)
    )
    return sums if check == ZIP_HEADER else DESCRIPTOR + sums


def header_sums(target: Bytes, gap_start: int, gap_stop: int) -> int:
    """Where the last local header in a gap has its CRC and sizes, or the gap's end."""
    start = max(gap_start, gap_stop - _HEADER_REACH)
    found = target[start:gap_stop].tobytes().rfind(LOCAL)
    return gap_stop if found < 0 else min(start + found + _SUMS_IN_HEADER, gap_stop)


def mask_checks(target: Bytes, edges: Ranges, checks: list[int], plain: Bytes, ranges: Ranges, packed: Ranges) -> None:
    """Its own inverse. The streams lie at `edges` in `target`, which is either the plain bytes or the original.

    Only the spans that have `packed` ranges are treated, and only bytes in the gaps beside them change.
    """
    view, gaps = target.data, [0, *edges.ravel().tolist(), len(target)]
    for at, (check, (start, stop), (first, last)) in enumerate(
        zip(checks, ranges.tolist(), packed.tolist(), strict=False)
    ):
        if check == NO_CHECK:
            continue
        implied = _implied(check, plain.data[start:stop], last - first)
        if check == ZIP_HEADER:
            place, limit = header_sums(target, gaps[2 * at], gaps[2 * at + 1]), gaps[2 * at + 1]
        else:
            place, limit = gaps[2 * at + 2 : 2 * at + 4]
        field = view[place:limit][: len(implied)]
        field[:] = xor(field, implied)
