import errno
import gc
import io
import os
import pickle
import random
import tarfile
import weakref

import numpy as np
import pandas as pd
import pytest

import nmlzip
from tests.safety.forging import flipped
from tests.toy_model import BLOCK, TABLES, OnlyRead, own_threads, text

pytestmark = pytest.mark.usefixtures("toy")
DATA = text(20 * BLOCK + 8)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.nml"


@pytest.mark.parametrize("form", [str, os.fsencode, lambda path: path])
def test_names_and_modes(path, form):
    for mode, expected in ("x", b"x"), ("wb", b"wb"), ("a", b"wba"), ("ab", b"wbaab"), ("w", b"w"):
        with nmlzip.open(form(path), mode) as file:
            file.write(mode.encode())
            assert (file.writable(), file.readable(), file.seekable()) == (True, False, False)
        with nmlzip.NMLZipFile(form(path)) as file:
            assert isinstance(file, io.BufferedIOBase)
            assert (file.read(), os.fspath(file.name)) == (expected, os.fspath(form(path)))
    with pytest.raises(FileExistsError):
        nmlzip.open(form(path), "x")


def test_append_leaves_earlier_bytes_alone(path):
    path.write_bytes(before := nmlzip.compress(DATA))
    with nmlzip.open(path, "a", level=1) as file:
        file.write(b"more")
    assert path.read_bytes() == before + nmlzip.compress(b"more", level=1)


def test_a_file_object_is_used_from_its_position_and_left_open():
    holder = io.BytesIO()
    holder.write(b"prefix")
    with nmlzip.open(holder, "w") as file:
        file.write(DATA)
    holder.seek(6)
    with nmlzip.open(holder) as file:
        assert file.read() == DATA
        file.seek(0)
        assert file.read() == DATA
    assert holder.getvalue() == b"prefix" + nmlzip.compress(DATA)


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        *((mode, {}) for mode in ("", "rw", "w+", "wbt", "wtt", "t")),
        *(("w", {name: "utf-8"}) for name in ("encoding", "errors", "newline", "level", "model", "preset")),
        *(("wt", {name: "nonsense"}) for name in ("encoding", "newline", "threads")),
        ("r", {"level": 9}),
    ],
)
def test_bad_options_raise_before_the_file_is_touched(path, mode, options):
    path.write_bytes(b"precious")
    with pytest.raises((TypeError, ValueError, LookupError)):
        nmlzip.open(path, mode, **options)
    assert path.read_bytes() == b"precious"


@pytest.mark.parametrize("file", [3, None, io.StringIO()])
def test_only_paths_and_binary_files_open(file):
    with pytest.raises(TypeError):
        nmlzip.open(file)


def test_text_mode(path):
    for mode in "xt", "wt", "at":
        with nmlzip.open(path, mode, encoding="latin-1", errors="replace", newline="\r\n") as file:
            file.write("é€\n")
    assert nmlzip.decompress(path.read_bytes()) == b"\xe9?\r\n" * 2
    with nmlzip.open(path, "rt", encoding="latin-1") as file:
        assert list(file) == ["é?\n"] * 2


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-8-sig", "utf-16-le", "utf-8"])
@pytest.mark.parametrize("modes", [("wt", "at", "at"), ("at", "at", "at")])
@pytest.mark.parametrize("first", ["é\n", None])
def test_text_has_one_byte_order_mark_as_in_a_plain_file(path, tmp_path, encoding, modes, first):
    for opener, name in (nmlzip.open, path), (open, tmp_path / "plain"):
        for mode, line in zip(modes, (first, "two\n", "three\n"), strict=True):
            with opener(name, mode, encoding=encoding) as file:
                file.writelines([line] if line else [])
    assert nmlzip.decompress(path.read_bytes()) == (tmp_path / "plain").read_bytes()


def test_a_text_writer_tells_but_does_not_seek_and_can_be_detached(path):
    file = nmlzip.open(path, "wt", encoding="utf-8")
    file.write("é")
    assert (file.tell(), file.seekable(), file.buffer.seekable()) == (2, False, False)
    with file.detach() as binary:
        del file
        binary.write(b"!")
    assert path.read_bytes() == nmlzip.compress("é!".encode())


