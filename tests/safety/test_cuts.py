"""Recovery decodes a cut block as far as it lasts, and every byte that it gives is right."""

import io
import random

import numpy as np
import pytest

import nmlzip
from nmlzip.api import Lost, Unchecked, recover
from nmlzip.coding.watch import Watcher
from tests import sources
from tests.frozen.freeze import FOLDERS
from tests.lm import tiny
from tests.safety.forging import split
from tests.safety.samples import REFERENCE, LastByteAgain, machine_code, table, text, wav

RELEASED = [path for folder in FOLDERS.values() for path in sorted(folder.glob("*.nml"))]
SLOW = {"mixer-large-9.nml", "long-code-9.nml"}


def share_saved(damaged, original):
    """Fails if a byte is wrong without being listed as lost."""
    lost = recover(io.BytesIO(damaged), sink := io.BytesIO(), predictor=LastByteAgain, given=REFERENCE)
    saved, is_given = np.frombuffer(sink.getvalue(), np.uint8), np.ones(sink.tell(), bool)
    for each in lost:
        if each.size and not isinstance(each, Unchecked):
            is_given[each.start : each.start + each.size] = False
    assert np.array_equal(saved, np.frombuffer(original, np.uint8)[: len(saved)] * is_given)
    return is_given.sum() / max(len(original), 1)


@pytest.mark.parametrize("path", [path for path in RELEASED if path.name not in SLOW], ids=lambda path: path.name)
def test_no_cut_of_a_released_file_gives_a_wrong_byte(path):
    sound = path.read_bytes()
    original, lengths = nmlzip.decompress(sound, predictor=LastByteAgain, given=REFERENCE), range(30, len(sound))
    for length in random.Random(path.name).sample(lengths, min(8, len(lengths))):
        share_saved(sound[:length], original)


def genome(count):
    return sources.fasta(bytes(random.Random(1).choices(b"ACGT", k=count)))


BITS = bytes(random.Random(2).choices(b"\0\1\x10\x81", [9, 3, 3, 1], k=4000))
KINDS = {
    "text in two stripes": (lambda: text(30_000), {}),
    "text -1": (lambda: text(100_000), {"level": 1}),
    "table": (lambda: table(70_000), {}),
    "x86": (lambda: machine_code(15_000), {}),
    "sound": (lambda: wav(20_000), {}),
    "genome": (lambda: genome(50_000), {}),
    "archive": (lambda: sources.tar([text(30_000), wav(9000), genome(40_000)]), {}),
    "noise": (lambda: random.Random(3).randbytes(5000) + nmlzip.compress(b"inner"), {}),
    "snml": (lambda: text(9000), {"model": "snml", "order": 1}),
    "nml": (lambda: text(9000), {"model": "nml"}),
    "two-part": (lambda: text(9000), {"model": "two-part"}),
    "coins": (lambda: BITS, {"model": "bayes", "coins": (0.1, 0.4)}),
    "ctw": (lambda: text(9000), {"model": "ctw"}),
    "own": (lambda: text(1000), {"predictor": LastByteAgain}),
    "lm": (lambda: tiny.prose(9000), {"model": "lm"}),
    "ar": (lambda: wav(3000), {"model": "ar"}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_of_a_file_cut_at_nine_tenths_most_comes_back(kind):
    make, options = KINDS[kind]
    sound = nmlzip.compress(data := make(), **options)
    assert share_saved(sound[: len(sound) * 9 // 10], data) >= 0.8


def test_samples_are_not_given_without_their_corrections():
    (sound,) = (path.read_bytes() for path in RELEASED if path.name == "signal-near-decimals.nml")
    original = nmlzip.decompress(sound)
    shares = [share_saved(sound[:length], original) for length in range(100, len(sound), 40)]
    assert shares[0] == 0 and shares[-1] > 0.9


def test_an_end_that_has_turned_to_zeros_counts_as_a_cut():
    sound = nmlzip.compress(data := text(30_000))
    assert share_saved(sound[:-500] + bytes(500), data) > 0.9


def test_a_cut_stream_and_the_one_appended_to_it_both_come_back():
    noise = random.Random(4).randbytes(3000)
    cut = nmlzip.compress(noise, block_size=2048)[:-525]
    kept = len(cut.partition(noise[2048:2060])[2]) + 2060
    lost = recover(io.BytesIO(cut + nmlzip.compress(noise)), sink := io.BytesIO())
    assert sink.getvalue() == noise[:kept].ljust(3000, b"\0") + noise
    assert lost == [(2048, kept - 2048), (kept, 3000 - kept), (3000, None)]
    assert list(map(type, lost)) == [Unchecked, Lost, Lost]


def test_cut_blocks_cannot_ask_for_endless_work(monkeypatch):
    monkeypatch.setattr("nmlzip.api.recovery.MAX_BLOCK_SIZE", 1 << 18)
    (frame,) = split(nmlzip.compress(text(300), model="kt", order=0))
    forged = bytes(frame.claiming(size=1 << 18))[:30] * 20

    class Counter(Watcher):
        jobs = 0

        def advance(self, count):
            self.jobs += count / len(bytes(frame))

    recover(io.BytesIO(forged), io.BytesIO(), progress=(counter := Counter()))
    assert 2 < counter.jobs < 4
