import math

import numpy as np
import pytest

from nmlzip import code_length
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


def test_mdl_pays_to_name_its_winner():
    symbols = [0, 1, 1] * 50
    best = min(sum(naive.estimator_costs(name, symbols, 2, order)) for name in ESTIMATORS for order in range(4))
    assert code_length(symbols, model="mdl", order=3) == pytest.approx(best + math.log2(16))


@pytest.mark.parametrize(
    ("symbols", "options", "message"),
    [
        ([0, 1], {"model": "mix"}, "choose from"),
        ([0, 1], {"model": "nml", "order": 1}, "use snml"),
        ([0, 1], {"model": "mdl", "order": -1}, "0 or more"),
        ([0, -1], {}, "whole number"),
        ([0.5], {}, "whole number"),
        ([0, 2], {"alphabet_size": 2}, "from 0 to 1"),
        ([0, 2], {"model": "ctw", "alphabet_size": 2}, "from 0 to 1"),
        ([0, 300], {"model": "ctw"}, "256 symbols"),
        (np.zeros(1 << 20, np.uint8), {"model": "ctw", "order": 8, "alphabet_size": 256}, "1 GiB"),
    ],
)
def test_bad_arguments(symbols, options, message):
    with pytest.raises(ValueError, match=message):
        code_length(symbols, **options)
