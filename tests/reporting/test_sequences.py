"""Reports on sequences of integers, labels and measurements."""

import array
import io
import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

import nmlzip
from nmlzip.theory import counts
from tests.exact import naive
from tests.exact.predictors import Counting
from tests.exact.support import CLASS, ESTIMATORS, TEXT
from tests.methods.samples.sources import autoregressive
from tests.reporting.words import answer

PATTERN = [0, 1, 2, 1] * 50
SPELLINGS = {
    "years": [2020 + symbol for symbol in PATTERN],
    "reversed": np.array([2, 1, 0])[PATTERN],
    "negative bytes": np.array([-128, 127, 0], np.int8)[PATTERN],
    "huge": np.array([2**64 - 1, 5, 2**64 - 2], np.uint64)[PATTERN],
    "whole floats": np.array(PATTERN, float),
    "words": np.array(["sun", "rain", "fog"])[PATTERN],
    "pairs": [(symbol, "x") for symbol in PATTERN],
    "with gaps": [[1, float("nan"), "a"][symbol] for symbol in PATTERN],
    "a series": pd.Series(["b", None, "a", None] * 50),
    "an array": array.array("h", PATTERN),
    "a string": "ab b" * 50,
}
EXACT = [*ESTIMATORS, "nml", "two-part", "ctw"]


def test_an_array_of_integers_is_not_read_as_bytes():
    report = nmlzip.report(np.array([0, 1, 1] * 1000), model="kt", order=range(4))
    assert min(report, key=lambda row: row.ideal_bits).order == 2 and answer(report, "MDL").startswith("Order 2")
    assert "of 2 kinds" in answer(report, "read") and "as known" in answer(report, "read")
    assert list(report.to_dict().items())[1:4] == [("bytes", 24_000), ("symbols", 3000), ("alphabet_size", 2)]


@pytest.mark.parametrize("name", SPELLINGS)
def test_relabelling_changes_nothing(name):
    assert nmlzip.code_length(SPELLINGS[name]) == pytest.approx(308.302, abs=1e-3)
    for row in nmlzip.report(SPELLINGS[name], model=EXACT):
        assert row.within_bound and row.payload_bits >= row.ideal_bits - 1
        assert row.ideal_bits == pytest.approx(nmlzip.code_length(PATTERN, model=row.model, order=row.order))


@pytest.mark.parametrize(("period", "order"), [([1, 2, 0], 1), ([0, 1, 2], 1), ([0, 0, 1], 2), ([1, 0, 0, 0], 3)])
def test_the_start_does_not_sway_the_order(period, order):
    assert np.argmin([nmlzip.code_length(period * 40, model="kt", order=k) for k in range(6)]) == order
    assert answer(nmlzip.report(period * 40), "MDL").startswith(f"Order {order},")


@pytest.mark.parametrize(("m", "order"), [(2, 3), (5, 1), (5, 8), (256, 2), (256, 8)])
@pytest.mark.parametrize("length", [2, 700])
def test_the_first_symbols_are_equally_likely(m, order, length):
    symbols = (np.random.default_rng(m).permutation(700) % m)[:length].tolist()
    size = len(set(symbols))
    for row in nmlzip.report(symbols, model=ESTIMATORS, order=order):
        contexts = [tuple(symbols[max(at - order, 0) : at]) for at in range(length)]
        groups = [[s for s, own in zip(symbols, contexts, strict=True) if own == each] for each in set(contexts)]
        expected = sum(sum(naive.estimator_costs(row.model, group, size, 0)) for group in groups)
        assert row.ideal_bits == pytest.approx(expected) and row.within_bound
        assert nmlzip.symbol_costs(symbols, model=row.model, order=order).sum() == pytest.approx(expected)
        assert row.ml_bits == pytest.approx(sum(counts.ml_bits(len(each), np.bincount(each)) for each in groups))


def test_a_stated_alphabet_counts():
    years = SPELLINGS["years"]
    assert nmlzip.code_length(years, alphabet_size=2023) == pytest.approx(1003.345, abs=1e-3)
    listed = nmlzip.report(years, model="kt", order=1, alphabet=range(2019, 2024))[0].ideal_bits
    assert listed == pytest.approx(nmlzip.code_length(np.add(PATTERN, 1), model="kt", order=1, alphabet_size=5))
    assert nmlzip.code_length([1] * 8, model="kt", alphabet="bits") == nmlzip.code_length(
        b"\xff", model="kt", alphabet="bits"
    )


def test_an_arrays_bytes_can_still_be_had():
    values = np.arange(300, 400)
    assert nmlzip.report(values, model="kt", alphabet="bytes").rows == nmlzip.report(values.tobytes(), model="kt").rows
    assert nmlzip.report(values, model="mix")[0].file_bytes == len(nmlzip.compress(values))


