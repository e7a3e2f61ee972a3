"""`nmlzip.report`: its figures against the compressor and the mathematics, and its words against its figures."""

import dataclasses
import io
import json
import math
import mmap
import tracemalloc

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import nmlzip
from nmlzip.models import registry
from nmlzip.rendering.document import Excerpt, Plot, Table
from nmlzip.rendering.drawing import MODEL_COLOURS, line_styles
from nmlzip.reporting.plan import plan
from nmlzip.theory import coins, counts, sequences
from tests.cli.shell import TEXT
from tests.reporting.words import answer

CLASS = (0.2, 0.4, 0.6, 0.8)


def labels(*arguments, **options):
    return [f"{run.model}:{run.order}" for run in plan(*arguments, **options)]


def markov_source(length):
    """Order 1 over four letters: the next letter usually follows in the alphabet."""
    return (np.random.default_rng(1).choice([1, 2], length, p=[0.9, 0.1]).cumsum() % 4 + 97).astype(np.uint8).tobytes()


def test_the_default_report():
    report = nmlzip.report(TEXT)
    assert [row.label for row in report] == [
        *(f"{model}:{order}" for model in ("snml", "kt", "plugin") for order in range(3)),
        "nml:0",
        "mdl:2",
        "mix",
    ]
    assert report.within_bound and report.bytes == len(TEXT)
    for row in report[:-2]:
        totals, cells = sequences.count(list(TEXT), 256, row.order)
        assert row.ml_bits == pytest.approx(counts.ml_bits(totals, cells))
        assert row.ideal_bits == pytest.approx(sequences.ideal_bits(row.model, list(TEXT), 256, row.order))
        assert row.bound_bits == pytest.approx(counts.bound_bits(row.model, totals, 256))
        assert row.minimax_bits == pytest.approx(counts.minimax_bits(totals, 256))
    assert "KT" in answer(report, "Checked for mix")
    assert "do not compare" in answer(nmlzip.report(TEXT, model="mix", level=1), "Checked for mix")


@pytest.mark.parametrize("model", [name for name in registry.MODELS if name not in ("own", "bayes")])
@pytest.mark.parametrize("data", [b"", b"x", TEXT], ids=len)
def test_every_model_accounts_for_every_bit_of_its_real_file(model, data):
    report = nmlzip.report(data, model=model, block_size=1024, plots=True)
    for row, options in zip(report, plan([model], []), strict=True):
        assert row.within_bound and row.blocks == math.ceil(len(data) / 1024)
        assert row.file_bytes == len(nmlzip.compress(data, model=model, order=options.order, block_size=1024))
        spent = row.ideal_bits + row.quantisation_bits + row.coder_bits + row.framing_bits
        assert spent == pytest.approx(8 * row.file_bytes)
        assert row.payload_bits <= row.ideal_bits + row.overhead_bound_bits
        if data:
            assert row.trace.spent[-1] == pytest.approx((len(data), row.ideal_bits))
    assert ("add up over blocks" in str(report)) == (data == TEXT)
    json.dumps(report.to_dict(), allow_nan=False)


def test_figures_add_up_over_blocks_whatever_the_source_and_threads():
    data = markov_source(150_000)
    options = {"model": "kt", "order": 1, "block_size": 1 << 16}
    (whole,) = nmlzip.report(io.BytesIO(data), threads=3, **options)
    parts = [nmlzip.report(data[start : start + (1 << 16)], **options)[0] for start in range(0, len(data), 1 << 16)]
    for name in "ml_bits", "ideal_bits", "payload_bits", "bound_bits", "minimax_bits":
        assert getattr(whole, name) == pytest.approx(sum(getattr(part, name) for part in parts))


def test_a_mapped_file_counts_whole_wherever_its_position_is():
    with mmap.mmap(-1, len(TEXT)) as mapped:
        mapped.write(TEXT)
        assert nmlzip.report(mapped, model="kt", order=0) == nmlzip.report(TEXT, model="kt", order=0)


def test_memory_does_not_grow_with_the_input():
    class Endless:
        def __init__(self, pieces):
            self.pieces = iter([markov_source(1 << 16)] * pieces)

        def read(self, size):
            return next(self.pieces, b"")

    def peak(pieces):
        tracemalloc.start()
        (row,) = nmlzip.report(Endless(pieces), model="kt", order=0, block_size=1 << 16, plots=True)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert len(row.trace.spent) < 200 and len(row.trace.checkpoints) < 100
        return most

    peak(1)
    assert peak(100) < peak(4) + 200_000


