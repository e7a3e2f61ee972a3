import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import nmlzip
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.exact.ar.method import WITH_INTERCEPT, Recipe, encode_autoregression
from nmlzip.exact.ar.model import MODEL
from nmlzip.methods.registry import MethodId, method
from nmlzip.methods.shared.geometry import Grid, SampleRange, SampleType
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options
from nmlzip.models.registry import settle
from nmlzip.theory.autoregression import lengths_by_order
from tests.arrays import as_bytes
from tests.methods.samples.sources import autoregressive, gaussian_bits

REFERENCE = json.loads((Path(__file__).parents[2] / "reference-values.json").read_text())
REFERENCE = REFERENCE["autoregression_lambda_1_S0_1"]


def account(samples, order=None, costs=None):
    """The account of an array, after checking that it decodes and that `encode` agrees."""
    block = Block(as_bytes(samples))
    options = settle(Options("ar", order=order, dtype=samples.dtype.str, shape=samples.shape))
    result = MODEL.account(block, options, costs)
    coded = result.coded
    assert MODEL.encode(block, options) == coded
    assert (
        method(coded.method).decode(Reader(coded.recipe + coded.payload), samples.nbytes).tobytes() == samples.tobytes()
    )
    return result


def bits_per_sample(result):
    return 8 * len(result.coded.payload) / result.details["samples"]


def slow_bits(samples, order, low, high, origin, unit):
    """Each sample's ideal length, from a fresh ridge regression and SciPy's t distribution."""
    samples, low, high = samples - origin, low - origin, high - origin
    padded = np.append(np.zeros(order), samples)
    pasts = np.array([[8 * unit, *padded[at : at + order]] for at in range(len(samples))])
    for at, sample in enumerate(samples):
        rows, targets = pasts[:at], padded[order:][:at]
        inverse = np.linalg.inv(unit**2 * np.eye(order + 1) + rows.T @ rows)
        fit = inverse @ rows.T @ targets
        squares = unit**2 * (1 + fit @ fit) + ((targets - rows @ fit) ** 2).sum()
        scale = np.sqrt(squares * (1 + pasts[at] @ inverse @ pasts[at]) / (at + 1))
        edges = np.array([-np.inf if sample == low else sample - 0.5, np.inf if sample == high else sample + 0.5])
        tails = stats.t.sf((edges - fit @ pasts[at]) / scale * (1 if sample > fit @ pasts[at] else -1), at + 1)
        yield -np.log2(abs(tails[0] - tails[1]))


@pytest.mark.parametrize("row", REFERENCE["by_order"], ids=lambda row: str(row["order"]))
def test_reference_values(row):
    """They are for a regression with no intercept and a unit of 1, as in method 8."""
    samples, order, meter, sample = np.array(REFERENCE["samples"], "<i2"), row["order"], Meter(), SampleType("i", 2)
    located = SampleRange(0, samples.nbytes, sample, Grid(), True)
    encode_autoregression(as_bytes(samples), located, Recipe(order, sample, 1), meter)
    assert meter.ideal_bits == pytest.approx(row["discretised_bits"], abs=1e-7)
    columns = np.array([np.append(np.zeros(lag), samples[: len(samples) - lag]) for lag in (1, 2, 3, 0)])
    density, reference = lengths_by_order(columns @ columns.T, len(samples))
    assert (density[order], reference[order]) == pytest.approx((row["density_bits"], row["reference_bits"]), abs=1e-7)


