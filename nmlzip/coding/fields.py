"""Bytes and variable-length integers, as headers and recipes hold them."""

from nmlzip.errors import DamagedError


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

    def rest(self) -> memoryview:
        return self.take(len(self._data) - self.position)
