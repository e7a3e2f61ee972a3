"""Cut the next record into fields. Each returns where the record ends; any bytes at all make some record."""

from typing import Final

from nmlzip.detect.records import state as s
from nmlzip.detect.records.kernel.reading import find_pattern, is_digit
from nmlzip.detect.records.kernel.strings import add_field, has_room, hash_of, joined
from nmlzip.kernels.jit import Record, eight_bytes, inline, routine

_LONGEST_QUOTED: Final = 1 << 16  # a quote that is not closed so soon is an ordinary byte
_ROWS_OF_A_TABLE: Final = 4  # so many in a row with another number of fields start a new one
_ARRAY_COLUMNS: Final = 3  # the later numbers of an array share a column
# From so many members on, an object's keys are data: if they name objects or arrays, and in any case.
_KEYS_OF_A_MAP, _KEYS_OF_A_FLAT_MAP = 24, 1024
_VALUES: Final = int.from_bytes(b"values", "little")
_SPACE, _QUOTE, _HASH, _OPEN, _CLOSE, _COMMA, _COLON, _EQUALS, _BACKSLASH = b' "#(),:=\\'
_BRACKET, _BRACE, _CR = b"[{\r"
_DATA_KEY, _TIME, _QUOTED = -1, -2, -3


@routine
def _past_quotes(m: Record, start: int, stop: int, ends_at: int) -> int:
    """After the quote that closes the one at `start`; or just after that, if none comes before the byte `ends_at`."""
    at, quote, stop = start + 1, m.data[start], min(stop, start + _LONGEST_QUOTED) * (start >= m.unclosed)
    while at < stop and m.data[at] != ends_at:
        if m.data[at] == quote:
            if m.data[at + 1] != quote or at + 1 == stop:
                return at + 1
            at += 1
        at += 1 + (m.escapes & (m.data[at] == _BACKSLASH))
    m.unclosed = max(m.unclosed, at - 1)
    return start + 1


@inline
def _line_stop(m: Record, at: int) -> int:
    while at < m.size and m.data[at] != m.line_end:
        at += 1
    return at


@inline
def _start_of_values(m: Record, start: int) -> int:
    """Just inside the next tuple of an SQL line, or else its end. The words before VALUES name the table."""
    at, is_open = start, start > 0 and m.data[start - 1] == _CLOSE
    is_open |= m.data[start + (m.data[start] <= _SPACE)] == _OPEN
    while at < m.size and m.data[at] != m.line_end and not (is_open and m.data[at] == _OPEN):
        if eight_bytes(m.data, at) & 0xFFFFFFFFFFFF | 0x202020202020 == _VALUES:
            m.table, is_open = hash_of(m, max(start, at - 64), at), True
        at += 1
    return at


@inline
def _note_count(m: Record, count: int) -> None:
    m.same_counts, m.last_count = (m.same_counts + 1) * (count == m.last_count), count
    if m.has_tables and m.same_counts >= _ROWS_OF_A_TABLE - 1:
        m.table = count


@inline
def cut_row(m: Record, start: int) -> int:
    """A line of a delimited table, or a tuple of SQL. Other lines, such as comments, are left whole."""
    data, at, count = m.data, start, 0
    if m.dialect == s.SQL:
        at = _start_of_values(m, start) + 1
        if at > m.size or data[at - 1] != _OPEN:
            return min(at, m.size)
    elif data[at] == _HASH and (data[at + 1] == _SPACE or data[at + 1] == _HASH):
        return min(_line_stop(m, at) + 1, m.size)
    while True:
        first = at
        at += data[at] == _SPACE and m.separator != _SPACE
        if data[at] == m.quote:
            at = _past_quotes(m, at, m.size, -1)
        while at < m.size and not m.classes[data[at]] & s.ENDS_FIELD:
            at += 1
        at = min(at, m.size)
        is_last = at == m.size or data[at] != m.separator
        stop = at - (is_last and at > first and data[at - 1] == _CR)
        if count or not is_last or stop > first:
            add_field(m, first, stop, joined(m.table, min(count, m.last_index)), s.FIELD)
        at, count = min(at + 1, m.size), count + 1
        if is_last or not has_room(m):
            _note_count(m, count)
            return at


