"""Walk through the strings, code each cell that they link to, and print it. An encoder prints too, as its proof."""

from typing import Final

from nmlzip.coding.intervals import commit, has_room
from nmlzip.kernels.jit import Record, bit_length, inline, pick, shift_down, trailing_zeros
from nmlzip.methods.records import columns as c
from nmlzip.methods.records.kernel.numbers import code_number, predict
from nmlzip.methods.records.kernel.printing import copy_bytes, print_number
from nmlzip.methods.records.kernel.steps import chance_of_hit, code_trusted, fetch_slots, learn_trust
from nmlzip.methods.records.kernel.strings import begin_string, code_entry, first_piece, spell
from nmlzip.methods.records.state import RUNS, TRUSTS
from nmlzip.methods.shared.hashes import SCATTER, STIR

MOST_TURNS: Final = 1 << 13  # in a chunk, so that Ctrl-C is heard even while nothing is written
_IS_STRING: Final = RUNS  # in a guess's tag, above its run
_TAG: Final = -2 * RUNS
_STEADY, _LONGEST_RUN, _SLIPPED = 3, 6, 7
_REFUTED: Final = 2 * RUNS


@inline
def blurred(value: int, blur: int) -> int:
    if blur == c.MAGNITUDE:
        return pick(value < 0, -bit_length(-value), bit_length(value))
    return value >> blur


@inline
def _hash(m: Record, row: int, features: int, salt: int) -> int:
    key = (row + salt + 1) * STIR
    while features:
        feature, features = row + c.FEATURES + 2 * trailing_zeros(features), features & features - 1
        key = (key + blurred(m.registers[m.columns[feature]], m.columns[feature + 1])) * SCATTER
        key ^= shift_down(key, 29)
    return key * SCATTER


@inline
def _aim(m: Record, row: int) -> None:
    count = 0
    while count <= c.MOST_CONTEXTS and (count == 0 or m.columns[row + c.CONTEXTS + count - 1]):
        m.keys[count] = _hash(m, row, m.columns[row + c.CONTEXTS + count - 1] if count else 0, 2 + count)
        count += 1
    m.key_count, m.node, m.stage = count, 0, 0


@inline
def _code_doubtful(coder: Record, decoding: bool, m: Record, row: int, cell: int, guess: int, prediction: int) -> int:
    if m.columns[row + c.HAS_NUMBERS]:
        number = code_number(coder, decoding, m, row, cell, guess, prediction)
        if number >= c.LOWEST:
            return number
    entry = code_entry(coder, decoding, m, row, cell, guess)
    if entry == m.columns[row + c.KNOWN]:
        if entry == m.columns[row + c.ENTRIES]:
            m.is_broken = 1
            return 0
        begin_string(m, row, m.keys[min(m.key_count - 1, 1)])
    return c.STRINGS + (m.column << 32) + entry


