import base64
import gzip
import json
import struct
import zipfile
import zlib
from itertools import pairwise

import numpy as np
import pytest

import nmlzip
from nmlzip.detect.packed.marks import find_marks
from nmlzip.detect.packed.streams import Limits
from nmlzip.detect.packed.tracker import SMALLEST_BUDGET, Tracker
from nmlzip.detect.packed.unpacking import unpack
from nmlzip.errors import LimitError
from nmlzip.methods.packed.layers import join
from tests import sources
from tests.arrays import as_bytes
from tests.methods.packed.containers import as_gzip, deflated, odd_stream, pdf, pixels, png, text, wrapped, zipped
from tests.methods.packed.plain_join import plain_join
from tests.sources import noise

TEXT = text(150_000)
MEMBERS = [text(400 + 90 * number, number) for number in range(30)]
SECRET = text(3001) + noise(200)


def opened(data, **options):
    unpacked = unpack(as_bytes(data), **options)
    assert join(unpacked.streams, len(data), unpacked.room).tobytes() == data
    return unpacked


def members_of(data, **options):
    unpacked = opened(data, **options)
    return [unpacked.streams.plain[start:stop].tobytes() for start, stop in unpacked.members]


def without_members(unpacked):
    edges = [0, *unpacked.members.ravel(), None]
    return b"".join(unpacked.streams.plain[start:stop].tobytes() for start, stop in list(pairwise(edges))[::2])


@pytest.mark.parametrize(
    "settings",
    [
        *({"level": level} for level in range(10)),
        *({"memory": memory, "level": level} for memory in (1, 4, 9) for level in (2, 6)),
        *({"strategy": strategy} for strategy in (zlib.Z_FILTERED, zlib.Z_HUFFMAN_ONLY, zlib.Z_RLE, zlib.Z_FIXED)),
        *({"flush": flush, "step": 5000} for flush in (zlib.Z_PARTIAL_FLUSH, zlib.Z_SYNC_FLUSH, zlib.Z_FULL_FLUSH)),
    ],
    ids=str,
)
def test_zlibs_choices_cost_under_one_percent(settings):
    streams = opened(data := deflated(TEXT, **settings)).streams
    assert streams.plain.tobytes() == data[:10] + TEXT + bytes(8)
    if "ng" not in zlib.ZLIB_RUNTIME_VERSION:
        assert len(streams.notes) < len(data) / 100


@pytest.mark.parametrize("seed", range(6))
def test_any_valid_stream_is_opened(seed):
    stream, plain = odd_stream(seed, blocks=9)
    assert members_of(as_gzip(stream, plain)) == [plain]


def test_gzip_members_with_every_optional_field():
    fields = b"\x1f\x8b\x08\x1e\0\0\0\0\0\xff" + b"\6\0BC\2\0\0\0" + b"name\0comment\0" + b"\1\2"
    assert members_of(b"".join(fields + deflated(member)[10:] for member in MEMBERS)) == MEMBERS


@pytest.mark.parametrize("options", [{}, {"is_streamed": True}, {"is_streamed": True, "is_zip64": True}], ids=str)
def test_a_zip_keeps_one_copy_of_each_name_and_no_checksum(options):
    unpacked = opened(b"a stub" + zipped(MEMBERS, **options))
    rest = without_members(unpacked)
    assert len(unpacked.members) == rest.count(b"folder/member") == len(MEMBERS)
    assert not [member for member in MEMBERS if struct.pack("<I", zlib.crc32(member)) in rest]


@pytest.mark.parametrize(("end", "wbits"), [(b"\n", 15), (b"\r\n", 12), (b"\r", 9)])
def test_pdf_streams(end, wbits):
    assert members_of(pdf(MEMBERS, end, wbits)) == MEMBERS
    assert without_members(opened(pdf(MEMBERS, end, wbits))).count(b"\0\0\0\0\nendstream") == len(MEMBERS)


def test_zlib_streams_among_other_bytes():
    assert members_of(b"".join(noise(50, 1) + zlib.compress(member) for member in MEMBERS)) == MEMBERS


