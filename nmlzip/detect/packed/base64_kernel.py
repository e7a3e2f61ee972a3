"""Measure a run of base64: its alphabet, its lines, and whether it looks like encoded bytes at all."""

from typing import Final

from nmlzip.detect.packed.marks import BASE64, COLUMNS, DETAILS, KIND, SHORTEST_BASE64, START, STOP
from nmlzip.kernels.jit import Span, bit_length, count_ones, inline, routine, trailing_zeros
from nmlzip.kernels.lanes import Lanes, count_true, lane_bits, load_wide
from nmlzip.methods.packed.text import ESCAPED, LONGEST_SEPARATOR, STANDARD, URL_SAFE

WIDEST: Final = 1 << 10  # of wrapped lines
FEWEST_VALUES: Final = 38  # among the first digits; DNA, proteins, hexadecimal and base 36 have fewer
SAMPLE: Final = 1 << 10
BACKSLASH, SLASH, PLUS, DASH, UNDERSCORE = b"\\/+-_"
ATTEMPTS: Final = 4  # at a start: the lines of a header may come first
ALL: Final = (1 << 32) - 1


@inline
def alphanumeric(block: Lanes) -> Lanes:
    return ((block | 0x20) - 0x61 < 26) | (block - 0x30 < 10)


@inline
def run_bytes(block: Lanes) -> int:
    """A bit for each digit of any alphabet, line end or backslash."""
    others = (block == PLUS) | (block == SLASH) | (block == DASH) | (block == UNDERSCORE) | (block == BACKSLASH)
    return lane_bits(alphanumeric(block) | others | (block == 10) | (block == 13))


@inline
def may_be_base64(block: Lanes) -> bool:
    """Encoded bytes have letters of both cases, unless they are zeros."""
    if run_bytes(block) != ALL:
        return False
    return min(count_true(block - 0x41 < 26), count_true(block - 0x61 < 26)) >= 5 or count_true(block == 0x41) >= 24


@routine
def line_end(data: Span, at: int, stop: int, alphabet: int) -> tuple[int, int]:
    """Where the digits from `at` end, and how many they are."""
    start, escapes = at, 0
    plus, slash = (DASH, UNDERSCORE) if alphabet == URL_SAFE else (PLUS, SLASH if alphabet == STANDARD else PLUS)
    while at < stop:
        base = min(at, len(data) - 32)
        block = load_wide(data, base)
        count = trailing_zeros(~(lane_bits(alphanumeric(block) | (block == plus) | (block == slash)) >> at - base))
        at = min(at + count, stop)
        if count < 32:
            if alphabet != ESCAPED or at + 2 > stop or data[at] != BACKSLASH or data[at + 1] != SLASH:
                break
            at, escapes = at + 2, escapes + 1
    return at, at - start - escapes


@inline
def separator_size(data: Span, at: int, stop: int) -> int:
    """Of line ends, real or escaped, among quotes, commas and blanks. 0 if there is no such thing."""
    size, ends_line = 0, False
    while size <= LONGEST_SEPARATOR and at + size + 1 < stop:
        byte = data[at + size]
        is_escape = (byte == BACKSLASH) & (data[at + size + 1] - 0x6E & ~4 == 0)  # of n or r
        is_end = is_escape | (byte == 10) | (byte == 13)
        if not is_end | (byte == 0x20) | (byte == 9) | (byte == 0x22) | (byte == 0x2C):
            break
        size, ends_line = size + 1 + is_escape, ends_line | is_end
    return size * (ends_line & (size <= LONGEST_SEPARATOR))


@inline
def measure_lines(data: Span, start: int, stop: int, alphabet: int) -> tuple[int, int, int, int, int]:
    """The run from `start`: where it ends, its digits, its separator's size, its width and its first line's."""
    first_end, first = line_end(data, start, stop, alphabet)
    is_rule = (data[max(first_end - 1, 0)] == DASH) & (data[max(first_end - 2, 0)] == DASH)  # as PEM's first line ends
    size = separator_size(data, first_end, stop) if 0 < first <= WIDEST and not is_rule else 0
    end, digits, width, lines = first_end, first, 0, 0
    while size > 0 and end + size < stop:
        differences = 0
        for at in range(size):
            differences |= data[end + at] ^ data[first_end + at]
        next_end, count = line_end(data, end + size, min(stop, end + 4 * WIDEST), alphabet)
        width = width or max(first, count)
        if (differences != 0) | (count == 0) | (count > min(width, WIDEST)):
            break
        end, digits, lines = next_end, digits + count, lines + 1
        if count < width:
            break
    if lines < 2 - (first == width):
        return first_end, first, 0, 0, 0
    return end, digits, size, width, first


@inline
def digit_value(byte: int) -> int:
    """Right for letters and figures."""
    return byte - 0x47 if byte > 0x60 else byte - 0x41 if byte > 0x40 else min(byte + 4, 63) if byte > 0x2F else 63


@inline
def is_varied(data: Span, start: int, stop: int) -> bool:
    step, seen = (stop - start) // SAMPLE | 1, 0
    while start < stop and count_ones(seen) < FEWEST_VALUES:
        seen |= 1 << (digit_value(data[start]) & 63)
        start += step
    return start < stop


@inline
def run_start(data: Span, at: int, floor: int) -> int:
    """Some of the run may have passed unnoticed before `at`."""
    others = 0
    while (at > floor) & (others == 0):
        base = max(at - 32, 0)
        others = ~run_bytes(load_wide(data, base)) & (1 << at - base) - 1
        at = base + bit_length(others)
    return max(at, floor)


@inline
def measure_base64(data: Span, at: int, floor: int, stop: int, marks: Span, used: int) -> tuple[int, int]:
    """Mark the run near the block at `at`, if there is one. Returns where to look next, and the new `used`.

    The mark has the count of digits in place of the last two parameters.
    """
    start = run_start(data, at, floor)
    for _ in range(ATTEMPTS):
        start += (data[max(start - 1, 0)] == BACKSLASH) & (data[start] != SLASH)
        chosen, best = STANDARD, (start, 0, 0, 0, 0)
        for alphabet in range(ESCAPED + 1):
            run = measure_lines(data, start, stop, alphabet)
            if run[0] > best[0]:
                chosen, best = alphabet, run
            byte = data[min(run[0], stop - 1)]
            if (run[1] > 16 * WIDEST) & (byte != DASH) & (byte != UNDERSCORE) & (byte != BACKSLASH):
                break  # no other alphabet would go farther
        end, digits, size, width, first = best
        if digits >= SHORTEST_BASE64:
            is_list = (width & 3 != 0) & (width < 48)  # of names that have one length
            if is_list or not is_varied(data, start, end):
                return end, used
            marks[used + KIND], marks[used + START], marks[used + STOP] = BASE64, start, end
            row = used + DETAILS
            marks[row], marks[row + 1], marks[row + 2], marks[row + 3] = chosen, size, width, width - first
            marks[row + 4] = digits
            return end, used + COLUMNS
        start = (start + first if size else end) + 1
        while start < at + 32 and (data[start] == 10) | (data[start] == 13):
            start += 1
        if start >= at + 32:
            break
    return max(start, at), used
