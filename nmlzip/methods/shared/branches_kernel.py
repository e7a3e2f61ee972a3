"""The kernel of `branches.py`."""

from nmlzip.kernels.jit import Span, inline, pick
from nmlzip.methods.shared.branches import Filter
from nmlzip.methods.shared.x86_kernel import convert_addresses


@inline
def convert_instruction(word: int, address: int, sign: int) -> int:
    """BL counts in instructions, and ADRP in pages of 4 KiB with its two lowest bits apart. Opcodes are kept."""
    if word >> 26 == 0x25:
        return word & 0xFC000000 | (word + sign * (address >> 2)) & 0x03FFFFFF
    if word & 0x9F000000 == 0x90000000:
        page = ((word >> 29 & 3) | (word >> 3 & 0x1FFFFC)) + sign * (address >> 12)
        return word & 0x9F00001F | (page & 3) << 29 | (page & 0x1FFFFC) << 3
    return word


@inline
def convert_arm64(data: Span, start: int, size: int, address: int, has_addresses: bool, undo: bool) -> None:
    """Each instruction is also stored highest byte first, so that its opcode comes before its operands."""
    for at in range(start + (-address & 3), start + size - 3, 4):
        word = 0
        for index in range(4):
            word |= data[at + index] << 8 * pick(undo, 3 - index, index)
        if has_addresses:
            word = convert_instruction(word, address + at - start, pick(undo, -1, 1))
        for index in range(4):
            data[at + index] = word >> 8 * pick(undo, index, 3 - index)


@inline
def convert_pieces(data: Span, kind: int, starts: Span, lengths: Span, transitions: Span, undo: int) -> int:
    at = 0
    for piece in range(len(starts)):
        if kind == Filter.X86.value:
            convert_addresses(data, at, lengths[piece], starts[piece], transitions, undo != 0)
        else:
            convert_arm64(data, at, lengths[piece], starts[piece], kind == Filter.ARM64.value, undo != 0)
        at += lengths[piece]
    return 0
