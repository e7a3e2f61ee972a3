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
from tests.safety.samples import MODELS, SAMPLES, Sample, archive, text, wav

FIXED_COST = 1 << 19  # the range coder's chunk and Python's small objects, which no header can change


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


class Multiples(Watcher):
    """Counts a decoder's chunks, as a measure of work that needs no clock."""

    count = 0

    def check(self):
        self.count += 1


LONG = {
    **{model: Sample(text(60_000), SAMPLES[name].options) for model, name in MODELS.items()},
    "samples": Sample(wav(40_000)[44:], {"dtype": "<i2"}),
}


@pytest.mark.parametrize("name", LONG)
def test_payload_that_runs_out_stops_its_block(name):
    sample, whole, cut = LONG[name], Multiples(), Multiples()
    (frame,) = split(sample.compress())
    assert sample.decompress(bytes(frame), progress=whole) == sample.data
    words = len(frame.body) // 4
    with pytest.raises(DamagedError):
        sample.decompress(bytes(frame.holding(frame.body[: -4 * (words - words // 8)])), progress=cut)
    assert cut.count <= 0.7 * whole.count  # a two-part code has all of its first part to read


def test_own_model_does_not_decode_zeros_for_ever():
    sample, steps = SAMPLES["own"], Multiples()
    (frame,) = split(sample.compress())
    recipe = frame.body[: len(frame.body) % 4]
    with pytest.raises(DamagedError, match="ends before"):
        sample.decompress(bytes(frame.holding(recipe).claiming(size=1 << 16)), progress=steps)
    assert steps.count < 20
