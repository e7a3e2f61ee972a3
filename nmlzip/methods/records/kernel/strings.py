"""Name a string of a column's dictionary, or spell a new one and its links."""

from typing import Final

from nmlzip.kernels.jit import Record, bit_length, divide, eight_bytes, inline, shift_down, swap_bytes, trailing_zeros
from nmlzip.methods.records import columns as c
from nmlzip.methods.records.kernel.steps import chance_of_hit, code_bits, code_step, code_trusted, learn_trust
from nmlzip.methods.records.state import LINK_BITS, RUNS, TEXT_STAGE, TRUSTS, WAYS
from nmlzip.methods.shared.hashes import SCATTER, STIR
from nmlzip.methods.shared.tree import INNER, SYMBOL_ROW

_NEW: Final = 0
_ENTRY_MASK: Final = (1 << 32) - 1
_LONG_MATCH: Final = 16  # no other is looked for
_GUESSED_LINK, _NEW_LINK, _NEXT_LINK, _NAMED_LINK = range(4)


@inline
def first_piece(m: Record, string: int) -> int:
    return m.entries[m.columns[(string - c.STRINGS >> 32) * c.ROW + c.FIRST_ENTRY] + (string & _ENTRY_MASK)]


@inline
def _branch(entry: int, alone: int, bits: int) -> int:
    return 1 + entry if entry < alone else 1 + alone + (entry - alone >> bits)


@inline
def code_entry(coder: Record, decoding: bool, m: Record, row: int, cell: int, guess: int) -> int:
    """Returns the entry's number, which for a new string is the next that is free.

    The first entries, which tend to be the common ones, have a branch each. The others share theirs.
    """
    total, known, bits = m.columns[row + c.ENTRIES], m.columns[row + c.KNOWN], 5
    if known == 0:
        return 0
    while total > (WAYS - 1) << bits:
        bits += 5
    alone = min(divide(((WAYS - 1) << bits) - total, (1 << bits) - 1), WAYS - 1)
    entry, guessed = cell & _ENTRY_MASK, guess & _ENTRY_MASK
    symbol = _NEW if entry == known else _branch(entry, alone, bits)
    m.is_expected &= guess < c.LOWEST
    symbol = code_step(coder, decoding, m, symbol, _branch(guessed, alone, bits), _branch(known - 1, alone, bits) + 1)
    if symbol <= alone:
        return known if symbol == _NEW else symbol - 1
    first = alone + (symbol - 1 - alone << bits)
    return first + code_bits(coder, decoding, m, entry - first, guessed - first, bits, bits, known - 1 - first)


@inline
def begin_string(m: Record, row: int, setting: int) -> None:
    """It is set beside another string, the one above it unless the schema names a better."""
    like = m.registers[m.columns[row + c.LIKE]]
    m.above = m.match = m.starts[first_piece(m, like)] if like < c.LOWEST else 0
    m.entries[m.columns[row + c.FIRST_ENTRY] + m.columns[row + c.KNOWN]] = m.pieces_used
    m.columns[row + c.KNOWN] += 1
    m.is_spelling, m.string_start, m.setting, m.last_link = 1, m.heap_used, setting, m.column
    m.recent = m.word = m.last_word = m.prefix = m.match_length = m.misses = 0


@inline
def _aim(m: Record, expected: int) -> None:
    column, recent, above = (m.column + 1) * STIR, m.recent, m.heap[m.above]
    m.keys[0] = (column + (recent & 0xFF) + 1) * SCATTER
    m.keys[1] = (column + (above << 8 | expected) + (min(m.match_length, 3) + 1 << 16)) * SCATTER
    m.keys[2] = ((recent & 0xFFFF) + (5 << 32)) * SCATTER
    m.keys[3] = (column + (recent & 0xFFFFFF) + (6 << 32)) * SCATTER
    m.keys[4] = (m.word + (m.last_word if m.word & 1 == 0 else 0) + (recent & 0xFF) + (7 << 32)) * SCATTER
    m.keys[5] = (m.setting + (recent & 0xFFFF) + (8 << 32)) * SCATTER
    m.keys[6] = ((recent & 0xFFFFFFFFFF) + (9 << 40)) * SCATTER
    m.key_count, m.node, m.stage = 7, 0, TEXT_STAGE


