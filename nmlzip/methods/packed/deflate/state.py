"""The constants and states that the deflate kernels and their Python half share.

A stream is parsed into its plain bytes and a *script* of 32-bit words, which holds every choice of its writer. The
script is a row of *batches*: each is a block, or a part of a long one. A batch has the fields below, then its dynamic
header if it opens such a block, and then its tokens.

A *token* is `index << 16 | distance`. The index of a literal is its byte, and that of a match is 253 plus its length.
"""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.kernels.state import Pointer, Struct
from nmlzip.methods.packed.deflate.cells import CELLS

WINDOW: Final = 1 << 15
SHORTEST: Final = 3
LONGEST: Final = 258
LOOKAHEAD: Final = 2 * LONGEST  # no prediction depends on bytes farther ahead
MATCH_INDEX: Final = 256 - SHORTEST
ODD_INDEX: Final = 512  # a length of 258 that is written as symbol 284 with 31 extra
END_INDEX: Final = 513  # the end of a block
MOST_TOKENS: Final = (1 << 16) - 1  # of a batch
OVERRUN: Final = 32  # the kernels read and write this far past the end of their byte arrays

STORED, FIXED, DYNAMIC = range(3)
# The fields of a batch. A stored batch counts no tokens, and `FILL` holds `length << 8 | padding bits` of its header.
KIND, IS_FINAL, CLOSES, TOKENS, BYTES, FILL, HEADER_WORDS, BATCH_FIELDS = range(8)

# A dynamic header: its three counts, the precode's lengths, and then `repeats << 5 | symbol` for each precode symbol.
LITERAL_COUNT, DISTANCE_COUNT, PRECODE_COUNT, PRECODE_LENGTHS = range(4)
PRECODE_SYMBOLS: Final = 19
RUNS: Final = PRECODE_LENGTHS + PRECODE_SYMBOLS
REPEAT, FEW_ZEROS, MANY_ZEROS = 16, 17, 18

# The three Huffman codes lie side by side in one array of lengths, from these places.
LITERALS, DISTANCES, PRECODE, SYMBOLS = 0, 288, 320, 320 + PRECODE_SYMBOLS
END_OF_BLOCK: Final = 256
LARGEST_BATCH: Final = BATCH_FIELDS + RUNS + PRECODE + MOST_TOKENS

