"""Make a string of literals and links, and find it among those made before."""

from nmlzip.detect.records import state as s
from nmlzip.kernels.jit import Record, eight_bytes, inline, put_eight_bytes, routine, shift_down
from nmlzip.methods.records import columns as c
from nmlzip.methods.records.kernel.printing import copy_bytes
from nmlzip.methods.shared.hashes import SCATTER, STIR


@inline
def joined(key: int, more: int) -> int:
    key = (key * STIR + more + 1) * SCATTER
    return key ^ shift_down(key, 31)


@routine
def hash_of(m: Record, start: int, stop: int) -> int:
    key = 0
    for at in range(start, stop):
        key = (key + m.data[at]) * STIR
    return key


@inline
def map_slot(m: Record, key: int) -> int:
    """The key is odd, and the map is never full."""
    slot = shift_down(key * STIR, 64 - s.MAP_BITS)
    while m.map_keys[slot] and m.map_keys[slot] != key:
        slot = slot + 1 & (1 << s.MAP_BITS) - 1
    return slot


@inline
def _new_column(m: Record, slot: int, key: int, role: int, place: int) -> int:
    """Once all are taken, the last serves every new key, and takes its fields whole."""
    if m.column_count == c.MOST_COLUMNS:
        return c.MOST_COLUMNS - 1
    column, rule = m.column_count, m.map_rules[slot] - 1
    row, m.column_count = column * s.ROW, column + 1
    m.map_keys[slot], m.map_columns[slot] = key, column
    for field in range(s.RULE * (rule >= 0)):
        m.columns[row + field] = m.rules[rule * s.RULE + field]
    m.columns[row + s.KEY], m.columns[row + s.OWNER], m.columns[row + s.ROLE] = key, m.owner, role
    m.columns[row + s.FIRST_PLACE] = place
    if m.column_count == c.MOST_COLUMNS:
        m.columns[row + s.KIND] = s.WHOLE
    return column


@inline
def _copy_until(m: Record, stop: int, mark: int, link: int) -> None:
    count = stop - m.copied
    if m.heap_end + count + s.PADDING > len(m.heap) or m.links_end + 8 > len(m.links):
        m.is_full = 1
        return
    copy_bytes(m.data, m.copied, m.heap, m.heap_end, count)
    m.heap[m.heap_end + count], m.links[m.links_end] = mark, link
    m.heap_end, m.links_end = m.heap_end + count + 1, m.links_end + 1


@inline
def has_room(m: Record) -> bool:
    return m.links_end - m.links_used < s.MOST_LINKS and not m.is_full


@routine
def add_field(m: Record, start: int, stop: int, key: int, role: int) -> None:
    """The string goes on to `start`, and then links to a column: the one with this key, under the string's own."""
    key = joined(m.columns[m.owner * s.ROW + s.KEY], key) | 1
    slot = map_slot(m, key)
    column = m.map_columns[slot] or _new_column(m, slot, key, role, start)
    _copy_until(m, start, m.link_mark, column)
    at = 4 * m.waiting
    m.fields[at], m.fields[at + 1], m.fields[at + 2], m.fields[at + 3] = start, stop, column, m.level + 1
    m.waiting, m.copied = m.waiting + 1, stop


@inline
def _is_same(m: Record, string: int) -> bool:
    start, first_link, size = m.strings[4 * string], m.strings[4 * string + 1], m.heap_end - m.heap_used
    if m.strings[4 * string + 2] != m.owner or m.strings[4 * string + 4] - start != size:
        return False
    difference = 0
    for at in range(0, size, 8):
        more = eight_bytes(m.heap, start + at) ^ eight_bytes(m.heap, m.heap_used + at)
        difference |= more << 8 * max(at + 8 - size, 0)
    for at in range((m.links_end - m.links_used - 1) * (difference == 0)):
        difference |= m.links[first_link + at] ^ m.links[m.links_used + at]
    return difference == 0


@inline
def end_string(m: Record, stop: int) -> int:
    """Returns its number among all strings. It stays in the heap only if it is new."""
    _copy_until(m, stop, m.end_mark, 0)
    if m.is_full or 4 * m.string_count + 8 > len(m.strings):
        m.is_full = 1
        return 0
    put_eight_bytes(m.heap, m.heap_end, 0)
    key = (m.owner << 16 | m.links[m.links_used]) * STIR
    for at in range(m.heap_used, m.heap_end, 8):
        key = joined(key, eight_bytes(m.heap, at))
    for at in range(m.links_used + 1, m.links_end):
        key = (key << 5) - key + m.links[at]
    slot = shift_down(key * STIR, m.index_shift)
    while m.index[slot] and not _is_same(m, m.index[slot] - 1):
        slot = slot + 1 & len(m.index) - 1
    if not m.index[slot]:
        at, entries = 4 * m.string_count, m.owner * s.ROW + s.ENTRIES
        m.strings[at + 2], m.strings[at + 3] = m.owner, m.columns[entries]
        m.strings[at + 4] = m.heap_used = m.heap_end
        m.strings[at + 5] = m.links_used = m.links_end
        m.first_cells[m.string_count] = m.cell_count
        m.index[slot] = m.string_count = m.string_count + 1
        m.columns[entries] += 1
    m.heap_end, m.links_end = m.heap_used, m.links_used
    return m.index[slot] - 1
