"""The format pages say enough: a decoder written from them reads what nmlzip writes."""

import zlib

import pytest

import nmlzip
from nmlzip.coding.fields import Reader
from nmlzip.exact.alphabets import read_alphabet
from nmlzip.exact.estimators.long_blocks import as_one_run, join_runs
from nmlzip.exact.estimators.weights import weights
from nmlzip.methods.shared.part import Part, stored_part
from tests.arrays import as_bytes
from tests.exact.plain_codes import decode_body
from tests.exact.plain_decoder import decode_file, snml_rest
from tests.exact.support import CLASS, ESTIMATORS, TEXT, account, frozen_frames, noise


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


@pytest.mark.parametrize("method", [1, 4, 5, 6, 7, 14])
def test_it_reads_the_frozen_files(method):
    for header, body in frozen_frames(method):
        assert zlib.crc32(decode_body(method, body, header.size)) == header.checksum


@pytest.mark.parametrize("data", [bytes(20), b"\xff" * 20, noise(20), b"\1" * 2000], ids=lambda data: data[:2].hex())
@pytest.mark.parametrize(
    "options",
    [
        *({"model": name, "coins": CLASS, "prior": (8, 1, 2, 1e-9)} for name in ("two-part", "bayes")),
        *({"model": name, "coins": (1, 0.9, 0), "prior": (1, 2, 3)} for name in ("two-part", "bayes")),
        *({"model": name, "coins": (0, 0.4, 1)} for name in ("two-part", "bayes", "nml")),
    ],
    ids=str,
)
def test_coins_with_a_prior_or_a_certain_outcome(options, data):
    method, recipe, payload = account(data, **options).coded
    assert method == 14 and decode_body(method, recipe + payload, len(data)) == data


def test_estimators_on_long_blocks():
    texts = noise(300, 3), noise(200, 2)
    runs = [Part(len(text), account(text, model="kt", order=5, alphabet="used").coded, None) for text in texts]
    joined = join_runs([*runs, stored_part(as_bytes(b"x"), None)])
    for (size, coded, _), data in (as_one_run(runs[0]), texts[0]), (joined, b"".join(texts) + b"x"):
        assert decode_body(14, coded.recipe + coded.payload, size) == data
