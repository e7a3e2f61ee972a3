"""A slow way back for packed streams, written from docs/format/packed.md. It shares no code with nmlzip."""

import base64
import io
import struct
import zlib

from tests.exact.plain_decoder import read_varint
from tests.methods.packed.plain_deflate import PlainDeflate

USUAL = [[0, 0, 0, 0, 15, 32506, 1, 128, 128, 16, 8, 3, 4096, 0, 0, 0, 0], [0] * 6, [0], [8192], [0, 4], [1], [0]]


def xor(left, right):
    return bytes(a ^ b for a, b in zip(left, right, strict=False))


def little(field):
    return int.from_bytes(field, "little")


def from_base64(contents, before, alphabet, separator, width, indent, head, tail):
    digits = base64.b64encode(contents[separator:]).rstrip(b"=")
    text = digits = digits[head : len(digits) - tail]
    if width:
        text = contents[:separator].join(digits[max(at, 0) : at + width] for at in range(-indent, len(digits), width))
    return [text, text.replace(b"+", b"-").replace(b"/", b"_"), text.replace(b"/", b"\\/")][alphabet]


def from_utf16(contents, before, order):
    points = map(ord, contents.decode("utf-8", "surrogatepass"))
    pairs = ([c] if c < 0x10000 else [0xD800 + (c - 0x10000) // 1024, 0xDC00 + c % 1024] for c in points)
    return b"".join(unit.to_bytes(2, "big" if order else "little") for pair in pairs for unit in pair)


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def from_chunks(contents, before, length):
    return b"".join(chunk(b"IDAT", contents[at : at + length]) for at in range(0, len(contents), length))


def from_rows(contents, before, stride, pixel):
    height, out, above = len(contents) // (stride + 1), [], bytes(stride)
    for y, kind in enumerate(contents[:height]):
        row = contents[height + y * stride :][:stride]
        out.append(kind)
        for x, a, b, c in zip(row, bytes(pixel) + row, above, bytes(pixel) + above, strict=False):
            paeth = min((abs(a + b - c - near), place, near) for place, near in enumerate((a, b, c)))[2]
            out.append((x - {1: a, 2: b, 3: (a + b) // 2, 4: paeth}.get(kind, 0)) % 256)
        above = row
    return bytes(out)


def from_green(contents, before, alpha):
    out = bytearray(contents)
    for at in range(0, len(out), 3 + alpha):
        out[at], out[at + 2] = (out[at] + out[at + 1]) % 256, (out[at + 2] + out[at + 1]) % 256
    return bytes(out)


def from_directory(contents, before, back):
    out, e, first = b"", 0, little(contents[42:46])
    while contents:
        offset = little(contents[42:46]) ^ e % 2**32
        header = before[len(before) - back + offset - first :]
        data, is_streamed = 30 + little(header[26:28]) + little(header[28:30]), header[6] & 8
        sums = header[14:26]
        if is_streamed:
            start = header[data : data + 16384]
            sums = (start[start.index(b"PK\7\x08") + 4 :] if b"PK\7\x08" in start else b"")[:12].ljust(12, b"\0")
        fields = xor(contents, b"PK\1\2\0\0" + header[4:14] + sums + header[26:28] + bytes(12) + struct.pack("<I", e))
        size = 46 + little(fields[30:32]) + little(fields[32:34])
        out += fields + header[30 : 30 + little(header[26:28])] + contents[46:size]
        contents, e = contents[size:], offset + data + little(fields[20:24]) + 2 * is_streamed
    return out


def restore_check(check, contents, span, before, after):
    crc, gap, at = zlib.crc32(contents), after, 0
    sums = struct.pack("<III", crc, len(span), len(contents))
    zip64 = struct.pack("<IQQ", crc, len(span), len(contents))
    implied = [b"", struct.pack(">I", zlib.adler32(contents)), sums[:4] + sums[8:], sums]
    implied = [*implied, b"PK\7\x08" + sums, b"PK\7\x08" + zip64][check]
    if check == 3:
        gap, at = before, before.rfind(b"PK\3\4", max(len(before) - 1024, 0)) + 14
        implied *= at >= 14
    masked = xor(gap[at:], implied)
    gap[at : at + len(masked)] = masked


def join_layer(plain, coding, gaps, sizes, parameters, notes):
    source, pieces, all_contents = io.BytesIO(plain), [], []
    deflate = PlainDeflate(notes)
    for gap, size, row in zip(gaps, sizes, parameters, strict=True):
        pieces.append(bytearray(source.read(gap)))
        all_contents.append(contents := source.read(size))
        simple = [None, from_base64, from_utf16, from_chunks, from_rows, from_green, from_directory][coding]
        pieces.append(simple(contents, b"".join(pieces), *row) if coding else deflate.span(contents, *row[1:]))
    pieces.append(bytearray(source.read()))
    for at, contents in enumerate(all_contents * (coding == 0)):
        restore_check(parameters[at][0], contents, pieces[2 * at + 1], pieces[2 * at], pieces[2 * at + 2])
    return b"".join(pieces)


def plain_join(plain, table, notes):
    source, notes, layers = io.BytesIO(table), io.BytesIO(notes), []

    def numbers(count):
        return [read_varint(source) for _ in range(count)]

    while source.tell() < len(table):
        coding, plain_size, notes_size, n, shared, varying = numbers(6)
        columns = [numbers(1) * n if shared >> at & 1 else [0] * n for at in range(len(USUAL[coding]))]
        gaps, sizes = numbers(n), numbers(n)
        columns = [numbers(n) if varying >> at & 1 else column for at, column in enumerate(columns)]
        rows = [[a ^ b for a, b in zip(row, USUAL[coding], strict=True)] for row in zip(*columns, strict=True)]
        layers.append((plain_size, coding, gaps, sizes, rows, notes.read(notes_size)))
    plain = bytes(plain)
    for plain_size, *layer in reversed(layers):
        assert len(plain) == plain_size
        plain = join_layer(plain, *layer)
    return plain
