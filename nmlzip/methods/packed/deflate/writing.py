"""Write a decoded batch as the bits of a deflate stream. `m` is the coder's state.

Nothing here checks for room: the output has `BATCH_BYTES` to spare, and the caller looks after each batch.
"""

from nmlzip.kernels.jit import Record, inline, pick, put_eight_bytes, routine, shift_down
from nmlzip.methods.packed.deflate.huffman import assign_codes, fewest_repeats, use_fixed_lengths
from nmlzip.methods.packed.deflate.state import (
    DISTANCE_COUNT,
    DISTANCES,
    END_OF_BLOCK,
    FILL,
    FIXED,
    LITERAL_COUNT,
    LITERALS,
    PRECODE,
    PRECODE_COUNT,
    RUNS,
    STORED,
    SYMBOLS,
)
from nmlzip.methods.packed.deflate.trees import distance_symbol


@routine
def put(m: Record, value: int, count: int) -> None:
    """The lowest `count` bits of a value, at most 48."""
    bits, count = m.bits | (value & (1 << count) - 1) << m.bit_count, m.bit_count + count
    put_eight_bytes(m.packed, m.written, bits)
    m.written, m.bits, m.bit_count = m.written + (count >> 3), shift_down(bits, count & 56), count & 7


@inline
def spell(m: Record, symbol: int, extra: int) -> tuple[int, int]:
    """A symbol's code followed by its extra bits, and how many bits those are."""
    length = m.lengths[symbol]
    return m.codes[symbol] | extra << length, length + (m.meanings[symbol] >> 8 & 15)


@routine
def write_header(m: Record) -> None:
    header = m.header
    put(m, m.is_final | m.kind << 1, 3)
    if m.kind == STORED:
        fill = m.script[m.batch + FILL]
        put(m, fill, -m.bit_count & 7)
        put(m, fill >> 8 | ~(fill >> 8) << 16, 32)
        return
    if m.kind == FIXED:
        use_fixed_lengths(m)
    else:
        put(m, header[LITERAL_COUNT] - 257 | header[DISTANCE_COUNT] - 1 << 5 | header[PRECODE_COUNT] - 4 << 10, 14)
        for at in range(header[PRECODE_COUNT]):
            put(m, m.lengths[PRECODE + m.precode_order[at]], 3)
        assign_codes(m, PRECODE, SYMBOLS)
        for word in range(RUNS, m.header_words):
            symbol = header[word] & 31
            bits, count = spell(m, PRECODE + symbol, (header[word] >> 5) - fewest_repeats(symbol))
            put(m, bits, count)
    assign_codes(m, LITERALS, DISTANCES)
    assign_codes(m, DISTANCES, PRECODE)


@routine
def write_batch(m: Record) -> None:
    if m.opens:
        write_header(m)
    if m.kind == STORED:
        packed, plain, written, start = m.packed, m.plain, m.written, m.batch_start
        for at in range(m.at - start):
            packed[written + at] = plain[start + at]
        m.written += m.at - start
        return
    for at in range(m.first_token, m.token):
        token = m.script[at]
        spelling, distance = m.spellings[token >> 16], max(token & 0xFFFF, 1)
        bits, count = spell(m, spelling & 0xFFFF, spelling >> 16)
        symbol = DISTANCES + distance_symbol(distance)
        more_bits, more = spell(m, symbol, distance - (m.meanings[symbol] >> 16))
        put(m, bits | more_bits << count, count + pick(token & 0xFFFF > 0, more, 0))
    if m.closes:
        put(m, m.codes[END_OF_BLOCK], m.lengths[END_OF_BLOCK])
