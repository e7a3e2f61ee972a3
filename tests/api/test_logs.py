"""Flushing and appending, as a program that keeps a log does."""

import io
import threading

import pytest

import nmlzip
from nmlzip.api import appending, inspect
from nmlzip.errors import DamagedError
from tests.safety.forging import flipped
from tests.toy_model import BLOCK, frames_of, text

pytestmark = pytest.mark.usefixtures("toy")
DATA = text(3 * BLOCK + 8)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.nml"


def append(file, data=b"more"):
    with nmlzip.open(file, "a") as log:
        log.write(data)


def killed(*records):
    """What a writer leaves that flushes each record and never closes."""
    with nmlzip.open(sink := io.BytesIO(), "w") as file:
        for record in records:
            file.write(record)
            file.flush()
        return sink.getvalue()


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("mode", ["wb", "wt", "at"])
def test_what_was_flushed_can_be_read_and_the_stream_goes_on(path, mode, threads):
    written = b""
    with nmlzip.open(path, mode, threads=threads) as file:
        for record in b"short\n", DATA, b"", DATA[:BLOCK], b"last":
            file.write(record if "b" in mode else record.decode())
            file.flush()
            written += record
            with nmlzip.open(path) as reader:
                assert reader.read(len(written)) == written
                with pytest.raises(DamagedError, match="cut short"):
                    reader.read()
    assert nmlzip.Decompressor().decompress(path.read_bytes()) == written


def test_flush_reaches_through_the_callers_file_object(path):
    with open(path, "wb") as sink, nmlzip.open(sink, "w") as file:
        file.write(b"short")
        file.flush()
        assert path.read_bytes() == killed(b"short")


@pytest.mark.parametrize("data", [b"", b"short", DATA])
def test_neither_an_idle_flush_nor_closing_text_changes_the_bytes(path, data):
    with nmlzip.open(path, "wt", encoding="ascii") as file:
        file.flush()
        file.write(data.decode())
    assert path.read_bytes() == nmlzip.compress(data)


@pytest.mark.parametrize("records", [1, 100])
def test_append_ends_a_killed_log_first(path, records):
    before = nmlzip.compress(b"old") + killed(*[b"record"] * records)
    path.write_bytes(before)
    append(path)
    after = path.read_bytes()
    assert after.startswith(before) and nmlzip.decompress(after) == b"old" + b"record" * records + b"more"
    for mode in "ab", "r+b":
        path.write_bytes(before)
        with open(path, mode) as file:
            file.seek(0, io.SEEK_END)
            append(file)
        assert path.read_bytes() == after


@pytest.mark.parametrize("streams", [0, 100])
def test_append_behind_a_torn_frame_raises_and_changes_nothing(path, streams):
    earlier, frames = nmlzip.compress(b"old") * streams, frames_of(DATA)
    whole = b"".join(frames)
    cuts = 1, 5, 20, len(frames[0]) - 1, len(frames[0]) + 1, len(whole) - 1
    for damaged in *(whole[:cut] for cut in cuts), frames[0] + bytes(50), whole + bytes(50), whole + b"junk":
        path.write_bytes(earlier + damaged)
        with pytest.raises(DamagedError, match="cannot append"):
            nmlzip.open(path, "a")
        assert path.read_bytes() == earlier + damaged


def test_append_refuses_a_file_whose_start_no_reader_gets_past(path):
    stream = nmlzip.compress(DATA)
    for content in b"plain text", flipped(stream, 50), stream[:99] + stream:
        path.write_bytes(content)
        with pytest.raises(nmlzip.NMLZipError, match="cannot append"):
            append(path)
        assert path.read_bytes() == content


def test_append_accepts_padding_and_a_file_object_with_other_content(path):
    path.write_bytes(nmlzip.compress(b"old").ljust(512, b"\0"))
    append(path)
    assert nmlzip.decompress(path.read_bytes()) == b"oldmore"
    (holder := io.BytesIO()).write(b"prefix")
    append(holder)
    assert holder.getvalue() == b"prefix" + nmlzip.compress(b"more")


def test_append_reads_little_of_a_long_log():
    class Counting(io.BytesIO):
        count = 0

        def read(self, size):
            self.count += len(data := super().read(size))
            return data

    (log := Counting()).write(nmlzip.compress(b"record") * 10_000)
    append(log)
    assert log.count < 10_000 and inspect(io.BytesIO(log.getvalue())).streams == 10_001


def test_a_second_writer_never_lands_inside_the_firsts_stream(path, monkeypatch):
    with nmlzip.open(path, "a") as first:
        append(path, b"0")  # the first has put nothing in the file yet
        first.write(b"1")
        first.flush()
        with monkeypatch.context() as patch, pytest.raises(OSError, match="another writer"):
            patch.setattr(appending, "_PATIENCE_SECONDS", 0)
            append(path, b"refused")
        (patient := threading.Thread(target=append, args=(path, b"3"))).start()
        first.write(b"2")
    patient.join()
    assert nmlzip.decompress(path.read_bytes()) == b"0123"
