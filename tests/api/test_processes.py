"""What needs a process of its own, and so a real model."""

import ctypes
import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest

import nmlzip
from nmlzip.kernels.calling import _PROTOTYPE
from tests.toy_model import text

OPTIONS = {"model": "kt", "order": 0, "block_size": 1024}
DATA = text(5000)


def run(script, *arguments):
    prelude = f"import sys\nOPTIONS, DATA = {OPTIONS}, {DATA}\n"
    command = [sys.executable, "-c", prelude + script, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_importing_does_nothing():
    script = """
import os, signal, threading
def state():
    return [signal.getsignal(number) for number in signal.valid_signals()], dict(os.environ), threading.enumerate()
before = state()
import nmlzip
assert not {"numpy", "fsspec"} & sys.modules.keys()
nmlzip.open, nmlzip.theory.parametric_complexity
assert not {"numba", "llvmlite", "concurrent.futures"} & sys.modules.keys()
assert state() == before
"""
    assert run(script) == ""


def test_every_exported_name_exists():
    assert all(hasattr(nmlzip, name) and name in dir(nmlzip) for name in nmlzip.__all__)
    assert not hasattr(nmlzip, "nonsense")


def test_the_command_writes_the_same_bytes():
    command = [sys.executable, "-m", "nmlzip", "-m", "kt", "--order", "0", "--block-size", "1024"]
    assert subprocess.run(command, input=DATA, capture_output=True).stdout == nmlzip.compress(DATA, **OPTIONS)


def test_first_use_from_many_threads_and_then_a_fork(tmp_path):
    script = """
import os, nmlzip
from concurrent.futures import ThreadPoolExecutor
def round_trip(_=None):
    return nmlzip.decompress(nmlzip.compress(DATA, threads=2, **OPTIONS), threads=2) == DATA
with ThreadPoolExecutor(4) as pool:
    assert all(pool.map(round_trip, range(4)))
with nmlzip.open(sys.argv[1], "w", threads=2, **OPTIONS) as file:
    file.write(DATA)
    file.flush()
    import warnings
    warnings.simplefilter("ignore", DeprecationWarning)  # about forking beside threads, which is the point
    if not (child := os.fork()):
        sys.exit(not round_trip())
    assert os.waitpid(child, 0)[1] == 0
assert nmlzip.open(sys.argv[1]).read() == DATA
"""
    run(script, tmp_path / "a.nml")


FORKING = """
import io, os, signal, threading, warnings, nmlzip
warnings.simplefilter("ignore", DeprecationWarning)  # about forking beside threads
def in_child(*calls):
    "Print whether each call raises in a child, which then leaves as Python does."
    if not (child := os.fork()):
        signal.alarm(60)
        for call in calls:
            try:
                call()
                print("returns", end=" ", flush=True)
            except nmlzip.NMLZipError as error:
                print("raises" if "fork" in str(error) else error, end=" ", flush=True)
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0
"""


@pytest.mark.parametrize("mode", ["wb", "wt", "at"])
def test_an_inherited_writer_raises_and_an_unused_one_writes_nothing(tmp_path, mode):
    script = """
record = DATA if "b" in sys.argv[2] else DATA.decode()
with nmlzip.open(sys.argv[1], sys.argv[2], threads=2, **OPTIONS) as file:
    in_child(lambda: file.write(record[:9]), file.flush, file.close)
    in_child(file.close)
    file.write(record)
    in_child()
    in_child(file.close)
    file.write(record)
"""
    assert run(FORKING + script, path := tmp_path / "a.nml", mode) == "raises raises raises returns raises "
    assert path.read_bytes() == nmlzip.compress(DATA * 2, **OPTIONS)


def test_inherited_readers_and_coders_raise_even_if_a_thread_was_using_them():
    script = """
stream, entered, go_on = nmlzip.compress(DATA, **OPTIONS), threading.Event(), threading.Event()
class Slow(io.BytesIO):
    def read(self, size):
        entered.set()
        go_on.wait()
        return super().read(size)
reader, busy = nmlzip.open(io.BytesIO(stream), threads=2), nmlzip.open(Slow(stream))
compressor, decompressor = nmlzip.Compressor(threads=2, **OPTIONS), nmlzip.Decompressor(threads=2)
start, packed, first = reader.read(1), compressor.compress(DATA), decompressor.decompress(stream, 1)
(thread := threading.Thread(target=busy.read)).start()
entered.wait()
in_child(reader.read, busy.read, compressor.flush, lambda: decompressor.decompress(b""), reader.close)
go_on.set()
assert start + reader.read() == first + decompressor.decompress(b"") == DATA and packed + compressor.flush() == stream
"""
    assert run(FORKING + script) == "raises raises raises raises returns "


def test_a_pool_of_spawned_processes_gives_the_same_bytes():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        stream = nmlzip.compress(DATA, executor=executor, **OPTIONS)
        assert stream == nmlzip.compress(DATA, **OPTIONS)
        assert nmlzip.decompress(stream, executor=executor) == DATA
        with pytest.raises(nmlzip.NMLZipError, match="damaged"):
            nmlzip.decompress(stream[:40] + b"oops" + stream[44:], executor=executor)


def test_writers_left_open_at_exit_are_finished(tmp_path):
    script = """
import nmlzip
binary = nmlzip.open(sys.argv[1], "w", threads=2, **OPTIONS)
text = nmlzip.open(sys.argv[2], "wt", threads=2, **OPTIONS)
binary.write(DATA)
text.write(DATA.decode())
"""
    run(script, *(paths := [tmp_path / "binary.nml", tmp_path / "text.nml"]))
    assert [nmlzip.decompress(path.read_bytes()) for path in paths] == [DATA, DATA]


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_interrupts_a_block_and_leaves_the_module_usable(threads):
    script = """
import contextlib, os, signal, time, nmlzip
from nmlzip.coding import watch
class Interrupt(watch.Watcher):
    done = 0
    def advance(self, count):
        before, self.done = self.done, self.done + count
        if not before:
            os.kill(os.getpid(), signal.SIGINT)
            with contextlib.suppress(Exception):  # wait until the main thread has given the block up
                while True:
                    watch.current().check()
                    time.sleep(0.001)
signal.signal(signal.SIGINT, signal.default_int_handler)
size, progress = 1 << 24, Interrupt()
try:
    nmlzip.compress(bytes(size), threads=int(sys.argv[1]), progress=progress, **OPTIONS | {"block_size": size})
except KeyboardInterrupt:
    print(progress.done < size, nmlzip.decompress(nmlzip.compress(DATA, **OPTIONS)) == DATA)
"""
    assert run(script, threads) == "True True\n"


def test_kernels_release_the_gil():
    assert not _PROTOTYPE._flags_ & ctypes._FUNCFLAG_PYTHONAPI
