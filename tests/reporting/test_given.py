"""Conditional lengths: that they are codes, that they continue the plain ones, and how a report shows them."""

import io
import json
import math
from functools import partial
from itertools import product

import numpy as np
import pytest

import nmlzip
from nmlzip import code_length, symbol_costs
from nmlzip.errors import LimitError
from nmlzip.theory import counts, sequences
from tests.exact import naive
from tests.exact.predictors import Counting
from tests.exact.support import CLASS, ESTIMATORS, TEXT, markov
from tests.reporting.words import answer
from tests.sources import noise, tone, wav

OLD, NEW = TEXT[:3000], TEXT[3000:5000]
MIXTURE = nmlzip.Mixture([partial(Counting, 2), partial(Counting, 2, 5.0)])
COMPLETE = [
    *({"model": name, "order": order, "alphabet_size": 3} for name in ESTIMATORS for order in (0, 2)),
    {"model": "nml", "alphabet_size": 3},
    {"model": "ctw", "order": 2, "alphabet_size": 2},
    {"model": "nml", "coins": CLASS, "alphabet_size": 2},
    {"model": "nml", "coins": (0, 0.5, 1), "alphabet_size": 2},
    {"model": "bayes", "coins": (0, 0.3, 0.9), "prior": (5, 1, 2), "alphabet_size": 2},
    {"predictor": MIXTURE, "alphabet_size": 2},
]
WASTEFUL = [
    {"model": "mdl", "order": 2, "alphabet_size": 3},
    {"model": "two-part", "alphabet_size": 3},
    {"model": "two-part", "coins": CLASS, "prior": (4, 3, 2, 1), "alphabet_size": 2},
    {"model": "two-part", "grid": "fisher", "alphabet_size": 2},
]


def name(options):
    return "-".join(str(value) if key != "predictor" else "own" for key, value in options.items())


def kraft_sum(inputs, **options):
    return sum(2 ** -code_length(each, **options) for each in inputs)


def fit(symbols, m, order):
    return counts.ml_bits(*sequences.count(symbols, m, order))


@pytest.mark.parametrize("given", [[], [0, 0], [1, 0, 1, 1, 0, 1, 1]], ids=len)
@pytest.mark.parametrize("options", COMPLETE + WASTEFUL, ids=name)
def test_krafts_sum(options, given):
    total = kraft_sum(product(range(options["alphabet_size"]), repeat=3), given=given, **options)
    assert total == pytest.approx(1) if options in COMPLETE else 0.1 < total < 1


@pytest.mark.parametrize(
    ("options", "least"),
    [
        ({"model": "ar", "order": 2}, 1),
        ({"model": "kt", "order": 1}, 1),
        ({"model": "nml", "alphabet": "bits"}, 1),
        ({"model": "kt", "alphabet": "used"}, 0.5),
        ({"model": "ar"}, 1 / 33),
    ],
    ids=str,
)
def test_krafts_sum_over_one_more_byte(options, least):
    total = kraft_sum((bytes([value]) for value in range(256)), given=b"abracadabra, abracadabra", **options)
    assert least - 1e-6 < total < 1 + 1e-6


@pytest.mark.parametrize("options", COMPLETE + WASTEFUL, ids=name)
def test_nothing_given_changes_nothing_and_costs_add_up(options):
    data = [1, 1, 0, 1, 0, 0, 1, 1, 1] * 3
    assert code_length(data, given=[], **options) == pytest.approx(code_length(data, **options))
    costs = symbol_costs(data, given=[0, 1, 0], **options)
    assert costs.min() >= 0 and costs.sum() == pytest.approx(code_length(data, given=[0, 1, 0], **options))
    assert len(costs) == len(data) and code_length([], given=data, **options) == 0


@pytest.mark.parametrize("order", [0, 2, 11])
@pytest.mark.parametrize("model", ESTIMATORS)
def test_an_estimator_goes_on_with_its_counts_and_its_context(model, order):
    expected = naive.estimator_costs(model, OLD[:400] + OLD[200:500], 256, order)[400:]
    options = {"model": model, "order": order, "given": OLD[:400]}
    assert symbol_costs(OLD[200:500], **options) == pytest.approx(expected)
    assert code_length(OLD[200:500], **options) == pytest.approx(sum(expected))


def test_ctw_and_a_predictor_go_on_too():
    expected = naive.ctw(OLD[:150], 2) - naive.ctw(OLD[:100], 2)
    assert code_length(OLD[100:150], model="ctw", order=2, given=OLD[:100]) == pytest.approx(expected)
    assert code_length(NEW, predictor=Counting, given=OLD) == pytest.approx(code_length(NEW, model="kt", given=OLD))


