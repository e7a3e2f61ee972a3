"""Keep each cursor's features up to date, a byte at a time."""

from typing import Final

from nmlzip.kernels.jit import Record, inline, pick, shift_down
from nmlzip.methods.shared.features import MAX_FIELDS, Feature, Letter
from nmlzip.methods.shared.hashes import SCATTER, STIR
from nmlzip.methods.shared.x86_kernel import next_stage

NEWLINE: Final = ord("\n")
QUOTE: Final = ord('"')


@inline
def publish(c: Record, feature: Feature, value: int) -> None:
    """Each feature has its own odd multiplier, so that the sum of two does not confuse them."""
    c.features[feature.value] = value * (SCATTER + 2 * feature.value * STIR)


@inline
def extend(word: int, letter: int) -> int:
    """The hash of a word with one more letter, whatever its case."""
    return shift_down((word + (letter | pick(letter < 128, 32, 0))) * SCATTER, 16)


@inline
def parse_words(m: Record, c: Record, byte: int) -> None:
    is_letter = m.letters[byte] == Letter.LETTER.value
    has_ended = (c.word != 0) & (not is_letter)
    features = c.features
    features[Feature.WORD_2.value] = pick(
        has_ended, features[Feature.WORD_1.value] * STIR, features[Feature.WORD_2.value]
    )
    features[Feature.WORD_1.value] = pick(has_ended, c.word * STIR, features[Feature.WORD_1.value])
    c.word = pick(is_letter, extend(c.word, byte), 0)
    publish(c, Feature.WORD, c.word)


@inline
def parse_lines(m: Record, c: Record, byte: int, letter: int) -> None:
    """If the byte is a letter, `letter` is what it adds to the line's key."""
    is_new = byte == NEWLINE
    c.line_above, c.line = pick(is_new, c.line, c.line_above), pick(is_new, c.position, c.line)
    is_first = (c.line_start == 0) & (m.letters[byte] != Letter.BLANK.value)
    c.line_start = pick(is_new, 0, pick(is_first, byte, c.line_start))
    column = c.position - c.line
    publish(c, Feature.UP, m.history[pick(c.line_above + column < c.line, c.line_above + column, 0)])
    publish(c, Feature.COLUMN, min(column, 100))
    publish(c, Feature.LINE_START, c.line_start)
    is_letter = m.letters[byte] == Letter.LETTER.value
    c.key_above = pick(is_new & (c.key != 0), c.key, c.key_above)
    c.is_key_over = pick(is_new, 0, c.is_key_over | (c.key != 0) & (not is_letter))
    c.key = pick(is_new, 0, pick(is_letter & (c.is_key_over == 0), extend(c.key, letter), c.key))
    publish(c, Feature.KEY, c.key)
    publish(c, Feature.KEY_ABOVE, c.key_above)


@inline
def parse_syntax(m: Record, c: Record, byte: int) -> None:
    letter = m.letters[byte]
    closed = pick(letter == Letter.CLOSE.value, shift_down(c.brackets, 8), c.brackets)
    c.brackets = pick(letter == Letter.OPEN.value, c.brackets << 8 | byte, closed)
    is_alphanumeric = (letter == Letter.LETTER.value) | (letter == Letter.DIGIT.value)
    c.punctuation = pick(is_alphanumeric | (letter == Letter.BLANK.value), c.punctuation, c.punctuation << 8 | byte)
    outline = pick(is_alphanumeric, byte >> 5, byte)
    c.shape = pick(outline == c.shape & 255, c.shape, c.shape << 8 | outline)
    publish(c, Feature.NESTING, c.brackets & 255 | (c.punctuation & 255) << 8)
    publish(c, Feature.PUNCTUATION, c.punctuation & 0xFFFFFF)
    publish(c, Feature.SHAPE, c.shape & 0xFFFFFFFFFF)


@inline
def parse_records(m: Record, c: Record) -> None:
    above = max(c.position - m.period, 1)
    c.column = pick(c.column + 1 >= m.period, 0, c.column + 1)
    publish(c, Feature.PLACE, c.column)
    publish(c, Feature.SPOT, m.history[max(above - m.period, 0)])
    publish(c, Feature.BEFORE, m.history[above])
    publish(c, Feature.AROUND, m.history[above - 1] << 8 | m.history[above + 1])


@inline
def parse_fields(m: Record, c: Record, byte: int) -> None:
    c.is_quoted = pick(byte == NEWLINE, 0, c.is_quoted ^ (byte == QUOTE))
    if (byte == NEWLINE) | (byte == m.period) & (c.is_quoted == 0):
        c.field, c.column = pick(byte == NEWLINE, 0, min(c.field + 1, MAX_FIELDS - 1)), 0
        c.field_above, c.field_starts[c.field] = c.field_starts[c.field], c.position
    else:
        c.field_above, c.column = c.field_above + 1, c.column + 1
    publish(c, Feature.PLACE, c.field)
    publish(c, Feature.SPOT, c.field << 8 | min(c.column, 16))
    publish(c, Feature.BEFORE, m.history[c.field_above])
    publish(c, Feature.AROUND, m.history[c.field_above] << 8 | m.history[c.field_above + 1])


@inline
def parse_x86(m: Record, c: Record, byte: int) -> None:
    opcode = pick(c.stage & 7 < 3, c.opcode << 8 | byte, c.opcode) & 0xFFFFFF
    stage = next_stage(m.x86, c.stage, byte)
    is_over = stage == 0
    c.earlier_opcodes = pick(is_over, c.earlier_opcodes << 24 | opcode, c.earlier_opcodes)
    c.stage, c.opcode = stage, pick(is_over, 0, opcode)
    publish(c, Feature.PLACE, stage)
    publish(c, Feature.SPOT, c.opcode << 8 | stage)
    publish(c, Feature.BEFORE, c.earlier_opcodes & 0xFFFFFF)
    publish(c, Feature.AROUND, c.earlier_opcodes & 0xFFFFFFFFFFFF)
