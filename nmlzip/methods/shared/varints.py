"""Arrays of numbers as varints, for the tables that travel in a part."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.errors import DamagedError
from nmlzip.methods.base import Bytes

NUMBER_BYTES: Final = 4  # the longest varint in a part of numbers, unless a method says otherwise


def fold(numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    """0, -1, 1, -2 and so on become 0, 1, 2, 3."""
    return numbers << 1 ^ numbers >> 63


def unfold(numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    return numbers >> 1 ^ -(numbers & 1)


def pack_numbers(numbers: NDArray[np.integer]) -> Bytes:
    """Numbers that are not negative, as varints, one after another."""
    bits = int(numbers.max(initial=1)).bit_length()
    kind: type[np.unsignedinteger] = np.uint32 if bits <= 28 else np.uint64
    remainders = numbers.astype(kind)[:, None] >> np.arange(0, bits, 7, dtype=kind)
    digits = remainders.astype(np.uint8) & 0x7F
    is_used = remainders != 0
    is_used[:, 0] = True
    digits[:, :-1] |= is_used[:, 1:].view(np.uint8) << 7
    return np.asarray(digits[is_used])


def unpack_numbers(packed: Bytes, most: int, widest: int = NUMBER_BYTES) -> NDArray[np.int64]:
    """The inverse of `pack_numbers`, for untrusted bytes that may hold `most` numbers."""
    is_last = packed < 0x80
    if np.count_nonzero(is_last) > most or not is_last[-1:].all():
        raise DamagedError("a block's table is too long, or ends inside a number")
    ends = np.flatnonzero(is_last)
    widths = np.diff(ends, prepend=-1)
    numbers = packed[ends].astype(np.int64)
    if widths.max(initial=0) > widest:
        raise DamagedError("a number in a block's table is out of range")
    for back in range(1, widths.max(initial=0)):
        longer = np.flatnonzero(widths > back)
        numbers[longer] = numbers[longer] << 7 | packed[ends[longer] - back] & 0x7F
    return numbers