def test_nml_is_the_best_fit_of_both_over_that_of_every_continuation():
    given, data = [0, 0, 2, 0], [1, 2, 2]
    total = sum(2 ** -fit([*given, *other], 4, 0) for other in product(range(4), repeat=3))
    expected = fit(given + data, 4, 0) + math.log2(total)
    assert code_length(data, model="nml", given=given, alphabet_size=4) == pytest.approx(expected)


def test_mdl_picks_by_the_conditional_length_and_names_its_choice():
    given, data = (markov(b"abc", 2, length, draws=length) for length in (5000, 60))
    options = {"given": list(given), "alphabet": list(b"abc")}
    best = min(code_length(list(data), model=model, order=k, **options) for model in ESTIMATORS for k in range(4))
    assert code_length(list(data), model="mdl", order=3, **options) == pytest.approx(best + 4)
    (row,) = nmlzip.report(list(data), model="mdl", **options)
    assert row.order == 2 and row.ideal_bits == pytest.approx(best + 4)


def test_labels_share_one_alphabet_whatever_their_names():
    given, data = ["sun", "rain", "sun", "fog"], ["rain", "snow", "sun"]
    expected = sequences.symbol_bits("kt", [0, 1, 0, 2, 1, 3, 0], 4, 1, fresh_start=True)[4:]
    for x, y in (
        (data, given),
        (np.array([7, -1, 5]), np.array([5, 7, 5, 0], np.uint8)),
        (np.array([7, 2, 5]), iter([5, 7, 5, 0])),
    ):
        assert symbol_costs(x, model="kt", order=1, given=y) == pytest.approx(expected)
    assert symbol_costs("éxa", model="kt", order=1, given="aéab".encode()) == pytest.approx(expected)


@pytest.mark.parametrize("model", ["snml", "kt", "laplace", "nml"])
@pytest.mark.parametrize("given", [[0] * 6, [0, 1, 2, 2], [2]], ids=str)
def test_a_bound_holds_on_every_input(model, given):
    for data in product(range(3), repeat=3):
        for row in nmlzip.report(data, model=model, order=[0, 1][: 1 + (model != "nml")], given=given, alphabet_size=3):
            assert row.ml_bits == pytest.approx(fit([*given, *data], 3, row.order) - fit(given, 3, row.order))
            assert row.within_bound and row.regret_bits <= row.bound_bits + 1e-9


def test_the_plug_in_has_no_such_bound_and_claims_none():
    (row,) = nmlzip.report([1], model="plugin", order=0, given=[0] * 5000, alphabet_size=200)
    before, after = nmlzip.theory.worst_case_regret("plugin", [5000, 5001], 200)
    assert row.regret_bits > after - before and row.bound_bits is None


def test_a_class_of_coins_starts_from_its_posterior():
    report = nmlzip.report(b"1 1 0", coins=(0.2, 0.8), given=b"H,H\r\n")
    posterior, chances = np.array([1, 16]) / 17, np.array([0.2 * 0.2 * 0.8, 0.8 * 0.8 * 0.2])
    lengths = {row.model: row.ideal_bits for row in report}
    assert lengths["bayes"] == pytest.approx(-math.log2(posterior @ chances))
    assert lengths["two-part"] == pytest.approx(-math.log2(posterior[1] * chances[1]))
    assert all(row.regret_bits <= row.bound_bits + 1e-9 for row in report)


def test_ar_needs_no_time_to_learn():
    samples = tone(5100)
    given, data = samples[:5000], samples[5000:]
    (row,) = nmlzip.report(data, model="ar", given=given)
    assert row.order >= 4 and row.ideal_bits < 0.8 * code_length(data, model="ar") and row.file_bytes is None
    assert code_length(wav(data), model="ar", given=wav(given)) == pytest.approx(row.ideal_bits)
    assert symbol_costs(data / 10, model="ar", given=(given / 10).tolist()).sum() == pytest.approx(row.ideal_bits, 1e-3)
    with pytest.raises(ValueError, match="channels"):
        code_length(wav(data), model="ar", given=wav(given.reshape(-1, 2)))


