import itertools
import subprocess
import sys
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest

import nmlzip
from nmlzip.coding.fields import Reader
from nmlzip.exact import counting
from nmlzip.methods import registry
from nmlzip.methods.base import RECIPE_PREFIX
from nmlzip.methods.registry import MethodId
from nmlzip.mix import guarantee
from nmlzip.mix.guarantee import Promise
from nmlzip.mix.model import MODEL
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options
from tests.arrays import as_bytes
from tests.exact.support import ESTIMATORS, markov
from tests.sources import bases, fasta, fastq, letters, noise, tar, tone, wav, words

INPUTS = {
    "one byte": b"x",
    "text": words(20_000),
    "noise": noise(50_000),
    "zeros": bytes(100_000),
    "reads": fastq(300),
    "archive": tar([words(30_000), wav(tone(20_000)), fasta(letters(bases(30_000))), noise(40_000) * 2]),
}


@pytest.mark.parametrize("level", [1, 6])
@pytest.mark.parametrize("name", INPUTS)
def test_the_account_describes_the_real_body(name, level):
    block, options, costs = Block(as_bytes(INPUTS[name])), Options(level=level), np.zeros(len(INPUTS[name]))
    account = MODEL.account(block, options, costs)
    method, recipe, payload = account.coded
    assert account.coded == MODEL.encode(block, options)
    assert registry.method(method).decode(Reader(recipe + payload), len(costs)).tobytes() == INPUTS[name]
    assert account.within_bound and account.coded.size <= len(costs)
    assert costs.sum() == pytest.approx(account.meter.ideal_bits)
    payload_bits, meter = 8 * len(payload), account.meter
    assert meter.quantised_bits - 1 <= payload_bits <= meter.ideal_bits + meter.overhead_bound(payload_bits)


def test_costs_land_on_the_bytes_that_caused_them():
    first, genome = noise(40_960), fasta(letters(bases(60_000)))
    data = tar([first, genome, first])
    costs = np.zeros(len(data))
    MODEL.account(Block(as_bytes(data)), Options(), costs)
    in_genome = costs[data.index(genome) :][: len(genome)]
    assert np.median(costs[512:][: len(first)]) == 8
    assert costs[data.rindex(first) + 1 :][: len(first) - 1].sum() < 100
    assert in_genome[as_bytes(genome) == ord("A")].mean() == pytest.approx(2, abs=0.1)
    assert np.median(in_genome[as_bytes(genome) == ord("\n")]) < 0.01


def test_kt_takes_over_from_a_memoryless_source():
    data = np.random.default_rng(0).integers(0, 200, 200_000, np.uint8)
    account = MODEL.account(Block(data), Options())
    assert (account.coded.method, account.guarantee) == (MethodId.ESTIMATOR, Promise.KT.value)
    assert 8 * len(account.coded.payload) == pytest.approx(len(data) * np.log2(200), abs=2000)
    assert account.within_bound


def test_the_check_fails_without_the_fallback(monkeypatch):
    monkeypatch.setattr(guarantee, "or_kt", lambda best, data: best)
    data = np.random.default_rng(0).integers(0, 200, 200_000, np.uint8)
    assert not MODEL.account(Block(data), Options()).within_bound


def best_exact_bytes(data):
    codes = itertools.product(ESTIMATORS, range(9), ("bytes", "used"))
    return min(len(nmlzip.compress(data, model=name, order=k, alphabet=alphabet)) for name, k, alphabet in codes)


@pytest.mark.parametrize("n", [30, 300, 5000, 60_000])
@pytest.mark.parametrize(("letters", "order"), [(b"01", 3), (b"01", 8), (b"ACGT", 2), (b"0123456789abcdef", 1)])
def test_on_few_symbols_it_is_within_16_bytes_of_every_markov_code(letters, order, n):
    data = markov(letters, order, n)
    account = MODEL.account(Block(as_bytes(data)), Options())
    assert account.within_bound and account.guarantee == Promise.MARKOV.value
    assert len(nmlzip.compress(data)) <= best_exact_bytes(data) + 16


def test_the_check_on_few_symbols_fails_without_the_fallback(monkeypatch):
    monkeypatch.setattr(guarantee, "or_markov", lambda best, data: best)
    assert not MODEL.account(Block(as_bytes(markov(b"01", 5, 100_000))), Options()).within_bound


