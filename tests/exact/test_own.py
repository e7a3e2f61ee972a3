import contextlib
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import nmlzip
from nmlzip.coding.fields import Reader, varint
from nmlzip.exact.own import METHOD
from nmlzip.methods.base import SideInputs
from tests.exact.predictors import Counting, Scripted
from tests.exact.support import ROOT, TEXT, account, noise


def round_trip(data, predictor, **options):
    return nmlzip.decompress(nmlzip.compress(data, predictor=predictor, **options), predictor=predictor)


@pytest.mark.parametrize(("size", "alphabet"), [(256, "bytes"), (2, "bits")])
def test_kt_written_by_a_user_costs_what_kt_does(size, alphabet):
    data, predictor, costs = TEXT[:1100], partial(Counting, size), np.zeros((2, 1100))
    own = account(data, costs[0], model="own", predictor=predictor, alphabet=alphabet)
    built_in = account(data, costs[1], model="kt", order=0, alphabet=alphabet)
    assert costs[0] == pytest.approx(costs[1])
    assert own.within_bound
    assert abs(len(own.coded.payload) - len(built_in.coded.payload)) <= 4
    assert round_trip(data, predictor, alphabet=alphabet, block_size=1024) == data


@pytest.mark.parametrize("size", [3, 257, 65_536])
def test_other_alphabets(size):
    symbols = np.append(np.random.default_rng(size).integers(0, size, 50), size - 1).astype(
        "<u2" if size > 256 else "u1"
    )
    assert round_trip(symbols, partial(Counting, size)) == symbols.tobytes()


@pytest.mark.parametrize("weights", [[3, 1], [1.5e308, 5e307], [3e-320, 1e-320]])
def test_weights_need_not_sum_to_one(weights):
    assert account(b"\1", model="own", predictor=partial(Scripted, weights)).meter.ideal_bits == pytest.approx(2)


def test_a_symbol_that_was_called_impossible_costs_24_bits():
    predictor = partial(Scripted, [1, 0])
    assert account(b"\0\1\0\1", model="own", predictor=predictor).meter.ideal_bits == 48
    assert round_trip(noise(100, 2), predictor) == noise(100, 2)


@pytest.mark.parametrize(
    ("predictions", "data", "message"),
    [
        ([[1, -1]], b"\0", "none negative"),
        ([[1, 1], [1, np.nan]], b"\0\0", "finite"),
        ([[1, np.inf]], b"\0", "finite"),
        ([[0, 0]], b"\0", "not all 0"),
        ([[1]], b"\0", "2 to 65536"),
        ([[[1, 1], [1, 1]]], b"\0", "flat"),
        ([[1, 1], [1, 1, 1]], b"\0\0", "3 weights, after 2"),
        ([[1, 1]], b"\2", "knows only 0 to 1"),
        ([[1] * 300], b"\0", "even length"),
    ],
)
def test_bad_predictions_and_symbols(predictions, data, message):
    with pytest.raises(ValueError, match=message):
        nmlzip.compress(data, predictor=partial(Scripted, *predictions))


def test_bits_have_two_weights():
    with pytest.raises(ValueError, match="2 weights, not 256"):
        nmlzip.compress(b"abc", predictor=Counting, alphabet="bits")
    with pytest.raises(nmlzip.NMLZipError, match="do not fit"):
        METHOD.decode(Reader(b"\1" + varint(1000) + noise(400)), 20, SideInputs(partial(Counting, 1000)))


def test_an_instance_is_not_a_factory():
    with pytest.raises(TypeError, match="pass the class"):
        nmlzip.compress(b"abc", predictor=Counting())


@pytest.mark.parametrize("other", [None, partial(Counting, 256, 1.0), partial(Counting, 255)])
def test_decoding_with_another_predictor_is_caught(other):
    with pytest.raises(nmlzip.NMLZipError, match="predictor"):
        nmlzip.decompress(nmlzip.compress(TEXT[:500], predictor=Counting), predictor=other)


def test_the_example_beats_the_estimators_on_prose():
    command = [sys.executable, "examples/own_model.py", "corpora/samples/prose.txt"]
    lines = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.splitlines()
    sizes = {line.split()[0]: int(line.split()[-1]) for line in lines[1:]}
    assert sizes["own"] < sizes["snml"] < sizes["kt"] < len(TEXT)


@pytest.mark.parametrize("payload", [b"", b"\xff" * 8, b"\xff" * 40, bytes(40), noise(40), b"odd"], ids=len)
def test_any_payload_is_refused_or_gives_the_size_asked_for(payload):
    recipe = account(b"a", model="own", predictor=Counting).coded.recipe
    with contextlib.suppress(nmlzip.NMLZipError):
        assert len(METHOD.decode(Reader(recipe + payload), 300, SideInputs(Counting))) == 300
