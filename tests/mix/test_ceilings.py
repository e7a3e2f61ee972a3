"""Guards on size: no change may make a kind of data more than 2% larger at any level without being noticed."""

import base64
import json
import random
import struct
from pathlib import Path

import numpy as np
import pytest

import nmlzip
from tests import sources
from tests.methods.kinds import KINDS
from tests.safety import samples

SAMPLES = Path(__file__).parents[2] / "corpora/samples"
SIZES = json.loads(Path(__file__).with_name("sizes.json").read_text())  # by kind, at levels 1 to 9
SLACK = 1.02


def recurring_doubles():
    """As in a mesh or a symmetric matrix: each value looks like noise, but comes several times."""
    chance = random.Random(0)
    values = [chance.random() for _ in range(1500)]
    return b"".join(struct.pack("<d", values[min(n // 4 + chance.randrange(40), 1499)]) for n in range(6000))


DATA = {
    **{kind.name.lower(): data for kind, data in KINDS.items()},
    **{path.name: path.read_bytes() for path in sorted(SAMPLES.iterdir())},
    "long text": samples.text(530_000),
    "doubles": recurring_doubles(),
    "image": samples.pgm(200),
    "tar": sources.tar([samples.text(300, seed) for seed in range(60)]),
    "base64": base64.encodebytes(samples.source_code(40_000)),
}


@pytest.mark.parametrize("kind", DATA)
def test_sizes(kind):
    sizes = [len(nmlzip.compress(DATA[kind], level=level)) for level in range(1, 10)]
    assert all(size <= SLACK * known for size, known in zip(sizes, SIZES[kind], strict=True)), sizes


def test_a_program_whose_addresses_moved_costs_little_for_each():
    old = np.frombuffer(random.Random(0).randbytes(400_000), "<u4") & np.uint32(0xFF00FFFF)
    new = old.copy()
    new[::10] += 64
    assert len(nmlzip.compress(new.tobytes(), given=old.tobytes())) < len(new[::10]) / 4


def test_samples_that_turn_out_unlike_their_trial_go_to_the_mixer():
    quarters = np.frombuffer(samples.text(160_000), "<i2").reshape(4, -1).copy()
    quarters[:, 9000:11000] = 9000 * np.sin(np.arange(2000) / 9.1)  # just where the trial looks
    assert len(nmlzip.compress(quarters.ravel())) < 1.1 * len(nmlzip.compress(quarters.tobytes()))


@pytest.mark.parametrize("data", [sources.wav(sources.tone(8000)), base64.encodebytes(samples.text(15_000))], ids=len)
def test_a_reference_that_does_not_help_costs_a_small_file_only_its_name(data):
    packed = nmlzip.compress(data, given=samples.REFERENCE)
    assert len(packed) <= len(nmlzip.compress(data)) + 5 and nmlzip.decompress(packed, given=samples.REFERENCE) == data


def test_small_texts_in_a_tar_are_not_taken_for_binary():
    texts = [samples.source_code(70_000)[at : at + 700] for at in range(0, 70_000, 700)]
    assert len(nmlzip.compress(sources.tar(texts))) < len(nmlzip.compress(b"".join(texts))) + 4 * len(texts)


def test_arm64_code_stays_in_step_after_a_file_of_odd_length():
    code = samples.arm64_code(120_000)
    whole, odd = (sources.tar([code[:end], code[40_000:80_000], code[80_000:]]) for end in (40_000, 39_999))
    packed = nmlzip.compress(odd)
    assert len(packed) < 1.005 * len(nmlzip.compress(whole)) and nmlzip.decompress(packed) == odd