@inline
def _code_cell(coder: Record, decoding: bool, m: Record, row: int, own: int) -> int:
    cell = 0 if decoding else m.cells[m.cells_done]
    has_numbers, key_slot, key = m.columns[row + c.HAS_NUMBERS], 0, 0
    if m.columns[row + c.KEY]:
        key = _hash(m, row, m.columns[row + c.KEY], 0)
        key_slot, key = 2 * shift_down(key, m.guess_shift), key & _TAG | _IS_STRING * (not has_numbers)
        fallback = m.registers[own + (c.NUMBER if has_numbers else c.CELL)]
        m.registers[own + c.RECALLED] = pick(m.guesses[key_slot] == key, m.guesses[key_slot + 1], fallback)
    prediction = predict(m, row)
    tag = _hash(m, row, m.columns[row + c.GUESS], 1)
    slot, tag = 2 * shift_down(tag, m.guess_shift), tag & _TAG
    was_doubtful = m.columns[row + c.WAS_DOUBTFUL]
    if was_doubtful:  # so the slots will probably be needed, and can come from memory together with the guess
        _aim(m, row)
        fetch_slots(m)
    held, last = m.guesses[slot], m.registers[own + c.CELL]
    run = pick(held & _TAG == tag, held & RUNS - 1, 0)
    base = 0 if m.columns[row + c.GUESSES_VALUE] else prediction
    if run:
        guess = m.guesses[slot + 1] if held & _IS_STRING else max(base + m.guesses[slot + 1], c.LOWEST)
    else:
        guess = last if last < c.LOWEST else max(prediction + m.registers[own + c.RESIDUAL], c.LOWEST)
    hits = m.columns[row + c.HITS]
    trust = m.column * TRUSTS + 4 * run + hits
    is_sure = chance_of_hit(m, trust) >= m.sure
    if is_sure and code_trusted(coder, decoding, m, trust, cell == guess):
        cell = guess
    else:
        if not was_doubtful:
            _aim(m, row)
        m.situation, m.is_expected = _REFUTED if is_sure else 2 * run + (hits & 1), 1
        cell = _code_doubtful(coder, decoding, m, row, cell, guess, prediction)
    is_hit, is_string = cell == guess, cell < c.LOWEST
    learn_trust(m, trust, is_hit)
    m.columns[row + c.HITS], m.columns[row + c.WAS_DOUBTFUL] = (2 * hits + is_hit) & 3, not is_sure
    if not is_hit and _STEADY <= run <= _LONGEST_RUN:  # one miss does not unseat a steady guess
        m.guesses[slot] = held | _SLIPPED
    else:
        run = pick(is_hit, pick(run == _SLIPPED, _STEADY, min(run + 1, _LONGEST_RUN)), 1)
        m.guesses[slot], m.guesses[slot + 1] = tag + _IS_STRING * is_string + run, cell - base * (not is_string)
    m.registers[own + c.EARLIER], m.registers[own + c.CELL] = last, cell
    if not is_string:
        m.registers[own + c.STEP], m.registers[own + c.RESIDUAL] = cell - m.registers[own + c.NUMBER], cell - prediction
        m.registers[own + c.NUMBER] = cell
    if m.columns[row + c.KEY] and is_string != (has_numbers != 0):
        m.guesses[key_slot], m.guesses[key_slot + 1] = key, cell
    return cell


@inline
def _next_link(m: Record) -> int:
    """Print up to the next link, and return its column: 0 once the outermost string has ended."""
    while m.depth:
        piece = m.piece
        start = m.starts[piece]
        count = m.starts[piece + 1] - 1 - start
        if count > m.size - m.written:
            m.is_broken = 1
            break
        copy_bytes(m.heap, start, m.text, m.written, count)
        m.written, m.piece = m.written + count, piece + 1
        link = m.links[piece]
        if link:
            if m.depth == 1:
                m.registers[c.POSITION] = piece - m.first_piece
            return link
        m.depth -= 1
        m.piece = m.returns[m.depth]
    return 0


@inline
def _enter(m: Record, string: int) -> None:
    if m.depth == c.DEEPEST:
        m.is_broken = 1
        return
    m.returns[m.depth], m.piece = m.piece, first_piece(m, string)
    if m.depth == 0:
        m.first_piece = m.piece
    m.depth += 1


@inline
def code_chunk(coder: Record, direction: int, m: Record) -> int:
    decoding = direction != 0
    for _ in range(MOST_TURNS):
        if m.is_broken or not has_room(coder):
            break
        if m.is_spelling:
            spell(coder, decoding, m)
            continue
        m.column = column = _next_link(m)
        if m.is_broken:
            break
        if m.cells_done == m.cell_count:
            commit(coder, decoding, m.start, m.width)
            return m.size
        m.place = column if m.notes_columns else min(m.written, m.size - 1)
        cell = _code_cell(coder, decoding, m, column * c.ROW, (column + 1) * c.REGISTERS)
        m.cells_done += 1
        if cell < c.LOWEST:
            _enter(m, cell)
        else:
            m.written = print_number(m, column * c.ROW, cell, m.written)
            m.is_broken |= m.written > m.size
    return m.size if m.is_broken else min(m.written, m.size - 1)
