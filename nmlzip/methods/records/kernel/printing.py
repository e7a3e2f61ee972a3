"""Print a number as its column says. Any number is safe, though only those that were read from text make sense."""

from typing import Final

from nmlzip.kernels.jit import Record, Span, divide, inline, routine, shift_down
from nmlzip.kernels.lanes import load_wide, store
from nmlzip.methods.records import columns as c

_DIGITS_END: Final = 128
_DAYS_IN_ERA: Final = 146097  # 400 years
EPOCH: Final = 719468  # 1970 began so many days after 1 March of the year 0


@inline
def copy_bytes(source: Span, start: int, target: Span, at: int, count: int) -> None:
    """It reads and writes up to 32 bytes more."""
    store(target, at, load_wide(source, start))
    while count > 32:
        start, at, count = start + 32, at + 32, count - 32
        store(target, at, load_wide(source, start))


@inline
def _prepend(m: Record, first: int, byte: int) -> int:
    m.digits[first - 1] = byte
    return first - 1


@inline
def _whole_digits(m: Record, first: int, size: int, width: int, group: int) -> int:
    count = 0
    while True:
        tenth = divide(size, 10)
        first, size, count = _prepend(m, first, 48 + size - 10 * tenth), tenth, count + 1
        if size == 0 and count >= width:
            return first
        if group and count % 3 == 0:
            first = _prepend(m, first, group)


@inline
def _print_plain(m: Record, row: int, value: int, at: int) -> int:
    notation, size, first = m.columns[row + c.NOTATION], abs(value), _DIGITS_END
    if notation == c.LOWER_HEX or notation == c.UPPER_HEX:
        while size or _DIGITS_END - first <= max(m.columns[row + c.WIDTH] - 1, 0):
            letters = 87 if notation == c.LOWER_HEX else 55
            first, size = _prepend(m, first, (size & 15) + (48 if size & 15 < 10 else letters)), shift_down(size, 4)
    else:
        if notation != c.DECIMAL:
            size += 40 * divide(size, 60) + (4000 * divide(size, 3600) if notation == c.SECONDS else 0)
        for place in range(m.columns[row + c.DECIMALS], 0, -1):
            tenth = divide(size, 10)
            if size != 10 * tenth or first < _DIGITS_END or place <= m.columns[row + c.LEAST_DECIMALS]:
                first = _prepend(m, first, 48 + size - 10 * tenth)
            size = tenth
        if first < _DIGITS_END:
            first = _prepend(m, first, m.columns[row + c.POINT])
        first = _whole_digits(m, first, size, m.columns[row + c.WIDTH], m.columns[row + c.GROUP])
    if value < 0 or m.columns[row + c.HAS_PLUS]:
        first = _prepend(m, first, 45 if value < 0 else 43)
    while _DIGITS_END - first < m.columns[row + c.PAD]:
        first = _prepend(m, first, 32)
    copy_bytes(m.digits, first, m.text, at, _DIGITS_END - first)
    return at + _DIGITS_END - first


@inline
def _take_apart(m: Record, value: int, decimals: int) -> None:
    """As a time since 1970, and as an address. Years begin in March here, which puts the leap day last."""
    seconds = value // m.powers[decimals]
    days = seconds // 86400
    clock = seconds - 86400 * days
    era = (days + EPOCH) // _DAYS_IN_ERA
    day = days + EPOCH - _DAYS_IN_ERA * era
    year = divide(day - divide(day, 1460) + divide(day, 36524) - divide(day, 146096), 365)
    day -= 365 * year + divide(year, 4) - divide(year, 100)
    month = divide(5 * day + 2, 153)
    m.parts[c.YEAR] = year = (400 * era + year + (month >= 10)) % 10000
    m.parts[c.SHORT_YEAR], m.parts[c.MONTH] = year % 100, (month + 2) % 12 + 1
    m.parts[c.DAY], m.parts[c.WEEKDAY] = day - divide(153 * month + 2, 5) + 1, days % 7 + 13
    m.parts[c.HOUR] = hour = divide(clock, 3600)
    m.parts[c.SHORT_HOUR], m.parts[c.HALF_DAY] = (hour + 11) % 12 + 1, 20 + (hour >= 12)
    m.parts[c.MINUTE], m.parts[c.SECOND] = divide(clock, 60) % 60, clock % 60
    m.parts[c.FRACTION] = value - seconds * m.powers[decimals]
    for octet in range(4):
        m.parts[c.OCTET + octet] = value >> 24 - 8 * octet & 255


@routine
def print_pattern(m: Record, pattern: int, decimals: int, value: int, at: int) -> int:
    _take_apart(m, value, decimals)
    index = pattern * c.PATTERN_ROOM
    while m.patterns[index]:
        byte, index = m.patterns[index], index + 1
        if byte < c.FIRST_DIRECTIVE:
            m.text[at], at = byte, at + 1
            continue
        part, style = byte - c.FIRST_DIRECTIVE >> 2, byte & 3
        size = m.parts[part]
        if style == c.NAME:  # only a month, a weekday or a half of the day has one
            for letter in range(3):
                m.text[at + letter] = m.names[3 * size - 3 + letter]
            at += 2 if part == c.HALF_DAY else 3
            continue
        count = 1 if style == c.BARE else 4 if part == c.YEAR else max(decimals, 1) if part == c.FRACTION else 2
        while size >= m.powers[count]:
            count += 1
        for place in range(count):
            tenth = divide(size, 10)
            is_blank = style == c.SPACES and place > 0 and size == 0
            m.text[at + count - 1 - place], size = 32 if is_blank else 48 + size - 10 * tenth, tenth
        at += count
    return at


@inline
def print_number(m: Record, row: int, value: int, at: int) -> int:
    """Writes to `m.text` from `at`, and returns where it ended."""
    pattern = m.columns[row + c.NOTATION] - c.FIRST_PATTERN
    if pattern >= 0:
        return print_pattern(m, pattern, m.columns[row + c.DECIMALS], value, at)
    return _print_plain(m, row, value, at)
