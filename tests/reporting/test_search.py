"""The default report's search over orders, and `mix` measured against its winner."""

import math
import random

import pytest

import nmlzip
from nmlzip.comparing.sources import recipes
from nmlzip.theory import counts, sequences
from tests.exact.support import ESTIMATORS, TEXT, markov, noise
from tests.reporting.words import answer
from tests.sources import tone, wav


def row_of(report, model):
    (row,) = (row for row in report if row.model == model)
    return row


def test_it_finds_an_order_above_the_usual_rows_and_encodes_it():
    data = recipes()["markov3"].draw(4096, random.Random("markov3 0"))[0]
    report = nmlzip.report(data)
    winner, bits = row_of(report, "mdl"), [byte - ord("0") for byte in data]
    best = min(sequences.ideal_bits(name, bits, 2, order) for name in ESTIMATORS for order in range(25))
    assert (winner.order, winner.ideal_bits) == (3, pytest.approx(best))
    assert winner.file_bytes == len(nmlzip.compress(data, model="mdl", order=8, alphabet="used"))
    assert winner.ideal_bits < min(row.ideal_bits for row in report if row.order in (0, 1, 2)) - 900
    words = answer(report, "MDL")
    assert words.startswith("Order 3, by") and "at orders 0 to 17" in words and "No higher order can win" in words


def test_it_goes_beyond_the_orders_that_a_file_can_name():
    report = nmlzip.report(markov(b"01", 11, 100_000))
    assert row_of(report, "mdl").order == 11 and report.within_bound
    assert "written only for this report" in " ".join(str(report).split())


def test_the_words_admit_what_was_not_searched():
    data = markov(b"01", 3, 4096)
    assert "Only orders 0, 1 and 2 were tried" in answer(nmlzip.report(data, model="kt"), "MDL")
    assert "highest order tried" in answer(nmlzip.report(data, model="mdl"), "MDL")
    assert "Higher orders were not tried" in answer(nmlzip.report(data, model="mdl", order=5), "MDL")


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("n", "m"), [(200, 2), (3000, 2), (3000, 6), (3000, 256)])
def test_noise_has_order_0_although_a_very_high_order_is_shorter(n, m, seed):
    report = nmlzip.report(noise(n, m, seed))
    winner = row_of(report, "mdl")
    assert winner.order == 0 and answer(report, "MDL").startswith("Order 0") and report.within_bound


def test_the_orders_add_up_over_blocks_that_are_unlike():
    data = bytes(4096) + markov(b"abcd", 3, 4 * 4096) + b"x"
    report = nmlzip.report(data, block_size=4096)
    assert answer(report, "MDL").startswith("Order 3") and row_of(report, "mix").details["reference_order"] == 3


@pytest.mark.parametrize("models", [None, "mix"])
def test_mix_has_a_regret_and_a_budget(models):
    data = markov(b"01", 3, 50_000)
    report = nmlzip.report(data, model=models, plots=True)
    mix, bits = row_of(report, "mix"), [byte - ord("0") for byte in data]
    assert mix.ml_bits == pytest.approx(counts.ml_bits(*sequences.count(bits, 2, 3)))
    assert 0 < mix.regret_bits < 8 / 2 * math.log2(len(data))
    steps = mix.regret_bits + mix.quantisation_bits + mix.coder_bits + mix.framing_bits
    assert mix.ml_bits + steps == pytest.approx(8 * mix.file_bytes)
    assert f"regret +{mix.regret_bits:.0f}" in answer(report, "remaining") and "within 16 bytes" in mix.guarantee
    assert "The bit budget of mix" in [part[0] for part in report.section().parts]


def test_the_regret_of_mix_is_negative_where_it_does_better():
    report = nmlzip.report(wav(tone(20_000)), model="mix")
    assert report[0].regret_bits < -100 and "negative" in answer(report, "remaining")


def test_figures_that_depend_on_the_data_are_not_named_worst_cases():
    def report(data, order):
        return nmlzip.report(data, model="kt", order=order, alphabet="bits")

    penalties = [report(data, 2)[0].minimax_bits for data in (b"\0\0", b"\x15\x7c")]
    assert penalties == pytest.approx([2.512, 6.746], abs=1e-3)
    assert penalties[0] < nmlzip.theory.markov_complexity(16, 2) == pytest.approx(5.736, abs=1e-3)

    def headings(order):
        return next(part for part in report(TEXT, order).section().parts if part[0] == "Code lengths, in bits")[1][4:6]

    assert (headings(0), headings(2)) == (["bound", "log C"], ["bound here", "fNML penalty"])
    assert {"bound_bits", "minimax_bits"} <= report(TEXT, 2).to_dict()["rows"][0].keys()


def test_the_search_takes_smaller_blocks_where_memory_is_short():
    data, limit = markov(b"01", 3, 1 << 20), 200 << 20
    assert row_of(nmlzip.report(data, memlimit=limit), "mdl").blocks > 1 == row_of(nmlzip.report(data), "mdl").blocks
