"""Give each column of a survey its rule: a way to print numbers, or else whether to cut the numbers out of it."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.detect.records import state as s
from nmlzip.detect.records.dialect import Dialect
from nmlzip.methods.base import Bytes, Numbers
from nmlzip.methods.records import columns as c

_WIDTHS: Final = 66
_RARE: Final = 100  # a spelling that one number in so many needs is left to be an exception
_FEWEST_CLOCKS: Final = 24  # different values, none of them with 60 minutes or more
_NOISE: Final = (np.arange(256, dtype=np.uint64) + np.uint64(1)) ** np.uint64(5) * np.uint64(
    0x9E3779B97F4A7C15
) >> np.uint64(24)

Mask = NDArray[np.bool_]


def _table(members: bytes) -> NDArray[np.uint8]:
    return np.isin(np.arange(256), list(members)).view(np.uint8)


_IS_DIGIT: Final = _table(b"0123456789")
_IS_HEX_LETTER: Final = _table(b"abcdefABCDEF")
_IS_LETTER: Final = _table(bytes([*range(65, 91), *range(97, 123), *range(128, 256)]))


class Survey(NamedTuple):
    heap: Bytes
    columns: Numbers
    strings: NDArray[np.int32]  # with one more, where the last ends
    uses: NDArray[np.int32]
    spellings: Numbers


class _Strings:
    """The strings of the columns that have no rule yet. Sums of whole numbers are exact, whatever their order."""

    def __init__(self, survey: Survey) -> None:
        self.is_open = survey.columns[:, s.KIND] == s.UNDECIDED
        self.count = int(self.is_open.sum())
        self.is_taken = self.is_open[survey.strings[:-1, 2]]
        self.columns = (self.is_open.cumsum() - 1)[survey.strings[:-1, 2][self.is_taken]]
        self.uses, self.spellings = survey.uses[self.is_taken], survey.spellings[self.is_taken].T
        self.starts = survey.strings[:-1, 0][self.is_taken]
        self.lengths = np.diff(survey.strings[:, 0])[self.is_taken] - 1

    def total(self, weights: NDArray[np.integer] | Mask) -> Numbers:
        return np.bincount(self.columns, weights, self.count).astype(np.int64)

    def used(self, chosen: Mask) -> Numbers:
        return self.total(self.uses * chosen)

    def histogram(self, sizes: Numbers, chosen: Mask, width: int = _WIDTHS) -> Numbers:
        places = self.columns * width + np.clip(sizes, 0, width - 1)
        return np.bincount(places, self.uses * chosen, self.count * width).astype(np.int64).reshape(-1, width)

    def best_width(self, sizes: Numbers, is_padded: Mask, chosen: Mask, width: int) -> Numbers:
        """The least length to pad to: one that is longer fits only if it is not padded."""
        if not (is_padded & chosen).any():
            return np.zeros(self.count, np.int64)
        free = self.histogram(sizes, chosen & ~is_padded, width)
        fits = self.histogram(sizes, chosen & is_padded, width) + free[:, ::-1].cumsum(1)[:, ::-1]
        return np.asarray(fits.argmax(1))

    def nearly_most(self, sizes: Numbers, chosen: Mask) -> Numbers:
        above = self.histogram(sizes, chosen, 20)[:, ::-1].cumsum(1)[:, ::-1]
        return np.asarray(np.maximum((_RARE * above > above[:, :1]).sum(1) - 1, 0))


def choose_rules(survey: Survey, dialect: Dialect) -> tuple[Numbers, Numbers]:
    """The keys of the columns that had no rule, and a rule for each."""
    strings = _Strings(survey)
    columns = survey.columns[strings.is_open]
    rules, fitting = _decimal_rules(strings, dialect)
    spellings, roles = strings.spellings, columns[:, s.ROLE]
    for notation, field in (c.LOWER_HEX, s.IS_LOWER_HEX), (c.UPPER_HEX, s.IS_UPPER_HEX):
        is_hex = spellings[field] > 0
        count, is_token = strings.total(is_hex), roles == s.HEX_TOKEN
        is_better = (count > fitting + fitting // 8 + 2) & (8 * count >= 7 * columns[:, s.ENTRIES])
        is_better |= is_token & ((count > fitting) | (rules[:, c.NOTATION] != c.LOWER_HEX))
        if is_better.any():
            is_padded = (survey.heap[strings.starts] == ord("0")) & (strings.lengths > 1)
            rules[is_better], rules[is_better, c.NOTATION], fitting[is_better] = 0, notation, count[is_better]
            rules[is_better, c.WIDTH] = strings.best_width(strings.lengths, is_padded, is_hex, 17)[is_better]
    for number, pattern in enumerate(dialect.patterns):
        count = strings.total(spellings[s.PATTERN] == number + 1)
        is_better = count > fitting
        rules[is_better], fitting[is_better] = 0, count[is_better]
        rules[is_better, c.NOTATION], rules[is_better, c.DECIMALS] = c.FIRST_PATTERN + number, pattern.decimals
    is_number = (2 * fitting >= columns[:, s.ENTRIES]) | (roles != s.FIELD)
    rules[~is_number] = 0
    rules[:, s.KIND] = np.where(
        is_number, s.NUMBER, _text_kinds(strings, survey, columns) if not is_number.all() else 0
    )
    return columns[:, s.KEY], rules


def _decimal_rules(strings: _Strings, dialect: Dialect) -> tuple[Numbers, Numbers]:
    """The best rule that prints decimal numbers, and how many different strings it fits."""
    spellings, rules, own = strings.spellings, np.zeros((strings.count, s.RULE), np.int64), strings.columns
    is_decimal, digits, decimals = spellings[s.IS_DECIMAL] > 0, spellings[s.DIGITS], spellings[s.DECIMALS]
    has_trailing_zero, has_spaces = (spellings[s.TRAILING_ZERO] > 0) & (decimals > 0), spellings[s.SPACES] > 0
    is_below_one = np.abs(spellings[s.VALUE]) < 10 ** np.clip(decimals, 0, 18)
    most = np.minimum(
        strings.nearly_most(decimals, is_decimal), 18 - strings.nearly_most(digits * ~is_below_one, is_decimal)
    )
    rules[:, c.DECIMALS], rules[:, c.POINT] = most, dialect.point * (most > 0)
    rules[:, c.LEAST_DECIMALS] = np.minimum(strings.best_width(decimals, has_trailing_zero, is_decimal, 19), most)
    rules[:, c.WIDTH] = strings.best_width(digits, spellings[s.LEADING_ZERO] > 0, is_decimal, 19)
    rules[:, c.PAD] = pad = strings.best_width(strings.lengths, has_spaces, is_decimal, 65)
    is_grouped, signs = spellings[s.IS_GROUPED] > 0, spellings[s.SIGN]
    rules[:, c.GROUP] = dialect.group * (
        2 * strings.used(is_decimal & is_grouped) > strings.used(is_decimal & (digits > 3))
    )
    rules[:, c.HAS_PLUS] = strings.used(is_decimal & (signs == ord("+"))) > strings.used(is_decimal & (signs == 0))
    values = spellings[s.VALUE]
    is_clock = (
        (most == 0)
        & (rules[:, c.GROUP] == 0)
        & (strings.total(is_decimal & (values % 100 >= 30)) >= _FEWEST_CLOCKS // 2)
    )
    is_clock &= strings.total(is_decimal & ((values % 100 >= 60) | (values < 0) | (values > 240000))) == 0
    is_clock &= strings.total(is_decimal & (values >= 100)) >= _FEWEST_CLOCKS
    has_seconds = strings.total(is_decimal & (values // 100 % 100 >= 60)) == 0
    has_seconds &= strings.total(is_decimal & (values > 2400)) > 0
    rules[:, c.NOTATION] = np.where(has_seconds, c.SECONDS, c.MINUTES) * is_clock
    fits_pad = (strings.lengths == pad[own]) | ((strings.lengths > pad[own]) & ~has_spaces)
    is_padded_alike = 16 * strings.used(is_decimal & ~fits_pad) <= strings.used(is_decimal)
    return rules, strings.total(is_decimal) * is_padded_alike


def _text_kinds(strings: _Strings, survey: Survey, columns: Numbers) -> Numbers:
    """Cutting the numbers out pays if many strings are new, and far fewer would be without their numbers."""
    heap, edges = survey.heap, survey.strings[:-1, 0]

    def in_each(values: NDArray[np.integer]) -> Numbers:
        return np.asarray(np.add.reduceat(values, edges, dtype=np.int64)[strings.is_taken])

    def different(is_cut: Bytes) -> Numbers:
        shapes = in_each(np.where(is_cut, 0, _NOISE[heap].view(np.int64))) & (1 << 40) - 1
        return np.bincount(np.unique(strings.columns << 40 | shapes) >> 40, minlength=strings.count)

    is_digit, is_hex_letter = _IS_DIGIT[heap], _IS_HEX_LETTER[heap]
    entries, cells = columns[:, s.ENTRIES], columns[:, s.CELLS]
    digits, hex_letters = strings.total(in_each(is_digit)), strings.total(in_each(is_hex_letter))
    other_letters = strings.total(in_each(_IS_LETTER[heap])) - hex_letters
    is_hex = (hex_letters > 3 * other_letters) & (6 * hex_letters > digits) & (2 * digits > hex_letters)
    shapes = (
        np.where(is_hex, different(is_digit | is_hex_letter), different(is_digit))
        if is_hex.any()
        else different(is_digit)
    )
    once = strings.total(strings.uses == 1)
    is_novel = (5 * once > 2 * cells) | (shapes <= 2) & (
        strings.total(in_each(is_digit[:] & ~np.roll(is_digit, 1))) <= entries
    )
    is_novel |= strings.total(in_each(_IS_LETTER[heap])) * 4 < digits
    has_patterns = 2 * strings.total(strings.spellings[s.PATTERN] > 0) > entries
    is_cut = (is_novel | has_patterns) & (2 * shapes <= entries) & (entries > 2)
    return np.where(is_cut, np.where(is_hex, s.HEX_TOKENS, s.TOKENS), s.WHOLE)
