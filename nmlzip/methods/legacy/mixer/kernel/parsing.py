"""Keep each cursor's features up to date, a byte at a time."""

from nmlzip.kernels.jit import Record, Span, eight_bytes, inline
from nmlzip.methods.shared.features import Feature, Parser
from nmlzip.methods.shared.parsing import (
    parse_fields,
    parse_lines,
    parse_records,
    parse_syntax,
    parse_words,
    parse_x86,
    publish,
)


@inline
def followers(table: Span, recent: int) -> int:
    """Note the newest byte under the context before it; return the two that last followed the present one."""
    mask = len(table) - 1
    table[recent >> 8 & mask] = table[recent >> 8 & mask] << 8 | recent & 255
    return table[recent & mask]


@inline
def parse(m: Record, c: Record, byte: int) -> None:
    parsers = m.parsers
    if parsers & Parser.WORDS.value:
        parse_words(m, c, byte)
    if parsers <= Parser.WORDS.value:
        return
    if parsers & Parser.LINES.value:
        parse_lines(m, c, byte, byte)
    if parsers & Parser.SYNTAX.value:
        parse_syntax(m, c, byte)
    if parsers & Parser.FOLLOWERS.value:
        publish(c, Feature.AFTER_1, followers(m.after_1, c.recent))
        publish(c, Feature.AFTER_2, followers(m.after_2, c.recent))
    if parsers & Parser.RECORDS.value:
        parse_records(m, c)
    if parsers & Parser.FIELDS.value:
        parse_fields(m, c, byte)
    if parsers & Parser.X86.value:
        parse_x86(m, c, byte)


@inline
def publish_stateless(m: Record, c: Record) -> None:
    """The features that carry no state, and so can wait until a byte needs them."""
    publish(c, Feature.GUESS, c.guess)
    publish(c, Feature.TRUST, c.grade)
    publish(c, Feature.ALIGNMENT, c.position & 3)
    publish(c, Feature.COARSE, c.recent & 0xF0F0F0F0)
    publish(c, Feature.FAR, eight_bytes(m.history, c.position - 16) >> 16)
