import math

import numpy as np
import pytest

import nmlzip
from nmlzip.theory import parametric_complexity, worst_case_regret
from tests.exact import naive
from tests.exact.support import CLASS, REFERENCE, TEXT, account, decode, noise, regret


def tosses(n, ones):
    return np.packbits(np.random.default_rng(ones).permutation(n) < ones).tobytes()


@pytest.mark.parametrize("data", [b"a", TEXT, bytes(999), noise(1000), noise(5000, 7), b"\xff" * 70_000], ids=len)
@pytest.mark.parametrize("alphabet", ["bytes", "bits", "used"])
def test_the_regret_is_the_same_on_every_input(data, alphabet):
    for name in "nml", "two-part":
        result = account(data, model=name, alphabet=alphabet)
        n, m = result.details["symbols"], result.details["alphabet_size"]
        expected = parametric_complexity(n, m) if name == "nml" else worst_case_regret("laplace", n, m)
        assert regret(result) == pytest.approx(expected, abs=1e-6)
        assert 8 * len(result.coded.payload) == pytest.approx(result.meter.ideal_bits, abs=100)


def test_a_full_block_of_nml_does_not_overflow():
    data = noise(1 << 20, 100)
    result = account(data, model="nml")
    assert regret(result) == pytest.approx(parametric_complexity(len(data), 256), abs=1e-5)
    assert 8 * len(result.coded.payload) == pytest.approx(result.meter.ideal_bits, abs=256)
    assert decode(result.coded, len(data)) == data


@pytest.mark.parametrize("name", ["two-part", "bayes", "nml"])
@pytest.mark.parametrize("coins", [CLASS, (0.5,), (1e-12, 0.3, 1 - 1e-12), (0, 0.5), (0.1, 1), (0, 0.3, 0.9, 1)])
def test_a_finite_class_matches_the_naive_twin(name, coins):
    results = [account(tosses(40, ones), model=name, coins=coins) for ones in range(41)]
    for ones, result in enumerate(results):
        assert result.meter.ideal_bits == pytest.approx(naive.finite_class(name, coins, 40, ones), abs=1e-6)
    assert max(map(regret, results)) == pytest.approx(results[0].bound_bits, abs=1e-6)


@pytest.mark.parametrize("name", ["two-part", "bayes"])
@pytest.mark.parametrize("coins", [(0.8, 0.2, 0.6, 0.4), (1, 0, 0.5, 0.9)])
def test_an_unequal_prior_matches_the_naive_twin(name, coins):
    prior = (100, 1, 10, 1)
    for ones in range(41):
        result = account(tosses(40, ones), model=name, coins=coins, prior=prior)
        assert result.meter.ideal_bits == pytest.approx(naive.finite_class(name, coins, 40, ones, prior), abs=1e-6)
        members = naive.member_probabilities(coins, 40, ones)
        if members.count(max(members)) == 1 and ones != 20:
            assert result.bound_bits == pytest.approx(math.log2(sum(prior) / prior[members.index(max(members))]))
        assert result.within_bound and decode(result.coded, 5) == tosses(40, ones)


@pytest.mark.parametrize("name", ["two-part", "bayes", "nml"])
def test_a_certain_coin_may_lead_for_long_and_then_be_ruled_out(name):
    data = bytes(1000) + b"\1"
    result = account(data, model=name, coins=(0, 0.5, 0.9))
    assert result.ml_bits == 8008 and regret(result) == pytest.approx(math.log2(3), abs=1e-6)
    assert decode(result.coded, len(data)) == data


@pytest.mark.parametrize("name", ["two-part", "bayes", "nml"])
def test_the_coins_0_and_1_alone(name):
    result = account(b"\xff" * 9, model=name, coins=(0, 1))
    assert (result.meter.ideal_bits, result.bound_bits) == pytest.approx((1, 1))
    with pytest.raises(nmlzip.NMLZipError, match="no coin of the class"):
        nmlzip.compress(b"a", model=name, coins=(0, 1))


def test_bayes_returns_to_a_member_that_had_fallen_out_of_a_doubles_range():
    data = bytes(500) + b"\xff" * 1500
    result = account(data, model="bayes", coins=CLASS)
    assert result.ml_bits == pytest.approx(-12_000 * math.log2(0.8) - 4000 * math.log2(0.2))
    assert regret(result) == pytest.approx(2)


def test_nml_keeps_its_regret_on_data_far_from_every_member():
    result = account(bytes(5000), model="nml", coins=CLASS)
    assert regret(result) == pytest.approx(2, abs=1e-6)
    assert 900 < 8 * len(result.coded.payload) < result.meter.ideal_bits


@pytest.mark.parametrize("grid", ["uniform", "fisher"])
def test_a_grid_attains_its_reference_worst_case(grid):
    entry = REFERENCE["two_part_bernoulli_worst_regret"][0]
    n = entry["n"]
    results = [account(tosses(n, ones), model="two-part", grid=grid) for ones in range(n + 1)]
    assert max(map(regret, results)) == pytest.approx(entry[grid], abs=1e-6)
    assert results[0].bound_bits == pytest.approx(entry[grid], abs=1e-6)