@pytest.mark.parametrize("options", [{"symbols": "words"}, {"symbols": "chars", "order": 9}])
@pytest.mark.filterwarnings("error")
def test_formulas_stand_in_where_no_coder_goes(options):
    report = nmlzip.report(TEXT, plots=True, **options)
    symbols = TEXT.decode().split() if options["symbols"] == "words" else TEXT.decode().strip()
    for row in (row for row in report if row.model in (*ESTIMATORS, "nml")):
        assert row.ideal_bits == pytest.approx(nmlzip.code_length(symbols, model=row.model, order=row.order))
        assert row.within_bound and row.payload_bits is row.file_bytes is None
        assert row.trace.spent[-1] == pytest.approx((len(symbols), row.ideal_bits))
    assert "exact formulas" in answer(report, "bounds") and "<svg" in report.to_html()
    json.dumps(report.to_dict(), allow_nan=False)


def test_the_search_takes_thousands_of_symbols():
    steps = np.random.default_rng(0).integers(1, 3, 40_000)
    words = [f"w{value}" for value in steps.cumsum() * 37 % 1000]
    assert answer(nmlzip.report(words), "MDL").startswith("Order 1")


def test_mix_learns_nothing_from_the_numbering():
    (row,) = nmlzip.report([f"line {number}" for number in range(3000)], model="mix")
    assert row.bits_per_symbol > 10


def test_a_predictor_takes_integers_as_they_are():
    values = np.array([4, 4, 2] * 30)
    expected = nmlzip.code_length(values, model="kt", alphabet_size=300)
    assert nmlzip.report(values, model="own", predictor=partial(Counting, 300))[0].ideal_bits == pytest.approx(expected)
    expected = nmlzip.code_length(values, model="kt", alphabet_size=5)
    assert nmlzip.code_length(values.tolist(), predictor=partial(Counting, 5)) == pytest.approx(expected)
    with pytest.raises(ValueError, match="symbol 4, but the predictor knows only 0 to 2"):
        nmlzip.report(values, predictor=partial(Counting, 3))
    with pytest.raises(ValueError, match="alphabet="):
        nmlzip.report(["a", "b"], predictor=partial(Counting, 2))


def npy(values):
    np.save(file := io.BytesIO(), values)
    return file.getvalue()


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x * 1e-9 * np.pi + 3e-4,
        lambda x: (x / 7).astype("f4"),
        lambda x: (x / 100).tolist(),
        lambda x: x + 10**18,
        lambda x: npy(x * np.e),
    ],
)
def test_the_order_of_autoregression_on_any_numbers(form):
    report = nmlzip.report(form(autoregressive(3000, [1.5, -0.7], 100)), model="ar", plots=True)
    assert report[0].order == 2 and report.within_bound and report[0].file_bytes is None
    assert "order 2, by" in answer(report, "MDL") and "steps of" in answer(report, "read")


def test_decimals_cost_what_their_integers_do():
    samples = autoregressive(1000, [0.8], 100)
    expected = nmlzip.code_length(samples.astype("i4"), model="ar", order=1)
    assert nmlzip.code_length(samples / 100, model="ar", order=1) == pytest.approx(expected)


def test_measurements_get_autoregression_by_default():
    samples = autoregressive(1000, [0.8], 100) / 7
    assert [row.label for row in nmlzip.report(samples)] == ["ar:1", "mix"]
    assert "not finite" in answer(nmlzip.report(np.append(samples, np.nan)), "read")


@pytest.mark.parametrize("data", [[], [7], ["a"] * 50, np.zeros((3, 0))], ids=len)
@pytest.mark.filterwarnings("error")
def test_next_to_nothing(data):
    report = nmlzip.report(data, model=[*EXACT, "mdl"], order=0)
    assert report.within_bound and all(row.ideal_bits == 0 for row in report) and str(report)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({1, 2}, {}, "not set"),
        ([[1], [2]], {}, "flat sequence"),
        (["a", "b"], {"model": "ar"}, "'a' is none"),
        ([1.5, np.inf], {"model": "ar"}, "finite"),
        (["a", "b"], {"alphabet": ["a"]}, "symbol 2, 'b', is not in the alphabet"),
        (["a", "b"], {"alphabet_size": 1}, "2 different symbols"),
        ([1, 2], {"coins": CLASS}, "not a toss"),
        (range(300), {"model": "ctw"}, "at most 256"),
        ([1, 2], {"column": "a"}, "sequence already"),
    ],
)
def test_mistakes_are_named(data, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        nmlzip.report(data, **options)
