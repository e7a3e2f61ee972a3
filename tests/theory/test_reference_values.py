"""The known answers of reference-values.json that are pure mathematics."""

import json
from pathlib import Path

import numpy as np
import pytest

from nmlzip import theory
from nmlzip.theory import coins, counts, priors, selection, sequences

REFERENCE = json.loads((Path(__file__).parents[1] / "reference-values.json").read_text())
SLIDES_CLASS = (0.2, 0.4, 0.6, 0.8)


def entries(name):
    return pytest.mark.parametrize("entry", REFERENCE[name])


def close(expected):
    return pytest.approx(expected, abs=1e-6, rel=0)


@entries("log2_C")
def test_parametric_complexity(entry):
    assert theory.parametric_complexity(entry["n"], entry["m"]) == close(entry["bits"])


@entries("log2_C_approximations")
def test_approximations(entry):
    n, m = entry["n"], entry["m"]
    assert theory.parametric_complexity(n, m) == close(entry["exact"])
    assert theory.rissanen_approximation(n, m) == close(entry["rissanen_eq9"])
    assert theory.szpankowski_approximation(n, m) == close(entry["szpankowski"])


@entries("worst_case_regret")
@pytest.mark.parametrize("model", ["kt", "laplace", "snml", "plugin", "nml"])
def test_worst_case_regret_and_a_sequence_that_attains_it(entry, model):
    n, m = entry["n"], entry["m"]
    assert theory.worst_case_regret(model, n, m) == close(entry[model])
    if n <= 10**6:
        worst = theory.worst_sequence(model, n, m)
        assert len(worst) == n
        assert sequences.ideal_bits(model, worst, m) - counts.ml_bits(*sequences.count(worst, m)) == close(entry[model])


@entries("short_sequences")
def test_short_sequences(entry):
    symbols = list(entry["ascii"].encode()) if "ascii" in entry else [int(digit) for digit in entry["digits"]]
    m, order = entry["m"], entry["order"]
    totals, cells = sequences.count(symbols, m, order)
    assert counts.ml_bits(totals, cells) == close(entry["ml_bits"])
    for model, bits in entry["ideal_bits"].items():
        assert sequences.ideal_bits(model, symbols, m, order) == close(bits)
        assert counts.bound_bits(model, totals, m) == close(entry["bound_bits"][model])


@entries("finite_class_0.2_0.4_0.6_0.8")
def test_finite_class(entry):
    n = entry["n"]
    assert coins.class_complexity(SLIDES_CLASS, n) == close(entry["nml_regret"])
    assert coins.bayes_worst_regret(SLIDES_CLASS, n) == close(entry["bayes_worst_regret"])
    assert coins.confusion(SLIDES_CLASS, n) == close(entry["total_confusion"])
    assert coins.two_part_regret(SLIDES_CLASS) == close(entry["two_part_regret"])


@entries("two_part_bernoulli_worst_regret")
@pytest.mark.parametrize("kind", coins.GRIDS)
def test_grids(entry, kind):
    assert coins.grid_worst_regret(coins.grid(kind, entry["grid_points"]), entry["n"]) == close(entry[kind])


@entries("binary_markov_orders_0_1_2")
def test_second_level_nml(entry):
    result = selection.second_level_nml(entry["n"], 2)
    assert result.complexities == close(entry["log2_shtarkov_sum_by_order"])
    assert result.log_normaliser == close(entry["log2_second_level_normaliser"])
    assert result.factorised_totals[1] == close(entry["fnml_total_probability_order_1"])


@entries("theorem_2_bernoulli")
def test_theorem_2(entry):
    n = entry["n"]
    nml = theory.parametric_complexity(n, 2)
    assert priors.canonical_prior(n).sum() == close(1)
    for ones, name in (n // 2, "half_ones"), (0, "no_ones"):
        assert priors.type_mixture_regret(n, ones) == close(nml)
        assert priors.kt_regret(n, ones) - nml == close(entry[f"kt_minus_nml_{name}"])
        assert priors.coin_mixture_regret(n, ones) - nml == close(entry[f"canonical_mixture_minus_nml_{name}"])


@entries("theorem_3_fair_coin_epsilon_0.5")
def test_theorem_3(entry):
    n = entry["n"]
    found = priors.exceptions(priors.fair_coin_regret(n, np.arange(n + 1)), 0.5)
    assert found == close((entry["exceptional_types"], entry["their_canonical_mass"], entry["mass_bound"]))
