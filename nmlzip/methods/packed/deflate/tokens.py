"""Code each token against the one that the matcher predicts. `m` is the coder's state.

A match is `length << 16 | distance`, and 0 is none. For zlib the prediction is always right, and a long streak of such
tokens costs next to nothing. For other writers, the cells learn in which situations they choose otherwise.
"""

from typing import Final

from nmlzip.kernels.jit import Record, bit_length, inline, routine
from nmlzip.methods.packed.deflate import cells
from nmlzip.methods.packed.deflate.decisions import CERTAIN, code_decision, code_flag, code_number, code_refined
from nmlzip.methods.packed.deflate.matcher import link, search, writer_search
from nmlzip.methods.packed.deflate.state import (
    DEEPEST,
    LONGEST,
    LOOKAHEAD,
    MATCH_INDEX,
    ODD_INDEX,
    SHORTEST,
    WINDOW,
)

LITERAL: Final = 1 << 16  # as a match: one byte, and no distance
AHEAD: Final = 1 << 11  # how many positions are linked at a time
SURE: Final = 64  # a streak from which one decision says that all is as predicted
LONGEST_STREAK: Final = 1 << 18
HEAVIEST: Final = 1 << 10


@inline
def length_class(length: int) -> int:
    """0 to 7: none, 3, 4, 5, up to 8, 16 and 32, and longer."""
    return max(length - 2, 0) if length < 6 else min(bit_length(length - 1) + 1, 7)


@routine
def popularity(m: Record, length: int) -> int:
    """About how often a length has been used lately, and so how cheap the writer thinks it."""
    symbol = m.spellings[MATCH_INDEX + min(length, LONGEST)] & 0xFFFF
    return 32 * m.usage[symbol & 31] + 32 >> (m.meanings[symbol] >> 8 & 15)


@inline
def note_usage(m: Record, length: int) -> None:
    slot = m.spellings[MATCH_INDEX + length] & 31
    m.usage[slot] += 1
    if m.usage[slot] == HEAVIEST:
        for slot in range(32):
            m.usage[slot] >>= 1


@inline
def look_ahead(m: Record, at: int, length: int) -> tuple[int, int, int]:
    """A writer that weighs its choices may cut a match short, and start the next one earlier.

    Returns how much earlier that could start (-1 if there is none), the cheapest cut, and 1 to 7 for how cheap it is.
    """
    after = at + length
    follower = writer_search(m, after, SHORTEST, m.depth)
    if follower == 0:
        return -1, 0, 0
    overlap, cut, most, source = 0, 0, 0, after - (follower & 0xFFFF)
    while overlap < min(length, source - m.floor) and m.plain[after - overlap - 1] == m.plain[source - overlap - 1]:
        overlap += 1
        if length - overlap >= SHORTEST:
            both = popularity(m, length - overlap) * popularity(m, (follower >> 16) + overlap)
            if both >= most:
                cut, most = overlap, both
    ratio = 16 * most // (popularity(m, length) * popularity(m, follower >> 16))
    return overlap, cut, 1 + min(max(bit_length(ratio * ratio) - 6, 0), 6) if cut else 0


@inline
def code_distance(coder: Record, m: Record, at: int, length: int, context: int, distance: int) -> int:
    """As its rank among the candidates that have `length` bytes, or else as a number."""
    limit, candidate = min(at - m.floor, WINDOW), 0
    for rank in range(cells.RANKS):
        candidate = search(m, at, length, length, length, DEEPEST, candidate, limit) & 0xFFFF
        if candidate == 0:
            break
        if not code_flag(coder, m, cells.RANK + context * cells.RANKS + rank, candidate != distance):
            return candidate
    return code_number(coder, m, cells.DISTANCE + (length > SHORTEST) * cells.NUMBER, distance - 1) + 1