_LENGTH_EXTRA: Final = [max(symbol // 4 - 1, 0) for symbol in range(28)]
_DISTANCE_EXTRA: Final = [max(symbol // 2 - 1, 0) for symbol in range(30)]
NO_MEANING: Final = 1023 << 16  # of a symbol that must not occur


def _meanings() -> list[int]:
    """For each symbol, `least value << 16 | extra bits << 8`. The values are indexes, distances and precode symbols."""
    literals = [byte << 16 for byte in range(256)] + [END_INDEX << 16]
    lengths = [256 + sum(1 << bits for bits in _LENGTH_EXTRA[:at]) << 16 | _LENGTH_EXTRA[at] << 8 for at in range(28)]
    distances = [1 + sum(1 << b for b in _DISTANCE_EXTRA[:at]) << 16 | _DISTANCE_EXTRA[at] << 8 for at in range(30)]
    precode = [symbol << 16 | bits << 8 for symbol, bits in enumerate([0] * 16 + [2, 3, 7])]
    return [*literals, *lengths, MATCH_INDEX + LONGEST << 16, NO_MEANING, NO_MEANING, *distances, 0, 0, *precode]


def _spellings() -> list[int]:
    """For each index, `extra value << 16 | symbol`."""
    lengths = [extra << 16 | 257 + at for at, bits in enumerate(_LENGTH_EXTRA) for extra in range(1 << bits)]
    return [*range(256), *lengths[:-1], 285, lengths[-1], END_OF_BLOCK]


CONSTANTS: Final = {
    "meanings": np.array(_meanings(), np.uint32),
    "fixed_lengths": np.repeat(np.array([8, 9, 7, 8, 5], np.uint8), [144, 112, 24, 8, 32]),
    "precode_order": np.array([16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15], np.uint8),
}
SPELLINGS: Final = np.array(_spellings(), np.uint32)
_CODES: Final = {
    "meanings": ("u4", SYMBOLS),
    "fixed_lengths": ("u1", PRECODE),
    "precode_order": ("u1", PRECODE_SYMBOLS),
    "lengths": ("u1", SYMBOLS),
    "codes": ("u2", SYMBOLS),  # with their first bit lowest, as the stream holds them
    "next_codes": ("i8", 16),
}

# Why the reading of a stream stopped.
READING, ENDED, STARVED, FULL, BROKEN, REFUSED, SKIPPED = range(7)
# A row of the reader's jobs. It is given the first five, and fills in the rest.
FIRST_BIT, INPUT_STOP, PLACE, HISTORY, OUTPUT_STOP, OUTCOME, STOP_BIT, SIZE, FIRST_WORD, READER_COLUMNS = range(10)
TABLE_BITS: Final = 10
SCRATCH: Final = 1 << 18  # of output, when it is not kept

READER: Final = Struct(
    **_CODES,
    source=Pointer("u1"),
    output=Pointer("u1"),
    script=Pointer("u4"),
    jobs=Pointer("i8"),
    job="i8",  # where the present row starts
    is_started="i8",
    bit="i8",
    stop_bit="i8",
    at="i8",  # in the output
    floor="i8",  # no match reaches below this
    stop="i8",
    used="i8",  # words of the script
    # The open block.
    is_in_block="i8",
    kind="i8",
    is_final="i8",
    stored_left="i8",
    header_start="i8",  # in bits
    header_stop="i8",
    # For each code, by the next bits: a meaning plus a code length, or 0 if the code is longer.
    tables=("u4", 3 << TABLE_BITS),
    long_symbols=("u2", SYMBOLS),  # those that the tables lack, each code's from its own place
    long_counts=("i8", 3),
    # A survey keeps neither output nor script. Its jobs may overlap or be false, and it enforces the limits.
    is_survey="i8",
    dropped="i8",  # bytes of this stream that have left the output
    covered="i8",  # the source before this byte belongs to earlier streams
    grown="i8",  # what the streams so far add to the data; it is taken off each job's `OUTPUT_STOP`
    ratio="i8",
    credit="i8",  # what may still be inflated, beyond `ratio` bytes for each byte passed
    word_credit="i8",  # the same for the script, which may take a word for each packed or plain byte
)


class Matcher(NamedTuple):
    """How a writer looks for matches. The defaults are zlib's, at level 6."""

    hash_kind: int = 0  # 0 is zlib's of three bytes; the others are places in `MULTIPLIERS`, and take four
    hash_bits: int = 15
    reach: int = WINDOW - 262  # matches lie nearer than this, or just so far if no other candidate is nearer
    first: int = 1  # a match starts at least so far into the stream
    depth: int = 128  # the most candidates that are tried
    nice: int = 128  # the search ends with a match of this length
    lazy: int = 16  # a shorter match gives way to a longer one at the next byte
    good: int = 8  # after a match of this length, a quarter of the depth is searched for that
    shortest: int = SHORTEST
    too_far: int = 4096  # for a match of the shortest length
    inserts: int = 0  # the inside of a longer match never becomes a candidate; 0 is no limit
    tail: int = 0  # except for so many bytes at its end
    forgets: int = 0  # 1 if no match reaches back past a flush, which is an empty stored block
    foresight: int = 0  # 1 if it weighs a match against those that follow, so that these help to predict it


MULTIPLIERS: Final = (0, 66521, 2654435761, 0x1E35A7BD, 0x1E35A7BD)  # Chromium, zlib-ng, libdeflate and Go
CHROMIUM, ZLIB_NG, LIBDEFLATE, GO = range(1, 5)
MOST_HASH_BITS: Final = 17
DEEPEST: Final = 4096
LARGEST_MATCHER: Final = Matcher(
    GO, MOST_HASH_BITS, WINDOW + 1, 1, DEEPEST, LONGEST, LONGEST, LONGEST, LONGEST, WINDOW, LONGEST, 2, 1, 1
)

# A row of the coder's jobs, which a `Matcher` ends. A decoder fills in `PACKED_STOP`, and lacks the three after it.
FLOOR, START, STOP, LEAD_BITS, PACKED_STOP, WORD, LAST_WORD, PADDING, MATCHER = range(9)
CODER_COLUMNS: Final = MATCHER + len(Matcher._fields)
RING: Final = 1 << 16  # positions whose links are kept: the window, and what is linked ahead
LONG_HASH_BITS: Final = 15
BATCH_BYTES: Final = 6 * MOST_TOKENS + 1024  # the most that a batch writes
# What the coder does next, and how it ended.
BEGIN_SPAN, BEGIN_BATCH, CODE_TOKENS, END_BATCH, DONE, CUT, DAMAGED = range(7)

CODER: Final = Struct(
    **_CODES,
    **dict.fromkeys(Matcher._fields, "i8"),
    spellings=("u4", END_INDEX + 1),
    multipliers=("i8", len(MULTIPLIERS)),
    plain=Pointer("u1"),
    script=Pointer("u4"),  # a decoder's holds one batch
    jobs=Pointer("i8"),
    packed=Pointer("u1"),
    is_decoding="i8",
    known="i8",  # how much of the plain bytes a decoder has
    phase="i8",
    job="i8",
    floor="i8",
    at="i8",
    # The batch.
    batch="i8",  # its place in the script
    opens="i8",
    kind="i8",
    is_final="i8",
    closes="i8",
    batch_start="i8",  # in the plain bytes
    stop="i8",
    first_token="i8",  # these three are places in the script
    token="i8",
    token_stop="i8",
    # The matcher.
    hash_width="i8",  # in bytes
    linked="i8",  # positions below this are in the chains, or never will be
    horizon="i8",  # the writer takes no match from below this
    held="i8",  # `length << 16 | distance` of a match that was found for the next byte
    steps="i8",  # along the chains, so far
    heads=("u4", (1 << MOST_HASH_BITS) + (1 << LONG_HASH_BITS)),  # by hash: `RING` plus its last position
    links=("u2", 2 * RING),  # by position: how far back the one before it in its chain lies; then the long chains'
    ranks=("u2", RING),  # by position: one more than the rank of the one before it in its chain
    # The notes.
    start="i8",  # the interval that waits to be narrowed further
    width="i8",
    rates=("u2", 256),  # by decisions seen, out of 2**16
    streak="i8",  # of tokens that were as predicted
    misses="i8",
    recent="i8",  # what became of the last two predictions
    usage=("i8", 32),  # of each length symbol, lately
    declined=("u1", 8),  # by length class: whether the last such match without a rival gave way to a literal
    extents=("i8", 3),  # the last of each kind
    cells=("u4", CELLS),
    # The trees.
    header=("i8", RUNS + PRECODE),
    header_words="i8",
    joined=("u1", PRECODE),  # the code lengths as a header lists them
    counts=("i8", SYMBOLS),
    predicted=("u1", SYMBOLS),
    heap=("i8", DISTANCES + 2),
    removed=("u2", 2 * DISTANCES),
    parents=("u2", 2 * DISTANCES),
    depths=("u1", 2 * DISTANCES),
    # The writer.
    written="i8",  # whole bytes
    bits="i8",
    bit_count="i8",  # below 8
)