@pytest.mark.parametrize("source", [io.BytesIO, OnlyRead])
def test_every_way_to_read(source):
    file, target = nmlzip.open(source(nmlzip.compress(DATA))), np.empty(3, np.int32)
    assert file.seekable() == (source is io.BytesIO)
    assert DATA.startswith(file.peek() or b"nothing")
    assert (file.read(0), file.read(BLOCK + 1), file.read1(2)) == (b"", DATA[: BLOCK + 1], DATA[BLOCK + 1 :][:2])
    assert (file.readinto(target), target.tobytes()) == (12, DATA[BLOCK + 3 :][:12])
    assert file.tell() == BLOCK + 15
    assert [file.readline(), *file] == DATA[BLOCK + 15 :].splitlines(keepends=True)
    assert (file.read(), file.read(None), file.peek()) == (b"", b"", b"")


@pytest.mark.parametrize("threads", [1, 3])
def test_seeking_agrees_with_a_plain_file(threads):
    stream = nmlzip.compress(DATA) + nmlzip.compress(b"") + bytes(13) + nmlzip.compress(b"tail") + bytes(3)
    file, plain, chance = nmlzip.open(io.BytesIO(stream), threads=threads), DATA + b"tail", random.Random(2)
    for _ in range(300):
        target = chance.choice([chance.randrange(-99, len(plain) + 99), BLOCK * chance.randrange(22), len(plain)])
        whence, size = chance.randrange(3), chance.choice([0, 1, 3 * BLOCK])
        position = file.seek(target - (0, file.tell(), len(plain))[whence], whence)
        assert position == file.tell() == min(max(target, 0), len(plain))
        assert file.read(size) == plain[position : position + size]


def test_reading_from_the_middle_decodes_one_block_and_skips_the_rest(toy):
    class Counting(io.BytesIO):
        count = 0

        def read(self, size):
            self.count += len(data := super().read(size))
            return data

    file = nmlzip.open(source := Counting(stream := nmlzip.compress(DATA)))
    assert file.seek(0, io.SEEK_END) == len(DATA)
    file.seek(10 * BLOCK + 5)
    assert (file.read(100), toy.decoded) == (DATA[10 * BLOCK + 5 :][:100], 1)
    assert source.count < len(stream) / 4


def decoded_by_visits(toy, blocks, **options):
    """How many blocks it takes to read a little of each of these in turn."""
    data = text(1 << 17) * 8  # a block outlasts the file object's own buffer
    with nmlzip.open(io.BytesIO(nmlzip.compress(data, block_size=1 << 17, level=1)), **options) as file:
        for block in blocks:
            file.seek(start := (block << 17) + 9)
            assert file.read(50) == data[start : start + 50]
    return toy.decoded


def test_a_reader_that_has_gone_back_keeps_its_last_few_blocks(toy):
    assert decoded_by_visits(toy, [3, 0, 2, 1] * 10) == 4


def test_a_reader_that_only_goes_on_keeps_none(toy):
    assert decoded_by_visits(toy, [0, 1, 2, 1]) == 4


def test_kept_blocks_are_few(toy):
    assert decoded_by_visits(toy, [*range(7, -1, -1), 7]) == 9


def test_kept_blocks_stay_within_the_memory_limit(toy):
    assert decoded_by_visits(toy, [1, 0] * 3, memlimit=TABLES + (7 << 16)) == 6


@pytest.mark.parametrize("threads", [1, 2])
def test_a_short_read_decodes_at_most_one_block_ahead_per_thread(toy, threads):
    with nmlzip.open(io.BytesIO(nmlzip.compress(DATA)), threads=threads) as file:
        file.read(1)
    assert toy.decoded <= 1 + threads


def test_what_a_mode_or_source_cannot_do_is_unsupported():
    writer, reader = nmlzip.open(io.BytesIO(), "w"), nmlzip.open(OnlyRead(nmlzip.compress(DATA)))
    calls = [writer.read, writer.fileno, lambda: writer.seek(0), reader.fileno, lambda: reader.seek(1)]
    for call in *calls, lambda: reader.write(b""):
        with pytest.raises(io.UnsupportedOperation):
            call()
    for file in writer, reader:
        file.close()
        for call in file.read, file.tell, file.flush, file.readable, lambda file=file: file.write(b""):
            with pytest.raises(ValueError, match="closed"):
                call()


def test_close_may_be_repeated(path):
    file = nmlzip.open(path, "w")
    assert file.write(np.frombuffer(DATA, np.int64)) == file.tell() == len(DATA)
    file.close()
    file.close()
    assert path.read_bytes() == nmlzip.compress(DATA)


