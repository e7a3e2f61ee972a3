import math

import numpy as np
import pytest

from nmlzip import code_length, symbol_costs
from nmlzip.models.registry import MODELS
from tests.exact import naive
from tests.exact.support import ESTIMATORS, TEXT, account


@pytest.mark.parametrize(
    ("model", "order"), [*((name, 2) for name in (*ESTIMATORS, "ctw")), ("nml", 0), ("two-part", 0)]
)
def test_bytes_score_as_they_are_coded(model, order):
    expected = account(TEXT, model=model, order=order).meter.ideal_bits
    assert code_length(TEXT, model=model, order=order) == pytest.approx(expected, abs=1e-6)
    assert code_length([], model=model, order=order) == 0


def test_any_alphabet():
    symbols = (np.random.default_rng(0).integers(0, 5, 300) * 10**8).tolist()
    expected = sum(naive.estimator_costs("snml", symbols, 10**9, 2))
    assert code_length(symbols, order=2, alphabet_size=10**9) == pytest.approx(expected)
    assert code_length([0, 0, 1, 1], model="kt") == pytest.approx(5.41503749928)


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize(("m", "order"), [(2, 0), (3, 2), (1000, 1)])
def test_each_symbols_cost_matches_the_naive_twin(name, m, order):
    symbols = np.random.default_rng(m).integers(0, min(m, 9), 200).tolist()
    costs = symbol_costs(symbols, model=name, order=order, alphabet_size=m)
    assert costs == pytest.approx(naive.estimator_costs(name, symbols, m, order))


@pytest.mark.parametrize("name", ["nml", "two-part", "ctw", "mix", "ar"])
def test_each_bytes_cost_is_what_its_coder_spends(name):
    expected, order = np.zeros(2000), {"order": 2} if name == "ctw" else {}
    account(TEXT[:2000], expected, model=name, **order)
    assert symbol_costs(TEXT[:2000], model=name, **order) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "own"])
@pytest.mark.parametrize("symbols", [[0, 1, 1] * 40, np.array([0, 1, 1] * 40)], ids=["list", "array"])
def test_every_model_has_a_cost_for_each_symbol(name, symbols):
    options = {"model": name, "coins": (0.3, 0.6) if name == "bayes" else None}
    costs = symbol_costs(symbols, **options)
    assert costs.shape == (120,) and costs.sum() == pytest.approx(code_length(symbols, **options))


def test_bits_are_symbols_too():
    assert symbol_costs(b"\x0f", model="laplace", alphabet="bits")[[0, 1, 4]] == pytest.approx(np.log2([2, 1.5, 6]))


def test_mdl_pays_to_name_its_winner():
    symbols = [0, 1, 1] * 50
    best = min(sum(naive.estimator_costs(name, symbols, 2, order)) for name in ESTIMATORS for order in range(4))
    assert code_length(symbols, model="mdl", order=3, alphabet_size=2) == pytest.approx(best + math.log2(16))


@pytest.mark.parametrize(
    ("symbols", "options", "message"),
    [
        ([0, 1], {"model": "zip"}, "choose from"),
        ([0, 1], {"model": "nml", "order": 1}, "use snml"),
        ([0, 1], {"model": "mdl", "order": -1}, "0 or more"),
        ([0, -1], {"alphabet_size": 2}, "whole number"),
        ([0.5], {}, "whole number"),
        ([0, 2], {"alphabet_size": 2}, "from 0 to 1"),
        ([0, 2], {"model": "ctw", "alphabet_size": 2}, "from 0 to 1"),
        (np.zeros((2, 2)), {}, "flat"),
        (range(300), {"model": "ctw"}, "256 symbols"),
        (np.zeros(1 << 20, np.uint8), {"model": "ctw", "order": 8, "alphabet_size": 256}, "1 GiB"),
    ],
)
def test_bad_arguments(symbols, options, message):
    with pytest.raises(ValueError, match=message):
        code_length(symbols, **options)
