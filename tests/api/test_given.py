"""Data that is coded given a reference or a dictionary."""

import hashlib
import io
import json
import os
import random
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

import nmlzip
from nmlzip.api import inspect, recover
from nmlzip.errors import DamagedError, UnsupportedError, WrongReferenceError
from tests.safety.forging import flipped
from tests.sources import noise, words

OLD = noise(200_000) + words(200_000)
NEW = OLD[150_000:300_000] + b"something new" + OLD[:150_000] + OLD[300_100:]


def record(number):
    chance = random.Random(number)
    agent = chance.choice(["Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101", "curl/8.5.0", "python-requests/2.31"])
    fields = {"time": 1_700_000_000 + chance.randrange(999), "path": f"/items/{chance.randrange(50)}", "agent": agent}
    return json.dumps(fields | {"status": chance.choice([200, 200, 404]), "service": "front-end"}).encode()


@cache
def dictionary():
    return nmlzip.train(map(record, range(500)))


def test_a_new_version_costs_its_changes(tmp_path):
    (path := tmp_path / "old").write_bytes(OLD)
    patch = nmlzip.compress(NEW, given=OLD)
    assert len(patch) < 150
    for given in path, str(path), bytearray(OLD), np.frombuffer(OLD, np.uint8), nmlzip.Reference.read(path):
        assert nmlzip.compress(NEW, given=given) == patch
        assert nmlzip.decompress(patch, given=given) == NEW


def test_text_that_is_like_the_reference_is_cheaper_without_being_in_it():
    text = words(300_000)
    old, new = text[:200_000], text[200_000:240_000]
    patch = nmlzip.compress(new, given=old)
    assert nmlzip.decompress(patch, given=old) == new
    assert len(patch) < 0.9 * len(nmlzip.compress(new))


def test_blocks_threads_seeks_and_recovery_all_take_it():
    patch = nmlzip.compress(NEW, given=OLD, block_size=50_000)
    assert len(patch) < 900
    assert nmlzip.compress(NEW, given=OLD, block_size=50_000, threads=3) == patch
    assert nmlzip.Decompressor(given=OLD, threads=2).decompress(patch) == NEW
    with nmlzip.open(io.BytesIO(patch), given=OLD) as file:
        file.seek(260_000)
        assert file.read(70_000) == NEW[260_000:330_000]
    assert recover(io.BytesIO(flipped(patch, 50)), saved := io.BytesIO(), given=OLD) == [(0, 50_000)]
    assert saved.getvalue()[50_000:] == NEW[50_000:]


@pytest.mark.parametrize("size", [0, 1, 100, 40_000])
@pytest.mark.parametrize("given", [b"", b"x", OLD], ids=len)
def test_any_sizes(given, size):
    assert nmlzip.decompress(nmlzip.compress(NEW[-size:][:size], given=given), given=given) == NEW[-size:][:size]


@pytest.mark.parametrize(
    ("given", "cause"), [(None, "none was given"), (OLD + b"!", "the one given")], ids=["none", "other"]
)
def test_without_its_reference_nothing_is_written(given, cause):
    patch, name = nmlzip.compress(NEW, given=OLD), hashlib.sha256(OLD).hexdigest()[:8]
    assert f"given:{name}" in inspect(io.BytesIO(patch)).models
    for decode in nmlzip.api.decompress_stream, recover:
        with pytest.raises(WrongReferenceError, match=f"{name}.*{cause}"):
            decode(io.BytesIO(patch), sink := io.BytesIO(), given=given)
        assert not sink.getvalue()


def test_a_reference_that_changes_during_the_run_is_an_error(tmp_path):
    (path := tmp_path / "old").write_bytes(OLD)
    patch = nmlzip.compress(NEW, given=path)
    compressor, decompressor = nmlzip.Compressor(given=path), nmlzip.Decompressor(given=path)
    compressor.compress(NEW)
    path.write_bytes(NEW)
    for finish in compressor.flush, lambda: decompressor.decompress(patch):
        with pytest.raises(nmlzip.NMLZipError, match="changed"):
            finish()
    assert nmlzip.decompress(nmlzip.compress(OLD, given=path), given=NEW) == OLD


def test_a_reference_whose_content_stays_the_same_has_not_changed(tmp_path):
    (path := tmp_path / "old").write_bytes(OLD[:1000])
    (twin := tmp_path / "twin").write_bytes(OLD[:1000])
    lines, sink = [record(number) for number in range(3)], io.BytesIO()
    chores = lambda: path.chmod(0o600), lambda: os.utime(path, (1, 1)), lambda: twin.replace(path)
    with nmlzip.open(sink, "w", given=path) as log:
        for line, chore in zip(lines, chores, strict=True):
            chore()
            log.write(line)
            log.flush()
    assert nmlzip.decompress(sink.getvalue(), given=path) == b"".join(lines)


def test_a_reference_that_changes_but_keeps_its_size_is_an_error(tmp_path):
    (path := tmp_path / "old").write_bytes(OLD[:1000])
    reference = nmlzip.Reference.read(path)
    path.write_bytes(NEW[:1000])
    os.utime(path, (1, 1))
    with pytest.raises(nmlzip.NMLZipError, match="changed"):
        nmlzip.compress(b"some data", given=reference)


def test_a_dictionary_shrinks_records_alike_on_any_thread():
    records = [record(number) for number in range(1000, 1060)]
    packed = [nmlzip.compress(each, given=dictionary()) for each in records]
    assert sum(map(len, packed)) < 0.25 * sum(len(nmlzip.compress(each)) for each in records)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda each: nmlzip.compress(each, given=dictionary()), records)) == packed
        assert list(pool.map(lambda each: nmlzip.decompress(each, given=dictionary()), packed)) == records


def test_a_dictionary_has_a_size_and_each_sample_once():
    samples = [record(number) for number in range(3000)]
    small = nmlzip.train(samples, size=20_000)
    assert 19_500 < len(small) <= 20_000
    assert nmlzip.train(samples * 2, size=20_000) == small
    assert nmlzip.train([b"a", b"b", b"c", b"a", b"", b"d"]).endswith(b"abcd")


def test_too_few_samples():
    with pytest.raises(ValueError, match=r"at least 5 samples.*there are 2"):
        nmlzip.train([b"one", b"two", b""])
    with pytest.raises(TypeError, match="one for each record"):
        nmlzip.train(b"one record")


def test_any_damage_to_a_dictionary_is_caught():
    sound = nmlzip.train([b"a", b"b", b"c", b"d", b"e"])
    packed = nmlzip.compress(b"abcde" * 9, given=sound)
    for damaged in *(sound[:cut] for cut in range(len(sound))), *(flipped(sound, bit) for bit in range(8 * len(sound))):
        with pytest.raises((DamagedError, UnsupportedError, WrongReferenceError)):
            nmlzip.decompress(packed, given=damaged)
    with pytest.raises(DamagedError, match="dictionary"):
        nmlzip.compress(b"record", given=sound[:-1])


@pytest.mark.parametrize("reference", [b"", b"THE", bytes(100)])
def test_a_record_leaves_nothing_behind_for_the_next(reference):
    record = b"".join(b"line %d of a record\n" % (n * n) for n in range(100))
    first = nmlzip.compress(record, given=reference)
    assert nmlzip.compress(record, given=reference) == first
    nmlzip.compress(record[::-1], given=reference)
    assert nmlzip.decompress(first, given=reference) == record
