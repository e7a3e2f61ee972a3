import io
import zlib
from binascii import crc_hqx

import pytest

import nmlzip
from nmlzip.api import decompress_stream, inspect
from nmlzip.container.encoding import StreamSize
from nmlzip.container.header import (
    LONGEST_HEADER,
    MAGIC,
    SHORTEST_HEADER,
    Extras,
    FrameType,
    Header,
    Place,
    largest_body,
    unpack,
)
from nmlzip.errors import DamagedError, LimitError, TrailingDataError, UnsupportedError
from nmlzip.models.cutting import Cutter
from nmlzip.models.options import MAX_BLOCK_SIZE, Options
from tests.safety.forging import flipped
from tests.toy_model import BLOCK, METHOD_NUMBER, OnlyRead, frames_of, text

pytestmark = pytest.mark.usefixtures("toy")
EDGES = [0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK, 3 * BLOCK + 5]


def delivered(stream, error=nmlzip.NMLZipError, match=None, **options):
    """What reaches the sink before the error."""
    sink = io.BytesIO()
    with pytest.raises(error, match=match):
        decompress_stream(io.BytesIO(stream), sink, **options)
    return sink.getvalue()


def checked(fields):
    return fields + crc_hqx(fields, 0xFFFF).to_bytes(2, "little")


def crc(data):
    return zlib.crc32(data).to_bytes(4, "little")


def test_streams_written_by_hand_from_the_specification():
    assert nmlzip.compress(b"") == checked(b"\x89NML\x08" + bytes(7))
    first = checked(b"\x89NML\x09\x00\x02\x02" + crc(b"ab")) + b"ab"
    second = checked(b"\x89NML\x0e\x02" + crc(b"ab") + crc(crc(b"ab")) + b"\x00\x01\x01" + crc(b"c")) + b"d"
    end = checked(b"\x89NML\x0b\x03" + crc(b"ab") + crc(crc(b"ab") + crc(b"c")) + bytes(7))
    assert nmlzip.decompress(first + second + end) == b"abc"


@pytest.mark.parametrize("size", EDGES)
def test_the_size_of_a_file_follows_from_its_blocks(toy, size):
    data, cutter, total = text(size), Cutter(BLOCK), StreamSize(Options())
    for block in [*cutter.feed(data), *cutter.drain(is_end=True)]:
        total.add(len(block.data), toy.encode(block, Options()), block.is_whole)
    stream = nmlzip.compress(data)
    assert (total.file_bytes, nmlzip.decompress(stream)) == (len(stream), data)


def test_blocks_know_their_offset_and_the_head_of_the_file(toy):
    data = text(2 * BLOCK + 1)
    nmlzip.compress(data)
    assert [(block.offset, block.head) for block, _ in toy.encoded] == [(i * BLOCK, data[:BLOCK]) for i in range(3)]


def test_a_small_file_has_at_most_17_bytes_of_framing():
    size = (16 << 10) - 1
    assert len(Header(FrameType.ONLY, Place(), 1, size, largest_body(size)).pack()) == 17


@pytest.mark.parametrize("threads", [1, 3])
def test_a_cut_at_any_byte_delivers_a_prefix_and_fails(threads):
    data = b"abc" * BLOCK
    stream = nmlzip.compress(data)
    for length in range(len(stream)):
        assert data.startswith(delivered(stream[:length], DamagedError, "cut short|empty", threads=threads))
        with pytest.raises(DamagedError):
            inspect(io.BytesIO(stream[:length]))


@pytest.mark.parametrize("size", [0, 5, 2 * BLOCK + 5])
def test_every_flipped_bit_of_a_header_is_caught(size):
    data, position = text(size), 0
    frames = frames_of(data)
    for frame in frames:
        for bit in range(8 * unpack(frame)[1]):
            assert data.startswith(delivered(flipped(b"".join(frames), 8 * position + bit)))
        position += len(frame)


def test_wrong_bytes_fail_the_checksum():
    header, length = unpack(stream := nmlzip.compress(b"data"))
    assert delivered(header._replace(checksum=1).pack() + stream[length:], match="offset 0.*checksum") == b""


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize(
    ("order", "good"), [("1234", 0), ("0234", 1), ("0124", 3), ("011234", 2), ("00", 1), ("02134", 1), ("4", 0)]
)
def test_missing_repeated_and_reordered_blocks_are_never_delivered(order, good, threads):
    data = bytes(4 * BLOCK)  # equal blocks, so only their places tell them apart
    frames = frames_of(data)
    stream = b"".join(frames[int(index)] for index in order)
    assert delivered(stream, match="out of place", threads=threads) == data[: good * BLOCK]


