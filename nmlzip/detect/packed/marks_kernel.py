"""Mark the signatures of containers, and runs of base64 and UTF-16. Ordinary data passes 32 bytes at a time."""

from typing import Final

from nmlzip.detect.packed.base64_kernel import may_be_base64, measure_base64
from nmlzip.detect.packed.marks import (
    BEST,
    CHECK,
    COLUMNS,
    CONTAINER_SHIFT,
    DOUBTFUL_STREAM,
    FASTEST,
    HEADER,
    HINT,
    KIND,
    PNG,
    START,
    STOP,
    STREAM,
    ZIP_END,
    zlib_hint,
)
from nmlzip.detect.packed.utf16_kernel import may_be_utf16, measure_utf16
from nmlzip.kernels.jit import Span, eight_bytes, inline, trailing_zeros
from nmlzip.kernels.lanes import lane_bits, load_wide
from nmlzip.methods.packed.deflate.checks import GZIP, NO_CHECK, ZIP64_DESCRIPTOR, ZIP_DESCRIPTOR, ZIP_HEADER, ZLIB

PNG_SIGNATURE: Final = int.from_bytes(b"\x89PNG\r\n\x1a\n", "little")
ZIP_MEMBER: Final = int.from_bytes(b"PK\3\4", "little")
ZIP_CLOSE: Final = int.from_bytes(b"PK\5\6", "little")
PDF_STREAM: Final = int.from_bytes(b"stream", "little")
IDAT: Final = int.from_bytes(b"IDAT", "little")
LONGEST_NAME: Final = 1 << 10  # in a gzip header
LARGEST_SUMMED: Final = (
    1 << 18
)  # a member whose sums are masked cannot be recovered in part, and a large one gains none

compiled_zlib_hint = inline(zlib_hint)


@inline
def signatures(data: Span, at: int) -> int:
    """A bit for each of the 32 places from `at` where a signature may start."""
    base = min(at, len(data) - 34)
    first, second, third = load_wide(data, base), load_wide(data, base + 1), load_wide(data, base + 2)
    found = (first == 0x1F) & (second == 0x8B) | (first == 0x89) & (second == 0x50)
    found = found | (first == 0x50) & (second == 0x4B) & (third < 6) | (first == 0x61) & (second == 0x6D) & (third < 14)
    found = found | (first == 0x78) & ((second == 0x9C) | (second == 0xDA) | (second == 0x01) | (second == 0x5E))
    return lane_bits(found) >> at - base


@inline
def word_at(data: Span, at: int) -> int:
    """Eight bytes, or anything where the data has none."""
    return eight_bytes(data, min(max(at, 0), len(data) - 8))


@inline
def gzip_stream(data: Span, at: int, stop: int) -> tuple[int, int, int]:
    """Where the stream starts, or 0; its check; and its hint."""
    flags, effort, system = data[at + 3], data[at + 8], data[at + 9]
    if (data[at + 2] != 8) | (flags > 31) | (effort & ~6 != 0) | (31 < system < 255):
        return 0, 0, 0
    start = at + 10 + (2 + (word_at(data, at + 10) & 0xFFFF)) * (flags >> 2 & 1)
    for _ in range((flags >> 3 & 1) + (flags >> 4 & 1)):  # a name and a comment
        limit = min(stop, start + LONGEST_NAME)
        while start < limit and data[start] != 0:
            start += 1
        start += 1
    return start + (flags & 2), GZIP, (BEST if effort == 2 else FASTEST * (effort == 4)) | system << CONTAINER_SHIFT + 3


@inline
def zip_stream(data: Span, at: int) -> tuple[int, int, int]:
    flags, method = word_at(data, at + 6) & 0xFFFF, word_at(data, at + 8) & 0xFFFF
    if (method != 8) | (flags & 1 != 0):
        return 0, 0, 0
    lengths = word_at(data, at + 26)
    extra, extra_size = at + 30 + (lengths & 0xFFFF), lengths >> 16 & 0xFFFF
    check = ZIP_HEADER if 0 < word_at(data, at + 18) & 0xFFFFFFFF < LARGEST_SUMMED else NO_CHECK
    if flags & 8:
        check = ZIP64_DESCRIPTOR if (extra_size > 0) & (word_at(data, extra) & 0xFFFF == 1) else ZIP_DESCRIPTOR
    return extra + extra_size, check, flags >> 1 & 3 | (flags & 8) << CONTAINER_SHIFT + 3


