"""A header cannot make the decoder spend more than it states, or than the caller allows."""

import io
import tracemalloc
from contextlib import contextmanager

import pytest

from nmlzip.api import inspect
from nmlzip.coding.watch import Watcher
from nmlzip.errors import DamagedError, LimitError
from nmlzip.models.options import MAX_BLOCK_SIZE
from tests.cli.shell import run
from tests.safety.forging import split
from tests.safety.samples import SAMPLES, archive

FIXED_COST = 1 << 19  # the range coder's chunk and Python's small objects, which no header can change
CLAIMED = 1 << 20  # within every method's limit, and far more than any sample holds


@contextmanager
def allocating_at_most(size):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] <= size + FIXED_COST
    finally:
        tracemalloc.stop()


def claiming(name, size):
    (frame,) = split(archive(name))
    return bytes(frame.claiming(size=size))


@pytest.mark.parametrize("name", SAMPLES)
def test_listed_memory_is_enough_and_less_is_refused_before_allocating(name):
    sample, sound = SAMPLES[name], archive(name)
    memory = inspect(io.BytesIO(sound)).memory
    assert sample.decompress(sound, memlimit=memory) == sample.data
    with allocating_at_most(memory):
        sample.decompress(sound)
    with allocating_at_most(0), pytest.raises(LimitError):
        sample.decompress(sound, memlimit=memory - 1)


def test_greedy_headers_are_refused_under_caps_on_memory_and_time(tmp_path):
    for name in SAMPLES:
        for size in MAX_BLOCK_SIZE, MAX_BLOCK_SIZE + 1, 1 << 62:
            (tmp_path / f"{name} {size}.nml").write_bytes(claiming(name, size))
    caps = """
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import resource
resource.setrlimit(resource.RLIMIT_DATA, (128 << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (5,) * 2)
"""
    result = run("-rt", "-T1", "--memory=32M", tmp_path, prelude=caps)
    assert (result.status, result.err.count("\n")) == (1, 3 * len(SAMPLES))
    assert not any(words in result.err for words in ("system refused", "out of memory", "internal error"))


class Steps(Watcher):
    """Stops a decoder that has gone on for far longer than its payload can last."""

    count = 0

    def check(self):
        self.count += 1
        assert self.count < 64


@pytest.mark.parametrize("name", SAMPLES)
def test_payload_that_runs_out_stops_its_block(name):
    with pytest.raises(DamagedError, match=r"^(?!.*checksum)"):
        SAMPLES[name].decompress(claiming(name, CLAIMED), progress=Steps())
