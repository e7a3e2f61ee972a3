import itertools

import pytest

import nmlzip
from tests.exact import naive
from tests.exact.support import REFERENCE, TEXT, account, noise


@pytest.mark.parametrize("entry", REFERENCE["ctw_bytes"], ids=lambda entry: f"{entry['ascii'][:5]}:{entry['depth']}")
def test_reference_lengths_and_certificates(entry):
    result = account(entry["ascii"].encode(), model="ctw", order=entry["depth"])
    assert result.meter.ideal_bits == pytest.approx(entry["ideal_bits"], abs=1e-6)
    assert result.ml_bits + result.bound_bits == pytest.approx(entry["certificate_bits"], abs=1e-6)


@pytest.mark.parametrize("depth", [1, 3, 8])
def test_matches_the_naive_twin(depth):
    data = TEXT[:400] + noise(100)
    assert account(data, model="ctw", order=depth).meter.ideal_bits == pytest.approx(naive.ctw(data, depth), abs=1e-6)


def test_beta_comes_back_from_beyond_a_doubles_range():
    # Depth 1 leads by 1400 bits, loses its lead once all four pairs are equally common, and gains it again.
    symbols = [0, 1] * 700 + [0] * 700 + [1] * 700 + [0, 1] * 700
    expected = naive.ctw(symbols, 1, width=1)
    assert nmlzip.code_length(symbols, model="ctw", order=1) == pytest.approx(expected, abs=1e-6)
    assert nmlzip.code_length(symbols[:2800], model="ctw", order=1) == pytest.approx(naive.ctw(symbols[:2800], 1, 1))


def test_probabilities_sum_to_one():
    sequences = itertools.product(range(4), repeat=4)
    total = sum(2 ** -nmlzip.code_length(symbols, model="ctw", order=2, alphabet_size=4) for symbols in sequences)
    assert total == pytest.approx(1, abs=1e-12)


def test_the_pruned_tree_of_a_first_order_source_fits_as_order_one_does():
    data = bytes(itertools.accumulate(noise(20_000, 2), lambda last, step: (last + step) % 4))
    result = account(data, model="ctw")
    assert result.ml_bits == pytest.approx(account(data, model="kt", order=1).ml_bits)
    assert 8 * len(result.coded.payload) / len(data) == pytest.approx(1, abs=0.015)
