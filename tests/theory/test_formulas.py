"""The closed forms against enumeration and slow, obvious sums."""

import math
from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest

from nmlzip import theory
from nmlzip.theory import coins, counts, selection, sequences, special

ESTIMATORS = ["snml", "kt", "plugin", "laplace"]


def naive_probability(model, seen, symbol, m):
    t, c, d = seen.total(), seen[symbol], len(seen)
    if model == "snml":
        weights = [(seen[b] + 1) ** (seen[b] + 1) / seen[b] ** seen[b] for b in range(m)]
        return weights[symbol] / sum(weights)
    if model == "plugin":
        return c / t if d == m else c / (t + 1) if c else 1 / ((t + 1) * (m - d))
    return (c + 0.5) / (t + m / 2) if model == "kt" else (c + 1) / (t + m)


def naive_bits(model, symbols, m, order):
    contexts, history, bits = defaultdict(Counter), [0] * order + symbols, 0.0
    for position, symbol in enumerate(symbols):
        seen = contexts[tuple(history[position : position + order])]
        bits -= math.log2(naive_probability(model, seen, symbol, m))
        seen[symbol] += 1
    return bits


@pytest.mark.parametrize("model", ESTIMATORS)
@pytest.mark.parametrize(("m", "order"), [(1, 1), (2, 0), (2, 3), (2, 70), (5, 1), (40, 2)])
def test_lengths_match_predicting_one_symbol_at_a_time(model, m, order):
    symbols = np.minimum(np.random.default_rng(m).geometric(0.4, 300) - 1, m - 1).tolist()
    assert sequences.ideal_bits(model, symbols, m, order) == pytest.approx(
        naive_bits(model, symbols, m, order), abs=1e-8
    )


@pytest.mark.parametrize("model", [*ESTIMATORS, "nml"])
@pytest.mark.parametrize(("n", "m"), [(7, 2), (5, 3), (3, 5)])
def test_no_sequence_is_worse_than_the_worst_case_and_probabilities_sum_to_one(model, n, m):
    every = list(product(range(m), repeat=n))
    lengths = np.array([sequences.ideal_bits(model, symbols, m) for symbols in every])
    fits = np.array([counts.ml_bits(*sequences.count(symbols, m)) for symbols in every])
    assert np.exp2(-lengths).sum() == pytest.approx(1)
    assert (lengths - fits).max() == pytest.approx(theory.worst_case_regret(model, n, m))


@pytest.mark.parametrize("model", sequences.MODELS)
def test_arrays_give_what_numbers_give(model):
    n = np.array([[0, 1, 5000, 999], [4096, 1, 10**12, 4095]])
    expected = [[theory.worst_case_regret(model, int(length), 7) for length in row] for row in n]
    assert theory.worst_case_regret(model, n, 7) == pytest.approx(np.array(expected), abs=1e-9)
    assert counts.bound_bits(model, n, 7) == pytest.approx(np.sum(expected))
    assert theory.worst_case_regret(model, [], 7).shape == (0,)


@pytest.mark.parametrize("m", [2, 3, 256, 5000])
def test_nml_is_least_and_snml_beats_kt(m):
    n = np.unique(np.geomspace(1, 1e15, 40).astype(np.int64))
    nml, snml, kt, plugin = (theory.worst_case_regret(model, n, m) for model in ("nml", "snml", "kt", "plugin"))
    assert (nml <= snml + 1e-9).all() and (snml <= kt + 1e-9).all() and (nml <= plugin + 1e-9).all()


@pytest.mark.parametrize("model", ESTIMATORS)
@pytest.mark.parametrize(("n", "m"), [(50_000, 2), (20_000, 3), (3000, 70_000), (4, 10**12)])
def test_worst_sequences_on_long_inputs_and_wide_alphabets(model, n, m):
    worst = theory.worst_sequence(model, n, m)
    regret = sequences.ideal_bits(model, worst, m) - counts.ml_bits(*sequences.count(worst, m))
    assert regret == pytest.approx(theory.worst_case_regret(model, n, m), abs=1e-6)


def test_the_series_for_wide_alphabets_obeys_the_recurrence():
    n = np.array([1, 30, 256, 257, 300])
    first, second, third = (theory.parametric_complexity(n, m) for m in (256, 257, 258))
    assert third == pytest.approx(np.logaddexp2(second, first + np.log2(n / 256)), abs=1e-9)


def test_log_gamma():
    x = np.geomspace(0.01, 1e6, 200)
    assert special.log_gamma(x) == pytest.approx(
        [math.lgamma(value) / math.log(2) for value in x], abs=1e-12, rel=1e-14
    )


