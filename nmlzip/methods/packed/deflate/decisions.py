"""Code the notes as binary decisions, each with a chance that a *cell* learns. `m` is the coder's state.

Every step takes the value that an encoder knows, and returns the value that was coded. A decoder passes any value.
"""

from typing import Final

from nmlzip.coding.coder import PRECISION
from nmlzip.coding.intervals import quantile
from nmlzip.kernels.jit import Record, bit_length, inline, routine
from nmlzip.methods.shared.narrowing import NARROWEST, settle, split

CERTAIN: Final = 1 << PRECISION
MOST_SEEN: Final = 255
INHERITED: Final = 3  # how many decisions a coarser cell's chance counts for


@inline
def code_decision(coder: Record, m: Record, p_one: int, bit: int) -> int:
    decoding = m.is_decoding > 0
    unit = quantile(coder) if decoding else 0
    is_one, m.start, m.width = split(decoding, unit, m.start, m.width, CERTAIN - p_one, 1, bit > 0)
    if m.width < NARROWEST:
        settle(coder, decoding, m, m.start, m.width)
    return int(is_one)


@inline
def chance(m: Record, cell: int) -> int:
    """A cell holds `chance of a 1 << 8 | decisions seen`, and starts at even chances."""
    return m.cells[cell] >> 8 if m.cells[cell] else CERTAIN // 2


@inline
def learn(m: Record, cell: int, bit: int) -> None:
    p_one, seen = chance(m, cell), m.cells[cell] & MOST_SEEN
    p_one += (bit * (CERTAIN - 1) - p_one) * m.rates[seen] >> 16
    m.cells[cell] = p_one << 8 | min(seen + 1, MOST_SEEN)


@routine
def code_bit(coder: Record, m: Record, cell: int, bit: int) -> int:
    bit = code_decision(coder, m, chance(m, cell), bit)
    learn(m, cell, bit)
    return bit


@inline
def code_flag(coder: Record, m: Record, cell: int, is_set: bool) -> bool:
    return code_bit(coder, m, cell, int(is_set)) > 0


@routine
def code_refined(coder: Record, m: Record, coarse: int, fine: int, is_set: bool) -> bool:
    """A flag in a cell that is one of many, and so starts from what a coarser cell has learned."""
    if m.cells[fine] == 0:
        m.cells[fine] = chance(m, coarse) << 8 | INHERITED
    bit = code_bit(coder, m, fine, int(is_set))
    learn(m, coarse, bit)
    return bit > 0


@routine
def code_bits(coder: Record, m: Record, cells: int, count: int, value: int) -> int:
    """A value of `count` bits, the highest first, in a tree of `2**count` cells."""
    node = 1
    for place in range(count):
        node = 2 * node + code_bit(coder, m, cells + node, value >> count - 1 - place & 1)
    return node - (1 << count)


@routine
def code_expected(coder: Record, m: Record, cells: int, count: int, value: int, expected: int) -> int:
    """The same after a flag, in the tree's unused first cell, that spares the bits of the expected value."""
    return code_bits(coder, m, cells, count, value) if code_flag(coder, m, cells, value != expected) else expected


@routine
def code_number(coder: Record, m: Record, cells: int, value: int) -> int:
    """A number below 2**31: its bit length in unary, and its other bits. Only the first two of those are learned."""
    size = 0
    while size < 31 and code_flag(coder, m, cells + size, bit_length(value) > size):
        size += 1
    number = min(size, 1)
    for place in range(1, size):
        bit = value >> size - 1 - place & 1
        if place < 3:
            number = 2 * number + code_bit(coder, m, cells + 32 + 4 * size + number, bit)
        else:
            number = 2 * number + code_even_bit(coder, m, bit)
    return number


@routine
def code_even_bit(coder: Record, m: Record, bit: int) -> int:
    return code_decision(coder, m, CERTAIN // 2, bit)