def test_a_seventeenth_symbol_at_the_very_end_counts():
    data = markov(b"0123456789abcdef", 1, 5000) + b"\n"
    assert MODEL.account(Block(as_bytes(data)), Options()).guarantee == Promise.KT.value


@pytest.mark.parametrize(("seeds", "name"), [((0, 0), "kt:4 used"), ((0, 1), "estimators in runs")])
def test_a_block_that_is_too_long_for_method_1(monkeypatch, seeds, name):
    """One source throughout gets one code, and a source that changes gets a code for each run."""
    run = 1 << 16
    monkeypatch.setattr(guarantee, "_RUN", run)
    monkeypatch.setattr("nmlzip.exact.estimators.model.Code.largest_block", run)
    data = b"".join(markov(b"01", 4, run, seed, draws) for draws, seed in enumerate(seeds)) + b"1"
    costs = np.zeros(len(data))
    account = MODEL.account(Block(as_bytes(data)), Options(), costs)
    number, recipe, payload = account.coded
    assert number == MethodId.FEW_SYMBOLS and account.within_bound
    assert registry.method(number).describe(Reader(recipe[:RECIPE_PREFIX]))[-6:] == name[-6:]
    assert costs.sum() == pytest.approx(account.meter.ideal_bits)
    packed = nmlzip.compress(data)
    assert nmlzip.decompress(packed) == data
    assert len(packed) < len(nmlzip.compress(data, model="mdl", order=8, block_size=run))
    saved, known = registry.method(number).salvage(recipe + payload[: 3 * len(payload) // 4], len(data))
    assert known.mean() > 0.6 and (saved == as_bytes(data))[known].all()
    for place, value in itertools.product(range(len(recipe)), (0, 1, 37, 255)):
        with suppress(nmlzip.NMLZipError):
            damaged = Reader(recipe[:place] + bytes([value]) + recipe[place + 1 :] + payload)
            assert len(registry.method(number).decode(damaged, len(data))) == len(data)


@pytest.mark.parametrize(("share", "is_proven"), [(0.3, True), (0.8, True), (1.0, False)])
def test_kt_is_ruled_out_by_counting_only_the_start_of_a_long_block(monkeypatch, share, is_proven):
    data, counted, real = as_bytes(words(1 << 20)), [], counting.kt_limits
    fit = real(data)[2].ml_bits
    monkeypatch.setattr(counting, "kt_limits", lambda piece: counted.append(len(piece)) or real(piece))
    assert guarantee._fit_exceeds(data, share * fit) == is_proven
    assert sum(counted) <= (1.1 * share if is_proven else 1 / 8) * len(data)


@pytest.mark.parametrize(
    ("name", "level", "promise"),
    [("text", 5, Promise.FAST_LEVEL), ("reads", 6, Promise.KT), ("noise", 9, Promise.QUICK_TEST)],
)
def test_the_account_names_its_guarantee(name, level, promise):
    assert MODEL.account(Block(as_bytes(INPUTS[name])), Options(level=level)).guarantee == promise.value


def peak_memory(action):
    action()  # what is loaded once does not count
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("level", range(1, 10))
def test_the_memory_for_a_block_covers_a_small_part_with_its_larger_network(level):
    sizes = [(1 << bits) + step for bits in range(12, 25) for step in (-1, 0)]
    needs = [MODEL.encoding_memory(Options(level=level), size) for size in sizes]
    assert needs == sorted(needs)


@pytest.mark.parametrize("data", [fastq(4000, echo=True), fasta(letters(bases(10**6)), 19), INPUTS["archive"]], ids=len)
def test_memory_stays_within_what_is_declared(data):
    block, options = Block(as_bytes(data)), Options(level=1)
    number, recipe, payload = MODEL.encode(block, options)
    method, body = registry.method(number), recipe + payload
    assert peak_memory(lambda: MODEL.encode(block, options)) <= MODEL.encoding_memory(options, len(data))
    declared = method.memory(Reader(body[:RECIPE_PREFIX]), len(data))
    assert peak_memory(lambda: method.decode(Reader(body), len(data))) <= declared


def test_a_small_input_does_not_load_the_planner():
    script = "import sys, nmlzip; nmlzip.compress(b'some words, ' * 90); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "nmlzip.methods.mixer" in modules
    assert not {"nmlzip.mix.plan", "nmlzip.methods.samples", "nmlzip.detect.dna"} & set(modules)
