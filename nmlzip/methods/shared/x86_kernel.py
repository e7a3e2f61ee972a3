"""Walk x86-64 instructions, and filter their addresses."""

from typing import Final

from nmlzip.kernels.jit import Span, inline, pick
from nmlzip.methods.shared.x86 import BARE_SIB, MODRM, OPCODE, OPERAND, SIB

CALL: Final = 0xE8
REACH_BITS: Final = 25


@inline
def next_stage(transitions: Span, stage: int, byte: int) -> int:
    kind, pending = stage & 7, stage & ~7
    after_sib = OPERAND + pending + pick((kind == BARE_SIB) & (byte & 7 == 5), 4 * 8, 0)
    stage = pick(kind < SIB, transitions[(kind & 3) << 8 | byte] + pending, pick(kind == OPERAND, stage - 8, after_sib))
    return pick(stage == OPERAND, OPCODE, stage)


@inline
def convert_addresses(data: Span, start: int, size: int, address: int, transitions: Span, undo: bool) -> None:
    """In place: calls and RIP-relative operands get absolute addresses, so that uses of one target look alike.

    The walk never depends on an operand's bytes, so it meets the same operands in both directions.
    """
    stage = OPCODE
    for position in range(size - 4):
        byte = data[start + position]
        if (stage == OPCODE) & (byte == CALL) | (stage & 7 == MODRM) & (byte & 0xC7 == 5):
            convert_address(data, start + position + 1, address + position + 1, undo)
        stage = next_stage(transitions, stage, byte)


@inline
def convert_address(data: Span, at: int, offset: int, undo: bool) -> None:
    """Only a near address changes, and it stays near. It is stored highest byte first, as the mixer prefers."""
    value = 0
    for index in range(4):
        value |= data[at + index] << 8 * pick(undo, 3 - index, index)
    value = value << 32 >> 32
    if -(1 << REACH_BITS - 1) <= value < 1 << REACH_BITS - 1:
        value = value + pick(undo, -offset, offset) << 64 - REACH_BITS >> 64 - REACH_BITS
    for index in range(4):
        data[at + index] = value >> 8 * pick(undo, index, 3 - index)