@inline
def mark_signature(data: Span, at: int, first: int, stop: int, marks: Span, used: int) -> int:
    """Returns the new count of what is used of `marks`."""
    word, earlier = word_at(data, at), word_at(data, at - 4)
    kind, header, start, check, hint = STREAM, at, 0, 0, 0
    if word == PNG_SIGNATURE or word & 0xFFFFFFFF == ZIP_CLOSE:
        kind, header, start = (PNG, at, at) if word == PNG_SIGNATURE else (ZIP_END, first, at)
    elif word & 0xFF == 0x1F:
        start, check, hint = gzip_stream(data, at, stop)
    elif word & 0xFFFFFFFF == ZIP_MEMBER:
        start, check, hint = zip_stream(data, at)
    else:
        if earlier & 0xFFFFFFFFFFFF == PDF_STREAM:
            header, start = at - 4, at + 3 + (word >> 16 & 0xFFFF == 0x0A0D)
        elif word & 0xFF == 0x78 and (word >> 16 & 6 == 4 or at == first) and earlier & 0xFFFFFFFF != IDAT:
            kind, start = DOUBTFUL_STREAM, at
        else:
            return used
        method, flags = data[start], data[start + 1]
        if (method & 0x8F != 8) | (flags & 32 != 0) | ((method << 8 | flags) % 31 != 0):
            return used
        start, check, hint = start + 2, ZLIB, compiled_zlib_hint(method, flags)
    if kind <= DOUBTFUL_STREAM and (not 0 < start < stop or (used > 0 and marks[used - COLUMNS + START] == start)):
        return used
    marks[used + KIND], marks[used + START], marks[used + STOP], marks[used + HEADER] = kind, start, stop, header
    marks[used + CHECK], marks[used + HINT] = check, hint | min(check, ZIP_HEADER) << CONTAINER_SHIFT
    return used + COLUMNS


@inline
def longer_pause(pause: int, waited: int, is_found: bool, longest: int) -> int:
    """Data that only looks like text is measured ever more seldom. A true run is traced back to its start."""
    return 64 if is_found or waited > longest else min(2 * pause + 64, longest)


@inline
def mark_ranges(data: Span, ranges: Span, marks: Span, has_text: int) -> int:
    """Returns how much of `marks` is used."""
    used = base64_pause = utf16_pause = 0
    for number in range(len(ranges) >> 1):
        first, stop = ranges[2 * number], ranges[2 * number + 1]
        base64_floor = utf16_floor = next_base64 = next_utf16 = first  # what was measured lies below the floors
        for step in range(stop - first + 31 >> 5):
            at = first + 32 * step
            if used + 34 * COLUMNS > len(marks):
                return used
            found = signatures(data, at)
            while found:
                place, found = at + trailing_zeros(found), found & found - 1
                if place + 12 <= stop:
                    used = mark_signature(data, place, first, stop, marks, used)
            if has_text and at + 32 <= stop:
                block = load_wide(data, at)
                if at >= next_base64 and may_be_base64(block):
                    base64_floor, now = measure_base64(data, at, base64_floor, stop, marks, used)
                    base64_pause = longer_pause(base64_pause, at - next_base64, now > used, 512)
                    next_base64, used = max(base64_floor, at + base64_pause), now
                elif at >= next_utf16 and may_be_utf16(block):
                    utf16_floor, now = measure_utf16(data, at, utf16_floor, first, stop, marks, used)
                    utf16_pause = longer_pause(utf16_pause, at - next_utf16, now > used, 8192)
                    next_utf16, used = max(utf16_floor, at + utf16_pause), now
    return used
