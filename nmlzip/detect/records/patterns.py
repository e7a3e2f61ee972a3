"""Find how a sample spells its dates, times and addresses."""

import re
from collections import defaultdict
from itertools import pairwise
from string import ascii_letters, digits
from typing import Final, NamedTuple

from nmlzip.methods.records import columns as c

_MOST: Final = 8
_FEWEST_USES: Final = 3
_MOST_EXAMINED: Final = 48  # of the times that are spelled alike
_MONTH: Final = rb"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_CLOCK: Final = rb"\d\d?:\d\d(?::\d\d(?:[.,]\d{3}(?:\d{3}){0,2}(?!\d))?)?(?: ?[AP]M)?"
_DATE: Final = (
    rb"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d(?= \d\d:)"
    rb"|\d\d?[-/ ]%b[-/ ]\d\d(?:\d\d)?|%b  ?\d\d?(?:,? \d{4})?" % (_MONTH, _MONTH)
)
_ANY: Final = re.compile(
    rb"(?=[\dADFJMNOSTW])(?<![\d.:])(?:(?P<address>\d{1,3}(?:\.\d{1,3}){3})|(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?"
    rb"(?P<date>%b)(?:[-T :_](?:%b|\d\d\.\d\d\.\d\d(?:\.\d{6})?))?|(?<!\d[|/])%b(?!:[^ ]|\.\d))(?!\d|:\d)"
    % (_DATE, _CLOCK, _CLOCK)
)
_PART: Final = re.compile(rb"(\d+|[A-Z][a-z]{2}|[AP]M)")
_SHORT_NUMBER: Final = re.compile(rb"(?<!\d)\d(?!\d)")
_SHAPES: Final = bytes.maketrans(f"{digits}{ascii_letters}".encode(), b"0" * 10 + b"a" * 52)
_CLOCK_PARTS: Final = c.HOUR, c.MINUTE, c.SECOND, c.FRACTION


class Pattern(NamedTuple):
    spelling: bytes
    decimals: int = 0

    @property
    def is_time(self) -> bool:
        return self != ADDRESS


def _directive(part: int, style: int) -> bytes:
    return bytes([c.FIRST_DIRECTIVE + 4 * part + style])


ADDRESS: Final = Pattern(b".".join(_directive(c.OCTET + octet, c.BARE) for octet in range(4)))


def find_patterns(sample: bytes) -> tuple[Pattern, ...]:
    """The commonest, longest first, since the splitter takes the first that is there."""
    alike: dict[tuple[bool, bytes], list[bytes]] = defaultdict(list)
    for match in _ANY.finditer(sample):
        text = match[0]
        skeleton = b"" if match["address"] else _SHORT_NUMBER.sub(b"00", text.replace(b"  ", b" ")).translate(_SHAPES)
        alike[bool(match["date"]), skeleton].append(text)
    found = [
        _pattern(texts[:: len(texts) // _MOST_EXAMINED + 1], has_date) if skeleton else ADDRESS
        for (has_date, skeleton), texts in sorted(alike.items(), key=lambda item: -len(item[1]))[:_MOST]
        if len(texts) >= _FEWEST_USES
    ]
    return tuple(sorted(dict.fromkeys(filter(None, found)), key=lambda pattern: -len(pattern.spelling)))


def _pattern(texts: list[bytes], has_date: bool) -> Pattern | None:
    rows = [_PART.split(text) for text in texts]
    if len(set(map(len, rows))) > 1:
        return None
    pieces = list(zip(*rows, strict=True))
    glues, values = pieces[::2], pieces[1::2]
    spelling, decimals = b"", 0
    for glue, part, examples in zip(glues, _parts(values, [glue[0] for glue in glues], has_date), values, strict=False):
        is_spaced = any(each.endswith(b"  ") for each in glue)
        is_bare = part != c.FRACTION and min(map(len, examples)) == 1
        style = c.NAME if examples[0].isalpha() else c.SPACES if is_spaced else c.BARE if is_bare else c.ZEROS
        spelling += glue[0].replace(b"  ", b" ") + _directive(part, style)
        decimals = len(examples[0]) if part == c.FRACTION else decimals
    return Pattern(spelling, decimals)


def _parts(values: list[tuple[bytes, ...]], glues: list[bytes], has_date: bool) -> list[int]:
    """What each number or name stands for."""
    parts = [c.WEEKDAY] if values[0][0].isalpha() and values[0][0] not in c.NAMES[:36] else []
    if has_date:
        date = values[len(parts) :][:3]
        if date[0][0].isalpha():
            parts += [c.MONTH, c.DAY] + [c.YEAR] * (len(date) == 3 and len(date[2][0]) == 4)
        else:
            parts += _date_order(date)
    is_halved = values[-1][0] in (b"AM", b"PM")
    clock = _CLOCK_PARTS[: len(values) - len(parts) - is_halved]
    parts += [c.SHORT_HOUR if is_halved and part == c.HOUR else part for part in clock]
    return parts + [c.HALF_DAY] * is_halved


def _date_order(date: list[tuple[bytes, ...]]) -> list[int]:
    """Of the orders that can be, the one in which time moves least."""
    year = c.YEAR if len(date[2][0]) == 4 else c.SHORT_YEAR
    if len(date[0][0]) == 4:
        return [c.YEAR, c.MONTH, c.DAY]
    if date[1][0].isalpha():
        return [c.DAY, c.MONTH, year]
    numbers = [list(map(int, each)) for each in date]

    def unrest(order: list[int]) -> tuple[bool, int]:
        months, days = numbers[order.index(c.MONTH)], numbers[order.index(c.DAY)]
        times = [372 * y + 31 * m + d for y, m, d in zip(numbers[order.index(year)], months, days, strict=True)]
        is_impossible = max(months) > 12 or max(days) > 31 or min(days) == 0
        return is_impossible, sum(abs(later - earlier) for earlier, later in pairwise(times))

    orders = [[c.MONTH, c.DAY, year], [c.DAY, c.MONTH, year]] + [[year, c.MONTH, c.DAY]] * (year == c.SHORT_YEAR)
    return min(orders, key=unrest)
