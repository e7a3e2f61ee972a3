"""Bytes and variable-length integers, as headers and recipes hold them."""

from collections.abc import Sequence

from nmlzip.errors import DamagedError, UnsupportedError


def varint(value: int) -> bytes:
    """Seven bits a byte, lowest first; a set top bit means that more follow."""
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    out.append(value)
    return bytes(out)


class Reader:
    """Reads untrusted fields in order. Running out, or a number out of range, is a `DamagedError`."""

    def __init__(self, data: bytes | memoryview) -> None:
        self._data = memoryview(data)
        self.position = 0

    def take(self, count: int) -> memoryview:
        if count > len(self._data) - self.position:
            raise DamagedError("a block ends inside its recipe")
        self.position += count
        return self._data[self.position - count : self.position]

    def byte(self) -> int:
        return self.take(1)[0]

    def varint(self, largest: int = (1 << 63) - 1) -> int:
        value = 0
        for shift in range(0, 63, 7):
            byte = self.byte()
            value |= (byte & 0x7F) << shift
            if value > largest:
                break
            if byte < 0x80:
                return value
        raise DamagedError("a number in a block's header or recipe is out of range")

    def choice(self, count: int, what: str) -> int:
        """A byte that picks one of `count` things. A later release may know more, so another is not damage."""
        if (number := self.byte()) >= count:
            raise UnsupportedError(f"{what} {number}")
        return number

    def bounded(self, lowest: Sequence[int], highest: Sequence[int], what: str) -> list[int]:
        """One byte for each pair of limits. A later release may allow more, so one beyond them is not damage."""
        values = list(self.take(len(lowest)))
        if not all(low <= value <= high for low, value, high in zip(lowest, values, highest, strict=True)):
            raise UnsupportedError(f"a setting of {what}")
        return values

    def rest(self) -> memoryview:
        return self.take(len(self._data) - self.position)
