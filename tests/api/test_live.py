"""A log that is flushed often goes on with one model, in light frames."""

import io
import random
import zlib

import pytest

import nmlzip
from nmlzip.api import inspect, recover
from nmlzip.errors import DamagedError
from tests.safety.forging import flipped, join, split
from tests.safety.samples import flushed, log_lines, wav
from tests.sources import noise

LINES = log_lines(600)
LOG = b"".join(LINES)


@pytest.mark.parametrize(("lines", "share"), [(1, 0.85), (100, 0.7)])
def test_it_is_smaller_than_deflate_flushed_alike(lines, share):
    pieces, deflate = [b"".join(LINES[at : at + lines]) for at in range(0, len(LINES), lines)], zlib.compressobj()
    packed = flushed(pieces)
    assert nmlzip.decompress(packed) == nmlzip.decompress(packed, threads=2) == LOG
    assert len(packed) < share * sum(len(deflate.compress(each) + deflate.flush(zlib.Z_SYNC_FLUSH)) for each in pieces)


def test_each_line_can_be_read_as_soon_as_it_is_flushed():
    sink, reader = io.BytesIO(), nmlzip.Decompressor()
    with nmlzip.open(sink, "wb") as log:
        for line in LINES[:50]:
            before = sink.tell()
            log.write(line)
            log.flush()
            assert reader.decompress(sink.getvalue()[before:]) == line


def test_it_starts_afresh_at_each_block_size_which_bounds_a_loss():
    frames = split(packed := flushed(LINES, block_size=4096))
    assert inspect(io.BytesIO(packed)).blocks == pytest.approx(len(LOG) / 4096, abs=1.5)
    start = frames[70].header.place.offset
    stop = next(frame.header.place.offset for frame in frames[70:] if not frame.header.is_light)
    frames[70] = flipped(bytes(frames[70]), 20)
    assert recover(io.BytesIO(join(*frames)), saved := io.BytesIO()) == [(start, stop - start)]
    assert saved.getvalue() == LOG[:start] + bytes(stop - start) + LOG[stop:]


@pytest.mark.parametrize("count", [1, 3, 300])
def test_after_a_kill_every_line_is_there_and_more_can_be_appended(tmp_path, count):
    (path := tmp_path / "log.nml").write_bytes(join(*split(flushed(LINES[:count]))[:-1]))
    written = b"".join(LINES[:count])
    assert recover(io.BytesIO(path.read_bytes()), saved := io.BytesIO()) == [(len(written), None)]
    assert saved.getvalue() == written
    with nmlzip.open(path, "ab") as log:
        log.write(b"again\n")
    assert nmlzip.decompress(path.read_bytes()) == written + b"again\n"


def test_nothing_is_appended_to_a_torn_frame(tmp_path):
    (path := tmp_path / "log.nml").write_bytes(join(*split(flushed(LINES[:30]))[:-1])[:-1])
    with pytest.raises(DamagedError, match="cannot append"):
        nmlzip.open(path, "ab")


def test_a_missing_or_repeated_light_frame_is_caught():
    frames = split(flushed(LINES[:9]))
    for forged in frames[:4] + frames[5:], frames[:5] + frames[4:], frames[:8] + frames[9:], frames[1:]:
        with pytest.raises(nmlzip.NMLZipError):
            nmlzip.decompress(join(*forged))


def test_seeks_among_light_frames_and_whole_blocks():
    pieces = [*LINES[:200], noise(40_000), *LINES[200:400], noise(40_000), *LINES[400:]]
    chance, data, packed = random.Random(0), b"".join(pieces), flushed(pieces, block_size=30_000, window=1 << 20)
    assert len(packed) < 40_000 + len(LOG) // 3
    with nmlzip.open(io.BytesIO(packed)) as file:
        for start in chance.sample(range(len(data)), 30):
            file.seek(start)
            assert file.read(3000) == data[start : start + 3000]
        assert file.seek(0, io.SEEK_END) == len(data)


def test_a_flush_after_a_recording_does_not_cost_it_its_model():
    assert len(flushed([sound := wav(20_000)])) < len(nmlzip.compress(sound)) + 40


def test_a_log_with_a_dictionary():
    packed = flushed(LINES[500:520], given=(dictionary := nmlzip.train(LINES[:500])))
    assert nmlzip.decompress(packed, given=dictionary) == b"".join(LINES[500:520])
    assert len(packed) < 0.7 * len(flushed(LINES[500:520]))