@pytest.mark.parametrize(
    ("data", "given", "options"),
    [
        (NEW, OLD, {}),
        (b"", OLD, {}),
        (NEW, nmlzip.train(TEXT.splitlines()), {}),
        (noise(200_000)[5:] + NEW, noise(200_000) + OLD, {"block_size": 1 << 16, "window": 1 << 20}),
        (tone(30_000).reshape(-1, 2).astype(">i4"), tone(40_000).astype(">i4"), {"level": 1}),
        (tone(3000), tone(4000).tobytes(), {}),
    ],
    ids=["text", "no input", "dictionary", "blocks", "arrays", "array and bytes"],
)
def test_mix_is_the_real_file(data, given, options):
    (row,) = nmlzip.report(data, model="mix", given=given, **options)
    assert row.file_bytes == len(nmlzip.compress(data, given=given, **options))
    assert code_length(data, model="mix", given=given, **options) == pytest.approx(row.ideal_bits)
    costs = symbol_costs(data, model="mix", given=given, **options)
    assert costs.sum() == pytest.approx(row.ideal_bits) and costs.min(initial=0) >= 0


def test_mix_finds_a_sequence_in_the_one_given():
    words = TEXT.split()
    assert code_length(words[500:], model="mix", given=words) < code_length(words[500:], model="mix") / 5


@pytest.mark.parametrize("model", ["mix", "kt"])
def test_a_string_or_a_path_names_a_file(model, tmp_path):
    (path := tmp_path / "old").write_bytes(OLD)
    forms = path, str(path), io.BytesIO(OLD), bytearray(OLD), nmlzip.Reference.read(path)
    assert {code_length(NEW, model=model, given=form) for form in forms} == {code_length(NEW, model=model, given=OLD)}
    with pytest.raises(FileNotFoundError, match="names a file"):
        code_length("some text", model=model, given="other text")


def test_the_default_report_ranks_by_the_ideal_length():
    report = nmlzip.report(NEW, given=OLD, plots=True, name="new")
    *exact, mix = report
    assert report.within_bound and all(row.file_bytes is row.payload_bits is None for row in exact)
    for row in exact[:-1]:
        assert row.ideal_bits == pytest.approx(code_length(NEW, model=row.model, order=row.order, given=OLD))
    for row in report:
        assert row.trace.spent[-1] == pytest.approx((len(NEW), row.ideal_bits))
    assert str(report).startswith("new: 2,000 bytes, given 3,000 bytes") and "<svg" in report.to_html()
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["given_bytes"] == len(OLD)
    assert f"The file of mix takes {mix.file_bytes:,} bytes" in answer(report, "shortest")
    source = partial(markov, b"ab", 1)
    assert not answer(nmlzip.report(source(40), given=source(9000, draws=1)), "shortest").startswith("mix")
    assert answer(nmlzip.report(NEW, model="kt", given=OLD), "MDL").startswith("Order 1")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("data", "given"), [(b"", b""), (b"", b"x"), (b"x", b""), ([], []), ([3], []), ([], [3])])
def test_next_to_nothing(data, given):
    report = nmlzip.report(data, given=given, plots=True)
    assert report.within_bound and "given" in str(report) and all(row.ideal_bits >= 0 for row in report)


def test_a_column_and_words_are_read_alike_in_both():
    (row,) = nmlzip.report(b"n;v\r\n1;1,50\r\n2;x\r\n", column="v", model="kt", order=0, given=b"V\n1.5\nx\n1.5\n")
    assert row.ideal_bits == pytest.approx(math.log2(4 / 2.5 * 5 / 1.5))
    report = nmlzip.report(NEW, symbols="words", given=OLD)
    assert report.to_dict()["given_symbols"] == len(OLD.split())
    assert report[4].ideal_bits == pytest.approx(code_length(NEW.split(), model="kt", order=1, given=OLD.split()))


@pytest.mark.parametrize(
    ("data", "options", "error", "message"),
    [
        (b"ab", {"given": [0, 1]}, TypeError, "bytes or a file"),
        ([0, 1], {"given": b"ab"}, TypeError, "must be one too"),
        (np.arange(3), {"given": b"abc"}, ValueError, "whole number of"),
        (["a"], {"given": ["a", "c"], "alphabet": ["a", "b"]}, ValueError, "in the given data, symbol 2"),
        (b"a\n1\n", {"given": b"b\n1\n", "column": "a"}, ValueError, "in the given data, there is no column"),
        ([0], {"given": [1], "coins": (0, 1)}, ValueError, "no coin"),
        (b"ab", {"given": b"ab", "model": "kt", "window": 5}, ValueError, "takes no window"),
        (b"ab", {"given": bytes(1 << 20), "model": "kt", "memlimit": 1 << 20}, LimitError, "use mix alone"),
    ],
)
def test_what_has_no_code_is_refused(data, options, error, message):
    with pytest.raises(error, match=message):
        nmlzip.report(data, **options)
