import itertools
import math

import numpy as np
import pytest

from nmlzip.coding.meter import Meter
from nmlzip.exact.alphabets import BYTES, Alphabet, choose_alphabet
from nmlzip.exact.counting import histograms, kt_limits
from nmlzip.exact.counting.orders import score_orders
from nmlzip.exact.estimators.memory import sizes_for
from nmlzip.exact.estimators.model import Code, encode_estimator
from nmlzip.exact.mdl import list_candidates, shortest
from nmlzip.exact.memoryless import counted
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options
from nmlzip.theory import sequences, worst_case_regret, worst_sequence
from tests.arrays import as_bytes
from tests.exact import naive
from tests.exact.support import ESTIMATORS, REFERENCE, TEXT, account, decode, noise, regret

each_estimator = pytest.mark.parametrize("name", ESTIMATORS)


def first_values(m):
    return Alphabet("used", m, bytes(range(m)))


def counts(data, order):
    return tuple(np.repeat(*histogram).tolist() for histogram in histograms(Block(as_bytes(data)), BYTES, order))


def coded_bits(name, symbols, m, order=0):
    """The ideal length that the real encoder measures."""
    meter = Meter()
    if name in ESTIMATORS:
        Code(name, order, first_values(m)).encode(as_bytes(symbols), meter)
    else:
        counted.encode(as_bytes(symbols), name, first_values(m), meter)
    return meter.ideal_bits


def test_reference_lengths():
    for entry in REFERENCE["short_sequences"][1:]:  # a block is never empty
        symbols = entry["ascii"].encode() if "ascii" in entry else bytes(map(int, entry["digits"]))
        for name, bits in entry["ideal_bits"].items():
            assert coded_bits(name, symbols, entry["m"], entry["order"]) == pytest.approx(bits, abs=1e-6)
            if name != "nml":
                result = Code(name, entry["order"], first_values(entry["m"])).account(Block(as_bytes(symbols)), None)
                assert result.ml_bits == pytest.approx(entry["ml_bits"], abs=1e-6)
                assert result.bound_bits == pytest.approx(entry["bound_bits"][name], abs=1e-6)


@each_estimator
@pytest.mark.parametrize(("alphabet", "order"), [("bytes", 0), ("bytes", 2), ("bytes", 8), ("used", 1), ("bits", 11)])
def test_each_cost_matches_the_naive_twin(name, alphabet, order):
    data = TEXT[:600] + noise(300) + bytes(range(256)) * 2 + b"ab" * 100
    chosen, costs = choose_alphabet(alphabet, as_bytes(data)), np.zeros(len(data))
    account(data, costs, model=name, order=order, alphabet=alphabet)
    expected = naive.estimator_costs(name, chosen.symbols(as_bytes(data)).tolist(), chosen.size, order)
    assert costs == pytest.approx(np.reshape(expected, (len(data), -1)).sum(axis=1), abs=1e-9)


@each_estimator
@pytest.mark.parametrize(("m", "order", "hashed"), [(4, 6, "list_length"), (2, 12, "binary_slots")])
def test_the_layout_of_the_counts_does_not_shape_the_bits(name, m, order, hashed):
    data, alphabet = as_bytes((noise(30, m) + noise(7, m) * 5) * 40), first_values(m)
    assert getattr(sizes_for(1000, alphabet, order), hashed) and not getattr(sizes_for(2000, alphabet, order), hashed)
    short, long = (Code(name, order, alphabet).encode(data[:size]).payload for size in (1000, 2000))
    assert long.startswith(short[:-12])


@each_estimator
@pytest.mark.parametrize("m", [17, 256])
def test_counts_survive_the_move_from_a_pack_to_a_table(name, m):
    symbols = noise(12 * m, m) + bytes(range(m)) * 16
    code, meter = Code(name, 0, first_values(m)), Meter()
    coded = code.encode(as_bytes(symbols), meter)
    assert meter.ideal_bits == pytest.approx(sum(naive.estimator_costs(name, symbols, m, 0)), abs=1e-6)
    assert decode(coded, len(symbols)) == symbols


@pytest.mark.parametrize("name", [*ESTIMATORS, "nml", "two-part"])
@pytest.mark.parametrize(("n", "m"), [(1, 2), (10, 2), (10_000, 2), (100, 3), (100, 16), (30_000, 256)])
def test_the_worst_sequence_attains_the_bound(name, n, m):
    symbols = worst_sequence(name, n, m)
    ml_bits = sum(c * math.log2(n / c) for c in np.bincount(symbols) if c)
    assert coded_bits(name, symbols.tolist(), m) - ml_bits == pytest.approx(worst_case_regret(name, n, m), abs=1e-6)


@pytest.mark.parametrize(("name", "order"), [*itertools.product(ESTIMATORS, (0, 2)), ("nml", 0)])
def test_probabilities_sum_to_one(name, order):
    total = sum(2 ** -coded_bits(name, symbols, 3, order) for symbols in itertools.product(range(3), repeat=5))
    assert total == pytest.approx(1, abs=1e-12)


