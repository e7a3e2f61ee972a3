"""Tell the byte order of samples from their values, where a library does not pass it on."""

from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

_PAIRS: Final = 1 << 10


def with_likely_order(data: NDArray[np.uint8], dtype: np.dtype[Any]) -> NDArray[Any]:
    """The bytes as samples of this type, in the order that makes neighbours more alike. Little-endian wins a tie."""
    width = dtype.itemsize // (2 if dtype.kind == "c" else 1)
    is_big = dtype.kind in "iufcmM" and width in (2, 4, 8) and len(data) > dtype.itemsize
    if is_big:
        kind = "u" if dtype.kind == "u" else "i"
        little, big = (data.view(f"{order}{kind}{width}")[:: dtype.itemsize // width] for order in "<>")
        is_big = _step_bits(big) < _step_bits(little)
    return data.view(dtype.newbyteorder(">" if is_big else "<"))


def _step_bits(numbers: NDArray[Any]) -> float:
    """The mean length of a step to the next number, less the low bits that no step changes. Exact on any machine."""
    every = len(numbers) // _PAIRS | 1
    steps = numbers[1::every].astype(np.int64) - numbers[:-1:every].astype(np.int64)
    if not len(steps := steps[steps != 0]):
        return 0
    changed = int(np.bitwise_or.reduce(steps))
    steps >>= (changed & -changed).bit_length() - 1
    return int(np.frexp(steps)[1].sum()) / len(steps)
