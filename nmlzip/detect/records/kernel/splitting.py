"""Turn text into cells, in the order in which a decoder meets them: each string, and then its fields."""

from typing import Final

from nmlzip.detect.records import state as s
from nmlzip.detect.records.kernel.dialects import cut_json, cut_line, cut_row
from nmlzip.detect.records.kernel.reading import (
    MISFIT,
    MOST_HEX_DIGITS,
    find_pattern,
    fit_number,
    is_digit,
    read_decimal,
    spell_out,
)
from nmlzip.detect.records.kernel.strings import add_field, end_string, has_room, hash_of, joined, map_slot
from nmlzip.kernels.jit import Record, inline
from nmlzip.methods.records import columns as c

_CELLS_AT_A_TIME: Final = 1 << 18  # so that Ctrl-C is heard
_SHORTEST_HEX: Final = 8  # of a word that counts as hexadecimal by its looks alone
_LAST_TOKEN: Final = 15  # later ones share its column
_HEX: Final = s.DIGIT | s.LOWER_HEX | s.UPPER_HEX
_ALPHANUMERIC: Final = s.DIGIT | s.LETTER
_MINUS, _DOT, _COLON, _SEMICOLON, _EQUALS, _X = b"-.:;=x"


@inline
def _hex_stop(m: Record, at: int, start: int, stop: int, is_expected: bool) -> int:
    """The end of the hexadecimal word that starts here, or `at`."""
    is_marked = at > start + 1 and m.data[at - 1] == _X and m.data[at - 2] == 48
    if at > start and m.classes[m.data[at - 1]] & _ALPHANUMERIC and not is_marked:
        return at
    end, classes = at, 0
    while end < stop and m.classes[m.data[end]] & _HEX:
        end, classes = end + 1, classes | m.classes[m.data[end]]
    is_likely = end - at >= _SHORTEST_HEX and classes & _ALPHANUMERIC == _ALPHANUMERIC
    is_word = end == stop or not m.classes[m.data[end]] & s.LETTER
    return end if is_word and (is_marked or is_expected or is_likely) else at


@inline
def _decimal_stop(m: Record, at: int, start: int, stop: int) -> int:
    """A minus after a word is a hyphen, and the dots of a version are no points."""
    if m.data[at] == _MINUS:
        if (at > start and m.classes[m.data[at - 1]] & _ALPHANUMERIC) or not is_digit(m.data[at + 1]):
            return at
    elif not is_digit(m.data[at]) or (m.data[at + 1] == _X and m.data[at] == 48):
        return at
    end = read_decimal(m, at, stop)
    is_dotted = (end + 1 < stop and m.data[end] == _DOT and is_digit(m.data[end + 1])) or (
        at > start and m.data[at - 1] == _DOT
    )
    if end > at and m.spelling[s.DECIMALS] and is_dotted and m.point == _DOT:
        end = read_decimal(m, at, end - m.spelling[s.DECIMALS] - 1)
    return at if m.spelling[s.SIGN] and m.spelling[s.VALUE] == 0 else end


@inline
def _cut_tokens(m: Record, start: int, stop: int, kind: int) -> None:
    """Each number in a field gets a column: by the name before it, or else by its place.

    What does not fit a column of numbers comes here too. Its numbers go to columns that are spelled just as they are.
    """
    at, word, name, count, hex_end = start, start, 0, 0, start
    while at < stop and has_room(m):
        end = find_pattern(m, at, stop) if at == start or not is_digit(m.data[at - 1]) else at
        role, spelled = s.TOKEN, m.spelling[s.PATTERN]
        if end == at and at >= hex_end:
            hex_end = _hex_stop(m, at, start, stop, kind == s.HEX_TOKENS)
        if end == at and at < hex_end:
            end = min(hex_end, at + MOST_HEX_DIGITS)
            role, spelled = s.HEX_TOKEN, -1 - (end - at if kind == s.NUMBER else 0)
        elif end == at:
            end = _decimal_stop(m, at, start, stop)
            width = m.spelling[s.DIGITS] * m.spelling[s.LEADING_ZERO] + 32 * m.spelling[s.IS_GROUPED]
            spelled = (32 + (m.spelling[s.DECIMALS] << 6 | width)) * (kind == s.NUMBER)
        if end == at:
            byte, at = m.data[at], at + 1
            if byte == _EQUALS:
                name, count = hash_of(m, word, at), 0
            elif byte == _COLON or byte == _SEMICOLON:  # noqa: SIM109
                name, count = name + (name & 63 < 63), 0
            word = word if m.classes[byte] & _ALPHANUMERIC else at
            continue
        role = s.EXCEPTION if kind == s.NUMBER and role == s.TOKEN else role
        add_field(m, at, end, joined(joined(name, min(count, _LAST_TOKEN)), spelled), role)
        at, count = end, count + 1


