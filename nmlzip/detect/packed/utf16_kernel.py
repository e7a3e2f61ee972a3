"""Measure a run of UTF-16. It must read as text, since 16-bit samples would lose their shape as UTF-8."""

from typing import Final

from nmlzip.detect.packed.marks import COLUMNS, DETAILS, KIND, START, STOP, UTF16
from nmlzip.kernels.jit import Span, inline, pick, routine
from nmlzip.kernels.lanes import Lanes, count_true, lane_bits

SHORTEST: Final = 512  # bytes, unless the run is most of its range
PATIENCE: Final = 1 << 12  # how far a run's score may fall below its best
# Sets of units below 64: those that part words and fields, their rare neighbours, and the controls that text has.
PARTING: Final = sum(1 << byte for byte in b'\t\n ",')
FOILS: Final = sum(1 << byte for byte in b"\x08\x0b\x1f!#+")
PRINTABLE: Final = sum(1 << byte for byte in b"\t\n\f\r\x1b") | -1 << 32


@inline
def may_be_utf16(block: Lanes) -> bool:
    zeros, spaces = lane_bits(block == 0), lane_bits((block == 0x20) | (block == 10))
    has_units = (spaces & (zeros >> 1 | zeros << 1) != 0) | (zeros == 0x55555555) | (zeros == 0xAAAAAAAA)
    return has_units & (zeros & zeros >> 1 & zeros >> 2 == 0) & (count_true(block - 0x20 < 0x5F) <= 24)


@inline
def is_wide_parting(unit: int) -> bool:
    return (unit == 0x3001) | (unit == 0x3002) | (unit == 0xFF0C)


@inline
def score(unit: int, page: int) -> int:
    """Other scripts lose a little, and their spaces make up for it. `page` is the high byte that they last had."""
    high = unit >> 8
    if high == 0:
        return pick(PRINTABLE >> min(unit, 63) & 1 > 0, pick(unit < 0x80, 64, 0), -1024)
    is_large_script = (high == 0x30) | (0x4E <= high < 0xA0) | (0xAC <= high < 0xE0)  # Chinese, Japanese, Korean; pairs
    is_rare = (high != page) & (not is_large_script)
    return pick(is_wide_parting(unit), 128, pick(is_rare, -128, pick(unit & 0x8080 == 0, -2, -1)))


@routine
def extend(data: Span, at: int, step: int, count: int, is_big: int) -> tuple[int, int]:
    """How many of `count` units from `at` on, or back, are text; and its partings, less four for each foil."""
    total = best = kept = partings = kept_partings = page = 0
    for number in range(count):
        unit = data[at + is_big] | data[at + 1 - is_big] << 8
        total, page = total + score(unit, page), pick(unit > 0xFF, unit >> 8, page)
        small = pick(unit < 64, unit, 63)
        partings += (PARTING >> small & 1) + is_wide_parting(unit) - 4 * (FOILS >> small & 1)
        is_best = total >= best
        best, kept, kept_partings = (
            max(total, best),
            pick(is_best, number + 1, kept),
            pick(is_best, partings, kept_partings),
        )
        if total < best - PATIENCE:
            return kept, kept_partings
        at += step
    return (count, partings) if total > best - 200 else (kept, kept_partings)


@inline
def measure_utf16(data: Span, at: int, floor: int, first: int, stop: int, marks: Span, used: int) -> tuple[int, int]:
    """Mark the run around the block at `at`, if there is one. Returns where it ends, and the new `used`.

    Plain English reads as well in the other byte order from the next byte, so ties go to even places and to a BOM.
    """
    best, start, end, partings, order = -1, at, at, 0, 0
    for guess in range(4):
        middle, is_big = at + 16 + (guess >> 1), guess & 1
        before, early = extend(data, middle - 2, -2, middle - floor >> 1, is_big)
        after, late = extend(data, middle, 2, stop - middle >> 1, is_big)
        low = middle - 2 * before
        if low - 2 >= floor and data[low - 2 + is_big] | data[low - 1 - is_big] << 8 == 0xFEFF:
            low, before = low - 2, before + 2
        if before + after + early + late > best:
            best, start, end, partings, order = (
                before + after + early + late,
                low,
                middle + 2 * after,
                early + late,
                is_big,
            )
    if end - start < min(SHORTEST, stop - first >> 1) or partings <= end - start >> 8:
        return max(end - 32, floor), used
    marks[used + KIND], marks[used + START], marks[used + STOP], marks[used + DETAILS] = UTF16, start, end, order
    return end, used + COLUMNS
