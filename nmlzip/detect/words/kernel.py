"""Cut a text into chunks and count the distinct ones; then write each chunk as tokens."""

from typing import Final

from nmlzip.detect.words.state import BATCH, SLOT_WORDS
from nmlzip.kernels.jit import Record, Span, eight_bytes, inline, pick, shift_down
from nmlzip.methods.mixer.vocabulary import LONGEST
from nmlzip.methods.shared.hashes import SCATTER, STIR

MOST_PROBES: Final = 8
SPACE: Final = ord(" ")


@inline
def fingerprint(data: Span, start: int, length: int) -> tuple[int, int]:
    """The first and last eight bytes, or fewer. With the length, they tell apart all chunks of up to 16 bytes."""
    head = eight_bytes(data, start) << 64 - 8 * min(length, 8)
    tail = pick(length > 8, eight_bytes(data, start + max(length - 8, 0)), 0)
    return head, tail


@inline
def middles_agree(data: Span, start: int, other: int, length: int) -> bool:
    for offset in range(8, length - 8, 8):
        if eight_bytes(data, start + offset) != eight_bytes(data, other + offset):
            return False
    return True


@inline
def number_of(t: Record, start: int, length: int) -> int:
    """The number of the chunk, new if need be. 0 stands for every chunk that has found no room."""
    head, tail = fingerprint(t.data, start, length)
    slot = shift_down(((head + length) * SCATTER + tail) * STIR + shift_down(head, 32) * SCATTER, 64 - t.table_bits)
    for probe in range(MOST_PROBES):
        number = t.table[slot + probe]
        if number == 0:
            if t.distinct == len(t.counts):
                return 0
            number = t.table[slot + probe] = t.distinct
            t.distinct += 1
            at = SLOT_WORDS * number
            t.entries[at], t.entries[at + 1], t.entries[at + 2] = head, tail, start << 8 | length
            return number
        at = SLOT_WORDS * number
        is_alike = (t.entries[at] == head) & (t.entries[at + 1] == tail) & (t.entries[at + 2] & 255 == length)
        if is_alike and (length <= 16 or middles_agree(t.data, start, t.entries[at + 2] >> 8, length)):
            return number
    return 0


@inline
def count_chunks(t: Record) -> int:
    """`chunks` gets each one's number above its length. The last few bytes are left, so that all reads are in range."""
    data, start, used, last = t.data, 0, 0, len(t.data) - 8
    for first in range(1, last, BATCH):
        found, before = 0, t.rows[data[first - 1]]
        for at in range(first, min(first + BATCH, last)):
            byte = data[at]
            t.cuts[found] = at
            found += t.is_cut[before + byte]
            before = t.rows[byte]
        for index in range(found):
            stop = t.cuts[index]
            while start < stop:
                length = min(
                    stop - start, LONGEST - 2
                )  # which cuts no character of two or three bytes in a run of them
                number = number_of(t, start, length)
                t.counts[number] += 1
                t.chunks[used] = number << 8 | length
                used, start = used + 1, start + length
    return used


@inline
def character_length(data: Span, at: int, stop: int) -> int:
    """As UTF-8 has it, for characters of two or three bytes; otherwise 1."""
    length = 1 + (data[at] >= 0xC2) + (data[at] >= 0xE0)
    return pick((data[at] < 0xF0) & (at + length <= stop), length, 1)


@inline
def count_characters(t: Record, fewest: int) -> int:
    """A rare chunk will be spelled out, so its characters of several bytes are counted as chunks too."""
    for number in range(1, t.distinct):
        place, count = t.entries[SLOT_WORDS * number + 2], t.counts[number]
        at, stop = place >> 8, (place >> 8) + (place & 255)
        while at < stop and count < fewest:
            length = character_length(t.data, at, stop)
            if 1 < length < place & 255:
                t.counts[number_of(t, at, length)] += count
            at += length
    return t.distinct


@inline
def write_tokens(t: Record, used: int, by_number: Span, is_spaced: int, tokens: Span) -> int:
    """`by_number` has twice a chunk's token, plus 1 for a word; or 0 if it is spelled out. Returns the count."""
    data, at, count, was_word, before_that = t.data, 0, 0, 0, 0
    for index in range(used):
        entry, length = by_number[t.chunks[index] >> 8], t.chunks[index] & 255
        is_word = entry & is_spaced
        count -= is_word & before_that & (tokens[max(count - 1, 0)] == SPACE)  # the space between two words is implied
        if (entry != 0) & (is_word & was_word == 0):
            tokens[count] = entry >> 1
            count += 1
        else:
            is_word, letter = 0, at
            while letter < at + length:
                width = character_length(data, letter, at + length)
                token = by_number[min(number_of(t, letter, width), len(by_number) - 1)] >> 1 if width > 1 else 0
                tokens[count] = token or data[letter]
                count, letter = count + 1, letter + (width if token else 1)
        at, was_word, before_that = at + length, is_word, was_word & (length == 1)
    for rest in range(at, len(data)):
        tokens[count] = data[rest]
        count += 1
    for index in range(count):
        t.uses[tokens[index]] += 1
    return count


@inline
def tokenise(t: Record, used: int, by_number: Span, is_spaced: int, tokens: Span) -> int:
    """Both passes in one kernel, which saves a compilation: the first if `used` is minus the least count."""
    if used >= 0:
        return write_tokens(t, used, by_number, is_spaced, tokens)
    chunks = count_chunks(t)
    count_characters(t, -used)
    return chunks
