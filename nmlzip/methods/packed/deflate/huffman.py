"""Deflate's canonical Huffman codes, as both the reader and the writer need them. `s` is the state of either."""

from nmlzip.kernels.jit import Record, inline, reverse_bits, routine, shift_down
from nmlzip.methods.packed.deflate.state import PRECODE


@routine
def assign_codes(s: Record, first: int, stop: int) -> bool:
    """Give the symbols of one code their bits. Returns whether all fit; a code with bits to spare is accepted."""
    lengths, next_codes = s.lengths, s.next_codes
    for length in range(16):
        next_codes[length] = 0
    for symbol in range(first, stop):
        next_codes[lengths[symbol]] += 1
    code = 0
    for length in range(1, 16):
        next_codes[length], code = 2 * code, 2 * code + next_codes[length]
    for symbol in range(first, stop):
        length = lengths[symbol]
        s.codes[symbol] = shift_down(reverse_bits(next_codes[length]), 48) >> 16 - length
        next_codes[length] += 1
    return code <= 1 << 15


@inline
def use_fixed_lengths(s: Record) -> None:
    for symbol in range(PRECODE):
        s.lengths[symbol] = s.fixed_lengths[symbol]


@inline
def fewest_repeats(symbol: int) -> int:
    """How many code lengths a precode symbol stands for when its extra bits are 0."""
    return 1 if symbol < 16 else 3 if symbol < 18 else 11
