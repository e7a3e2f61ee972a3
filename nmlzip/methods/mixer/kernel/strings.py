"""Read a vocabulary's list, and turn tokens back into bytes. `v` is the state of `vocabulary.py`."""

from nmlzip.kernels.jit import Record, Span, inline, pick
from nmlzip.kernels.lanes import load_wide, store
from nmlzip.methods.mixer.state import IS_LETTER, IS_WORD
from nmlzip.methods.mixer.vocabulary import FIRST_MARKER, LONGEST
from nmlzip.methods.shared.hashes import STIR


@inline
def traits_of(v: Record, start: int, length: int) -> int:
    """A string that starts with a letter is a word, unless it is one character. Its stem ignores case.

    Any other shows the parsers its line end if it has one, or else its last byte that is not blank.
    """
    first = v.strings[start]
    if length == 1:
        return v.byte_traits[first]
    stem, shown = 0, first
    for at in range(start, start + length):
        byte = v.strings[at]
        stem = (stem + (v.byte_traits[byte] >> 10)) * STIR
        shown = pick((shown != ord("\n")) & ((byte > ord(" ")) | (byte == ord("\n"))), byte, shown)
    if not v.byte_traits[first] & IS_LETTER:
        return shown
    is_character = length == 1 + (first >= 0xC2) + (first >= 0xE0)
    return (stem >> 42 & 0x3FFFFF) << 10 | pick(is_character, IS_LETTER, IS_LETTER | IS_WORD) | first


@inline
def read_list(v: Record) -> int:
    listing, at, token = v.listing, 0, 0
    while at + 1 < len(listing) and token < len(v.lengths):
        start, length = token * LONGEST, max(listing[at] - FIRST_MARKER, 0)
        store(v.strings, start, load_wide(v.strings, max(start - LONGEST, 0)))
        at += 1
        while True:
            v.strings[start + length] = listing[at]
            at, length = at + 1, length + 1
            if at == len(listing) or length == LONGEST or listing[at] >= FIRST_MARKER:
                break
        v.lengths[token], v.traits[token] = length, traits_of(v, start, length)
        token += 1
    return token


@inline
def join(v: Record, tokens: Span, data: Span) -> int:
    """Stops once only the spare bytes of `data` are left."""
    at, was_word, word_flag = 0, 0, v.is_spaced * IS_WORD
    for index in range(0, len(tokens) - 1, 2):
        if at + LONGEST + 1 >= len(data):
            break
        token = (tokens[index] << 8 | tokens[index + 1]) & (len(v.lengths) - 1)
        is_word = v.traits[token] & word_flag
        data[at] = ord(" ")
        at += is_word & was_word != 0
        store(data, at, load_wide(v.strings, token * LONGEST))
        at, was_word = at + v.lengths[token], is_word
    return at


@inline
def read_or_join(v: Record, tokens: Span, data: Span) -> int:
    """One kernel for both, which saves a compilation: without room for data, it reads the list."""
    return join(v, tokens, data) if len(data) else read_list(v)
