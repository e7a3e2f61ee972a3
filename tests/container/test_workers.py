import io
import os
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import nmlzip
from nmlzip.api import compress_stream, decompress_stream
from nmlzip.coding import watch
from nmlzip.errors import LimitError
from tests.toy_model import BLOCK, TABLES, frames_of, own_threads, text

pytestmark = pytest.mark.usefixtures("toy")
DATA = text(12 * BLOCK + 5)
PATIENCE = 30


def test_threads_and_executors_give_the_same_bytes():
    stream, before = nmlzip.compress(DATA), own_threads()
    with ThreadPoolExecutor(2) as executor:
        for means in {"threads": 0}, {"threads": 3}, {"executor": executor}, {"executor": executor, "threads": 5}:
            assert nmlzip.compress(DATA, **means) == stream
            assert nmlzip.decompress(stream, **means) == DATA
    assert own_threads() <= before


def test_blocks_really_run_at_once(toy):
    barrier = threading.Barrier(3)
    toy.during_block = lambda: barrier.wait(PATIENCE)
    data = text(6 * BLOCK)
    assert nmlzip.decompress(nmlzip.compress(data, threads=3), threads=3) == data


def test_one_thread_or_a_small_file_starts_no_thread(toy):
    threads = set()
    toy.during_block = lambda: threads.add(threading.current_thread())
    nmlzip.decompress(nmlzip.compress(DATA))
    nmlzip.decompress(nmlzip.compress(b"small", threads=4), threads=4)
    assert threads == {threading.current_thread()}


def refuse_to_start(thread):
    raise RuntimeError("can't start new thread")


def test_a_system_that_refuses_threads_is_no_error(monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", refuse_to_start)
    assert nmlzip.decompress(nmlzip.compress(DATA, threads=2), threads=2) == DATA


def test_blocks_do_not_pile_up_in_a_pool_that_has_no_thread(toy, monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", refuse_to_start)
    blocks, alive = [], []

    def note_blocks():
        blocks.append(weakref.ref(toy.encoded.pop()[0].data))
        alive.append(sum(block() is not None for block in blocks))

    toy.during_block = note_blocks
    nmlzip.compress(DATA, threads=2)
    assert len(alive) == 13 and max(alive) <= 3


def test_memory_cuts_threads_first_and_then_refuses(toy):
    running, overlaps = threading.Lock(), []

    def note_overlap():
        overlaps.append(running.locked())
        with running:
            time.sleep(0.002)

    stream = nmlzip.compress(DATA)
    toy.during_block = note_overlap
    assert nmlzip.compress(DATA, threads=4, memlimit=TABLES * 3 // 2) == stream
    assert nmlzip.decompress(stream, threads=4, memlimit=TABLES * 3 // 2) == DATA
    for code, data in (nmlzip.compress, DATA), (nmlzip.decompress, stream):
        with pytest.raises(LimitError, match="needs 2 MiB"):
            code(data, threads=4, memlimit=TABLES)
    assert overlaps == [False] * 26


def test_memory_that_the_system_refuses_is_a_limit_error(toy):
    toy.during_block = lambda: bytearray(1 << 62)
    with pytest.raises(LimitError, match="refused"):
        nmlzip.compress(DATA)


def test_blocks_in_flight_stay_bounded(toy):
    written, ahead = [], []

    class Sink:
        def write(self, data):
            written.append(data)
            time.sleep(0.001)
            ahead.append(len(toy.encoded) - len(written) // 2)

    with ThreadPoolExecutor(2) as executor:
        compress_stream(io.BytesIO(DATA), Sink(), executor=executor)
    assert max(ahead) <= 3


def test_a_failure_stops_the_other_threads(toy):
    other_started, overran, before = threading.Event(), [], own_threads()

    def finish_first_block_only(block, options, encode=toy.encode):
        if block.offset == 0:
            other_started.wait(PATIENCE)
            return encode(block, options)
        other_started.set()
        for _ in range(100 * PATIENCE):
            watch.current().check()
            time.sleep(0.01)
        overran.append(True)

    class Full:
        def write(self, data):
            raise OSError("disk full")

    toy.encode = finish_first_block_only
    with pytest.raises(OSError, match="disk full"):
        compress_stream(io.BytesIO(DATA), Full(), threads=2)
    assert not overran
    assert own_threads() <= before


@pytest.mark.parametrize("threads", [1, 2])
def test_progress_moves_within_blocks_and_adds_up_to_the_source(threads):
    steps = []

    class Progress(watch.Watcher):
        advance = steps.append

    stream = nmlzip.compress(DATA, threads=threads, progress=Progress())
    assert (sum(steps), max(steps)) == (len(DATA), BLOCK // 2)
    steps.clear()
    nmlzip.decompress(stream, threads=threads, progress=Progress())
    assert sum(steps) == len(stream)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("blocking", [True, False])
def test_a_pipes_blocks_do_not_wait_for_later_input(threads, blocking):
    stream, (reader, writer) = b"".join(frames := frames_of(DATA)), os.pipe()
    os.set_blocking(reader, blocking)
    pause, blocks, arrived = len(frames[0]) + len(frames[1]) // 2, [], threading.Event()

    class Sink:
        def write(self, data):
            blocks.append(bytes(data))
            arrived.set()

    with open(reader, "rb") as source, ThreadPoolExecutor(1) as background:
        done = background.submit(decompress_stream, source, Sink(), threads=threads)
        with open(writer, "wb", buffering=0) as pipe:
            pipe.write(stream[:pause])
            assert arrived.wait(PATIENCE)
            pipe.write(stream[pause:])
        assert done.result() == (len(DATA), len(stream))
    assert b"".join(blocks) == DATA
