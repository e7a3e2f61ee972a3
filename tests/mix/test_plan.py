import numpy as np
import pytest

import nmlzip
from nmlzip.detect.copies.finder import Search, find_near
from nmlzip.detect.noise import WINDOW, find_noise
from nmlzip.detect.tar import find_members
from nmlzip.methods.layout.table import COPY
from nmlzip.mix.coders import Dna, Mixed, Samples, Stored
from nmlzip.mix.plan import Plan
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options
from tests.arrays import as_bytes
from tests.sources import bases, fasta, letters, noise, records, tar, tone, wav, words


def shares(data, offset=0, **options):
    """How many bytes go to each kind of coder."""
    plan = Plan(Block(as_bytes(data), offset), Options(**options))
    pieces, coders = plan.layout, plan.coders
    totals = dict.fromkeys([Stored, Mixed, Dna, Samples, COPY], 0)
    for source, length in zip(pieces.sources, pieces.lengths, strict=True):
        totals[COPY if source == COPY else type(coders[source])] += length
    return totals


def packed_size(data, **options):
    packed = nmlzip.compress(data, **options)
    assert nmlzip.decompress(packed) == data
    return len(packed)


@pytest.mark.parametrize("seed", range(8))
def test_every_long_repeat_is_found_whole_at_any_alignment(seed):
    generator = np.random.default_rng(seed)
    data, copies = as_bytes(noise(1 << 18, seed)).copy(), []
    for start in range(1 << 17, 250_000, 20_000):
        start, source = start + generator.integers(500), start - (1 << 17) + generator.integers(9000)
        data[start : start + 3000] = data[source : source + 3000]
        copies.append((start, start + 3000, start - source))
    found = find_near(data, Search())
    assert (
        np.abs(np.column_stack([found.starts, found.stops, found.distances]) - copies).max() <= 2
    )  # chance may lengthen one


@pytest.mark.parametrize("period", [1, 2, 7, 15, 16, 240, 1001])
def test_a_period_costs_little_more_than_itself(period):
    data = (noise(period) * ((1 << 20) // period + 1))[: 1 << 20]
    assert shares(data)[COPY] > 0.98 * len(data)
    assert packed_size(data, level=1) < 2 * period + 300


def test_a_repeat_of_noise_is_found_though_the_noise_is_stored():
    data = noise(300_001)
    assert shares(data + data[5:]) == {Stored: len(data), COPY: len(data) - 5, Mixed: 0, Dna: 0, Samples: 0}
    assert packed_size(data + data[5:]) < len(data) + 60


def test_noise_within_text_is_stored():
    data = words(50_000) + noise(200_000) + words(50_000, 1)
    assert shares(data)[Stored] == pytest.approx(200_000, abs=2 * WINDOW)
    assert packed_size(data) < 200_000 + 40_000


def test_a_bias_of_a_few_percent_is_not_taken_for_noise():
    generator = np.random.default_rng(0)
    narrow = generator.integers(0, 200, 1 << 19, np.uint8)
    walk = generator.integers(-50, 50, 1 << 19).cumsum().astype(np.uint8)  # every value is equally common
    for data in narrow, walk:
        assert find_noise(data).windows.mean() < 0.05


def test_more_repeats_than_a_table_holds_are_left_to_the_mixer():
    pool = as_bytes(noise(1 << 17)).reshape(-1, 128)
    data = pool[np.random.default_rng(0).integers(len(pool), size=8000)].tobytes()
    assert packed_size(data, level=1) < 0.3 * len(data)


def test_like_data_stays_in_one_part_and_unlike_data_does_not():
    def count(data):
        return len(Plan(Block(as_bytes(data)), Options()).coders)

    text = words(600_000)
    assert count(text) == count(tar([text[at : at + 20_000] for at in range(0, len(text), 20_000)])) == 1
    assert count(text[:300_000] + words(300_000, letters="абвгдежз") + text[300_000:]) == 2


def test_a_tar_of_mixed_kinds_is_about_as_small_as_its_members():
    members = [words(200_000), wav(tone(60_000)), fasta(letters(bases(150_000))), noise(90_000), records(250_000)]
    found = shares(tar(members[:4]))
    assert [found[kind] for kind in (Samples, Dna, Stored)] == pytest.approx([120_000, 152_500, 90_000], abs=512)
    assert packed_size(tar(members)) < 1.03 * sum(map(packed_size, members))


def test_files_end_to_end_are_told_apart_without_headers():
    found = shares(words(4_000_000) + fasta(letters(bases(700_000))))
    assert found[Dna] == pytest.approx(712_000, rel=0.05)


def test_members_are_found_in_a_block_that_starts_inside_one():
    data = tar([words(30_000), words(100), words(40_000)])
    members = find_members(as_bytes(data[1001:]))
    assert (members.places.tolist(), members.sizes.tolist()) == ([30_720 - 1001, 31_744 - 1001], [100, 40_000])


def test_nothing_but_tar_headers():
    header = tar([b"x"])[:512]
    assert packed_size(b"".join(b"%08d" % number + header[8:] for number in range(500))) < 5000


def test_a_header_or_hint_that_lies_loses_the_trial():
    text = words(100_000)
    assert shares(wav(as_bytes(text)))[Samples] == shares(text, dtype="<i2")[Samples] == 0


def test_samples_are_found_by_header_hint_or_guess():
    samples = tone(50_000)
    assert shares(wav(samples))[Samples] == shares(samples.tobytes())[Samples] == 100_000
    assert shares(samples[:1000].tobytes(), dtype="<i2")[Samples] == 2000


def test_a_recording_that_repeats_is_coded_once():
    once = tone(50_000).tobytes()
    other = once[:1] + tone(50_000, 1)[::-1].tobytes()[1:]  # so the repeat ends within a sample
    assert shares(once * 6 + other) == {Samples: 200_000, COPY: 500_000, Stored: 0, Mixed: 0, Dna: 0}
    assert packed_size(once * 6 + other) < 2.02 * packed_size(once)


@pytest.mark.parametrize("seed", range(10))
def test_any_patchwork_comes_back(seed):
    generator = np.random.default_rng(seed)
    kinds = [words(90_000), noise(90_000), bytes(90_000), wav(tone(45_000)), fasta(letters(bases(90_000)))]
    members = [kinds[kind][: generator.integers(1, 120_000)] for kind in generator.integers(len(kinds), size=7)]
    data = tar(members) if seed % 2 else b"".join(members)
    assert packed_size(data, level=4, block_size=int(generator.integers(100_000, 600_000))) < len(data)