@inline
def _code_byte(coder: Record, decoding: bool, m: Record) -> int:
    byte, expected, length = m.heap[m.heap_used], m.heap[m.match], m.match_length
    grade = min(length, 3 + bit_length(length >> 2), 7) + 8 * (m.misses & 3 != 0)
    trust = m.column * TRUSTS + TRUSTS // 2 + grade + 16 * (m.match == m.above)
    is_sure = chance_of_hit(m, trust) >= m.sure
    if is_sure and code_trusted(coder, decoding, m, trust, byte == expected):
        child = expected
    else:
        _aim(m, expected)
        m.situation, m.is_expected, child = 2 * RUNS if is_sure else grade, 1, INNER
        while child >= INNER:
            row = (child - INNER) * SYMBOL_ROW
            symbol = code_step(coder, decoding, m, m.symbols[row + byte], m.symbols[row + expected], WAYS)
            child = m.children[(child - INNER) * WAYS + symbol]
    learn_trust(m, trust, child == expected)
    return child


@inline
def _follow(m: Record, byte: int) -> None:
    """Move the contexts and the match past a byte, which is in the heap already."""
    is_hit = byte == m.heap[m.match]
    m.match, m.match_length, m.misses = m.match + 1, (m.match_length + 1) * is_hit, m.misses << 1 | (not is_hit)
    m.above += m.heap[m.above] != m.end_mark
    m.recent = m.recent << 8 | byte
    if 97 <= byte | 32 <= 122 or byte >= 128:
        m.word = (m.word + (byte | 32)) * STIR | 1
    elif m.word:
        m.last_word, m.word = m.word, 0
    slot = shift_down((m.recent & 0xFFFFFFFF) * SCATTER, m.seen_shift)
    other, m.seen[slot] = m.seen[slot], m.heap_used
    if m.match_length < _LONG_MATCH and other and other != m.match:
        length = 0
        for back in (8, 16):
            difference = eight_bytes(m.heap, other - back) ^ eight_bytes(m.heap, m.heap_used - back)
            length += trailing_zeros(swap_bytes(difference)) >> 3 if length == back - 8 else 0
        if length > m.match_length and length >= 3:
            m.match, m.match_length, m.misses = other, length, 0


@inline
def _code_link(coder: Record, decoding: bool, m: Record) -> int:
    """Columns are numbered as they first appear. A link's guess goes by the one before, and the bytes between."""
    link, last = m.links[m.pieces_used], m.last_link
    slot = shift_down(
        ((m.recent & (1 << 8 * min(m.heap_used - m.starts[m.pieces_used], 7)) - 1) * STIR + last) * SCATTER, 48
    )
    guess, new = m.link_guesses[slot], m.newest_column + 1
    way = (
        _GUESSED_LINK
        if link == guess
        else _NEW_LINK
        if link == new
        else _NEXT_LINK
        if link == last + 1
        else _NAMED_LINK
    )
    m.keys[0], m.keys[1] = ((guess > 0) + 2 * (last + 1 == new) + 1) * STIR, (guess + 8 + (last << 16)) * STIR
    m.keys[2] = (m.recent & 0xFFFFFFFFFF) * STIR
    m.key_count, m.node, m.stage, m.is_expected = 3, 0, 0, 0
    way = code_step(coder, decoding, m, way, 0, 4)
    if way == _NAMED_LINK:
        link = code_bits(coder, decoding, m, link, 0, LINK_BITS, LINK_BITS, m.newest_column)
    else:
        link = guess if way == _GUESSED_LINK else new if way == _NEW_LINK else last + 1
    m.link_guesses[slot] = m.last_link = link
    m.newest_column = max(m.newest_column, link)
    m.is_broken |= (link == 0) | (link >= m.column_count)
    return link


@inline
def spell(coder: Record, decoding: bool, m: Record) -> None:
    """One more byte of a new string. An encoder's heap and links are full from the start."""
    if m.heap_used == m.heap_size or m.pieces_used == len(m.links):
        m.is_broken = 1
        return
    m.place = m.column if m.notes_columns else min(m.written + m.heap_used - m.string_start, m.size - 1)
    m.heap[m.heap_used] = byte = _code_byte(coder, decoding, m)
    m.heap_used += 1
    _follow(m, byte)
    if byte == m.link_mark or byte == m.end_mark:
        m.is_spelling = byte == m.link_mark
        m.links[m.pieces_used] = _code_link(coder, decoding, m) if m.is_spelling else 0
        m.pieces_used += 1
        m.starts[m.pieces_used] = m.heap_used
