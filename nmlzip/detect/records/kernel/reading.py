"""Read numbers, times and addresses. A number fits a column only if printing it would give the same bytes."""

from typing import Final

from nmlzip.detect.records import state as s
from nmlzip.kernels.jit import Record, inline, routine
from nmlzip.methods.records import columns as c
from nmlzip.methods.records.kernel.printing import EPOCH, print_pattern

MISFIT: Final = c.STRINGS
MOST_HEX_DIGITS: Final = 15
_FULL: Final = 10**17  # one more digit would pass the largest number
_LEAP_YEAR: Final = 1972  # for a date that states none


@inline
def is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@inline
def _is_group(m: Record, at: int, stop: int) -> bool:
    data = m.data
    has_three = is_digit(data[at + 1]) and is_digit(data[at + 2]) and is_digit(data[at + 3]) and at + 3 < stop
    return data[at] == m.group and has_three and not is_digit(data[at + 4])


@routine
def read_decimal(m: Record, start: int, stop: int) -> int:
    """As much as makes one number of up to 18 digits, into `m.spelling`. Returns its end, or `start` for none."""
    data, at = m.data, start
    while at < stop and data[at] == 32:
        at += 1
    m.spelling[s.SPACES], sign = at - start, data[at] if data[at] == 43 or data[at] == 45 else 0
    at += sign != 0
    first, value, digits, decimals, is_grouped = at, 0, 0, 0, False
    while at < stop and digits < 18:
        if is_digit(data[at]):
            value, digits = 10 * value + data[at] - 48, digits + 1
        elif m.group and 0 < digits < 16 and (is_grouped or digits <= 3) and value and _is_group(m, at, stop):
            is_grouped = True
        else:
            break
        at += 1
    if digits == 0:
        return start
    if data[at] == m.point:
        while at + decimals + 1 < stop and is_digit(data[at + decimals + 1]) and value < _FULL and decimals < 18:
            decimals += 1
            value = 10 * value + data[at + decimals] - 48
        at += decimals + (decimals > 0)
    m.spelling[s.VALUE], m.spelling[s.DIGITS], m.spelling[s.DECIMALS] = (
        -value if sign == 45 else value,
        digits,
        decimals,
    )
    m.spelling[s.LEADING_ZERO], m.spelling[s.TRAILING_ZERO] = digits > 1 and data[first] == 48, data[at - 1] == 48
    m.spelling[s.IS_GROUPED], m.spelling[s.SIGN] = is_grouped, sign
    return at


@inline
def _fits_width(width: int, digits: int, has_leading_zero: bool) -> bool:
    return digits == width or (digits > width and not has_leading_zero)


