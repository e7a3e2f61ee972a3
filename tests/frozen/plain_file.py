"""A slow decoder of one stream of format version 2, written from docs/format.md. It knows methods 0, 15 and 16."""

import binascii
import hashlib
import io
import zlib

from tests.exact.plain_decoder import END, FIRST, MAGIC, NEXT, read_integer, read_varint
from tests.methods.layout.plain_decoder import decode_layout
from tests.methods.mixer.plain_decoder import decode_mixer, live_decoder


def decode_body(method, size, body, primer):
    return {0: lambda: body, 15: lambda: decode_mixer(body, size, primer)}[method]()


def decode_stream(content, reference=b""):
    given = reference[13:] if reference.startswith(b"\x89NMD\r\n\x1a\n\x01") else reference
    source, output, checksums, room, decode_live, frame_type = io.BytesIO(content), b"", b"", 0, None, FIRST
    while frame_type in (FIRST, NEXT):
        start = source.tell()
        if room > 0 and 1 <= content[start] <= 128:
            body_size = first - 1 if (first := read_integer(source, 1)) < 128 else read_varint(source)
            size, checksum = read_varint(source), source.read(4)
            block = decode_live(source.read(body_size), size)
        else:
            assert source.read(4) == MAGIC
            form = read_integer(source, 1)
            flags, frame_type = read_integer(source, 1) if form // 8 == 2 else 0, form % 4
            window = read_varint(source) if flags & 1 else 0
            if flags & 2:
                assert source.read(4)[::-1] == hashlib.sha256(reference).digest()[:4]
            room = read_varint(source) if flags & 4 else 0
            if frame_type in (NEXT, END):
                assert (read_varint(source), source.read(4)) == (len(output), checksums[:4])
                assert read_integer(source, 4) == zlib.crc32(checksums)
            method, size, body_size = read_integer(source, 1), read_varint(source), read_varint(source)
            checksum = source.read(4)
            assert binascii.crc_hqx(content[start : source.tell()], 0xFFFF) == read_integer(source, 2)
            body = bytes((byte - form // 4 % 2) % 256 for byte in source.read(body_size))
            if room:
                block = (decode_live := live_decoder(room, given))(body, size)
            elif method == 16:
                in_reach = output[max(len(output) - window, 0) :].rjust(len(output), b"\0")
                block = decode_layout(body, size, decode_body, given, in_reach)
            else:
                block = decode_body(method, size, body, given)
        assert zlib.crc32(block).to_bytes(4, "little") == checksum
        output, checksums, room = output + block, checksums + checksum, room - size
    return output
