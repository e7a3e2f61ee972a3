import random
import zlib

import numpy as np
import pytest

from nmlzip.coding import coder
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.errors import DamagedError
from nmlzip.models.mixer import levels
from nmlzip.models.mixer.kinds import Kind
from nmlzip.models.mixer.machine import KERNEL, new_machine
from nmlzip.models.mixer.method import METHOD, encode_mixed, encode_with, mixer_memory
from nmlzip.models.mixer.network import describe
from nmlzip.models.mixer.recipe import Recipe, Structure
from nmlzip.models.mixer.tree import HALVES, TEXT, Tree, fit_tree
from tests.models.arrays import as_bytes
from tests.safety import samples

TOKENS = [random.Random(seed).randbytes(2 + seed % 5) for seed in range(300)]
KINDS = {
    Kind.PROSE: samples.text(70_000),
    Kind.WIDE_PROSE: samples.text(40_000).decode().translate({code: code + 975 for code in range(97, 123)}).encode(),
    Kind.CODE: samples.source_code(70_000),
    Kind.TABLE: samples.table(70_000),
    Kind.X86: samples.machine_code(70_000),
    Kind.DATABASE: samples.text(70_000).replace(b" ", b"\1"),
    Kind.BINARY: b"".join(random.Random(0).choices(TOKENS, k=20_000)),
    Kind.RECORDS: samples.records(6000),
}


def round_trip(data, level, meter=None):
    coded = encode_mixed(as_bytes(data), level, meter)
    body = coded.recipe + coded.payload
    assert METHOD.decode(Reader(body), len(data)).tobytes() == data
    assert METHOD.memory(Reader(body[:16]), len(data)) <= mixer_memory(level, len(data))
    return coded


@pytest.mark.parametrize("kind", Kind)
def test_each_kind_is_recognised_and_beats_zlib_at_every_level(kind):
    assert levels.examine(as_bytes(KINDS[kind])) == (kind, {Kind.TABLE: ord(","), Kind.RECORDS: 12}.get(kind, 0))
    sizes = [round_trip(KINDS[kind], level).size for level in (1, 3, 6, 7, 9)]
    assert max(sizes) < len(zlib.compress(KINDS[kind], 9))


@pytest.mark.parametrize("level", [6, 9])
def test_every_short_length(level):
    for size in range(1, 301):
        assert len(round_trip(KINDS[Kind(size % len(Kind))][:size], level).recipe) <= 3


@pytest.mark.parametrize("extra", [-1, 0, 1, 16384, 16385])
def test_the_last_stretches_of_two_cursors(extra):
    round_trip((KINDS[Kind.PROSE] * 20)[: (1 << 20) + extra], 1)


def test_the_cursors_turns_do_not_depend_on_where_chunks_end():
    data = KINDS[Kind.PROSE] * 2 + KINDS[Kind.BINARY]
    assert round_trip(data, 2) == round_trip(data, 2, Meter())  # notes fill a chunk sooner than intervals do


def markov_letters(count):
    """Each letter is one of two that the three before it allow: 1 bit, where orders 0 to 2 see more."""
    chance, letters = random.Random(1), [0, 0, 0]
    for _ in range(count):
        letters.append((letters[-1] + letters[-2] + letters[-3] + chance.getrandbits(1)) % 5)
    return bytes(ord("a") + letter for letter in letters)


@pytest.mark.parametrize("level", [1, 6, 9])
def test_a_markov_source_costs_its_entropy(level):
    data = markov_letters(200_000)
    assert 1 < 8 * round_trip(data, level).size / len(data) < 1.06


@pytest.mark.parametrize("data", [KINDS[Kind.CODE], KINDS[Kind.BINARY], bytes(100_000)], ids=["code", "noisy", "zeros"])
def test_the_payload_is_within_the_coder_bound_of_the_ideal_length(data):
    meter = Meter(np.zeros(len(data)))
    coded = round_trip(data, 6, meter)
    payload_bits = 8 * len(coded.payload)
    assert coded == encode_mixed(as_bytes(data), 6)
    assert meter.costs.sum() == pytest.approx(meter.ideal_bits)
    assert 0.999 * meter.ideal_bits - 32 <= payload_bits <= meter.ideal_bits + meter.overhead_bound(payload_bits)


X86 = Recipe(describe("1", "1"), 10, structure=Structure.X86)


def test_the_address_filter_is_reversible_on_any_bytes_and_spares_the_callers():
    chance = random.Random(2)
    for size in *range(1, 40), 50_000:
        data = bytes(chance.choices(b"\xe8\x8b\x05\x00\xff\x0f\x04\x01\x80", k=size))
        source = as_bytes(data).copy()
        coded = encode_with(X86, source)
        assert METHOD.decode(Reader(coded.recipe + coded.payload), size).tobytes() == source.tobytes() == data


def test_calls_to_one_place_look_alike():
    code = as_bytes(bytes.fromhex("e810000000 90 e80a000000"))
    machine = new_machine(X86, len(code), code)
    coder.rehearse(KERNEL, len(code), *machine)
    assert machine.mixer["source"].tobytes() == bytes.fromhex("e800000011 90 e800000011")


@pytest.mark.parametrize("tree", [HALVES, TEXT, *(fit_tree(as_bytes(data)) for data in KINDS.values())])
def test_a_tree_has_each_byte_once(tree):
    assert sorted(child for node in tree.nodes() for child in node if child < 256) == list(range(256))


SOUND = Recipe(describe("1", "1"), 10).pack()


@pytest.mark.parametrize(
    "recipe",
    [
        b"\x00\x3e",
        b"\x80\x00",
        b"\x00\xc0",
        b"\x20\x00\x01",
        b"\x00\x80" + Tree(b"ab").pack()[:-1],
        b"\x00\x80" + Tree(b"ab").pack(),
        SOUND[:2] + b"\x19" + SOUND[3:],
        SOUND[:5] + b"\x19" + SOUND[6:],
        SOUND[:-1] + b"\x21",
        Recipe(describe("1", "1", count_offset=0.5), 10).pack(),
    ],
    ids=["preset", "flag", "tree", "period", "cut", "branches", "contexts", "feature", "limit", "offset"],
)
def test_a_bad_recipe_is_refused(recipe):
    with pytest.raises(DamagedError):
        Recipe.unpack(Reader(recipe))
