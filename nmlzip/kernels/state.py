"""Memory that Python and a kernel share: one aligned block with named fields."""

import ctypes
import struct
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

CACHE_LINE: Final = 64
_POINTER: Final = struct.Struct("=QQ")  # address and length


def address_of(array: NDArray[Any]) -> int:
    if array.flags.writeable and array.size:  # three times quicker, which a small input notices
        return ctypes.addressof(ctypes.c_char.from_buffer(array.data))
    return array.ctypes.data


def aligned_zeros(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """Like `numpy.zeros`, but starting on a cache line."""
    size = count * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    skip = -address_of(raw) % CACHE_LINE
    return raw[skip : skip + size].view(dtype)


class Pointer(NamedTuple):
    """A field that refers to a separate array, whose length is known only at run time."""

    dtype: str


class Field(NamedTuple):
    offset: int
    dtype: str
    length: int | None  # None for a scalar or a pointer
    is_pointer: bool


class Struct:
    """The fields of a `State`: `"i8"` is a scalar, `("f4", 256)` an array, `Pointer("u2")` an outside array."""

    def __init__(self, **fields: str | tuple[str, int] | Pointer) -> None:
        self.fields: dict[str, Field] = {}
        self.size = 0
        for name, kind in fields.items():
            if isinstance(kind, Pointer):
                dtype, length, size = kind.dtype, None, _POINTER.size
            else:
                dtype, length = (kind, None) if isinstance(kind, str) else kind
                size = np.dtype(dtype).itemsize * (length or 1)
            self.size += -self.size % (CACHE_LINE if size >= CACHE_LINE else 8)
            self.fields[name] = Field(self.size, dtype, length, isinstance(kind, Pointer))
            self.size += size

    def __repr__(self) -> str:
        return f"Struct({self.fields})"


class State:
    """A zeroed instance of a structure. `state["name"]` reads or fills a field; array fields read as views.

    A pointer takes an array, or at first a length: the state then holds that many zeros itself.
    """

    def __init__(self, structure: Struct, /, **values: Any) -> None:
        self.structure = structure
        self._held: dict[str, tuple[int, int]] = {}  # offset and length
        self._outside: dict[str, NDArray[Any]] = {}  # keeps what the other pointers refer to alive
        size = structure.size
        for name, value in values.items():
            if isinstance(value, int) and structure.fields[name].is_pointer:
                size += -size % CACHE_LINE
                self._held[name] = size, value
                size += value * np.dtype(structure.fields[name].dtype).itemsize
        self._allocate(np.zeros(size + CACHE_LINE, np.uint8))
        self._point_at_held()
        for name, value in values.items():
            if name not in self._held:
                self[name] = value

    def _allocate(self, raw: NDArray[np.uint8]) -> None:
        start = address_of(raw)
        skip = -start % CACHE_LINE
        self.memory, self.address = raw[skip : skip - CACHE_LINE], start + skip

    def _point_at_held(self) -> None:
        for name, (offset, length) in self._held.items():
            _POINTER.pack_into(self.memory.data, self.structure.fields[name].offset, self.address + offset, length)

    def copy(self) -> "State":
        """An independent state with the same contents. Outside arrays are shared."""
        twin = object.__new__(State)
        twin.structure, twin._held, twin._outside = self.structure, self._held, self._outside.copy()
        twin._allocate(np.empty(len(self.memory) + CACHE_LINE, np.uint8))
        twin.memory[:] = self.memory
        twin._point_at_held()
        return twin

    def __getitem__(self, name: str) -> Any:
        offset, dtype, length, is_pointer = self.structure.fields[name]
        if name in self._held:
            offset, length = self._held[name]
        elif is_pointer:
            return self._outside[name]
        view: NDArray[Any] = np.ndarray(1 if length is None else length, dtype, self.memory, offset)
        return view.item() if length is None else view

    def __setitem__(self, name: str, value: Any) -> None:
        offset, dtype, length, is_pointer = self.structure.fields[name]
        if not is_pointer:
            np.ndarray(length or 1, dtype, self.memory, offset)[:] = value
            return
        if name in self._held or value.dtype != dtype or not value.flags.c_contiguous:
            raise TypeError(f"field {name} takes a contiguous array of {dtype}, unless the state holds its own")
        self._outside[name] = value
        _POINTER.pack_into(self.memory.data, offset, address_of(value), value.size)
