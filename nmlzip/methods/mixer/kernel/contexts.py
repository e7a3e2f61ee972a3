"""Hash the contexts, and keep the features that they look at up to date."""

from typing import Final

from nmlzip.kernels.jit import Record, eight_bytes, inline, pick, prefetch, shift_down
from nmlzip.methods.mixer.state import IS_LETTER, IS_WORD, TAG_BITS, WAYS
from nmlzip.methods.shared.features import Feature, Parser
from nmlzip.methods.shared.hashes import SCATTER, STIR
from nmlzip.methods.shared.parsing import (
    parse_fields,
    parse_lines,
    parse_records,
    parse_syntax,
    parse_x86,
    publish,
)

FOLLOWED_BITS: Final = 16


@inline
def context_hash(m: Record, c: Record, index: int, salt: int) -> int:
    """The upper bits are the hash. Features are already scattered, so adding them loses nothing."""
    mixed = (c.recent & m.masks[index]) + c.features[m.first[index]] + c.features[m.second[index]]
    return (mixed + salt * STIR) * m.multipliers[index]


@inline
def aim(m: Record, c: Record, contexts: int, deep: bool) -> None:
    """Find the keys of the cursor's next step, and start fetching their slots."""
    node, own, shift = c.node + 1, c.number << 16, m.key_shift
    for index in range(contexts):
        key = c.keys[index] = shift_down(context_hash(m, c, index, node + (own & m.is_local[index])), shift)
        prefetch(m.table, ((key >> TAG_BITS) + 2) * WAYS)
        if deep:
            prefetch(m.table, (((key >> TAG_BITS) + 2) ^ 1) * WAYS)


@inline
def followers(m: Record, c: Record, token: int, order: int) -> int:
    """Note the token under the `order` tokens before it; return the two that last followed the newest ones."""
    bits = 8 * m.token_bytes
    mask, last, salt = (1 << bits * order) - 1, len(m.followers) - 1, order + (c.number << 40)
    before = shift_down(((c.recent >> bits & mask) * 2 + salt) * SCATTER, 64 - FOLLOWED_BITS) & last
    m.followers[before] = m.followers[before] << 16 | token
    return m.followers[shift_down(((c.recent & mask) * 2 + salt) * SCATTER, 64 - FOLLOWED_BITS) & last]


@inline
def parse_arm64(c: Record) -> None:
    """The filter has put each instruction's highest byte first, so its opcode is known before its registers."""
    begun = 8 * (c.position & 3)
    earlier = shift_down(c.recent, begun)
    publish(c, Feature.PLACE, (c.recent & (1 << begun) - 1) >> max(begun - 8, 0) << 8 | begun)
    publish(c, Feature.SPOT, (c.recent & (1 << begun) - 1) << 8 | begun)
    publish(c, Feature.BEFORE, earlier & 0xFFC0001F)  # the last instruction's opcode and destination
    publish(c, Feature.AROUND, earlier & 0xFFFFFFFF)


@inline
def parse_words(c: Record, traits: int) -> None:
    is_letter, is_whole, features = traits & IS_LETTER != 0, traits & IS_WORD != 0, c.features
    word = pick(is_letter, (c.word + (traits >> 8)) * STIR, c.word)
    is_over = (word != 0) & (is_whole | (not is_letter))
    before = features[Feature.WORD_1.value]
    features[Feature.WORD_2.value] = pick(is_over, before * STIR, features[Feature.WORD_2.value])
    features[Feature.WORD_1.value] = pick(is_over, word * SCATTER, before)
    c.word = features[Feature.WORD.value] = pick(is_over, 0, word)


@inline
def parse(m: Record, c: Record, token: int) -> None:
    parsers, traits = m.parsers, m.traits[token]
    if parsers & Parser.WORDS.value:
        parse_words(c, traits)
    if parsers & Parser.SYNTAX.value:
        parse_syntax(m, c, traits & 255)
    if parsers & ~(Parser.WORDS.value | Parser.SYNTAX.value | Parser.STATELESS.value):
        if parsers & Parser.LINES.value:
            parse_lines(m, c, traits & 255, traits >> 8)
        if parsers & Parser.FOLLOWERS.value:
            publish(c, Feature.AFTER_1, followers(m, c, token, 1))
            publish(c, Feature.AFTER_2, followers(m, c, token, 2))
        if parsers & Parser.RECORDS.value:
            parse_records(m, c)
        if parsers & Parser.FIELDS.value:
            parse_fields(m, c, traits & 255)
        if parsers & Parser.X86.value:
            parse_x86(m, c, token & 255)
        if parsers & Parser.ARM64.value:
            parse_arm64(c)


@inline
def publish_stateless(m: Record, c: Record) -> None:
    """The features that carry no state, and so can wait until a token needs them."""
    publish(c, Feature.GUESS, c.guess)
    publish(c, Feature.TRUST, c.grade >> 1)
    publish(c, Feature.ALIGNMENT, c.position & 3)
    publish(c, Feature.COARSE, c.recent & 0xF0F0F0F0)
    publish(c, Feature.FAR, eight_bytes(m.history, c.position - 16) >> 16)