def test_short_and_long_writes_keep_their_order(path):
    with nmlzip.open(path, "w") as file:
        file.writelines([b"a", bytearray(b"b"), *DATA.splitlines(keepends=True), DATA, b"c"])
        assert file.tell() == 2 * len(DATA) + 3
    assert path.read_bytes() == nmlzip.compress(b"ab" + DATA * 2 + b"c")


def test_after_a_failed_write_the_file_reads_as_cut():
    class FullOnce(io.BytesIO):
        is_full = False

        def write(self, data):
            if self.is_full:
                self.is_full = False
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    file = nmlzip.open(sink := FullOnce(), "w")
    file.write(DATA)
    sink.is_full = True
    for data in DATA, DATA, b"short":
        with pytest.raises(OSError, match="No space"):
            file.write(data)
    with pytest.raises(OSError, match="No space"):
        file.flush()
    file.close()
    with pytest.raises(nmlzip.NMLZipError, match="cut short"):
        nmlzip.decompress(sink.getvalue())


def test_a_failed_reader_keeps_failing():
    stream = nmlzip.compress(DATA)
    file = nmlzip.open(io.BytesIO(flipped(stream, 4 * len(stream))))
    file.read(10)
    for call in file.read, file.read, file.readline, lambda: file.seek(0):
        with pytest.raises(nmlzip.NMLZipError, match="damaged"):
            call()


@pytest.mark.parametrize(("writing", "reading"), [("w", "r"), ("w|", "r|"), ("w", "r|*")])
def test_tarfile(path, writing, reading):
    member = tarfile.TarInfo("member")
    member.size = len(DATA)
    with nmlzip.open(path, "w") as file, tarfile.open(fileobj=file, mode=writing) as archive:
        archive.addfile(member, io.BytesIO(DATA))
    with nmlzip.open(path) as file, tarfile.open(fileobj=file, mode=reading) as archive:
        assert archive.extractfile(archive.next()).read() == DATA


@pytest.mark.parametrize("mode", ["b", "t"])
def test_pandas(path, mode):
    table = pd.DataFrame({"n": range(999), "word": "é"})
    with nmlzip.open(path, "w" + mode) as file:
        table.to_csv(file, index=False)
    with nmlzip.open(path, "r" + mode) as file:
        pd.testing.assert_frame_equal(pd.read_csv(file), table)


def test_pickle_and_numpy(path):
    values = np.asfortranarray(np.arange(20_000.0).reshape(100, -1))
    with nmlzip.open(path, "w") as file:
        np.save(file, values)
        pickle.dump(values, file, protocol=5)
    with nmlzip.open(path) as file:
        assert np.array_equal(np.load(file), values)
        assert np.array_equal(pickle.load(file), values)
        with pytest.raises(EOFError):
            pickle.load(file)


def test_pickle_writes_a_fortran_order_buffer_as_dumps_does(path):
    buffer = pickle.PickleBuffer(np.asfortranarray(np.arange(20_000.0).reshape(100, -1)))
    with nmlzip.open(path, "w") as file:
        pickle.dump(buffer, file, protocol=5)
    with nmlzip.open(path) as file:
        assert pickle.load(file) == pickle.loads(pickle.dumps(buffer, protocol=5))


def test_a_forgotten_writer_is_finished_with_a_warning(path):
    with pytest.warns(ResourceWarning, match="unclosed"):
        nmlzip.open(path, "w", threads=2).write(DATA)
    assert path.read_bytes() == nmlzip.compress(DATA)


def test_a_forgotten_text_writer_in_a_cycle_keeps_its_last_text(path):
    cycle = [nmlzip.open(path, "wt", encoding="utf-8")]
    cycle.append(cycle)
    cycle[0].write("last words")
    del cycle
    with pytest.warns(ResourceWarning, match="unclosed"):
        gc.collect()
    assert path.read_bytes() == nmlzip.compress(b"last words")


def test_closing_or_dropping_frees_threads_and_buffers_without_the_collector():
    stream, before = nmlzip.compress(DATA), own_threads()
    gc.disable()
    try:
        nmlzip.Compressor(threads=2).compress(DATA)
        nmlzip.Decompressor(threads=2).decompress(stream, 1)
        nmlzip.open(io.BytesIO(stream), threads=2).read(1)
        with nmlzip.open(source := io.BytesIO(stream), threads=2) as file:
            file.read(1)
        source = weakref.ref(source)
        assert source() is None
        for thread in own_threads() - before:
            thread.join(30)
            assert not thread.is_alive()
    finally:
        gc.enable()
