import math
import pickle
from functools import partial

import numpy as np
import pytest

import nmlzip
from nmlzip.exact.mixture import Posterior
from tests.exact.predictors import Counting, Scripted
from tests.exact.support import CLASS, TEXT

KT, LAPLACE = partial(Counting, 256, 0.5), partial(Counting, 256, 1.0)
COINS = [partial(Scripted, [1 - coin, coin]) for coin in CLASS]


def test_it_is_the_bayes_mixture_and_its_bound_is_checked():
    data, mixture = TEXT[:300], nmlzip.Mixture([LAPLACE, KT], prior=[7, 1])
    laplace, kt = (nmlzip.code_length(data, model=name) for name in ("laplace", "kt"))
    (row,) = nmlzip.report(data, model="own", predictor=mixture)
    assert row.ideal_bits == pytest.approx(-np.logaddexp2(math.log2(7 / 8) - laplace, -3 - kt))
    assert (row.ml_bits, row.bound_bits, *row.details["member_bits"]) == pytest.approx((kt, 3, laplace, kt))
    assert row.within_bound
    assert (
        nmlzip.decompress(nmlzip.compress(data, predictor=mixture), predictor=pickle.loads(pickle.dumps(mixture)))
        == data
    )


def test_a_member_comes_back_from_beyond_a_doubles_range():
    tosses = [0] * 700 + [1] * 1500
    costs = nmlzip.symbol_costs(tosses, predictor=nmlzip.Mixture(COINS, [1, 2, 3, 4]))
    assert costs == pytest.approx(nmlzip.symbol_costs(tosses, model="bayes", coins=CLASS, prior=[1, 2, 3, 4]), abs=1e-9)


def test_members_that_call_a_symbol_impossible():
    mixture = nmlzip.Mixture([partial(Scripted, [1, 0]), partial(Scripted, [0, 1])])
    (row,) = nmlzip.report([0, 1, 0], model="own", predictor=mixture)
    assert row.within_bound and row.ideal_bits == pytest.approx(25, abs=1e-5)


def test_a_mixture_that_does_not_learn_fails_the_check(monkeypatch):
    monkeypatch.setattr(Posterior, "predict", lambda self: self._forecast().mean(axis=0))
    assert not nmlzip.report([0] * 50, model="own", predictor=nmlzip.Mixture(COINS)).within_bound


@pytest.mark.parametrize(
    ("members", "prior", "message"),
    [
        ([], None, "one or more"),
        ([Counting()], None, "pass the class"),
        ([KT], [1, 2], "one weight"),
        ([KT, KT], [1, 0], "above 0"),
        ([KT, COINS[0]], None, "equally many"),
        ([COINS[0], partial(Scripted, [1, -1])], None, "none negative"),
    ],
)
def test_mistakes_are_named(members, prior, message):
    with pytest.raises((TypeError, ValueError), match=message):
        nmlzip.compress(b"\0", predictor=nmlzip.Mixture(members, prior))
