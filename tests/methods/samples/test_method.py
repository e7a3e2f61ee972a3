import tracemalloc
from contextlib import suppress

import numpy as np
import pytest

from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.detect.samples.encoding import samples_memory
from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.methods.samples.method import METHOD
from nmlzip.methods.shared.geometry import Grid, SampleRange, SampleType
from nmlzip.methods.shared.samples import BATCH_SAMPLES
from nmlzip.mix.levels import LEVELS
from nmlzip.mix.sample_recipes import encode_range
from tests.arrays import as_bytes
from tests.methods.samples.sources import autoregressive, gaussian_bits, landscape, range_of, round_trip

TRIED_LEVELS = 1, 6, 9
TYPES = [
    SampleType(kind, width, is_big_endian)
    for kind, widths in {"i": range(1, 9), "u": range(1, 9), "f": (2, 4, 8)}.items()
    for width in widths
    for is_big_endian in (False, True)
]
GRIDS = Grid(), Grid(2), Grid(32), Grid(1, 2), Grid(3, 5), Grid(1, 2, 2), Grid(1, 20, 3), Grid(2, 300, 400)


@pytest.mark.parametrize("sample", TYPES, ids=repr)
def test_any_bytes_survive_any_layout(sample):
    random = np.random.default_rng(TYPES.index(sample))
    for case, grid in enumerate(GRIDS):
        for size in 1, 9, int(random.integers(10, 3000)):
            alphabet = [np.arange(256), [0, 255], [0, 0, 0, 0, 0, 0, 0, 127, 128, 255]][random.integers(3)]
            data = random.choice(alphabet, size).astype(np.uint8)
            round_trip(data, TRIED_LEVELS[case % 3], SampleRange(0, size, sample, grid, True))


@pytest.mark.parametrize("dtype", ["<f2", ">f4", "<f4", "<f8"])
@pytest.mark.parametrize("decimals", [None, 0, 2])
def test_floats_keep_every_bit(dtype, decimals):
    field = landscape(40, 50) * 60 - 30
    array = (field if decimals is None else field.round(decimals)).astype(dtype)
    limits = np.finfo(dtype)
    array[3, :9] = -0.0, 0.0, np.inf, -np.inf, np.nan, limits.max, limits.min, limits.smallest_subnormal, -limits.tiny
    bits = array.view(dtype.replace("f", "u"))
    bits[5, :4] = bits[3, 2] + 1, bits[3, 3] + 77, bits[3, 4] + 5, np.iinfo(bits.dtype).max  # NaNs of every sort
    for level in TRIED_LEVELS:
        round_trip(array, level)


@pytest.mark.parametrize("magnitude", [1e-320, 1e-300, 1e-20, 1e20, 1e308])
def test_floats_of_any_magnitude(magnitude):
    round_trip((landscape(30, 30) - 0.5) * magnitude)


