import array
import io
import mmap
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import nmlzip
from nmlzip.api import Listing, compress_stream, decompress_stream, inspect
from nmlzip.container.header import FrameType, Header, Place
from nmlzip.detect.samples.headers import stated_array
from nmlzip.errors import LimitError
from tests.safety.forging import flipped
from tests.toy_model import BLOCK, METHOD_NUMBER, OnlyRead, text

pytestmark = pytest.mark.usefixtures("toy")
DATA = text(3 * BLOCK + 8)
GRID = np.arange(1200, dtype=">i4").reshape(30, 40)


@pytest.mark.parametrize(
    "data", [bytearray(DATA), memoryview(DATA), memoryview(DATA)[::2], array.array("d", DATA), memoryview(b"")]
)
def test_any_buffer_is_taken_and_bytes_come_back(data):
    stream = nmlzip.compress(data)
    assert type(stream) is bytes
    assert stream == nmlzip.compress(bytes(data))
    for form in bytearray(stream), memoryview(stream), np.frombuffer(stream, np.uint8):
        assert type(restored := nmlzip.decompress(form)) is bytes
        assert restored == bytes(data)


def test_a_buffer_is_released_even_after_an_error():
    with mmap.mmap(-1, 3000) as mapped:  # closing it fails if a view is left
        assert nmlzip.decompress(nmlzip.compress(mapped, threads=2)) == bytes(3000)
    data = bytearray(DATA)
    for call in nmlzip.compress, nmlzip.decompress:
        with pytest.raises(nmlzip.NMLZipError) as held:
            call(data, memlimit=1)
        data += str(held.value).encode()


@pytest.mark.parametrize(
    "values",
    [
        *(GRID, GRID.T, GRID[::2, ::-3], GRID[:0], np.array(1.5), GRID.astype("c8"), GRID > 5, GRID.astype("M8[s]")),
        *(np.array(["ab", "c"]), np.zeros(3, "i2,f4"), np.broadcast_to(np.int8(1), 9), np.float32(2)),
        *(np.ma.masked_greater(GRID, 5), np.ma.masked_greater(GRID, 5).T, np.ma.array(GRID / 3, mask=True)),
    ],
)
def test_arrays_are_coded_as_tobytes_orders_them(values):
    assert nmlzip.decompress(nmlzip.compress(values)) == values.tobytes()


def test_an_arrays_dtype_and_shape_count_as_options(toy):
    nmlzip.compress(GRID.T)
    nmlzip.compress(GRID.T.tobytes(), dtype=np.dtype(">i4"), shape=[np.int64(40), 30], level=np.int8(6))
    assert {(options.dtype, options.shape) for _, options in toy.encoded} == {(">i4", (40, 30))}
    nmlzip.compress(GRID, dtype=np.uint8, shape=4800)
    assert (toy.encoded[-1][1].dtype, toy.encoded[-1][1].shape) == ("|u1", (4800,))


@pytest.mark.parametrize(
    ("dtype", "samples", "shape"),
    [(">c8", ">f4", (30, 40, 2)), ("<c16", "<f8", (30, 40, 2)), ("<M8[s]", "<i8", (30, 40))],
)
def test_other_arrays_give_the_layout_of_their_numbers(toy, dtype, samples, shape):
    nmlzip.compress(GRID.astype(dtype))
    assert {stated_array(options.dtype, options.shape) for _, options in toy.encoded} == {stated_array(samples, shape)}


@pytest.mark.parametrize("dtype", ["U4", "?", "g", "G"])
def test_arrays_that_hold_no_samples_give_no_layout(toy, dtype):
    nmlzip.compress(GRID.astype(dtype))
    assert {(options.dtype, options.shape) for _, options in toy.encoded} == {(None, None)}


def test_scattered_records_keep_their_padding_and_leak_no_memory():
    records = np.frombuffer(DATA[:800], np.dtype("u1,u4", align=True))[::2]
    assert nmlzip.decompress(nmlzip.compress(records)) == b"".join(DATA[at : at + 8] for at in range(0, 800, 16))


OBJECTS, RECORDS = np.array([object()]), np.zeros(1, "i4,O")


@pytest.mark.parametrize("data", ["text", None, 5, [1], OBJECTS, memoryview(OBJECTS), RECORDS, memoryview(RECORDS)])
def test_things_without_bytes_are_type_errors(data):
    for call in nmlzip.compress, nmlzip.decompress, nmlzip.Compressor().compress, nmlzip.Decompressor().decompress:
        with pytest.raises(TypeError):
            call(data)


