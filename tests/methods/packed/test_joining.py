import random
import zlib

import numpy as np
import pytest

from nmlzip.coding import watch
from nmlzip.coding.fields import varint
from nmlzip.detect.packed.unpacking import unpack
from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.methods.packed.deflate.coding import Deflate, Guide
from nmlzip.methods.packed.deflate.state import Matcher
from nmlzip.methods.packed.layers import Streams, join, join_prefix, split
from nmlzip.methods.packed.spans import CodingId, Layer
from tests.arrays import as_bytes
from tests.methods.packed.containers import deflated, odd_stream, samples, text, zipped
from tests.methods.packed.fuzzing import fuzz
from tests.methods.packed.plain_join import plain_join
from tests.safety.elsewhere import CHECKED, call_with
from tests.sources import noise

ROOM = 1 << 24
SAMPLES = pytest.mark.parametrize("name", samples())


def split_stream(stream, plain, matcher=Matcher()):  # noqa: B008
    parameters = np.array([[*Deflate.usual[:3], *matcher]])
    layer = Layer(CodingId.DEFLATE, np.array([[0, len(stream)]]), parameters, Guide({0: len(plain)}))
    streams = split(as_bytes(stream), layer).streams
    assert streams.plain.tobytes() == plain
    return streams


@SAMPLES
def test_the_specification_gives_the_original(name):
    assert plain_join(*unpack(as_bytes(samples()[name])).streams) == samples()[name]


@pytest.mark.parametrize("seed", range(24))
def test_any_matcher_suits_any_stream_and_follows_the_specification(seed):
    pick = random.Random(seed).choice
    matcher = Matcher(
        seed % 5,
        pick([3, 8, 15, 17]),
        pick([1, 40, 250, 32506, 32769]),
        pick([0, 1]),
        *(pick(values) for values in ([0, 1, 5, 4096], [0, 4, 7, 258], [0, 5, 258], [4, 258], [3, 4, 6], [30, 4096])),
        *(pick(values) for values in ([0, 0, 0, 1, 5], [0, 1, 2], [0, 1], [0, 1])),
    )
    plain = text(2500, seed)
    stream, plain = odd_stream(seed) if seed % 2 else (deflated(plain, -1, -15, flush=2, step=900), plain)
    assert plain_join(*split_stream(stream, plain, matcher)) == stream


def test_trees_that_are_too_deep_are_predicted_as_the_specification_says():
    counts = [1, 2]
    while len(counts) < 18:
        counts.append(counts[-1] + counts[-2] + 1)
    plain = b"".join(bytes([byte]) * count for byte, count in enumerate(counts))
    stream = deflated(plain, 6, -15, 9, zlib.Z_HUFFMAN_ONLY)
    streams = split_stream(stream, plain, Matcher(depth=0))
    assert len(streams.notes) <= 16
    assert plain_join(*streams) == stream


def test_a_block_may_be_longer_than_a_batch():
    stream, plain = odd_stream(7, blocks=1, most_tokens=70_000)
    assert len(plain) > 70_000
    assert join(split_stream(stream, plain), len(stream), ROOM).tobytes() == stream


def test_a_span_that_does_not_come_back_is_left_alone():
    good, bad = b"aGVsbG8sIHdvcmxk", b"aGVsbG8s*HdvcmxkX"
    data = as_bytes(b" ".join([good, bad, good, good]))
    layer = Layer(CodingId.BASE64, np.array([[0, 16], [17, 34], [35, 51], [52, 68]]), np.zeros((4, 6), np.int64))
    result = split(data, layer)
    assert result.streams.plain.tobytes() == b"hello, world " + bad + b" hello, world hello, world"
    assert result.kept.tolist() == [0, 2, 3]
    assert result.contents.tolist() == [[0, 12], [31, 43], [44, 56]]


@pytest.mark.parametrize("size", [2999, 3001])
def test_a_stream_of_another_size_is_left_alone(size):
    stream = as_bytes(deflated(text(3000), wbits=-15))
    layer = Layer(CodingId.DEFLATE, np.array([[0, len(stream)]]), np.array([Deflate.usual]), Guide({0: size}))
    assert split(stream, layer).streams.table == b""


