import math
from itertools import combinations

import numpy as np
import pytest
import pywt

from nmlzip.theory import regression

X = np.arange(10.0)
Y = np.array([1, 3, 4, 9, 15, 27, 35, 50, 63, 83])
KNOWN = [61.5843, 52.8902, 36.4924, 41.9393, 46.8925]


def degree(x, y):
    return int(np.argmin([fit.bits for fit in regression.polynomials(x, y)]))


def test_the_known_answer_with_or_without_a_constant_column():
    for powers in slice(None), slice(-1):
        lengths = [regression.code_length(Y, np.vander(X, k + 1)[:, powers]) for k in range(5)]
        assert lengths == pytest.approx(KNOWN, abs=1e-4)
    assert [fit.bits for fit in regression.polynomials(X + 2020, Y, 4)] == pytest.approx(KNOWN, abs=1e-4)


@pytest.mark.parametrize(("scale", "shift"), [(0.01, 0), (1e-200, 0), (-1e200, 0), (1, 1e9)])
def test_units_change_every_length_alike(scale, shift):
    lengths = [regression.code_length(scale * Y + shift, scale * np.vander(X, k + 1)) for k in range(5)]
    assert np.subtract(lengths, 9 * math.log2(abs(scale))) == pytest.approx(KNOWN, abs=1e-3)


def test_noise_has_degree_0_and_a_cubic_degree_3_in_any_unit():
    x, noises = np.linspace(-1, 1, 100), np.random.default_rng(0).normal(size=(50, 100))
    assert np.mean([degree(x, noise) == 0 for noise in noises]) >= 0.96
    assert np.mean([degree(x, (8 * x**3 - 3 * x + noise) / 100) == 3 for noise in noises]) >= 0.94


@pytest.mark.filterwarnings("error")
def test_exact_fits_and_useless_columns():
    assert [degree(X, y) for y in (0 * X, 0 * X + 0.1, X / 3 + 1e6, X**3 - X)] == [0, 0, 1, 3]
    assert regression.code_length(Y, [1, 0] * 5) == regression.code_length(Y, np.eye(10)) == math.inf
    assert regression.code_length(Y, np.c_[X, 2 * X + 1]) == pytest.approx(KNOWN[1], abs=1e-4)
    assert regression.select(3 * X + 1, np.c_[0 * X + 1, X**2, X, 2 * X]) == [2]


@pytest.mark.parametrize("seed", range(8))
def test_select_matches_a_search_of_every_subset(seed):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(25, 6)) @ rng.normal(size=(6, 6)) * 10.0 ** rng.integers(-3, 4, 6)
    y = (table / table.std(axis=0))[:, : seed % 4].sum(axis=1) + rng.normal(0, 0.5, 25)
    subsets = [list(subset) for k in range(7) for subset in combinations(range(6), k)]
    best = min(subsets, key=lambda each: regression.code_length(y, table[:, each]) + math.log2(math.comb(6, len(each))))
    assert regression.select(y, table) == best


@pytest.mark.parametrize(("n", "p"), [(200, 40), (60, 300)])
def test_select_among_many_columns_drops_a_decoy(n, p):
    rng = np.random.default_rng(1)
    table = rng.normal(size=(n, p))
    table[:, 0] = table[:, [3, 17, 29]].sum(axis=1) + rng.normal(size=n)  # the best single column
    assert regression.select(table[:, [3, 17, 29]].sum(axis=1) + rng.normal(0, 0.2, n), table) == [3, 17, 29]
    assert regression.select(rng.normal(size=n), table) == []


@pytest.mark.parametrize("n", [1024, 1001])
def test_denoising_keeps_the_signal_in_any_unit(n):
    signal, noise = 20 * pywt.data.demo_signal("Doppler", n)[:n], np.random.default_rng(0).normal(size=n)
    cleaned = regression.denoise(signal + noise)
    assert np.mean((cleaned - signal) ** 2) < 0.25
    assert regression.denoise((signal + noise) / 1000 + 5) == pytest.approx(cleaned / 1000 + 5)
    assert regression.denoise(noise) == pytest.approx(np.full(n, noise.mean()))


def test_denoising_an_image():
    image = np.kron(10 * np.eye(4), np.ones((16, 16)))
    noisy = image + np.random.default_rng(0).normal(size=image.shape)
    assert np.mean((regression.denoise(noisy, "haar") - image) ** 2) < 0.02


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: regression.code_length([1]), "at least 2"),
        (lambda: regression.code_length([1, math.nan, 2]), "row 1"),
        (lambda: regression.code_length(np.ones((3, 2))), "flat"),
        (lambda: regression.select(Y, np.ones((3, 10))), "a row for each of the 10"),
        (lambda: regression.denoise(Y, "bior2.2"), "not orthogonal"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