@pytest.mark.parametrize("dtype", ["<i8", ">u8", "<i4", "u1"])
def test_integers_at_their_limits(dtype):
    limits = np.iinfo(dtype)
    values = np.array([limits.min, limits.min + 1, limits.max - 1, limits.max, limits.max // 2, 0], dtype)
    for level in TRIED_LEVELS:
        round_trip(np.random.default_rng(level).choice(values, 30), level)
        round_trip(np.append(values, np.repeat(values, 100)).astype(dtype), level)


@pytest.mark.parametrize("level", TRIED_LEVELS)
@pytest.mark.parametrize("noise", [2, 300, 100_000])
def test_a_known_source_costs_about_its_entropy(level, noise):
    samples = autoregressive(BATCH_SAMPLES + 1000, [1.6, -0.9], noise).astype("<i4")
    assert 0 < 8 * round_trip(samples, level) / len(samples) - gaussian_bits(noise) < 0.2


def test_one_channel_predicts_another():
    left = autoregressive(20_000, [0.5], 1000)
    right = left // 2 + autoregressive(20_000, [], 3, seed=1)
    bits = 8 * round_trip(np.stack([left, right], axis=1).astype("<i2")) / len(left)
    assert bits < gaussian_bits(1000) + gaussian_bits(3) + 0.4


@pytest.mark.parametrize("shape", [(200, 200), (30, 40, 50)])
def test_rows_and_planes_predict(shape):
    array = np.random.default_rng(0).normal(0, 4, shape).round()
    for axis in range(len(shape)):
        array = array.cumsum(axis)
    assert 8 * round_trip(array.astype("<i4")) / array.size < gaussian_bits(4) + 1


@pytest.mark.parametrize(
    "disguise",
    [
        lambda whole: (whole * 256).astype("<i4"),
        lambda whole: (whole * 10 + 3).astype(">u8"),
        lambda whole: (whole / 32768).astype("<f4"),
        lambda whole: whole / 100,
        lambda whole: whole * 0.01,
        lambda whole: (whole * 0.0371 - 9).astype("<f4"),
        lambda whole: (whole * 2.7).astype("<i2"),
    ],
    ids=["wasted bits", "steps", "float audio", "decimals", "near decimals", "scaled", "stretched"],
)
def test_integers_in_disguise_cost_little_more(disguise):
    whole = (landscape(200, 200) * 1000).astype("<i4")
    assert round_trip(disguise(whole)) < 1.15 * round_trip(whole)


@pytest.mark.parametrize(("dtype", "fill"), [("<f4", np.nan), (">f4", -1e34), ("<i2", -32768)])
def test_missing_data_costs_little(dtype, fill):
    array = (landscape(150, 150) * 1000).astype(dtype)
    whole = round_trip(array)
    array[landscape(150, 150, seed=5) > np.median(landscape(150, 150, seed=5))] = fill
    assert round_trip(array) < 0.65 * whole


@pytest.mark.parametrize("shape", [(1 << 20,), (1 << 19, 2), (1024, 1024), (64, 128, 128)])
def test_silence_is_nearly_free(shape):
    assert round_trip(np.full(shape, 7, "<i2")) < 100


def test_each_level_is_smaller():
    picture = (abs(np.sin(landscape(400, 400) * 60)) * 255).astype("u1")
    fast, usual, best = (round_trip(picture, level) for level in TRIED_LEVELS)
    assert fast > usual > best


def test_the_meter_accounts_for_the_payload():
    array = (landscape(100, 100) * 1e3).astype("<f4")
    meter = Meter(np.zeros(array.nbytes))
    payload_bits = 8 * len(encode_range(as_bytes(array), range_of(array), LEVELS[6].sampling, meter).payload)
    assert meter.ideal_bits <= payload_bits <= meter.ideal_bits + meter.overhead_bound(payload_bits)
    assert meter.costs[::4].sum() == pytest.approx(meter.ideal_bits)


def test_memory_stays_within_what_is_stated():
    array = (landscape(3, 400, 500) * 99).round(1).astype("<f4")
    round_trip(array[:, :9])
    tracemalloc.start()
    coded = encode_range(as_bytes(array), range_of(array), LEVELS[1].sampling)
    encoding = tracemalloc.get_traced_memory()[1]
    tracemalloc.reset_peak()
    METHOD.decode(Reader(coded.recipe + coded.payload), array.nbytes)
    decoding = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert encoding < samples_memory(array.nbytes)
    assert decoding < METHOD.memory(Reader(coded.recipe[:16]), array.nbytes)
    assert METHOD.describe(Reader(coded.recipe[:16])) == "array:<f4,400,500"


@pytest.mark.parametrize(
    "array",
    [
        (landscape(12, 20, 3) * 255).astype("u1"),
        landscape(4, 9, 10).astype("<f4"),
        landscape(500).round(2) * 0.3,
        (landscape(400) * 1e4).round() * 0.001,
    ],
    ids=["steps", "floats", "palette", "fractions"],
)
def test_a_damaged_body_is_refused_or_gives_the_stated_size(array):
    coded, random = encode_range(as_bytes(array), range_of(array), LEVELS[9].sampling), np.random.default_rng(0)
    body = coded.recipe + coded.payload
    for at in [*range(len(coded.recipe))] * 4 + [*range(len(coded.recipe), len(body), 16)]:
        damaged = body[:at] + random.bytes(1) + body[at + 1 :]
        with suppress(DamagedError, UnsupportedError):
            assert len(METHOD.decode(Reader(damaged), array.nbytes)) == array.nbytes
    for length in range(len(coded.recipe) + 4):
        with pytest.raises(DamagedError):
            METHOD.decode(Reader(body[:length]), array.nbytes)