@inline
def _guess_rule(m: Record, row: int, start: int, stop: int) -> None:
    """From a column's first field alone."""
    spell_out(m, start, stop)
    rule, spelling = m.columns, m.spelling
    rule[row + s.KIND], rule[row + s.IS_GUESSED] = s.NUMBER, 1
    if rule[row + s.ROLE] == s.HEX_TOKEN:
        rule[row + c.NOTATION] = c.LOWER_HEX if spelling[s.IS_LOWER_HEX] else c.UPPER_HEX
        rule[row + c.WIDTH] = stop - start
    elif spelling[s.PATTERN]:
        pattern = spelling[s.PATTERN]
        rule[row + c.NOTATION], rule[row + c.DECIMALS] = c.FIRST_PATTERN + pattern - 1, m.pattern_decimals[pattern - 1]
    elif spelling[s.IS_DECIMAL]:
        rule[row + c.DECIMALS] = rule[row + c.LEAST_DECIMALS] = spelling[s.DECIMALS]
        rule[row + c.POINT], rule[row + c.GROUP] = (
            m.point * (spelling[s.DECIMALS] > 0),
            m.group * spelling[s.IS_GROUPED],
        )
        rule[row + c.WIDTH] = spelling[s.DIGITS] * spelling[s.LEADING_ZERO]
        rule[row + c.PAD] = (stop - start) * (spelling[s.SPACES] > 0)
    else:
        rule[row + s.KIND] = s.WHOLE


@inline
def _note_number(m: Record, row: int, number: int) -> None:
    """The unit is the greatest common divisor of the differences."""
    if m.columns[row + s.NUMBERS] == 0:
        m.columns[row + s.FIRST_NUMBER] = number
    m.columns[row + s.NUMBERS] += 1
    unit, rest = m.columns[row + s.UNIT], abs(number - m.columns[row + s.FIRST_NUMBER])
    if unit != 1:
        while unit:
            unit, rest = rest % unit, unit
        m.columns[row + s.UNIT] = rest


@inline
def _cell(m: Record, start: int, stop: int) -> int:
    row, first = m.owner * s.ROW, m.waiting
    is_surveyed = m.is_survey and m.columns[row + s.ROLE] != s.EXCEPTION
    if m.columns[row + s.KIND] == s.UNDECIDED and not is_surveyed:
        _guess_rule(m, row, start, stop)
    kind, m.copied = m.columns[row + s.KIND], start
    number = fit_number(m, row, start, stop) if kind == s.NUMBER else MISFIT
    if number != MISFIT:
        _note_number(m, row, number)
        return number
    if m.level == 0:
        stop = (
            cut_json(m, start)
            if m.dialect == s.JSON
            else cut_line(m, start)
            if m.dialect == s.LINES
            else cut_row(m, start)
        )
        m.position = stop
    elif kind >= s.NUMBER and m.level < s.DEEPEST and m.columns[row + s.ROLE] != s.EXCEPTION:
        _cut_tokens(m, start, stop, kind)
    for at in range(2 * (m.waiting - first) & -4):  # the first field goes on top
        low, high = 4 * first + at, 4 * (m.waiting - 1) - (at & -4) + (at & 3)
        m.fields[low], m.fields[high] = m.fields[high], m.fields[low]
    string = end_string(m, stop)
    if m.is_survey:
        m.uses[string] += 1
        if kind == s.UNDECIDED and m.uses[string] == 1:
            spell_out(m, start, stop)
            for field in range(s.SPELLING):
                m.spellings[string * s.SPELLING + field] = m.spelling[field]
    return c.STRINGS + (m.owner << 32) + m.strings[4 * string + 3]


@inline
def split_chunk(m: Record) -> int:
    """Returns whether there is more to do."""
    for rule in range(len(m.rule_keys) * (m.cell_count == 0)):
        slot = map_slot(m, m.rule_keys[rule])
        m.map_keys[slot], m.map_rules[slot] = m.rule_keys[rule], rule + 1
    for _ in range(_CELLS_AT_A_TIME):
        start, stop, m.owner, m.level = m.position, m.size, 0, 0
        if m.waiting:
            m.waiting -= 1
            at = 4 * m.waiting
            start, stop, m.owner, m.level = m.fields[at], m.fields[at + 1], m.fields[at + 2], m.fields[at + 3]
        elif start == stop:
            return 0
        if m.is_full or m.cell_count == len(m.cells):
            m.is_full = 1
            return 0
        m.cells[m.cell_count], m.cell_columns[m.cell_count] = _cell(m, start, stop), m.owner
        m.columns[m.owner * s.ROW + s.CELLS] += 1
        m.cell_count += 1
    return 1