@pytest.mark.parametrize("seed", range(20))
def test_finite_classes_match_a_scan_of_every_type(seed):
    rng = np.random.default_rng(seed)
    members, n = rng.uniform(0.001, 0.999, rng.integers(1, 9)), int(rng.integers(1, 400))
    best = np.array([coins.best_member_bits(members, n, ones) for ones in range(n + 1)])
    bayes = np.array([coins.bayes_bits(members, n, ones) for ones in range(n + 1)])
    fits = np.array([counts.ml_bits(n, [ones, n - ones]) for ones in range(n + 1)])
    shtarkov = sum(2 ** (math.log2(math.comb(n, ones)) - best[ones]) for ones in range(n + 1))
    assert 2 ** coins.class_complexity(members, n) == pytest.approx(shtarkov)
    assert len(members) - coins.confusion(members, n) == pytest.approx(shtarkov)
    assert coins.bayes_worst_regret(members, n) == pytest.approx((bayes - best).max(), abs=1e-9)
    assert coins.grid_worst_regret(members, n) == pytest.approx(math.log2(len(members)) + (best - fits).max())


def test_the_exact_complexity_of_binary_markov_chains():
    known = {0: 0, 10: 3.259944, 16: 3.785990, 4096: 11.250692}
    assert {n: theory.markov_complexity(n) for n in known} == pytest.approx(known, abs=1e-6)
    for n in range(1, 13):
        assert theory.markov_complexity(n) == pytest.approx(selection.second_level_nml(n, 1).complexities[1])


def test_laplaces_worst_case_grows_twice_as_fast_as_the_others():
    doubling = {
        name: np.diff(theory.worst_case_regret(name, [2**30, 2**31], 5))[0] for name in ("nml", "kt", "laplace")
    }
    assert doubling == pytest.approx({"nml": 2, "kt": 2, "laplace": 4}, abs=1e-3)


def test_on_bits_the_plugins_worst_input_is_far_from_equal_counts():
    assert theory.worst_sequence("plugin", 30, 2).tolist() == [0] * 30
    assert theory.worst_sequence("plugin", 1000, 2).tolist() == [0] * 750 + [1] * 250


@pytest.mark.parametrize("members", [(0, 1), (0,), (1,), (0, 0.5), (0.3, 1), (0, 0.2, 0.9, 1)])
@pytest.mark.parametrize("n", [1, 2, 30])
@pytest.mark.filterwarnings("error")
def test_classes_with_the_coins_0_and_1(members, n):
    best = {ones: max(coin**ones * (1 - coin) ** (n - ones) for coin in members) for ones in range(n + 1)}
    shtarkov = sum(math.comb(n, ones) * chance for ones, chance in best.items())
    assert 2 ** coins.class_complexity(members, n) == pytest.approx(shtarkov)
    assert len(members) - coins.confusion(members, n) == pytest.approx(shtarkov)
    worst = max(coins.bayes_bits(members, n, ones) + math.log2(chance) for ones, chance in best.items() if chance)
    assert coins.bayes_worst_regret(members, n) == pytest.approx(worst)


def test_kl_divergence_approaches_fisher_information():
    assert coins.kl_divergence(0.1, 0.1001) == pytest.approx(coins.fisher_approximation(0.1, 0.0001), rel=1e-3)


def test_a_bound_allows_rounding_and_no_more():
    assert counts.within(1000 + 1e-9, 1000)
    assert not counts.within(1000.001, 1000)
    assert not counts.within(math.nan, 1000)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.parametric_complexity(-1, 2), "whole number"),
        (lambda: theory.parametric_complexity([1.5], 2), "whole number"),
        (lambda: theory.parametric_complexity(math.nan, 2), "whole number"),
        (lambda: theory.parametric_complexity(10**30, 2), "whole number"),
        (lambda: theory.parametric_complexity("10", 2), "whole number"),
        (lambda: theory.parametric_complexity(10, 0), "alphabet"),
        (lambda: theory.worst_case_regret("mix", 10, 2), "choose from"),
        (lambda: sequences.ideal_bits("kt", [0, 2], 2), "from 0 to 1"),
        (lambda: sequences.ideal_bits("kt", [0, 1], 2, -1), "order"),
        (lambda: sequences.ideal_bits("nml", [0, 1], 2, 1), "use snml"),
        (lambda: coins.class_complexity([0.5, 1.5], 10), "from 0 to 1"),
        (lambda: theory.markov_complexity(100, 2), "0 to 18 bits"),
        (lambda: coins.naming_bits([0.2, 0.5], [1]), "each of the 2 coins"),
        (lambda: selection.second_level_nml(40, 2), "enumeration"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