def second_order_source(n):
    """Each of three symbols is the sum of the last two and a fair bit. Shorter contexts tell nothing."""
    symbols = [0, 0]
    for bit in noise(n, 2):
        symbols.append((symbols[-1] + symbols[-2] + bit) % 3)
    return bytes(symbols[2:])


@each_estimator
def test_a_source_of_known_entropy(name):
    data = second_order_source(60_000)
    for order, entropy in enumerate([math.log2(3), math.log2(3), 1, 1]):
        payload = account(data, model=name, order=order, alphabet="used").coded.payload
        assert 8 * len(payload) / len(data) == pytest.approx(entropy, abs=0.008)


def test_mdl_finds_the_order_and_alphabet_of_a_source():
    details = account(second_order_source(5000), model="mdl").details
    assert details["chosen"].endswith(":2 used")
    assert details["order"] == 2


@pytest.mark.parametrize("data", [b"a", bytes(50), TEXT[:40], TEXT[:3000], noise(3000), noise(3000, 3), b"ab" * 99])
def test_mdl_picks_the_shortest_of_all_its_candidates(data):
    lengths = {}
    for alphabet, order, name in itertools.product(("bytes", "used"), range(4), ESTIMATORS):
        code = Code(name, order, choose_alphabet(alphabet, as_bytes(data)))
        symbols = code.alphabet.symbols(as_bytes(data)).tolist()
        lengths[str(code)] = sum(naive.estimator_costs(name, symbols, code.alphabet.size, order))
        lengths[str(code)] += 8 * (len(code.alphabet.recipe()) - 1)
    details = account(data, model="mdl").details
    assert details["candidates"] == pytest.approx(lengths)
    assert lengths[details["chosen"]] == pytest.approx(min(lengths.values()))


@pytest.mark.parametrize(("n", "m"), [(1, 2), (60, 2), (60, 3), (400, 16), (400, 256), (400, 1000)])
def test_the_search_scores_every_order_as_the_naive_twin_does(n, m):
    symbols = (np.random.default_rng(n).random(n) ** 3 * m).astype(int)
    found = list(score_orders(symbols, m, 12))
    for order, scores in enumerate(found):
        expected = {name: sum(naive.estimator_costs(name, symbols.tolist(), m, order)) for name in ESTIMATORS}
        assert scores.lengths == pytest.approx(expected, abs=1e-8)
        assert scores.floor_bits <= min(min(higher.lengths.values()) for higher in found[order:]) + 1e-8


def test_the_search_stays_exact_at_high_counts():
    symbols = as_bytes(noise(500_000, 3))
    for scores in score_orders(symbols, 3, 1):
        expected = {name: sequences.ideal_bits(name, symbols, 3, scores.order) for name in ESTIMATORS}
        assert scores.lengths == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("data", [noise(200_000), TEXT], ids=len)
def test_mdl_stops_at_the_first_order_that_cannot_win(data):
    pruned, full = (list_candidates(as_bytes(data), Options(order=8), complete=flag) for flag in (False, True))
    assert max(each.code.order for each in pruned) <= 5
    assert shortest(pruned, as_bytes(data)).code == shortest(full, as_bytes(data)).code


@pytest.mark.parametrize("data", [b"a", b"\0", b"\0\0a\0", bytes(5000), TEXT, noise(9000), noise(20_000, 2)], ids=len)
def test_counts_and_kt_limits_match_the_real_code(data):
    for order, limits in enumerate(kt_limits(as_bytes(data))):
        assert counts(data, order) == naive.counts(data, order)
        result = account(data, model="kt", order=order)
        assert limits == pytest.approx((result.meter.ideal_bits, result.ml_bits, result.bound_bits), abs=1e-6)


@pytest.mark.parametrize(("values", "order"), [(1, 3), (2, 24), (5, 8), (256, 3), (256, 4), (256, 7), (256, 8)])
def test_counts_at_high_orders(values, order):
    for data in noise(2, values), noise(300, values) * 2 + noise(300, values)[::2] + bytes(30):
        assert counts(data, order) == naive.counts(data, order)


def test_a_long_block_at_order_two():
    data = noise(1_600_000, 6)
    coded = encode_estimator(as_bytes(data), "kt", 2)
    assert len(coded.recipe) == 2
    assert decode(coded, len(data)) == data
    assert 8 * len(coded.payload) == pytest.approx(kt_limits(as_bytes(data))[2].ideal_bits, abs=500)


def test_a_model_that_is_worse_than_its_bound_is_reported(monkeypatch):
    assert regret(account(bytes(1000), model="kt")) > 100
    monkeypatch.setattr("nmlzip.theory.counts.bound_bits", lambda *_: 100.0)
    assert not account(bytes(1000), model="kt").within_bound
