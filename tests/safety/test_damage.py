"""Whatever happens to a file, decoding gives the exact original or an `NMLZipError`."""

import io
import random
from contextlib import suppress

import pytest

import nmlzip
from nmlzip.api import decompress_stream, recover
from nmlzip.methods import registry as methods
from nmlzip.models import registry
from tests.safety.forging import flipped, join, split
from tests.safety.fuzzing import fuzz
from tests.safety.samples import EVERY, MODELS, SAMPLES, Sample, archive, in_blocks

TRIES = 25  # of each kind of damage, on a file too large to try them all
FUZZ_CASES = 2500


def check(sample, sound, lengths, bits):
    for length in lengths:
        delivered = io.BytesIO()
        with pytest.raises(nmlzip.NMLZipError):
            decompress_stream(io.BytesIO(sound[:length]), delivered, **sample.supplies)
        assert sample.data.startswith(delivered.getvalue())
    for bit in bits:
        with suppress(nmlzip.NMLZipError):
            assert sample.decompress(flipped(sound, bit)) == sample.data


def test_the_samples_reach_every_model_and_method(monkeypatch):
    archives, reached, method = {name: archive(name) for name in EVERY}, set(), methods.method
    monkeypatch.setattr(methods, "method", lambda number: reached.add(number) or method(number))
    for name, sample in EVERY.items():
        assert sample.decompress(archives[name]) == sample.data
    assert reached == set(methods.METHODS)
    assert set(MODELS) == set(registry.MODELS)


# A predictor in Python is too slow to decode a full block for every bit.
@pytest.mark.parametrize(("model", "blocks"), [(m, n) for m in MODELS for n in (1, 2) if (m, n) != ("own", 2)])
def test_every_cut_and_every_bit_of_a_small_file(model, blocks):
    data = b"\0" * 1000 * (blocks - 1) + b"\0\0\1\0" * 12
    sample = Sample(data, SAMPLES[MODELS[model]].options)
    sound = sample.compress(block_size=1024)
    check(sample, sound, range(len(sound)), range(8 * len(sound)))


@pytest.mark.parametrize("name", SAMPLES)
def test_seeded_cuts_and_bits_of_larger_files(name):
    chance = random.Random(name)
    for sample, sound in (SAMPLES[name], archive(name)), in_blocks(name):
        check(sample, sound, chance.sample(range(len(sound)), 5), chance.sample(range(8 * len(sound)), TRIES))


@pytest.mark.parametrize("name", SAMPLES)
def test_recovery_loses_only_the_damaged_block(name):
    sample, sound = in_blocks(name)
    first, second, *rest = split(sound)
    start, size, saved = first.header.size, second.header.size, io.BytesIO()
    damaged = join(first, flipped(bytes(second), 50), *rest)
    assert recover(io.BytesIO(damaged), saved, **sample.supplies) == [(start, size)]
    assert saved.getvalue() == sample.data[:start] + bytes(size) + sample.data[start + size :]


def test_mutations_with_repaired_checksums_stay_within_bounds():
    verdicts, faults = fuzz(range(FUZZ_CASES))
    assert faults == []
    assert verdicts["decoded, then refused"] > FUZZ_CASES // 5  # so they do reach the kernels