def test_a_block_of_another_file_is_caught_even_if_both_begin_alike():
    ours = text(4 * BLOCK)
    theirs = ours[:BLOCK] + text(BLOCK, 1) + ours[2 * BLOCK : 3 * BLOCK] + text(BLOCK, 2)
    assert delivered(b"".join(frames_of(ours)[:3] + frames_of(theirs)[3:])) == ours[: 3 * BLOCK]


def test_streams_concatenate_and_may_be_padded_with_zeros():
    parts = [text(3000), b"", text(10)]
    streams = list(map(nmlzip.compress, parts))
    for padded in (
        streams,
        [stream + bytes(SHORTEST_HEADER - 1) for stream in streams],
        [stream.ljust(400 * 512, b"\0") for stream in streams],
        [streams[0], streams[1].ljust(512, b"\0"), streams[2]],  # counted from the start of its stream
        [b"".join(streams).ljust(10240, b"\0")],  # and of the file
    ):
        assert nmlzip.decompress(b"".join(padded)) == nmlzip.open(OnlyRead(b"".join(padded))).read() == b"".join(parts)
    delivered(b"\0" + nmlzip.compress(b""), match="not .nml")


@pytest.mark.parametrize("count", [SHORTEST_HEADER, 512, 200_000])
@pytest.mark.parametrize("after", [0, 1])
def test_other_zeros_may_be_a_lost_stream(count, after):
    stream = nmlzip.compress(data := text(3000))
    damaged = stream + bytes(count) + stream * after
    assert delivered(damaged, match=f"{count} zero bytes at offset {len(stream)}") == data
    for read in inspect, lambda source: nmlzip.open(source).read():
        with pytest.raises(DamagedError, match="recover"):
            read(OnlyRead(damaged))


def test_trailing_bytes_are_named_after_all_the_data_is_out():
    stream = nmlzip.compress(data := text(3000))
    assert delivered(stream + b"\0\0junk", TrailingDataError, f"offset {len(stream) + 2}$", threads=2) == data


@pytest.mark.parametrize(
    ("name", "start"), [("gzip", b"\x1f\x8b\x08"), ("xz", b"\xfd7zXZ\0"), ("zstd", b"(\xb5/\xfd"), ("bzip2", b"BZh9")]
)
def test_other_formats_are_named(name, start):
    delivered(start + bytes(20), match=f"this is {name} data")


def test_an_unknown_version_or_method_asks_for_a_newer_nmlzip():
    delivered(MAGIC + b"\x18", UnsupportedError, "version 3.*newer")
    delivered(MAGIC + b"\x10\x08", UnsupportedError, "header form 8.*newer")
    delivered(Header(FrameType.ONLY, Place(), 255, 1, 1).pack() + b"x", UnsupportedError, "255.*newer")


@pytest.mark.parametrize(
    "header",
    [
        Header(FrameType.ONLY, Place(), 0, MAX_BLOCK_SIZE + 1, 1),
        Header(FrameType.ONLY, Place(), 0, 1, largest_body(1) + 1),
        Header(FrameType.ONLY, Place(), 0, 0, 1),
        Header(FrameType.ONLY, Place(), checksum=1),
        Header(FrameType.FIRST, Place()),
        Header(FrameType.END, Place(), 0, 1, 1),
        Header(FrameType.ONLY, Place(), extras=Extras(window=1)),
        Header(FrameType.ONLY, Place(), 15, 1, 1, extras=Extras(capacity=9)),
        Header(FrameType.FIRST, Place(), 15, 10, 1, extras=Extras(capacity=9)),
    ],
)
def test_impossible_headers_are_refused_without_their_bodies(header):
    delivered(header.pack(), DamagedError, "offset 0: a block")


def test_limits_are_checked_before_the_body_is_read(toy):
    start = Header(FrameType.ONLY, Place(), METHOD_NUMBER, MAX_BLOCK_SIZE, 1 << 30).pack() + bytes(16)
    delivered(start, LimitError, "needs 2113 MiB.*limit is 1024 MiB", memlimit=1 << 30)
    delivered(start, LimitError, "limit of 1000 bytes", max_output=1000)
    assert toy.decoded == 0


def test_a_stored_stream_does_not_show_its_frames():
    inner = nmlzip.compress(b"inner")
    outer = nmlzip.compress(inner, level=1)
    assert (outer.count(MAGIC), nmlzip.decompress(outer)) == (1, inner)


def test_the_stated_lengths_of_a_header_are_its_extremes():
    largest = 2**63 - 1
    assert len(nmlzip.compress(b"")) == SHORTEST_HEADER
    longest = Header(FrameType.NEXT, Place(largest), 0, largest, largest, extras=Extras(largest, 0, largest))
    assert len(longest.pack()) == LONGEST_HEADER