def test_lying_cut_and_encrypted_containers():
    data = deflated(TEXT)
    assert members_of(data[:-8] + b"whatever") == [TEXT]
    (start,) = members_of(data[: len(data) // 2])
    assert TEXT.startswith(start)
    assert len(start) > len(TEXT) // 3
    encrypted = bytearray(zipped([TEXT]))
    encrypted[6] |= 1
    assert unpack(as_bytes(bytes(encrypted))) is None


@pytest.mark.parametrize(
    ("colour", "depth", "size"),
    [(0, 8, 1), (0, 16, 2), (2, 8, 3), (2, 16, 6), (3, 8, 1), (4, 8, 2), (6, 8, 4), (6, 16, 8)],
)
@pytest.mark.parametrize("step", [1000, 1 << 20])
def test_png_files_give_their_pixels(colour, depth, size, step):
    photo = pixels(64, 520 // size + 1, size, is_photo=True)
    unpacked = opened(png(photo, colour, depth, step=step))
    (image,) = unpacked.images
    assert unpacked.streams.plain[image.start : image.stop].tobytes() == photo.tobytes()
    assert image[2:] == (photo.shape[1], size * 8 // depth, depth, colour == 3, colour != 3)


@pytest.mark.parametrize("depth", [1, 2, 4, 8])
def test_interlaced_png_files_give_their_passes(depth):
    images = opened(png(pixels(80, 51, 1, is_photo=True), 0, depth, is_interlaced=True)).images
    shapes = [(image.width, (image.stop - image.start) // image.stride) for image in images]
    assert shapes == [(7, 10), (6, 10), (13, 10), (13, 20), (26, 20), (25, 40), (51, 40)]


def test_a_drawing_has_its_green_subtracted_unless_rows_stay_filtered():
    unpacked = opened(data := png(drawing := pixels(50, 60, 3), 2))
    (image,) = unpacked.images
    assert not image.is_photo
    found = unpacked.streams.plain[image.start : image.stop].reshape(drawing.shape)
    assert (found[:, :, 1] == drawing[:, :, 1]).all()
    assert (found[:, :, ::2] == [256 - 9, 9]).all()
    assert zlib.decompress(data[data.index(b"IDAT") + 4 :]) in opened(data, unfilters=False).streams.plain.tobytes()


@pytest.mark.parametrize("step", [1000, 1 << 20])
def test_a_cut_png_file_gives_its_first_rows(step):
    unpacked = opened(png(photo := pixels(200, 170, 1, is_photo=True), 0, step=step)[:-5000])
    (image,) = unpacked.images
    assert image.stop - image.start > photo.size // 2
    assert photo.tobytes().startswith(unpacked.streams.plain[image.start : image.stop].tobytes())


def in_json(value):
    return json.dumps({"name": "x", "data": value}, indent=1).encode()


@pytest.mark.parametrize(
    "spell",
    [
        lambda data: b"Content-Transfer-Encoding: base64\r\n\r\n" + wrapped(data, 76, b"\r\n") + b"\r\n--end--",
        lambda data: b"-----BEGIN CERTIFICATE-----\n" + wrapped(data, 64, b"\n") + b"\n-----END CERTIFICATE-----\n",
        lambda data: b'<img src="data:image/png;base64,' + base64.b64encode(data) + b'">',
        lambda data: b"token=" + base64.urlsafe_b64encode(data).rstrip(b"=") + b"&",
        lambda data: b"key: |\n    " + wrapped(data, 70, b"\n    ") + b"\n",
        lambda data: (
            b"photo:: "
            + base64.b64encode(data)[:67]
            + b"\n "
            + wrapped(data, 75, b"\n ", lambda d: base64.b64encode(d)[67:])
        ),
        lambda data: wrapped(data, 16, b"\n"),
        lambda data: wrapped(data, 1000, b"\n", base64.urlsafe_b64encode),
        lambda data: in_json("\n" + base64.encodebytes(data).decode()),
        lambda data: in_json(base64.encodebytes(data).decode()).replace(b"/", b"\\/"),
        lambda data: in_json(base64.encodebytes(data).decode().splitlines(keepends=True)),
    ],
)
@pytest.mark.parametrize("data", [SECRET, SECRET[1:], bytes(300) + SECRET[2:]], ids=len)
def test_base64_is_decoded_whole(spell, data):
    assert data in opened(spell(data)).streams.plain.tobytes()


@pytest.mark.parametrize("width", [76, 1 << 20])
@pytest.mark.parametrize("start", range(1, 5))
def test_base64_that_is_cut_at_both_ends_keeps_its_phase(width, start):
    assert TEXT[200:5000] in opened(wrapped(TEXT, width, b"\n")[start:9001]).streams.plain.tobytes()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("lead", [b"", b"\0\0\0"])
@pytest.mark.parametrize(
    "words",
    ["a,b,12\r\n", "съешь ещё булок ", "天地玄黄、宇宙洪荒。日月盈昃\n", "an \udc00 odd \U0001f600 one\n"],
    ids=ascii,
)
def test_utf16_becomes_utf8(encoding, lead, words):
    plain = opened(lead + (words * 90).encode(encoding, "surrogatepass")).streams.plain.tobytes()
    assert (words * 88).encode("utf-8", "surrogatepass") in plain
    assert len(plain) <= len((words * 90).encode("utf-8", "surrogatepass")) + 8


PLAIN_DATA = {
    "noise": lambda: noise(4 << 20),
    "text": lambda: TEXT + b"x^2 upstream\nPK",
    "hashes": lambda: b"".join(b'"sha512-%b",\n' % base64.b64encode(noise(64, seed)) for seed in range(200)),
    "names": lambda: b"\n".join(base64.b64encode(noise(9, seed))[:11] for seed in range(900)),
    "hexadecimal": lambda: noise(9000).hex().encode(),
    "dna": lambda: sources.fasta(
        bytes(b ^ 32 * (at % 30 < 15) for at, b in enumerate(sources.letters(sources.bases(9000))))
    ),
    "sound": lambda: (sources.tone(90_000) // 30).tobytes(),
    "dark image": lambda: np.random.default_rng(0).normal(60, 10, 90_000).astype("<u2").tobytes(),
    "short": lambda: b"\x1f\x8b\x08",
}


@pytest.mark.parametrize("name", PLAIN_DATA)
def test_plain_data_is_left_alone_without_inflating(name, monkeypatch):
    monkeypatch.delattr("nmlzip.detect.packed.streams.read_streams")
    assert unpack(as_bytes(PLAIN_DATA[name]())) is None


def test_small_plain_data_needs_no_kernel(monkeypatch):
    monkeypatch.delattr("nmlzip.detect.packed.marks._mark_small")
    assert not len(find_marks(as_bytes(TEXT[:1000])))


def test_containers_nest_to_the_stated_depth():
    data = deflated(sources.tar([zipped([base64.encodebytes(png(photo := pixels(90, 99, 1, is_photo=True), 0))])]))
    assert photo.tobytes() in opened(data).streams.plain.tobytes()
    plain = opened(data, limits=Limits(depth=3)).streams.plain.tobytes()
    assert png(photo, 0) in plain


def test_a_stream_that_expands_enormously_is_left_packed_and_others_are_not():
    bomb = deflated(bytes(30 << 20), 9)
    assert unpack(as_bytes(bomb)) is None
    assert members_of(bomb + deflated(TEXT)) == [TEXT]


def test_a_zip_of_zips_stays_within_the_ratio_and_the_room():
    data = zipped([zipped([deflated(bytes(200_000))] * 20)] * 20)
    assert opened(data, limits=Limits(grace=1 << 20)).room <= (1 << 20) + 257 * len(data)
    assert opened(data, limits=Limits(room=300_000)).room <= 300_000


def blocks_of(data, tracker=None):
    tracker, blocks, at = tracker or Tracker(SMALLEST_BUDGET), [], 0
    while at < len(data):
        blocks.append(tracker.cut(as_bytes(data)[at:]))
        at += len(blocks[-1].data)
    assert b"".join(block.data.tobytes() for block in blocks) == data
    return blocks


LONG = text(700_000)
LONG_FILES = {
    "gzip": lambda: (deflated(LONG), LONG),
    "fast": lambda: (deflated(LONG, 1, flush=zlib.Z_SYNC_FLUSH, step=30_000), LONG),
    "fixed": lambda: (deflated(LONG, strategy=zlib.Z_FIXED), LONG),
    "stored": lambda: (gzip.compress(LONG, 0), LONG),
    "odd": lambda: (as_gzip(*(odd := odd_stream(3, blocks=1500))), odd[1]),
    "zip": lambda: (zipped(parts := [*MEMBERS * 4, LONG[:300_000], *MEMBERS * 4]), b"".join(parts)),
}


@pytest.mark.parametrize("name", LONG_FILES)
def test_long_streams_are_opened_block_by_block(name):
    (data, plain), found = LONG_FILES[name](), b""
    blocks = blocks_of(data)
    for block in blocks:
        if unpacked := unpack(block.data, found=block.found):
            assert np.array_equal(join(unpacked.streams, len(block.data), SMALLEST_BUDGET), block.data)
            members = b"".join(unpacked.streams.plain[start:stop].tobytes() for start, stop in unpacked.members)
            found += members[len(block.found.opening.history) if block.found.opening else 0 :]
    assert found == plain
    assert 2 < len(blocks) < 2 + len(plain) // 80_000


def test_a_block_from_the_middle_of_a_stream_follows_the_specification():
    block = blocks_of(deflated(text(SMALLEST_BUDGET + 1000)))[1]
    assert block.found.opening.bits > 100
    assert plain_join(*unpack(block.data, found=block.found).streams) == block.data.tobytes()


def test_blocks_end_between_images_and_plain_data_fills_them():
    files = [png(pixels(100, 100 + number, 4), 6) for number in range(8)]
    unpacked = [unpack(block.data, found=block.found) for block in blocks_of(b"".join(files))]
    assert [len(block.images) for block in unpacked] == [3, 3, 2]
    assert [len(block.data) for block in blocks_of(noise(300_000))] == [SMALLEST_BUDGET] * 2 + [37_856]


def test_a_tracker_gives_up_a_stream_that_expands_enormously():
    tracker, bomb = Tracker(1 << 20, Limits(grace=1 << 20)), deflated(bytes(30 << 20), 9)
    sizes = [len(block.data) for block in blocks_of(bomb, tracker)]
    assert len(sizes) == 2
    assert sizes[1] > 0.9 * len(bomb)


def test_an_image_that_claims_to_be_enormous_does_not_raise_the_memory_needed():
    data = bytearray(png(pixels(300, 300, 1, is_photo=True), 0) * 3)
    struct.pack_into(">II", data, 16, 60_000, 60_000)
    packed = nmlzip.compress(data, block_size=SMALLEST_BUDGET, memlimit=256 << 20)
    assert nmlzip.decompress(packed, memlimit=256 << 20) == data


@pytest.mark.parametrize(
    ("spell", "options"), [(bytes, {}), (base64.encodebytes, {}), (lambda data: 3 * data, {"rsyncable": True})]
)
def test_the_memory_limit_counts_what_a_small_file_unpacks_to(spell, options):
    contents = b"".join(b"a" * 199 + (b"1\n", b"02\n")[byte & 1] for byte in noise(2500))
    data, limited = spell(deflated(contents, 9)), {"level": 9, "memlimit": 200 << 20, **options}
    nmlzip.compress(text(len(data)), **limited)
    for too_large in contents, data:
        with pytest.raises(LimitError):
            nmlzip.compress(too_large, **limited)


def test_stored_members_are_searched_too():
    assert members_of(zipped([zipped(MEMBERS)], method=zipfile.ZIP_STORED)) == MEMBERS
