"""Write the parts of a deflate stream exactly as told, by RFC 1951."""

from typing import NamedTuple

ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15]


def _ranges(first, least, extras):
    """By symbol: its least value and its extra bits."""
    return {first + at: (least + sum(2**bits for bits in extras[:at]), extras[at]) for at in range(len(extras))}


RUNS = {16: (3, 2), 17: (3, 3), 18: (11, 7)}
LENGTHS = _ranges(257, 3, [0] * 4 + sorted([0, 1, 2, 3, 4, 5] * 4)) | {285: (258, 0)}
DISTANCES = _ranges(0, 1, [0] * 2 + sorted([*range(14)] * 2))


def symbol_in(ranges, value):
    return max(symbol for symbol, (least, _) in ranges.items() if least <= value)


def length_symbol(length):
    return symbol_in(LENGTHS, length)


class Header(NamedTuple):
    literals: list
    distances: list
    runs: list | None = None  # precode symbols with their extra bits
    precode: dict | None = None
    listed: int = 19


FIXED = Header([8] * 144 + [9] * 112 + [7] * 24 + [8] * 8, [5] * 32)


def canonical(lengths):
    codes, code, before = {}, 0, 0
    for length, symbol in sorted((length, symbol) for symbol, length in lengths if length):
        code, before = code << length - before, length
        codes[symbol], code = f"{code:0{length}b}", code + 1
    return codes


class Bits:
    def __init__(self):
        self.parts, self.count = [], 0

    def spell(self, bits):
        self.parts.append(bits)
        self.count += len(bits)

    def put(self, value, count):
        self.spell(f"{value:0{count}b}"[::-1][:count])

    def align(self, padding):
        self.put(padding, -self.count % 8)

    def stored_header(self, padding, length):
        self.align(padding)
        self.put(length + (0xFFFF - length << 16), 32)

    def use(self, header):
        self.literals, self.distances = canonical(enumerate(header.literals)), canonical(enumerate(header.distances))
        if header.runs:
            self.put(len(header.literals) - 257 + (len(header.distances) - 1 << 5) + (header.listed - 4 << 10), 14)
            for symbol in ORDER[: header.listed]:
                self.put(header.precode.get(symbol, 0), 3)
            codes = canonical(header.precode.items())
            for symbol, extra in header.runs:
                self.spell(codes[symbol])
                self.put(extra, RUNS.get(symbol, (1, 0))[1])

    def tokens(self, tokens):
        """Each is a symbol, a length and a distance."""
        for symbol, length, distance in tokens:
            self.spell(self.literals[symbol])
            if distance:
                self.put(length - LENGTHS[symbol][0], LENGTHS[symbol][1])
                self.spell(self.distances[far := symbol_in(DISTANCES, distance)])
                self.put(distance - DISTANCES[far][0], DISTANCES[far][1])

    def __bytes__(self):
        return int("".join(self.parts)[::-1], 2).to_bytes(self.count // 8, "little")
