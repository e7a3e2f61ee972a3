import array
import copy
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import nmlzip
from tests.safety.forging import flipped
from tests.toy_model import BLOCK, text

pytestmark = pytest.mark.usefixtures("toy")
DATA = text(8 * BLOCK + 8)


def pieces(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("size", [1, 100, BLOCK, 3 * BLOCK + 1])
def test_any_split_gives_the_same_bytes(size, threads):
    compressor, decompressor = nmlzip.Compressor(threads=threads), nmlzip.Decompressor(threads=threads)
    stream = b"".join(map(compressor.compress, pieces(DATA, size))) + compressor.flush()
    assert stream == nmlzip.compress(DATA)
    restored = b""
    for piece in pieces(stream, size):
        assert (decompressor.eof, decompressor.needs_input) == (False, True)
        restored += decompressor.decompress(piece)
    assert (restored, decompressor.eof, decompressor.needs_input, decompressor.unused_data) == (DATA, True, False, b"")


def test_the_caller_may_reuse_or_resize_a_buffer():
    compressor, buffer, stream = nmlzip.Compressor(threads=3), array.array("H"), b""
    for piece in pieces(DATA, 2 * BLOCK):
        buffer.frombytes(piece)
        stream += compressor.compress(buffer)
        del buffer[:]
    decompressor, buffer = nmlzip.Decompressor(), bytearray(stream + compressor.flush())
    start = decompressor.decompress(buffer, 1)
    buffer.clear()
    assert start + decompressor.decompress(b"") == DATA


def test_flush_ends_the_stream():
    compressor = nmlzip.Compressor()
    assert compressor.flush() == nmlzip.compress(b"")
    for call in compressor.flush, lambda: compressor.compress(b""):
        with pytest.raises(ValueError, match="flushed"):
            call()


@pytest.mark.parametrize("data", [b"", b"short", DATA])
@pytest.mark.parametrize("later", [b"junk", b"\0\0", b"\x89NML\x08"])
def test_a_decompressor_reads_one_stream(data, later):
    decompressor = nmlzip.Decompressor()
    assert decompressor.decompress(nmlzip.compress(data) + later) == data
    assert (decompressor.eof, decompressor.unused_data) == (True, later)
    with pytest.raises(EOFError):
        decompressor.decompress(b"")


@pytest.mark.parametrize("threads", [1, 2])
def test_max_length_is_never_exceeded_and_little_is_decoded_ahead(toy, threads):
    decompressor, chance = nmlzip.Decompressor(threads=threads), random.Random(1)
    restored = decompressor.decompress(nmlzip.compress(DATA) + b"later", 0)
    while len(restored) < len(DATA):
        assert (decompressor.needs_input, decompressor.eof, decompressor.unused_data) == (False, False, b"")
        limit = min(chance.choice([0, 1, 300, BLOCK]), len(DATA) - len(restored))
        restored += (piece := decompressor.decompress(b"", max_length=limit))
        assert len(piece) == limit
        assert toy.decoded <= len(restored) // BLOCK + 1 + threads
    assert (restored, decompressor.eof, decompressor.unused_data) == (DATA, True, b"later")


def test_a_cut_stream_only_keeps_eof_false():
    decompressor = nmlzip.Decompressor()
    assert decompressor.decompress(b"") == b""
    assert decompressor.decompress(nmlzip.compress(DATA)[:-1]) == DATA
    assert (decompressor.eof, decompressor.needs_input) == (False, True)


def test_a_failed_decompressor_keeps_failing():
    decompressor, stream = nmlzip.Decompressor(), nmlzip.compress(DATA)
    for data in flipped(stream, 800), stream, b"":
        with pytest.raises(nmlzip.NMLZipError, match="damaged at offset 0"):
            decompressor.decompress(data)
    assert not decompressor.eof


def test_an_interrupted_compressor_counts_as_failed(toy):
    def interrupt():
        raise KeyboardInterrupt

    compressor, toy.during_block = nmlzip.Compressor(), interrupt
    with pytest.raises(KeyboardInterrupt):
        compressor.compress(DATA)
    toy.during_block = lambda: None
    with pytest.raises(nmlzip.NMLZipError, match="earlier KeyboardInterrupt"):
        compressor.flush()


def test_a_bad_argument_does_not_spoil_a_coder():
    compressor = nmlzip.Compressor()
    with pytest.raises(TypeError):
        compressor.compress("text")
    assert compressor.compress(DATA) + compressor.flush() == nmlzip.compress(DATA)


def test_threads_that_share_a_coder_take_turns():
    compressor, decompressor = nmlzip.Compressor(), nmlzip.Decompressor()
    expected = nmlzip.compress(bytes(40 * 700))
    decompressor.decompress(expected, 0)
    with ThreadPoolExecutor(4) as pool:
        outputs = [output for output in pool.map(compressor.compress, [bytes(700)] * 40) if output]
        assert list(pool.map(decompressor.decompress, [b""] * 40, [700] * 40)) == [bytes(700)] * 40
    assert b"".join(sorted(outputs, key=expected.index)) + compressor.flush() == expected


def test_coders_and_files_cannot_be_pickled(tmp_path):
    with nmlzip.open(tmp_path / "a.nml", "w") as file:
        for thing in nmlzip.Compressor(), nmlzip.Decompressor(), file:
            for duplicate in pickle.dumps, copy.copy:
                with pytest.raises(TypeError, match="cannot pickle"):
                    duplicate(thing)