@pytest.mark.parametrize(
    ("error", "options"),
    [
        *((ValueError, {name: -1}) for name in ("level", "threads", "memlimit", "block_size")),
        *((TypeError, {name: 1.5}) for name in ("level", "threads", "memlimit", "model", "executor", "shape")),
        (ValueError, {"model": "lzma"}),
    ],
)
def test_bad_options(error, options):
    with pytest.raises(error):
        nmlzip.compress(b"", **options)


def test_a_field_may_be_named_like_the_code_for_objects():
    assert nmlzip.decompress(nmlzip.compress(memoryview(np.zeros(2, [("O", "i4")])))) == bytes(8)


def test_an_unknown_option_is_named_beside_the_known_ones():
    with pytest.raises(TypeError, match=r"no option 'preset'.* level,"):
        nmlzip.compress(b"", preset=9)
    with pytest.raises(TypeError, match=r"no option 'level'.* memlimit,"):
        nmlzip.decompress(b"", level=9)


def test_max_output_counts_over_streams_and_is_never_exceeded(toy):
    stream = nmlzip.compress(DATA) * 2
    assert nmlzip.decompress(stream, max_output=2 * len(DATA)) == DATA * 2
    assert nmlzip.decompress(nmlzip.compress(b""), max_output=0) == b""
    with pytest.raises(LimitError):
        nmlzip.decompress(stream, max_output=2 * len(DATA) - 1)
    toy.decoded = 0
    with pytest.raises(LimitError):
        nmlzip.decompress(stream, max_output=BLOCK, threads=4)
    assert toy.decoded == 1


def test_bad_data_raises_an_error_that_pickles_and_is_no_eoferror():
    stream = nmlzip.compress(DATA)
    for bad in b"", stream[:-1], stream + b"x", stream + flipped(stream, 800), flipped(stream, 39), b"plain text":
        for read in nmlzip.decompress, lambda data: nmlzip.open(io.BytesIO(data)).read():
            with pytest.raises(nmlzip.NMLZipError) as caught:
                read(bad)
            assert not isinstance(caught.value, EOFError)
            copy = pickle.loads(pickle.dumps(caught.value))
            assert (type(copy), str(copy)) == (caught.type, str(caught.value))


def test_streams_need_only_short_reads_and_writes():
    class ShortWrites(io.BytesIO):
        def write(self, data):
            return super().write(data[:5])

    stream, restored = ShortWrites(), ShortWrites()
    sizes = compress_stream(OnlyRead(DATA), stream)
    assert stream.getvalue() == nmlzip.compress(DATA)
    assert sizes == decompress_stream(OnlyRead(stream.getvalue()), restored) == (len(DATA), stream.tell())
    assert restored.getvalue() == DATA


@pytest.mark.parametrize("buffering", [0, -1])
def test_a_full_non_blocking_pipe_is_waited_for(buffering):
    data, (reader, writer) = bytes(300_000), os.pipe()
    os.set_blocking(writer, False)
    with open(reader, "rb") as source, ThreadPoolExecutor(1) as background:
        received = background.submit(source.read)
        with open(writer, "wb", buffering) as sink:
            decompress_stream(io.BytesIO(nmlzip.compress(data, block_size=1 << 20)), sink)
            os.set_blocking(writer, True)
        assert received.result() == data


@pytest.mark.parametrize("source", [io.BytesIO, OnlyRead])
def test_inspect_reads_only_headers(toy, source):
    stream = nmlzip.compress(DATA) + nmlzip.compress(b"") + bytes(9)
    listing = inspect(source(stream))
    assert listing == Listing(2, 4, len(stream), len(DATA), ("toy:T",), listing.memory)
    assert toy.decoded == 0
    assert nmlzip.decompress(stream, memlimit=listing.memory) == DATA
    with pytest.raises(LimitError):
        nmlzip.decompress(stream, memlimit=listing.memory - 1)


def test_inspect_is_exact_beyond_4_gib():
    frames, place = [], Place()
    for index in range(81):
        header = Header(FrameType.NEXT if index else FrameType.FIRST, place, METHOD_NUMBER, (1 << 26) - 1, 1)
        frames.append(header.pack() + b"T")
        place = header.next_place
    stream = b"".join(frames) + Header(FrameType.END, place).pack()
    assert inspect(io.BytesIO(stream)).uncompressed == 81 * ((1 << 26) - 1)