@pytest.mark.parametrize(("dtype", "noise"), [("i1", 0.3), ("i1", 30), ("u1", 30), (">i2", 100), ("<i4", 300)])
def test_every_sample_costs_what_the_slow_reference_says(dtype, noise):
    limits = np.iinfo(dtype)
    middle = (limits.min + limits.max + 1) // 2
    low, high = limits.min - middle, limits.max - middle
    samples = autoregressive(300, [1.2, -0.6], noise)
    samples[200::30] += round(12 * noise)
    samples = samples.clip(low, high)
    costs = np.zeros(len(samples) * limits.bits // 8)
    recipe = Reader(account((samples + middle).astype(dtype), 3, costs).coded.recipe)
    ((origin, unit),) = Recipe.read(recipe).read_baselines(recipe).baselines
    assert origin == samples[0]
    assert costs[:: limits.bits // 8] == pytest.approx(list(slow_bits(samples, 3, low, high, origin, unit)), abs=1e-6)


@pytest.mark.parametrize("coefficients", [[], [0.9], [1.6, -0.9], [0.5, 0, 0, 0, -0.3], [0.2, *[0] * 10, 0.5]], ids=len)
@pytest.mark.parametrize("seed", range(3))
def test_mdl_recovers_the_order(coefficients, seed):
    result = account(autoregressive(5000, coefficients, 100, seed).astype("<i2"))
    assert result.details["order"] == len(coefficients)
    assert bits_per_sample(result) == pytest.approx(gaussian_bits(100), abs=0.08)
    assert result.meter.ideal_bits == pytest.approx(min(result.details["density_bits_by_order"]), abs=2)
    payload_bits = 8 * len(result.coded.payload)
    assert payload_bits <= result.meter.ideal_bits + result.meter.overhead_bound(payload_bits)


@pytest.mark.parametrize(("coefficients", "offset"), [([], 1000), ([1.5, -0.7], 100), ([0.9], -20_000)])
def test_an_offset_changes_neither_order_nor_length(coefficients, offset):
    samples = autoregressive(5000, coefficients, 20).astype("<i2")
    plain, shifted = account(samples), account(samples + offset)
    assert shifted.details["order"] == len(coefficients)
    assert shifted.meter.ideal_bits == pytest.approx(plain.meter.ideal_bits)


def test_a_walk_with_a_drift_has_order_1():
    assert account((autoregressive(3000, [], 20) + 100).cumsum().astype("<i4")).details["order"] == 1


def test_the_unit_does_not_change_how_the_orders_compare():
    samples = autoregressive(200, [0.5, 0.3], 100).astype("<i4")
    small, large = (np.array(account(samples * scale).details["density_bits_by_order"]) for scale in (1, 100_000))
    assert large - 200 * np.log2(100_000) == pytest.approx(small, abs=0.3)


def test_wide_channels_have_their_own_regressions():
    left = autoregressive(35_000, [0.9], 100_000)
    result = account(np.stack([left, autoregressive(35_000, [], 50, seed=1) - left], axis=1).astype("<i4"))
    assert result.details["order"] == 1
    assert result.meter.ideal_bits == pytest.approx(result.details["density_bits_by_order"][1], rel=1e-4)
    assert bits_per_sample(result) == pytest.approx((gaussian_bits(100_000) + gaussian_bits(50)) / 2, abs=0.02)


def test_a_click_after_silence_is_cheap_although_the_model_is_astonished():
    result = account(np.append(np.zeros(5000), 1000).astype("<i2"), 0)
    assert result.meter.ideal_bits > 30_000
    assert result.coded.size < 300


def test_silence_has_no_reference_length():
    assert account(np.zeros(100, "<i2")).details["reference_bits_by_order"][0] is None


@pytest.mark.parametrize("dtype", ["u1", "<i2", ">u4", "<i4"])
def test_extreme_samples(dtype):
    limits = np.iinfo(dtype)
    assert (
        account(np.tile([limits.min, limits.max, limits.max], 300).astype(dtype), 32).coded.method
        == MethodId.AR_INTERCEPT
    )


def test_noise_is_stored():
    result = account(as_bytes(np.random.default_rng(0).bytes(2000)))
    assert (result.coded.method, result.coded.size, result.meter.ideal_bits) == (MethodId.STORED, 2000, 16_000)


@pytest.mark.parametrize("hints", [{}, {"dtype": "int16"}])
def test_files_of_any_length_in_small_blocks(hints):
    data = b"P5 9 9 999\n" + (autoregressive(1500, [0.9], 9) + 500).astype(">u2").tobytes()
    for size in 0, 1, 12, 14, 1025, len(data):
        assert nmlzip.decompress(nmlzip.compress(data[:size], model="ar", block_size=1025, **hints)) == data[:size]


@pytest.mark.parametrize(("options", "complaint"), [({"order": 33}, "from 0 to 32"), ({"dtype": "f4"}, "use mix")])
def test_options_with_no_code(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        settle(Options("ar", **options))


def test_a_damaged_body_is_refused_or_gives_the_stated_size():
    coded, random = account(autoregressive(200, [0.9], 9).astype("<i2")).coded, np.random.default_rng(0)
    body = coded.recipe + coded.payload
    for at in [*range(len(coded.recipe))] * 30 + [*range(len(body))]:
        with suppress(DamagedError, UnsupportedError):
            assert len(WITH_INTERCEPT.decode(Reader(body[:at] + random.bytes(1) + body[at + 1 :]), 400)) == 400
    with pytest.raises(DamagedError):
        WITH_INTERCEPT.decode(Reader(body[:21]), 400)


def test_a_bitstream_that_passes_the_coders_bound_is_reported(monkeypatch):
    block, options = Block(as_bytes(autoregressive(500, [0.9], 50).astype("<i2"))), Options(dtype="<i2")
    assert MODEL.account(block, options).within_bound
    monkeypatch.setattr("nmlzip.coding.meter.Meter.overhead_bound", lambda *_: -64.0)
    assert not MODEL.account(block, options).within_bound