def test_the_words_name_the_true_order_and_the_split():
    data = markov_source(20_000)
    report = nmlzip.report(data, model=["kt", "nml"], alphabet="used")
    kt = {row.order: row for row in report if row.model == "kt"}
    assert answer(report, "shortest").startswith(f"kt:1: {kt[1].file_bytes:,} bytes")
    assert answer(report, "MDL").startswith(f"Order 1, by {kt[2].ideal_bits - kt[1].ideal_bits:.1f} bits")
    information = nmlzip.theory.parametric_complexity(len(data), 4)
    assert f"{information:.1f} bits of information and {kt[0].ml_bits:,.0f} bits of noise" in answer(report, "noise")
    assert f"for a file of {8 * kt[1].file_bytes:,} bits" in answer(report, "remaining")
    assert report[0].details["rissanen_bits"] == nmlzip.theory.rissanen_approximation(len(data), 4)


def test_a_tie_goes_to_the_lowest_order_and_is_called_one():
    words = answer(nmlzip.report(bytes(500), model="kt", order=[2, 1, 0]), "MDL")
    assert words.startswith("Order 0, in a tie") and "cost more" not in words


def test_noise_is_not_said_to_hold_structure():
    report = nmlzip.report(np.random.default_rng(3).bytes(2000), model="kt")
    assert "no order beats the input's own 16,000 bits" in answer(report, "MDL")
    assert "factorised" not in answer(report, "noise")


def test_blocks_of_different_orders_are_not_called_order_0():
    report = nmlzip.report(markov_source(2048) + bytes(1024), model="mdl", block_size=1024)
    words = answer(report, "noise")
    assert report[0].order is None and "order 0" not in words and "summed over 3 blocks" in words


def test_each_class_has_its_own_log_c_in_the_plot():
    page = nmlzip.report(TEXT[:64], model=["bayes", "nml", "kt"], order=0, coins=CLASS, plots=True).to_html()
    assert "log C of kt" in page and "log C of nml" not in page


@pytest.mark.parametrize("scale", [1, 10**5])
def test_the_report_fits_80_columns(monkeypatch, scale):
    monkeypatch.setenv("COLUMNS", "80")
    report = nmlzip.report(TEXT, model="kt")
    names = "ml_bits", "ideal_bits", "payload_bits", "file_bytes", "regret_bits", "bound_bits", "minimax_bits"
    rows = [dataclasses.replace(row, **{name: scale * getattr(row, name) for name in names}) for row in report]
    assert max(map(len, str(dataclasses.replace(report, rows=rows)).splitlines())) <= 80


def test_the_mdl_model_shows_its_ranking():
    report = nmlzip.report(markov_source(20_000), model="mdl")
    assert report[0].order == 1 and report[0].chosen in answer(report, "MDL")


def test_a_finite_class_is_measured_against_its_best_member():
    report = nmlzip.report(b"\x17\x40\x03", coins=CLASS)
    regrets = {row.model: row.regret_bits for row in report}
    best = coins.best_member_bits(CLASS, 24, 7)
    expected = {"two-part": 2, "bayes": coins.bayes_bits(CLASS, 24, 7) - best, "nml": coins.class_complexity(CLASS, 24)}
    assert regrets == pytest.approx(expected)
    assert "Rissanen" not in str(report)


def test_autoregression_shows_its_order_and_calls_nothing_a_bound():
    samples = np.random.default_rng(2).normal(0, 100, 4000)
    for t in range(2, len(samples)):
        samples[t] += 1.5 * samples[t - 1] - 0.7 * samples[t - 2]
    report = nmlzip.report(samples.round().astype(np.int16), model="ar", plots=True)
    (row,) = report
    assert (row.order, row.ml_bits, row.bound_bits, row.minimax_bits) == (2, None, None, None)
    assert row.bits_per_sample == pytest.approx(math.log2(100 * math.sqrt(2 * math.pi * math.e)), abs=0.1)
    assert "order 2, by" in answer(report, "MDL")
    kinds = {type(part) for part in report.section().parts if "length against order" in part[0]}
    assert kinds == {Table, Plot}


def test_your_own_model_gets_a_row():
    class Laplace:
        def __init__(self):
            self.seen = np.ones(256)

        def predict(self):
            return self.seen / self.seen.sum()

        def update(self, symbol):
            self.seen[symbol] += 1

    laplace, own = nmlzip.report(TEXT[:500], model="laplace", order=0, predictor=Laplace)
    assert own.model == "own" and own.within_bound and own.ideal_bits == pytest.approx(laplace.ideal_bits)


