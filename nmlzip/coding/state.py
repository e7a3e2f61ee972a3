"""Memory that Python and a kernel share: one aligned block with named fields."""

from dataclasses import dataclass
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

CACHE_LINE: Final = 64


def aligned_zeros(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """Like `numpy.zeros`, but starting on a cache line."""
    size = count * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % CACHE_LINE
    return raw[skip : skip + size].view(dtype)


@dataclass(frozen=True)
class Pointer:
    """A field that refers to a separate array, whose length is known only at run time."""

    dtype: str


class Field(NamedTuple):
    offset: int
    dtype: str
    length: int | None  # None for a scalar or a pointer
    is_pointer: bool


class Layout:
    """The fields of a `State`: `"i8"` is a scalar, `("f4", 256)` an array, `Pointer("u2")` an outside array."""

    def __init__(self, **fields: str | tuple[str, int] | Pointer) -> None:
        self.fields: dict[str, Field] = {}
        self.size = 0
        for name, kind in fields.items():
            if isinstance(kind, Pointer):
                dtype, length, size = kind.dtype, None, 16
            else:
                dtype, length = (kind, None) if isinstance(kind, str) else kind
                size = np.dtype(dtype).itemsize * (length or 1)
            self.size += -self.size % (CACHE_LINE if size >= CACHE_LINE else 8)
            self.fields[name] = Field(self.size, dtype, length, isinstance(kind, Pointer))
            self.size += size

    def __repr__(self) -> str:
        return f"Layout({self.fields})"


class State:
    """A zeroed instance of a layout. `state["name"]` reads or fills a field; array fields read as views."""

    def __init__(self, layout: Layout, /, **values: Any) -> None:
        self.layout = layout
        self._memory = aligned_zeros(layout.size, np.uint8)
        self._targets: dict[str, NDArray[Any]] = {}  # keeps what the pointers refer to alive
        self.address: int = self._memory.ctypes.data
        for name, value in values.items():
            self[name] = value

    def _view(self, offset: int, dtype: str, length: int) -> NDArray[Any]:
        return np.ndarray(length, dtype, self._memory, offset)

    def __getitem__(self, name: str) -> Any:
        offset, dtype, length, is_pointer = self.layout.fields[name]
        if is_pointer:
            return self._targets[name]
        return self._view(offset, dtype, 1).item() if length is None else self._view(offset, dtype, length)

    def __setitem__(self, name: str, value: Any) -> None:
        offset, dtype, length, is_pointer = self.layout.fields[name]
        if not is_pointer:
            self._view(offset, dtype, length or 1)[:] = value
            return
        if value.dtype != dtype or not value.flags.c_contiguous:
            raise TypeError(f"field {name} takes a contiguous array of {dtype}")
        self._targets[name] = value
        self._view(offset, "u8", 2)[:] = value.ctypes.data, value.size
