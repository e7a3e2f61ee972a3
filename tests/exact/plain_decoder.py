"""A slow decoder for the container and the four estimators, written from docs/format.md and docs/format/exact.md.

It shares no code with nmlzip, and reads payloads with constriction's own `RangeDecoder`.
"""

import binascii
import io
import math
import zlib
from collections import defaultdict
from decimal import Context, Decimal, localcontext
from functools import cache
from itertools import accumulate

import numpy as np

from tests.coding.reference import decode_widths, range_decoder

MAGIC = b"\x89NML"
ONLY, FIRST, NEXT, END = range(4)
U = 2**24 - 2


def require(condition, what):
    if not condition:
        raise ValueError(what)


def read_integer(source, size):
    field = source.read(size)
    require(len(field) == size, "cut short")
    return int.from_bytes(field, "little")


def read_varint(source):
    value = 0
    for place in range(9):
        byte = read_integer(source, 1)
        value += byte % 128 * 128**place
        if byte < 128:
            return value
    raise ValueError("varint too long")


def decode_file(content):
    source, output = io.BytesIO(content), b""
    while True:
        output += decode_stream(source)
        source = io.BytesIO(source.read().lstrip(b"\0"))
        if not source.getvalue():
            return output


def decode_stream(source):
    output, checksums = b"", b""
    while True:
        kind, place, block = decode_frame(source)
        if checksums:
            require(kind in (NEXT, END), "a stream has no end")
            require(place == (len(output), int.from_bytes(checksums[:4], "little"), zlib.crc32(checksums)), "misplaced")
        else:
            require(kind in (ONLY, FIRST), "a stream has no start")
        require(kind == ONLY or (kind == END) == (not block), "wrong size for its kind")
        output += block
        checksums += zlib.crc32(block).to_bytes(4, "little")
        if kind in (ONLY, END):
            return output


def decode_frame(source):
    start = source.tell()
    require(source.read(4) == MAGIC, "no magic")
    form = read_integer(source, 1)
    version, shifted, kind = form // 8, form // 4 % 2, form % 4
    require(version == 1, "unknown version")
    place = (read_varint(source), read_integer(source, 4), read_integer(source, 4)) if kind in (NEXT, END) else None
    method, size, body_size = read_integer(source, 1), read_varint(source), read_varint(source)
    checksum = read_integer(source, 4)
    header = source.getvalue()[start : source.tell()]
    require(read_integer(source, 2) == binascii.crc_hqx(header, 0xFFFF), "header check")
    body = bytes((byte - shifted) % 256 for byte in source.read(body_size))
    require(method in (0, 1), "another method")
    block = decode_estimator(io.BytesIO(body), size) if method == 1 else body
    require(len(body) == body_size and len(block) == size and zlib.crc32(block) == checksum, "block check")
    return kind, place, block


def read_alphabet(source):
    """The value of each symbol, and whether the symbols are bits."""
    number = read_integer(source, 1)
    if number < 2:
        return range(2 if number == 1 else 256), number == 1
    m = read_integer(source, 1) + 1
    rank = read_integer(source, math.ceil((math.comb(256, m) - 1).bit_length() / 8))
    values = []
    for i in reversed(range(m)):
        values.insert(0, max(v for v in range(256) if math.comb(v, i + 1) <= rank))
        rank -= math.comb(values[0], i + 1)
    return values, False


@cache
def snml_rest(c):
    k = min(c, 4096)
    with localcontext(Context(prec=40)):
        weight = Decimal(k + 1) ** (k + 1) / Decimal(k) ** k if k else 1
        return math.floor(2**22 * (weight - Decimal(1).exp() * k))


def starts(estimator, counts):
    """`S(0)` to `S(m)` for a context with these counts."""
    slope, rest = [
        (math.e * 2**22, snml_rest),
        (2.0, lambda c: 1),
        (float(max(counts.count(0), 1)), lambda c: int(c == 0)),
        (1.0, lambda c: 1),
    ][estimator]
    sums = zip(accumulate(counts, initial=0), accumulate(map(rest, counts), initial=0), strict=True)
    below = [slope * count_sum + rest_sum for count_sum, rest_sum in sums]
    scale = (U - len(counts)) / below[-1]
    return [a + math.floor(weight * scale) for a, weight in enumerate(below)]


def decode_symbol(decoder, boundaries):
    widths = np.diff([0, *(start + 1 for start in boundaries), 2**24])
    return decode_widths(decoder, widths) - 1


def decode_estimator(body, size):
    order, estimator = divmod(read_integer(body, 1), 4)
    values, is_bits = read_alphabet(body)
    if len(values) == 1:
        return bytes(values) * size
    decoder = range_decoder(body.read())
    contexts, symbols = defaultdict(lambda: [0] * len(values)), [0] * order
    for _ in range(8 * size if is_bits else size):
        counts = contexts[tuple(symbols[len(symbols) - order :])]
        symbol = decode_symbol(decoder, starts(estimator, counts))
        require(0 <= symbol < len(values), "no such symbol")
        counts[symbol] += 1
        symbols.append(symbol)
    decoded = [values[symbol] for symbol in symbols[order:]]
    return np.packbits(decoded).tobytes() if is_bits else bytes(decoded)