@inline
def _fit_decimal(m: Record, row: int, start: int, stop: int) -> int:
    if start == stop or read_decimal(m, start, stop) != stop:
        return MISFIT
    rule, spelling = m.columns, m.spelling
    value, decimals, sign, least = (
        spelling[s.VALUE],
        spelling[s.DECIMALS],
        spelling[s.SIGN],
        rule[row + c.LEAST_DECIMALS],
    )
    missing = rule[row + c.DECIMALS] - decimals
    fits = (missing >= 0) & _fits_width(least, decimals, spelling[s.TRAILING_ZERO] != 0)
    fits &= _fits_width(rule[row + c.WIDTH], spelling[s.DIGITS], spelling[s.LEADING_ZERO] != 0)
    fits &= _fits_width(rule[row + c.PAD], stop - start, spelling[s.SPACES] > 0)
    fits &= sign == (45 if value < 0 else 43 * rule[row + c.HAS_PLUS])
    fits &= spelling[s.IS_GROUPED] == ((rule[row + c.GROUP] != 0) & (spelling[s.DIGITS] > 3))
    if not fits or abs(value) >= m.powers[18 - missing]:
        return MISFIT
    notation = rule[row + c.NOTATION]
    if notation == c.DECIMAL:
        return value * m.powers[missing]
    hours, minutes, last = value // 10000, value // 100 % 100, value % 100
    if value < 0 or last >= 60 or (notation == c.SECONDS and minutes >= 60):
        return MISFIT
    return value - 40 * (value // 100) - (2400 * hours if notation == c.SECONDS else 0)


@routine
def read_hex(m: Record, start: int, stop: int, letters: int) -> int:
    """`letters` is the class of the case."""
    value = 0 if 0 < stop - start <= MOST_HEX_DIGITS else MISFIT
    while start < stop and value != MISFIT:
        byte, start = m.data[start], start + 1
        value = value << 4 | (byte & 15) + 9 * (byte >> 6) if m.classes[byte] & (s.DIGIT | letters) else MISFIT
    return value


@inline
def _put_together(m: Record, decimals: int, is_address: bool) -> int:
    parts = m.parts
    if is_address:
        return parts[c.OCTET] << 24 | parts[c.OCTET + 1] << 16 | parts[c.OCTET + 2] << 8 | parts[c.OCTET + 3]
    year, month = parts[c.YEAR] - (parts[c.MONTH] < 3), (parts[c.MONTH] + 9) % 12
    days = 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + parts[c.DAY] - 1 - EPOCH
    hour = parts[c.HOUR] + parts[c.SHORT_HOUR] % 12 + 12 * parts[c.HALF_DAY]
    seconds = 86400 * days + 3600 * hour + 60 * parts[c.MINUTE] + parts[c.SECOND]
    return seconds * m.powers[decimals] + parts[c.FRACTION] if abs(seconds) < 4 * m.powers[18 - decimals] else MISFIT


@inline
def _read_name(m: Record, at: int, part: int) -> int:
    """A month's number, 1 for the later half of the day, or else 0."""
    for month in range(12 * (part == c.MONTH)):
        names, data = m.names, m.data
        if (
            names[3 * month] == data[at]
            and names[3 * month + 1] == data[at + 1]
            and names[3 * month + 2] == data[at + 2]
        ):
            return month + 1
    return int(part == c.HALF_DAY and m.data[at] == 80)


@routine
def read_pattern(m: Record, pattern: int, start: int, stop: int) -> int:
    """Returns where it ends, or `start` if it is not there. It reads loosely, and then prints to be sure."""
    at, index, decimals, part = start, pattern * c.PATTERN_ROOM, m.pattern_decimals[pattern], 0
    for each in range(c.PARTS):
        m.parts[each] = 0
    m.parts[c.YEAR], m.parts[c.MONTH], m.parts[c.DAY] = _LEAP_YEAR, 1, 1
    while m.patterns[index]:
        byte, index = m.patterns[index], index + 1
        if at >= stop or (byte < c.FIRST_DIRECTIVE and byte != m.data[at]):
            return start
        if byte < c.FIRST_DIRECTIVE:
            at += 1
            continue
        part, first, size = byte - c.FIRST_DIRECTIVE >> 2, at, 0
        if byte & 3 == c.NAME:
            size, at = _read_name(m, at, part), at + (2 if part == c.HALF_DAY else 3)
        else:
            longest = 4 if part == c.YEAR else decimals if part == c.FRACTION else 3 if part >= c.OCTET else 2
            at += m.data[at] == 32
            while at < first + longest and is_digit(m.data[at]):
                size, at = 10 * size + m.data[at] - 48, at + 1
            if at == first:
                return start
        m.parts[part] = size
        if part == c.SHORT_YEAR:
            m.parts[c.YEAR] = size + (1900 if size >= 70 else 2000)
    m.spelling[s.VALUE] = value = _put_together(m, decimals, part >= c.OCTET)
    if value == MISFIT or at > stop or (at < stop and is_digit(m.data[at])):
        return start
    is_same = print_pattern(m, pattern, decimals, value, 0) == at - start
    for offset in range(at - start):
        is_same &= m.text[offset] == m.data[start + offset]
    return at if is_same else start


@routine
def find_pattern(m: Record, start: int, stop: int) -> int:
    """The end of the first pattern that is there, whose number from 1 goes into `m.spelling`; or else `start`."""
    for pattern in range(m.pattern_count * (m.classes[m.data[start]] & s.STARTS_PATTERN != 0)):
        end = read_pattern(m, pattern, start, stop)
        if end > start:
            m.spelling[s.PATTERN] = pattern + 1
            return end
    m.spelling[s.PATTERN] = 0
    return start


@inline
def fit_number(m: Record, row: int, start: int, stop: int) -> int:
    """The number that this column would print as these bytes, or MISFIT."""
    notation = m.columns[row + c.NOTATION]
    if notation >= c.FIRST_PATTERN:
        is_whole = start < stop and read_pattern(m, notation - c.FIRST_PATTERN, start, stop) == stop
        return m.spelling[s.VALUE] if is_whole else MISFIT
    if notation == c.LOWER_HEX or notation == c.UPPER_HEX:
        fits = _fits_width(m.columns[row + c.WIDTH], stop - start, m.data[start] == 48 and stop - start > 1)
        return read_hex(m, start, stop, s.LOWER_HEX if notation == c.LOWER_HEX else s.UPPER_HEX) if fits else MISFIT
    return _fit_decimal(m, row, start, stop)


@routine
def spell_out(m: Record, start: int, stop: int) -> None:
    """Every way in which these bytes are a number, into `m.spelling`."""
    if find_pattern(m, start, stop) != stop:
        m.spelling[s.PATTERN] = 0
    is_decimal = start < stop and read_decimal(m, start, stop) == stop and stop - start <= 64
    m.spelling[s.IS_DECIMAL] = is_decimal and (m.spelling[s.VALUE] != 0 or m.spelling[s.SIGN] != 45)
    m.spelling[s.IS_LOWER_HEX] = read_hex(m, start, stop, s.LOWER_HEX) != MISFIT
    m.spelling[s.IS_UPPER_HEX] = read_hex(m, start, stop, s.UPPER_HEX) != MISFIT
