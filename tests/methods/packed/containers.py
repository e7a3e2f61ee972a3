"""Seeded packed files of every kind, and deflate streams that no sane writer would make."""

import base64
import gzip
import io
import json
import random
import struct
import zipfile
import zlib
from functools import cache

import numpy as np

from tests.methods.packed.bits import DISTANCES, FIXED, ORDER, RUNS, Bits, Header, length_symbol, symbol_in
from tests.methods.packed.plain_join import chunk, from_rows
from tests.sources import noise, words

ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]


@cache
def text(size, seed=0):
    """Words with capitals and line ends, some of them in long repeats."""
    some = words(size, seed, "etaoinshrdluETAcmfwyp.\n")
    return (some[: size // 2] + some[: size // 20] + b"=" * (size // 10) + some[size // 2 :])[:size]


def deflated(data, level=6, wbits=31, memory=8, strategy=0, flush=None, step=1 << 30):
    writer = zlib.compressobj(level, zlib.DEFLATED, wbits, memory, strategy)
    pieces = (data[at : at + step] for at in range(0, len(data), step))
    return (
        b"".join(writer.compress(piece) + (writer.flush(flush) if flush else b"") for piece in pieces) + writer.flush()
    )


class _Unseekable(io.BytesIO):
    def seek(self, *_):
        raise OSError


def zipped(members, is_streamed=False, is_zip64=False, method=zipfile.ZIP_DEFLATED):
    file = _Unseekable() if is_streamed else io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for number, member in enumerate(members):
            entry = zipfile.ZipInfo(f"folder/member{number}.txt")
            entry.compress_type, entry.comment = method, b"note" * (number % 2)
            with archive.open(entry, "w", force_zip64=is_zip64) as output:
                output.write(member)
    return file.getvalue()


def pdf(streams, end=b"\n", wbits=15):
    bodies = [deflated(stream, wbits=wbits) for stream in streams]
    objects = (b"<</Length %d>>stream%b%b\nendstream\n" % (len(body), end, body) for body in bodies)
    return b"%PDF-1.4\n" + b"".join(objects)


def pixels(height, width, channels, is_photo=False):
    generator = np.random.default_rng(width)
    if is_photo:
        return generator.integers(-3, 4, (height, width, channels)).cumsum(axis=1).astype(np.uint8)
    greys = generator.integers(0, 200, (height // 4 + 1, width // 4 + 1, 1)).repeat(4, 0).repeat(4, 1)
    return (greys[:height, :width] + np.arange(channels) * 9).astype(np.uint8)


def png(image, colour, depth=8, is_interlaced=False, step=1 << 30):
    """Below 8 bits a sample is the low bits of a byte of the image, and at 16 it is two bytes."""
    rows = b""
    for left, top, across, down in ADAM7 if is_interlaced else [(0, 0, 1, 1)]:
        if (part := image[top::down, left::across]).size:
            lines = part.reshape(len(part), -1)
            if depth < 8:
                lines = np.packbits(np.unpackbits(part, axis=2)[:, :, -depth:].reshape(len(part), -1), axis=1)
            kinds = bytes(y % 5 for y in range(len(lines)))
            rows += from_rows(kinds + lines.tobytes(), b"", lines.shape[1], image.shape[2])
    stream = deflated(rows, wbits=15, strategy=zlib.Z_FILTERED)
    header = struct.pack(">IIBBxxB", image.shape[1], len(image), depth, colour, is_interlaced)
    data = b"".join(chunk(b"IDAT", stream[at : at + step]) for at in range(0, len(stream), step))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"tEXt", b"a\0b") + data + chunk(b"IEND", b"")


def _odd_lengths(generator, used, count, longest):
    """A code that is neither complete nor optimal."""
    symbols = {*used, *generator.sample(range(count), 2)}
    least = len(symbols).bit_length()
    return [generator.randint(min(least, longest), longest) * (symbol in symbols) for symbol in range(count)]


def _odd_header(generator, tokens):
    literals = _odd_lengths(generator, [token[0] for token in tokens] + [256], generator.randint(286, 288), 15)
    distances = [symbol_in(DISTANCES, distance) for _, _, distance in tokens if distance]
    distances = _odd_lengths(generator, distances, generator.randint(30, 32), 12)
    lengths, runs, at = literals + distances, [], 0
    while at < len(lengths):
        options = [(lengths[at], 0, 1)]
        for symbol, (least, bits) in RUNS.items():
            extra = generator.randrange(2**bits) // generator.randint(1, 9)
            if at and lengths[at : at + least + extra] == [lengths[at - 1] * (symbol == 16)] * (least + extra):
                options.append((symbol, extra, least + extra))
        runs.append(generator.choice(options))
        at += runs[-1][2]
    precode = dict(enumerate(_odd_lengths(generator, [run[0] for run in runs], 19, 7)))
    listed = generator.randint(max(place for place, symbol in enumerate(ORDER, 1) if precode[symbol]), 19)
    return Header(literals, distances, [run[:2] for run in runs], precode, listed)


def odd_stream(seed, blocks=6, most_tokens=150):
    """A valid stream of arbitrary choices, and its plain bytes."""
    generator, out, plain = random.Random(seed), Bits(), bytearray()
    for left in range(blocks, 0, -1):
        kind, count = (seed + left) % 3, generator.choice([most_tokens, generator.randrange(most_tokens), 0])
        out.put((left == 1) + 2 * kind, 3)
        if kind == 0:
            out.stored_header(generator.randrange(128), count := count % 65536)
            plain += (stored := generator.randbytes(count))
            out.put(int.from_bytes(stored, "little"), 8 * count)
            continue
        tokens = []
        for _ in range(count):
            if not plain or generator.random() < max(0.5, 1 - 100 / most_tokens):
                plain.append(generator.choice(b"abcde"))
                tokens.append((plain[-1], 1, 0))
                continue
            length = generator.choice([3, 3, 4, 5, 7, 9, generator.randint(3, 40)] * 6 + [258])
            distance = generator.randint(1, min(len(plain), generator.choice([4, 300, 32768])))
            tokens.append((length_symbol(length) - (length == 258) * generator.randrange(2), length, distance))
            for _ in range(length):
                plain.append(plain[-distance])
        out.use(FIXED if kind == 1 else _odd_header(generator, tokens))
        out.tokens([*tokens, (256, 0, 0)])
    out.align(generator.randrange(128))
    return bytes(out), bytes(plain)


def as_gzip(stream, plain):
    return b"\x1f\x8b\x08\0\0\0\0\0\0\3" + stream + struct.pack("<II", zlib.crc32(plain), len(plain))


def wrapped(data, width, separator, encode=base64.b64encode):
    digits = encode(data)
    return separator.join(digits[at : at + width] for at in range(0, len(digits), width))


@cache
def samples():
    """A small file of each kind."""
    members = [text(300 + 200 * number, number) for number in range(4)]
    picture = png(pixels(12, 14, 3), 2, step=50)
    notebook = {"image/png": base64.encodebytes(picture).decode().splitlines(keepends=True)}
    return {
        "gzip": gzip.compress(text(3000), mtime=0) + deflated(text(900, 1), 1) + deflated(noise(300)),
        "flushes": deflated(text(3000), flush=zlib.Z_FULL_FLUSH, step=700),
        "odd": as_gzip(*odd_stream(1)) + as_gzip(*odd_stream(2)),
        "cut": deflated(text(3000), 9)[:-200],
        "zip": zipped(members),
        "streamed zip": zipped(members, is_streamed=True),
        "zip64": zipped(members, is_streamed=True, is_zip64=True),
        "pdf": pdf(members[:2], b"\r\n"),
        "png": picture + png(pixels(17, 19, 4), 6, is_interlaced=True) + png(pixels(30, 41, 1), 3, depth=2),
        "notebook": json.dumps(notebook, indent=1).replace("/", "\\/").encode(),
        "token": b"id=" + base64.urlsafe_b64encode(noise(400)).rstrip(b"=") + b"&" + base64.b64encode(text(500))[:-5],
        "utf-16": (text(500).decode() + " \ud800 \U0001f600 é").encode("utf-16-be", "surrogatepass"),
        "nested": deflated(zipped([deflated(members[3]), members[0].decode().encode("utf-16") * 2])),
    }