def test_one_bad_block_fails_the_row(monkeypatch):
    model = type(registry.model("kt"))
    real = model.account

    def account(self, block, *rest):
        return dataclasses.replace(real(self, block, *rest), within_bound=block.offset != 1024)

    monkeypatch.setattr(model, "account", account)
    report = nmlzip.report(TEXT, model="kt", order=0, block_size=1024)
    assert not report.within_bound and answer(report, "bounds").startswith("NO: kt:0")


def test_the_regret_curve_is_the_regret_of_each_prefix():
    (row,) = nmlzip.report(TEXT, model="snml", order=1, plots=True)
    assert row.trace.checkpoints[-1] == (len(TEXT), row.regret_bits, row.bound_bits, row.minimax_bits)
    for position, regret, bound, _ in row.trace.checkpoints:
        prefix = list(TEXT[:position])
        expected = sequences.ideal_bits("snml", prefix, 256, 1) - counts.ml_bits(*sequences.count(prefix, 256, 1))
        assert regret == pytest.approx(expected) and counts.within(regret, bound)


def test_the_excerpt_shows_each_characters_cost_and_only_for_text():
    def excerpts(data):
        parts = nmlzip.report(data, model="laplace", order=0, plots=True).section().parts
        return [part.characters for part in parts if isinstance(part, Excerpt)]

    (characters,) = excerpts("aaé".encode())
    expected = [8, math.log2(257 / 2), math.log2(258 * 259) / 2]
    assert [character for character, _ in characters] == list("aaé")
    assert [bits for _, bits in characters] == pytest.approx(expected)
    assert not excerpts(bytes(range(256)))


@pytest.mark.parametrize("data", [b"", b"x", bytes(3000)], ids=len)
@pytest.mark.filterwarnings("error")
def test_the_page_copes_with_next_to_nothing(data):
    page = nmlzip.report(data, model=["kt", "mix"], order=0, alphabet="used", plots=True).to_html()
    assert ("<svg" in page) == bool(data)


def drawn(report):
    for plot in (part for part in report.section().parts if isinstance(part, Plot)):
        plot.draw(axes := Figure().add_subplot())
        yield plot.title, axes


@pytest.mark.parametrize("models", [["plugin", "mix"], ["kt", "nml", "plugin"]])
def test_a_model_keeps_its_colour_in_every_plot(models):
    met = set()
    for _, axes in drawn(nmlzip.report(TEXT, model=models, plots=True)):
        for artist, label in zip(*axes.get_legend_handles_labels(), strict=True):
            if (model := label.partition(":")[0]) in registry.MODELS:
                met.add(model)
                colour = artist.get_color() if isinstance(artist, Line2D) else artist.get_edgecolor()
                assert to_hex(colour) == MODEL_COLOURS[model] == line_styles(["xz", label])[label]["color"]
    assert met == set(models) and len(set(MODEL_COLOURS.values())) == len(registry.MODELS)


def test_a_loose_bound_does_not_flatten_the_regret():
    report = nmlzip.report(TEXT, model="plugin", order=1, plots=True)
    (axes,) = (axes for title, axes in drawn(report) if title.startswith("Cumulative"))
    assert report[0].bound_bits > 5 * report[0].regret_bits
    assert report[0].regret_bits < axes.get_ylim()[1] < 1.5 * report[0].regret_bits


def test_a_notebook_gets_a_table():
    shown = nmlzip.report(TEXT, model="kt", name="<i>")._repr_html_()
    assert ">kt:1</td>" in shown and "&lt;i&gt;" in shown


def test_orders_and_options_go_to_the_models_that_take_them():
    assert labels([], [3]) == ["snml:3", "kt:3", "plugin:3", "mix:None"]
    assert labels(["nml", "kt", "kt"], [0, 1]) == ["nml:0", "kt:0", "kt:1"]
    assert labels(["ctw", "mix"], [], dtype="<i2") == ["ctw:3", "mix:None"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "nml", "order": 1}, "snml"),
        ({"model": ["nml", "kt"], "order": 1}, "snml"),
        ({"order": 99}, "order"),
        ({"order": [1, 99]}, "order"),
        ({"model": "mix", "order": 1}, "takes no order"),
        ({"model": "kt", "coins": CLASS}, "takes no"),
        ({"model": "zip"}, "no model"),
        ({"alphabet": "words"}, "no alphabet"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_a_request_that_names_no_code_is_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        nmlzip.report(TEXT, **options)
