"""The format pages say enough: a decoder written from them reads what nmlzip writes."""

import pytest

import nmlzip
from nmlzip.coding.fields import Reader
from nmlzip.exact.alphabets import read_alphabet
from nmlzip.exact.estimators.weights import weights
from tests.exact.plain_decoder import decode_file, snml_rest
from tests.exact.support import ESTIMATORS, TEXT, noise


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize(("alphabet", "order"), [("bytes", 0), ("bytes", 2), ("bytes", 8), ("used", 1), ("bits", 24)])
def test_each_estimator(name, alphabet, order):
    data = TEXT[:200] + noise(100) + bytes(60)
    assert decode_file(nmlzip.compress(data, model=name, order=order, alphabet=alphabet)) == data


@pytest.mark.parametrize("name", ESTIMATORS)
def test_counts_past_the_last_snml_rest(name):
    data = noise(14_000, 3)
    assert decode_file(nmlzip.compress(data, model=name, order=0, alphabet="used")) == data


def test_every_rounded_snml_weight():
    snml = weights("snml")
    assert (snml.unseen_rest + snml.rests).tolist() == [snml_rest(c) for c in range(4097)]


def test_blocks_streams_and_padding():
    parts = [TEXT[:2500], b"", b"z" * 1024]
    streams = [nmlzip.compress(part, model="kt", order=1, alphabet="used", block_size=1024) for part in parts]
    assert decode_file(b"\0\0\0".join(streams) + b"\0") == b"".join(parts)


def test_a_shifted_body():
    data = read_alphabet(Reader(b"\2\4\x89NML\0")).values  # five values whose rank spells the magic
    packed = nmlzip.compress(data, model="kt", alphabet="used")
    assert packed[4] & 4
    assert decode_file(packed) == data


def test_damage_is_noticed():
    packed = bytearray(nmlzip.compress(TEXT[:100], model="kt"))
    packed[30] ^= 1
    with pytest.raises(ValueError, match="block check"):
        decode_file(bytes(packed))
