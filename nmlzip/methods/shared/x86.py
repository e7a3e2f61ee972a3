"""Just enough of the x86-64 encoding to tell opcodes from operands."""

from functools import cache
from typing import Final

import numpy as np

from nmlzip.methods.base import Bytes

# A stage is what the next byte is, plus 8 times the operand bytes known to follow.
OPCODE, ESCAPED, MODRM, SIB, BARE_SIB, OPERAND = range(6)  # a bare SIB has no displacement unless it asks for one

_PREFIXES: Final = (0x26, 0x2E, 0x36, 0x3E, 0x64, 0x65, 0x66, 0x67, 0xF0, 0xF2, 0xF3, *range(0x40, 0x50))
_ARITHMETIC: Final = range(0, 0x40, 8)
# Opcodes by (whether a ModRM byte follows, bytes of immediate).
_PLAIN: Final = {
    (True, 0): (
        *(base + form for base in _ARITHMETIC for form in range(4)),
        *(0x63, *range(0x84, 0x90), *range(0xD0, 0xD4), *range(0xD8, 0xE0), 0xF7, 0xFE, 0xFF),
    ),
    (True, 1): (0x6B, 0x80, 0x83, 0xC0, 0xC1, 0xC6, 0xF6),
    (True, 4): (0x69, 0x81, 0xC7),
    (False, 1): (*(base + 4 for base in _ARITHMETIC), 0x6A, *range(0x70, 0x80), 0xA8, *range(0xB0, 0xB8), 0xEB),
    (False, 4): (*(base + 5 for base in _ARITHMETIC), 0x68, 0xA9, *range(0xB8, 0xC0), 0xE8, 0xE9),
}
_ESCAPED: Final = {
    (False, 0): (0x05, 0x0B, 0x31, 0xA2, *range(0xC8, 0xD0)),
    (False, 4): range(0x80, 0x90),
    (True, 1): (*range(0x70, 0x74), 0xA4, 0xAC, 0xBA, 0xC2, 0xC4, 0xC5, 0xC6),
}


@cache
def transitions() -> Bytes:
    """For the stages OPCODE, ESCAPED and MODRM and each byte: the next stage, with the operand bytes it adds."""
    table = np.full((4, 256), OPERAND, np.uint8)
    table[ESCAPED] = MODRM
    for stage, forms in (OPCODE, _PLAIN), (ESCAPED, _ESCAPED):
        for (has_modrm, immediate), opcodes in forms.items():
            table[stage, list(opcodes)] = (MODRM if has_modrm else OPERAND) + 8 * immediate
    table[OPCODE, list(_PREFIXES)] = OPCODE
    table[OPCODE, 0x0F] = ESCAPED
    table[ESCAPED, [0x38, 0x3A]] = ESCAPED
    for byte in range(0xC0):
        mode, base = byte >> 6, byte & 7
        displacement = (4 if base == 5 else 0, 1, 4)[mode]
        table[MODRM, byte] = (OPERAND if base != 4 else SIB if mode else BARE_SIB) + 8 * displacement
    return table.ravel()
