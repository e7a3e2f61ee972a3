"""Tell from a sample how a text is divided into records and fields."""

import re
from collections import Counter
from itertools import pairwise
from typing import Final, NamedTuple

from nmlzip.detect.records import state as s
from nmlzip.detect.records.glance import windows_of
from nmlzip.detect.records.patterns import Pattern, find_patterns
from nmlzip.methods.base import Bytes

WINDOWS, WINDOW = 16, 1 << 13
_SEPARATORS: Final = b"\t,;|\x1f\x01~^"
_WIDE: Final = 64  # a row with so many fields and few rows, or with four times as many, repeats one kind of field
_OWN_COLUMNS: Final = 12  # of such a row, before those that are alike
_QUOTED: Final = {quote: re.compile(rb"%b(?<![\w%b]%b)[^%b]*%b" % ((bytes([quote]),) * 5)) for quote in b"\"'"}
_TUPLE: Final = re.compile(rb"(?:VALUES ?|values ?|\),\s*)\([-\d'N]")
_JSON_KEY: Final = re.compile(rb'[{,]\s*"[^"\n]{1,64}" ?:')
_JSON_LINE: Final = re.compile(rb'\s*(?:[]["{}]|-?\d[-\d.e]*,?\r?$|true|false|null|$)')
_NUMBER: Final = re.compile(rb"""(?:^|(?<=["';|\t $]))[-+]?\d+(?:[.,]\d+)+(?=$|["';|\t\r %])""", re.M)
_PATTERN_SAMPLE: Final = 768  # from each window


class Dialect(NamedTuple):
    dialect: int
    line_end: int
    separator: int = -1
    quote: int = ord('"')
    escapes: bool = False
    point: int = ord(".")
    group: int = 0
    last_index: int = s.MOST_LINKS
    table: int = 0
    has_tables: bool = False
    patterns: tuple[Pattern, ...] = ()


def find_dialect(data: Bytes) -> Dialect:
    windows, size = windows_of(data, WINDOWS, WINDOW), len(data)
    sample = b"".join(windows)
    line_end = b"\r" if sample.count(b"\r") > 4 * sample.count(b"\n") else b"\n"
    dialect = _structure(windows, sample, line_end, size)
    brief = b"\n".join(
        window[:_PATTERN_SAMPLE] + b"\n" + window[_PATTERN_SAMPLE:][-_PATTERN_SAMPLE:] for window in windows
    )
    dialect = dialect._replace(patterns=find_patterns(brief))
    if dialect.dialect in (s.JSON, s.SQL):
        return dialect
    point, group = _punctuation(brief, dialect)
    return dialect._replace(point=point, group=group)


def _lines(window: bytes, line_end: bytes) -> list[bytes]:
    """A window that lies within one line stands for it."""
    return window.split(line_end, 64)[:-1] or [window]


def _structure(windows: list[bytes], sample: bytes, line_end: bytes, size: int) -> Dialect:
    brief = b"".join(window[:1024] for window in windows)
    starts = [line[:40] for window in windows for line in window.split(line_end)[1:17]]
    is_json = sum(map(bool, map(_JSON_LINE.match, starts))) >= 0.9 * len(starts)
    is_keyed = 200 * len(_JSON_KEY.findall(brief)) > len(brief) and brief.count(b'"":') < brief.count(b'":') // 2
    if is_json and (is_keyed or (brief.count(b"],") * 100 > len(brief))):
        return Dialect(s.JSON, line_end[0], escapes=True)
    if 1000 * len(_TUPLE.findall(brief)) > len(brief):
        return Dialect(s.SQL, line_end[0], ord(","), ord("'"), escapes=sample.count(b"\\'") > sample.count(b"\\''"))
    quote = ord("'") if brief.count(b"','") + brief.count(b",'") > 4 + 2 * brief.count(b'"') else ord('"')
    escapes = sample.count(b'\\"') > 2 * sample.count(b'\\",')
    plain = [window.replace(b'\\"', b"") if escapes else window for window in windows]
    plain = [_QUOTED[quote].sub(b"q", window) if quote in window else window for window in plain]
    lines = [
        [line for line in _lines(window, line_end) if line.strip() and not line.startswith((b"# ", b"##"))]
        for window in plain
    ]
    lines = list(filter(None, lines)) or [plain]
    best, fields = Dialect(s.LINES, line_end[0], escapes=True), 0.0
    for separator in filter(sample.__contains__, _SEPARATORS):
        counts = [[line.count(separator) for line in window] for window in lines]
        every = [count for window in counts for count in window]
        usual, times = Counter(every).most_common(1)[0]
        pairs = [a == b for window in counts for a, b in pairwise(window) if a]
        is_steady = sum(pairs) >= 0.9 * (len(every) - len(counts)) > 0
        length = sum(len(line) for window in lines for line in window)
        is_dense = sorted(every)[len(every) // 8] > 0 and (96 if separator == 9 else 24) * sum(every) > length
        if not (is_steady or is_dense) or (sum(every) < 2 * len(every) and length > 64 * len(every)):
            continue
        # A tab is seldom anything but a separator, and a comma may be a decimal one.
        score = sum(every) * (1 + is_steady) * {9: 8, 44: 1}.get(separator, 2.5)
        if score > fields:
            longest, rows = max(every), size * len(every) // length
            is_folded = longest >= 4 * _WIDE or (longest >= _WIDE and rows < 8 * longest)
            has_tables = is_steady and not is_folded and times < 0.9 * len(every)
            last_index = _OWN_COLUMNS if is_folded else s.MOST_LINKS
            best = Dialect(s.DELIMITED, line_end[0], separator, quote, escapes, last_index=last_index, table=usual + 1)
            best, fields = best._replace(has_tables=has_tables), score
    return best


def _punctuation(sample: bytes, dialect: Dialect) -> tuple[int, int]:
    """Which of a comma and a full stop comes before decimals, and whether the other comes between thousands."""
    if dialect.separator == ord(","):
        sample = b"\n".join(re.findall(rb'"[^"\n]*"', sample)) + b"\n" + sample.replace(b",", b"\n")
    votes: Counter[tuple[int, bool]] = Counter()
    for number in _NUMBER.findall(sample):
        marks = number.translate(None, b"+-0123456789")
        is_group = len(number) > 4 and number[-4] == marks[-1] and 0 < number.lstrip(b"+-").index(marks[:1]) <= 3
        if len(set(marks)) == 2:
            votes[marks[-1], False] += 1
            votes[marks[0], True] += 4
        elif is_group or len(marks) == 1:
            votes[marks[0], is_group and not number.lstrip(b"+-").startswith(b"0")] += 1
    comma, dot = b",."
    point, other = (comma, dot) if votes[comma, False] > votes[dot, False] + 2 else (dot, comma)
    return point, other if votes[other, True] > 2 + 4 * votes[other, False] else 0
