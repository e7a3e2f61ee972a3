"""BCJ filters: calls get absolute addresses in place of relative ones, so that all calls of one function look alike."""

from enum import IntEnum
from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.kernels.calling import Kernel
from nmlzip.methods.base import Bytes
from nmlzip.methods.shared.x86 import transitions

_KERNEL: Final = Kernel("nmlzip.methods.shared.branches_kernel", "convert_pieces")


class Filter(IntEnum):
    NONE = 0
    X86 = 1
    ARM64 = 2
    ARM64_ORDER = 3  # only the order of each instruction's bytes, for code whose addresses are not filled in yet


def convert(data: Bytes, kind: Filter, starts: NDArray[np.int64], lengths: NDArray[np.int64], *, undo: bool) -> None:
    """In place. `data` holds pieces of these lengths end to end, and `starts` has the address of each."""
    if kind is not Filter.NONE:
        _KERNEL(data, int(kind), np.ascontiguousarray(starts), np.ascontiguousarray(lengths), transitions(), int(undo))
