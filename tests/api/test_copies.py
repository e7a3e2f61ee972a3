"""Blocks that copy from earlier blocks: sizes, threads, seeks, recovery and forged copies."""

import io
import random
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

import nmlzip
from nmlzip.api import Lost, inspect, recover
from nmlzip.container import blocks, decoding
from nmlzip.container.header import Extras
from nmlzip.errors import DamagedError, LimitError
from tests.safety.forging import flipped, join, split
from tests.sources import noise, words

BLOCK = 1 << 16
FAR = {"block_size": BLOCK, "window": 1 << 20}
A, B, C, D = (noise(BLOCK, seed) for seed in range(4))
HALF = BLOCK // 2
# Block 3 copies from 1, block 4 from 3 and so from 1 again, and block 5 from nothing.
CHAIN = A + B + C + (D[:HALF] + B[:HALF]) + (B[:100] + D[100:HALF] + B[:HALF]) + noise(BLOCK, 9)


@cache
def chain():
    return nmlzip.compress(CHAIN, **FAR)


@pytest.fixture
def decoded_blocks(monkeypatch):
    numbers = []

    def decode_block(header, *rest):
        numbers.append(header.place.offset // BLOCK)
        return blocks.decode_block(header, *rest)

    monkeypatch.setattr(decoding, "decode_block", decode_block)
    return numbers


def test_a_far_copy_costs_next_to_nothing():
    assert nmlzip.decompress(chain()) == CHAIN
    assert len(chain()) < 4.5 * BLOCK + 600


def test_a_copy_survives_scattered_differences():
    changed = np.frombuffer(A, np.uint8).copy()
    changed[::150] += 1
    packed = nmlzip.compress(data := A + B + changed.tobytes(), **FAR)
    assert nmlzip.decompress(packed) == data
    assert len(packed) < 2 * BLOCK + 600


@pytest.mark.parametrize(("window", "copies"), [(None, False), (0, False), (BLOCK, False), (2 * BLOCK, True)])
def test_the_window_is_as_far_as_a_copy_reaches(window, copies):
    packed = nmlzip.compress(A + B + A, block_size=BLOCK, window=window)
    assert nmlzip.decompress(packed) == A + B + A
    assert round(len(packed) / BLOCK) == 3 - copies


@pytest.mark.parametrize("window", [1, 1000, BLOCK + 777, 3 * BLOCK - 1])
def test_copies_across_the_seam_of_the_ring(window):
    data = (noise(min(window, 40_000)) * 500_000)[:500_000] if window < BLOCK else noise(window - 5) * 7
    packed = nmlzip.compress(data, block_size=BLOCK, window=window)
    assert nmlzip.decompress(packed) == data
    assert len(packed) < window + 8 * min(window, 1000) + 3000


def test_the_bytes_depend_neither_on_threads_nor_on_how_the_input_arrives():
    compressor = nmlzip.Compressor(**FAR, threads=3)
    pieces = [compressor.compress(CHAIN[at : at + 9999]) for at in range(0, len(CHAIN), 9999)]
    assert b"".join(pieces) + compressor.flush() == chain()
    with ThreadPoolExecutor(2) as executor:
        assert nmlzip.compress(CHAIN, **FAR, executor=executor) == chain()
        assert nmlzip.decompress(chain(), executor=executor) == nmlzip.decompress(chain(), threads=3) == CHAIN


def test_a_block_does_not_depend_on_another_for_a_scrap():
    second = split(nmlzip.compress(A + B[:9000] + A[:100] + B[9100:], **FAR))[1]
    assert blocks.sources(*second) == []


def test_the_window_counts_towards_the_memory_that_is_stated_and_checked():
    data = A * 200
    near, far = (nmlzip.compress(data, block_size=BLOCK, window=window) for window in (BLOCK, 1 << 36))
    stated = inspect(io.BytesIO(far)).memory
    assert stated - inspect(io.BytesIO(near)).memory == pytest.approx(len(data), rel=0.1)
    assert nmlzip.decompress(far, memlimit=stated) == data
    with pytest.raises(LimitError, match="window"):
        nmlzip.decompress(far, memlimit=len(data))


@pytest.mark.parametrize(("block", "needed"), [(2, [2]), (3, [1, 3]), (4, [1, 3, 4]), (5, [5])])
def test_a_seek_decodes_only_what_it_needs(block, needed, decoded_blocks):
    with nmlzip.open(io.BytesIO(chain())) as file:
        file.seek(block * BLOCK + 10)
        assert file.read(100) == CHAIN[block * BLOCK + 10 :][:100]
    assert decoded_blocks == needed


def test_a_source_is_decoded_once_for_many_seeks(decoded_blocks):
    with nmlzip.open(io.BytesIO(chain())) as file:
        for block in 4, 2, 3:
            file.seek(block * BLOCK)
            file.read(1)
    assert decoded_blocks.count(1) == 1


def patchwork(seed, count):
    chance, data = random.Random(seed), bytearray(noise(5000, seed))
    while len(data) < count * 4096:
        start = max(len(data) - chance.randrange(300, 20_000), 0)
        data += data[start : start + chance.randrange(2000)] + chance.randbytes(chance.randrange(2000))
    return bytes(data)


@pytest.mark.parametrize("seed", range(4))
def test_any_seeks_in_streams_whose_chains_are_longer_than_the_window(seed):
    chance, parts = random.Random(seed), [patchwork(seed, 30), patchwork(seed + 9, 12)]
    packed, data = b"".join(nmlzip.compress(part, block_size=4096, window=15_000) for part in parts), b"".join(parts)
    assert len(packed) < 0.8 * len(data)
    with nmlzip.open(io.BytesIO(packed), threads=1 + seed % 2) as file:
        for _ in range(25):
            start, count = chance.randrange(len(data)), chance.choice([1, 5000, 30_000])
            file.seek(start)
            assert file.read(count) == data[start : start + count]


def recovered(damaged):
    lost = recover(io.BytesIO(damaged), sink := io.BytesIO())
    return lost, sink.getvalue()


def test_recovery_loses_the_damaged_block_and_what_was_copied_from_it():
    frames = split(chain())
    lost, saved = recovered(join(frames[0], flipped(bytes(frames[1]), 9999), *frames[2:]))
    expected = bytearray(CHAIN)
    for start, size in lost:
        expected[start : start + size] = bytes(size)
    assert saved == expected
    assert {type(each) for each in lost} == {Lost}
    assert sum(size for _, size in lost) == pytest.approx(2 * BLOCK, abs=200)


@pytest.mark.parametrize("seed", range(6))
def test_recovery_never_gives_a_wrong_byte(seed):
    chance, data = random.Random(seed), patchwork(seed, 20)
    frames = split(nmlzip.compress(data, block_size=4096, window=15_000))
    for number in chance.sample(range(len(frames) - 1), 2):
        frames[number] = flipped(bytes(frames[number]), chance.randrange(8 * len(bytes(frames[number]))))
    (lost, saved), expected = recovered(join(*frames)), bytearray(data)
    for start, size in lost:
        expected[start : start + (size or 0)] = bytes(size or 0)
    assert saved == expected
    assert sum(size or 0 for _, size in lost) < len(data) // 2


@pytest.mark.parametrize("extras", [Extras(), Extras(window=BLOCK)], ids=["no window", "a shorter one"])
def test_a_copy_from_outside_the_window_is_damage(extras):
    *frames, end = split(chain())
    with pytest.raises(DamagedError, match="window"):
        nmlzip.decompress(join(*(frame.claiming(extras=extras) for frame in frames), end))


def test_a_copy_from_before_the_stream_is_damage():
    first, second, _ = split(nmlzip.compress(A + A, **FAR))
    with pytest.raises(DamagedError, match="window"):
        nmlzip.decompress(nmlzip.compress(A) + join(second.claiming(type=first.header.type, place=first.header.place)))


def test_an_rsyncable_file_changes_only_near_an_insertion():
    data = b"".join(words(200_000, seed) for seed in range(8))
    old, new = (
        split(nmlzip.compress(each, rsyncable=True, block_size=BLOCK, level=2))
        for each in (data, data[:500] + b"a new line\n" + data[500:])
    )
    assert nmlzip.decompress(join(*old)) == data
    assert sum(len(frame.body) for frame in new if frame.body in {each.body for each in old}) > 0.9 * len(join(*new))
    assert all(frame.header.extras == Extras() for frame in old)