@routine
def code_choice(coder: Record, m: Record, at: int, best: int, rival: int, expected: int, actual: int) -> int:
    """`best` is the match at this byte, and `rival` one at the next. Returns 0 for an impossible token."""
    best_length, length, far = best >> 16, actual >> 16, bit_length(best & 0xFFFF)
    size, situation = length_class(best_length), min(far, 15)
    if rival:
        situation = 16 + min(max(4 * ((rival >> 16) - best_length) + far - bit_length(rival & 0xFFFF) + 4, 0), 15)
    overlap, cut, margin = look_ahead(m, at, best_length) if m.foresight and best else (-1, 0, 0)
    outlook = 0 if overlap < 0 else 1 if overlap == 0 else 2 + min(max(best_length - overlap - 1, 0), 2)

    expects_literal = expected == LITERAL
    coarse = (situation * 2 + expects_literal) * 2 + m.declined[size]
    fine = ((coarse * 8 + size) * 5 + outlook) * 4 + m.recent
    is_other = (actual == LITERAL) != expects_literal
    is_literal = code_refined(coder, m, cells.OTHER_KIND + coarse, cells.FINE_KIND + fine, is_other) != expects_literal
    if rival == 0:
        m.declined[size] = is_literal
    if is_literal:
        return LITERAL
    if best:
        coarse = margin * 5 + outlook
        fine = ((coarse * 8 + size) * 2 + (m.recent >> 1)) * 8 + min(far, 15) // 2
        if not code_refined(coder, m, cells.OTHER_MATCH + coarse, cells.FINE_MATCH + fine, actual != best):
            return best
    if best == 0 or code_flag(coder, m, cells.IS_LONGER + size, length > best_length):
        least = max(best_length + 1, SHORTEST)
        length = least + code_number(coder, m, cells.EXCESS + size * cells.NUMBER, length - least)
    elif cut and code_flag(coder, m, cells.IS_CUT + margin * 8 + min(overlap, 7), length == best_length - cut):
        length = best_length - cut
    else:
        context = min(best_length, 15) * 4 + min(max(overlap, 0), 3)
        length = best_length - code_number(coder, m, cells.LENGTH + context * cells.NUMBER, best_length - length)
    if length < SHORTEST or length > min(LONGEST, m.stop - at):
        return 0
    context = ((length >= best_length) + (length > best_length)) * 8 + length_class(length)
    distance = code_distance(coder, m, at, length, context, actual & 0xFFFF)
    return (length << 16 | distance) * (distance <= min(at - m.floor, WINDOW))


@inline
def code_token(coder: Record, m: Record) -> bool:
    """Returns whether the token is a possible one."""
    at, token = m.at, m.script[m.token]
    if m.inserts or m.linked < min(at + LOOKAHEAD, m.stop):
        link(m, at + 1 if m.inserts else min(at + AHEAD, m.stop, m.known))

    best, rival = m.held or writer_search(m, at, SHORTEST, m.depth), 0
    length, expected = best >> 16, LITERAL
    if length > m.shortest or (length == m.shortest and best & 0xFFFF <= m.too_far):
        if length < m.lazy:
            rival = writer_search(m, at + 1, length + 1 - m.foresight, m.depth >> 2 * (length >= m.good))
        expected = LITERAL if rival >> 16 > length else best

    actual = min((token >> 16) - MATCH_INDEX, LONGEST) << 16 | token & 0xFFFF if token & 0xFFFF else LITERAL
    streak = m.streak
    if streak >= SURE and not code_decision(coder, m, CERTAIN >> bit_length(streak), int(actual != expected)):
        actual = expected
    else:
        actual = code_choice(coder, m, at, best, rival, expected, actual)
    m.streak = min(streak + 1, LONGEST_STREAK) if actual == expected else streak >> 4
    m.misses += actual != expected
    m.recent = 2 * (actual != expected) + (actual == LITERAL)

    length = actual >> 16
    if length < SHORTEST:
        m.script[m.token], m.held = m.plain[at] << 16, rival
    else:
        is_odd = length == LONGEST and code_flag(coder, m, cells.ODD_LENGTH, token >> 16 == ODD_INDEX)
        m.script[m.token], m.held = actual + (MATCH_INDEX + is_odd << 16), 0
        if m.foresight:
            note_usage(m, length)
        if 0 < m.inserts < length:
            m.linked = at + length - m.tail
    m.at, m.token = at + length, m.token + 1
    return actual > 0
