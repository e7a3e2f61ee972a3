"""A slow decoder of a layout, written from docs/format/layout.md. It trusts the body, and leaves parts to a caller."""

import io
import zlib
from itertools import accumulate, islice

from tests.exact.plain_decoder import read_integer, read_varint
from tests.methods.legacy.plain_mixer import unfilter

STRINGS = [range(100), range(157, 257), range(265, 297), range(297, 329), range(345, 500)]
OTHERS = [
    range(136, 148),
    [*range(100, 108), 156],
    range(108, 124),
    [135, 154, 155, *range(257, 265), *range(329, 345), *range(500, 512)],
]


def signed(number):
    return -(number + 1) // 2 if number % 2 else number // 2


def numbers_of(data):
    source = io.BytesIO(data)
    while source.tell() < len(data):
        yield read_varint(source)


def read_ranges(source):
    edges = [-edge for edge in accumulate(read_varint(source) for _ in range(2 * read_varint(source)))][::-1]
    return list(zip(edges[::2], edges[1::2], strict=True))


def read_parts(source):
    """The method, size and body of each."""
    directory = []
    for _ in range(read_varint(source)):
        method, size = read_integer(source, 1), read_varint(source)
        length, recipe = (read_varint(source), source.read(read_varint(source))) if method else (size, b"")
        directory.append((method, size, recipe, length))
    return [(method, size, recipe + source.read(length)) for method, size, recipe, length in directory]


def write_headers(block, count, table, text):
    """Returns the places that they take."""
    flags, sizes, surprises = ([*islice(table, count)] for _ in range(3))
    headers = [bytearray(512) for _ in range(count)]
    for number, field in enumerate(STRINGS + OTHERS):
        value = bytes(len(field))
        for header, changes in zip(headers, flags, strict=True):
            if changes >> number & 1 and number < len(STRINGS):
                value = (value[: next(table)] + b"".join(iter(lambda: text.read(1), b"\0"))).ljust(len(field), b"\0")
            elif changes >> number & 1:
                value = text.read(len(field))
            for at, byte in zip(field, value, strict=True):
                header[at] = byte
    taken, expected, padding = set(), 0, 0
    for header, flag, size, surprise in zip(headers, flags, sizes, surprises, strict=True):
        header[124:135] = b"%011o" % size
        header[148:154] = b"%06o" % (sum(header[:148]) + 8 * 32 + sum(header[156:]))
        place, whole = expected + signed(surprise), header + text.read(size if flag >> 10 & 1 else 0)
        block[place : place + len(whole)] = whole
        taken.update(range(place - (padding if flag >> 9 & 1 else 0), place + len(whole)))
        padding = -size % 512
        expected = place + 512 + size + padding
    return taken


def undo_arm64(piece, address, has_addresses):
    for at in range(-address % 4, len(piece) - 3, 4):
        w, a = int.from_bytes(piece[at : at + 4], "big"), address + at
        if has_addresses and w >> 26 == 0x25:
            w = 0x25 << 26 | (w - (a >> 2)) % 2**26
        elif has_addresses and w & 0x9F000000 == 0x90000000:
            page = ((w >> 29) % 4 + (w >> 5) % 2**19 * 4 - (a >> 12)) % 2**21
            w = w & 0x9F00001F | page % 4 << 29 | page // 4 << 5
        piece[at : at + 4] = w.to_bytes(4, "little")


def make_copies(block, copies, patches, before):
    copied = [at for place, length, _ in copies for at in range(place, place + length)]
    unused = [(copied[at], signed(value)) for at, value in zip(accumulate(patches[::2]), patches[1::2], strict=True)]
    for at, length, distance in copies:
        stop = at + length
        while at < stop:
            start, value = unused.pop(0) if unused and unused[0][0] < stop else (stop, 0)
            start = max(start, at)
            end = min(start + 4, stop)
            for place in range(at, end):
                block[place] = (block if place >= distance else before)[place - distance]
            total = int.from_bytes(block[start:end], "little") + value
            block[start:end] = (total % 256 ** (end - start)).to_bytes(end - start, "little")
            at = end


def decode_layout(body, size, decode_part, given=b"", earlier=b""):
    """`decode_part` takes a method, a size, a body and a primer. `earlier` is the stream before the block."""
    source = io.BytesIO(body)
    if read_integer(source, 1):
        assert read_integer(source, 4) == zlib.crc32(body[5:])
    _memory, _copied, _in_headers, count = (read_varint(source) for _ in range(4))
    filters, sources = source.read(count), read_ranges(source)
    primer = b"".join(given[start : stop or None] for start, stop in read_ranges(source))
    table, patches, text, *parts = (
        decode_part(*part, primer if number == 3 else None) for number, part in enumerate(read_parts(source))
    )

    table = numbers_of(table)
    piece_count, header_count = next(table), next(table)
    owners = [number - 1 for number in islice(table, piece_count)]
    part_lengths = [next(table) for owner in owners if owner >= 0]
    copy_lengths = [next(table) for owner in owners if owner < 0]
    distances = list(accumulate(signed(next(table)) for _ in copy_lengths))
    biases = [next(table) if owner >= 0 and filters[owner] >= 2 else 0 for owner in owners]

    block = bytearray(size)
    taken = write_headers(block, header_count, table, io.BytesIO(text))
    rest, parts, copies = (at for at in range(size) if at not in taken), [*map(io.BytesIO, parts)], []
    for owner, bias in zip(owners, biases, strict=True):
        places = [*islice(rest, (copy_lengths if owner < 0 else part_lengths).pop(0))]
        if owner < 0:
            copies.append((places[0], len(places), distances.pop(0)))
            continue
        piece = bytearray(parts[owner].read(len(places)))
        if filters[owner] == 1:
            unfilter(piece, places[0])
        elif filters[owner]:
            undo_arm64(piece, places[0] + bias, filters[owner] == 2)
        for at, byte in zip(places, piece, strict=True):
            block[at] = byte
    for place, length, distance in copies:
        first = place - distance
        assert first >= 0 or any(start <= first and min(first + length, 0) <= stop for start, stop in sources)
    make_copies(block, copies, [*numbers_of(patches)], given + earlier)
    return bytes(block)
