import os
import subprocess
import sys
import zlib
from contextlib import suppress

import numpy as np
import pytest

from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.errors import NMLZipError
from nmlzip.methods.dna.bases import decode_bases, encode_bases
from nmlzip.methods.dna.method import METHOD
from nmlzip.mix.dna import choose_recipe, encode_dna
from nmlzip.mix.levels import LEVELS
from tests.arrays import as_bytes
from tests.sources import bases, fasta, fastq, letters


def bits_per_base(codes, level=6):
    meter, recipe = Meter(np.zeros(len(codes))), choose_recipe(LEVELS[level], len(codes), False)
    payload = encode_bases(codes, recipe, meter)
    assert np.array_equal(decode_bases(memoryview(payload), recipe, len(codes)), codes)
    assert 8 * len(payload) <= meter.ideal_bits + meter.overhead_bound(8 * len(payload))
    return meter.costs


def mutated(codes, rate):
    generator = np.random.default_rng(1)
    return codes ^ (generator.random(len(codes)) < rate) * generator.integers(1, 4, len(codes), np.uint8)


def test_every_short_length():
    for count in range(80):
        assert len(bits_per_base(bases(count) * (count % 3 > 0), level=9)) == count


def test_random_bases_cost_two_bits():
    assert 2 < bits_per_base(bases(400_000)).mean() < 2.02


@pytest.mark.parametrize("level", [1, 6, 9])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_a_copy_on_either_strand_costs_about_its_substitutions(level, is_mirrored):
    first = bases(60_001)
    copy = mutated(3 - first[::-1] if is_mirrored else first, 0.05)
    entropy = -0.95 * np.log2(0.95) - 0.05 * np.log2(0.05 / 3)
    assert bits_per_base(np.append(first, copy), level)[len(first) :].mean() == pytest.approx(entropy, abs=0.04)


def test_the_reading_frame_is_found():
    """Genes of 300 codons, of which 16 are in use, on both strands and out of step with one another."""
    generator = np.random.default_rng(0)
    codons = np.column_stack([np.arange(16) % 3, np.arange(16) // 4, generator.integers(4, size=16)]).astype(np.uint8)
    genes = [codons[generator.integers(16, size=300)].ravel()[generator.integers(3) :] for _ in range(300)]
    genome = np.concatenate([3 - gene[::-1] if generator.random() < 0.5 else gene for gene in genes])
    assert bits_per_base(genome, level=1)[-100_000:].mean() == pytest.approx(4 / 3, abs=0.08)


def test_a_run_costs_almost_nothing():
    assert bits_per_base(np.zeros(200_000, np.uint8)).mean() < 0.005


def body_of(data, level=6):
    _, recipe, payload = encode_dna(as_bytes(data), LEVELS[level], None).coded
    return recipe + payload


GENOME = letters(bases(9000))
FILES = [
    fastq(100),
    fastq(100, echo=True),
    fasta(GENOME[:3000] + b"N" * 500 + GENOME[3000:].lower()).replace(b"\n", b"\r\n"),
    fasta(GENOME.replace(b"T", b"U"))[:-1],
    GENOME,
    b"no bases at all",
]


@pytest.mark.parametrize("data", FILES, ids=len)
def test_round_trip(data):
    body = body_of(data)
    assert METHOD.decode(Reader(body), len(data)).tobytes() == data
    assert len(body) < len(data) / 3.3 + 60


def test_any_damage_is_refused_or_gives_the_stated_size():
    data = fasta(GENOME[:500] * 2)
    good = body_of(data)
    for at in range(60):
        for bad in good[:at], *(good[:at] + bytes([value]) + good[at + 1 :] for value in (0, 5, 9, 0xFF)):
            with suppress(NMLZipError):
                assert len(METHOD.decode(Reader(bad), len(data))) == len(data)


def fingerprint():
    codes = np.concatenate([mutated(bases(3000), rate) for rate in (0, 0.02, 0.1)] + [3 - bases(3000)[::-1]])
    return zlib.crc32(encode_bases(codes, choose_recipe(LEVELS[9], len(codes), False), None))


def test_a_generic_cpu_writes_the_same_bits_and_no_index_strays(pytestconfig):
    command = [sys.executable, "-c", "from tests.methods.dna.test_method import fingerprint; print(fingerprint())"]
    environment = os.environ | {"NMLZIP_CHECK_INDEXES": "1", "NMLZIP_CPU": "generic"}
    output = subprocess.check_output(command, env=environment, cwd=pytestconfig.rootpath)
    assert int(output) == fingerprint()