@inline
def _enter(m: Record, is_array: bool) -> None:
    """Far down in a document, the first few objects of an array are often different things."""
    level = m.depth & s.PATH_DEPTH - 1
    is_distinct = m.depth >= 3 and m.is_array[level] and not is_array
    path = joined(m.path, min(m.members[level], _ARRAY_COLUMNS)) if is_distinct else m.path
    m.depth += 1
    level = m.depth & s.PATH_DEPTH - 1
    m.paths[level], m.members[level], m.is_array[level], m.path = path, 0, is_array, joined(path, 0)


@inline
def _is_data_key(m: Record, start: int, stop: int, colon: int, member: int) -> bool:
    following = m.data[colon + 1 + (m.data[colon + 1] == _SPACE)]
    if member >= (_KEYS_OF_A_MAP if following | 32 == _BRACE else _KEYS_OF_A_FLAT_MAP):
        return True
    return is_digit(m.data[start + 1]) and is_digit(m.data[stop - 2])


@inline
def cut_json(m: Record, start: int) -> int:
    """Up to the end of the next value. Its column goes by the keys that lead to it."""
    data, at = m.data, start
    while at < m.size:
        byte, level, stop = data[at], m.depth & s.PATH_DEPTH - 1, at + 1
        if byte == _QUOTE and (at == 0 or m.classes[data[at - 1]] & s.BREAK):
            colon = stop = _past_quotes(m, at, m.size, m.line_end)
            colon += data[colon] == _SPACE
            if data[colon] != _COLON:
                break
            if _is_data_key(m, at, stop, colon, m.members[level]):
                m.path = joined(m.paths[level], _DATA_KEY)
                add_field(m, at, stop, joined(m.path, _DATA_KEY), s.FIELD)
                return stop
            m.path = joined(m.paths[level], hash_of(m, at, stop))
        elif byte | 32 == _BRACE:
            m.depth *= at > 0 and data[at - 1] != m.line_end  # each line of JSON Lines starts afresh
            m.path *= m.depth > 0
            _enter(m, byte == _BRACKET)
        elif byte | 32 == _BRACE + 2:
            m.depth = max(m.depth - 1, 0)
            m.path = joined(m.paths[m.depth & s.PATH_DEPTH - 1], 0)
        elif byte == _COMMA:
            m.members[level] += 1
        elif not m.classes[byte] & s.BREAK:
            while stop < m.size and not m.classes[data[stop]] & s.BREAK:
                stop += 1
            break
        at = stop
    else:
        return m.size
    is_indexed = m.is_array[level] and byte != _QUOTE
    add_field(m, at, stop, m.path + (min(m.members[level], _ARRAY_COLUMNS) if is_indexed else 0), s.FIELD)
    return stop


@inline
def cut_line(m: Record, start: int) -> int:
    """A line of a log. Times, quoted strings and words that look variable are fields, known by the word before."""
    data, at, word, count, times = m.data, start, 0, 0, 0
    while at < m.size and has_room(m):
        first, byte = at, data[at]
        if byte == m.line_end:
            return at + 1
        if m.classes[byte] & s.BREAK and byte != _QUOTE:
            at += 1
            continue
        at = first if byte == _QUOTE else find_pattern(m, first, m.size)
        if byte == _QUOTE:
            at, kind = _past_quotes(m, at, m.size, m.line_end), _QUOTED
            if at == first + 1:
                continue
        elif at > first:
            kind = _TIME - 2 * m.spelling[s.PATTERN]
        else:
            classes = 0
            while at < m.size and not m.classes[data[at]] & s.BREAK:
                at, classes = at + 1, classes | m.classes[data[at]]
            if not classes & s.VARIES and not (first > start and data[first - 1] == _EQUALS):
                if classes & s.LETTER:
                    word, count = hash_of(m, first, at), 0
                else:
                    count += 1
                continue
            kind = int(classes & s.LETTER != 0)
            while first > max(m.copied, start) + 1 and data[first - 1] == _SPACE and data[first - 2] == _SPACE:
                first -= 1
        is_time = kind <= _TIME - 2 and m.pattern_is_time >> m.spelling[s.PATTERN] & 1
        add_field(m, first, at, joined(joined(0, times) if is_time else joined(word, count), kind), s.FIELD)
        count, times = count + 1, times + is_time
    return at