@SAMPLES
def test_the_start_of_plain_gives_the_start_of_the_original(name):
    data = samples()[name]
    streams, sizes = unpack(as_bytes(data)).streams, []
    for stop in [*range(0, len(streams.plain), 37), len(streams.plain)]:
        start = join_prefix(streams._replace(plain=streams.plain[:stop]), len(data), ROOM).tobytes()
        assert data.startswith(start)
        sizes.append(len(start))
    assert sizes[-1] == len(data)


@pytest.mark.parametrize(
    "pack", [deflated, lambda data: zipped([data[at : at + 9000] for at in range(0, 900_000, 9000)])]
)
def test_half_of_plain_gives_nearly_half_of_a_long_file(pack):
    data = pack(text(100_000) * 9)
    streams = unpack(as_bytes(data)).streams
    assert len(join_prefix(streams._replace(plain=streams.plain[:450_000]), len(data), ROOM)) > 0.4 * len(data)


def forged(*numbers, plain=b"x" * 30, notes=b""):
    return Streams(as_bytes(plain), b"".join(map(varint, numbers)), notes)


@pytest.mark.parametrize(
    ("streams", "error", "message"),
    [
        (forged(7, 30, 0, 1, 0, 0, 0, 30), UnsupportedError, "coding of packed spans 7"),
        (forged(2, 30, 0, 1, 1, 0, 2, 0, 30), UnsupportedError, "a setting"),
        (forged(2, 30, 0, 1, 0, 0, 0), DamagedError, "ends inside a layer"),
        (forged(2, 30, 0, 1, 2, 0, 0, 0, 30), DamagedError, "parameters that its coding lacks"),
        (forged(2, 30, 0, 1, 0, 0, 1, 30), DamagedError, "outside its block"),
        (forged(2, ROOM + 1, 0, 1, 0, 0, 0, 30), DamagedError, "larger than its block declares"),
        (forged(2, 30, 0, 1, 0, 0, 0, 30, notes=b"more"), DamagedError, "not of the sizes"),
        (forged(2, 30, 0, 1, 0, 0, 0, 30), DamagedError, "more bytes"),
        (forged(2, 30, 0, 1, 0, 0, 0, 1), DamagedError, "fewer bytes"),
        (forged(2, 30, 0, 1, 0, 0, 0, 10, plain=b"\xff" * 30), DamagedError, "not UTF-8"),
        (forged(*[2, 30, 0, 1, 0, 0, 0, 0] * 33), DamagedError, "too many layers"),
        (forged(3, 30, 0, 1, 1, 0, 8192, 0, 30), DamagedError, "no chunk length"),
        (forged(4, 30, 0, 1, 1, 0, 6, 0, 30), DamagedError, "whole rows"),
        (forged(0, 30, 0, 1, 2, 0, 31, 0, 30), DamagedError, "impossible opening"),
    ],
)
def test_forged_tables_are_refused(streams, error, message):
    with pytest.raises(error, match=message):
        join(streams, 40, ROOM)


def test_notes_cannot_make_more_than_the_stated_size():
    streams = unpack(as_bytes(data := deflated(noise(2_000_000)))).streams
    with pytest.raises(DamagedError, match="contradict"):
        join(streams, len(data) // 4, ROOM)


def test_long_work_can_be_interrupted():
    class Counting(watch.Watcher):
        checks = done = 0

        def check(self):
            self.checks += 1

        def advance(self, count):
            self.done += count

    data = deflated(np.random.default_rng(0).choice(as_bytes(b"ab"), 200_000).tobytes(), 9)
    streams = unpack(as_bytes(data)).streams
    with watch.watching(watcher := Counting()):
        join(streams, len(data), ROOM)
    assert watcher.checks > 3
    assert watcher.done == 0


def test_damage_never_reads_or_writes_out_of_bounds():
    assert call_with(CHECKED, fuzz, 1, 15) > 100
