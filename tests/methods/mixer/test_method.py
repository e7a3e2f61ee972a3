import random
import zlib

import numpy as np
import pytest

from nmlzip.coding import coder
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.detect.content import Kind, examine
from nmlzip.detect.trees import fit_tree
from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.methods.mixer.method import METHOD, encode_with
from nmlzip.methods.mixer.network import describe
from nmlzip.methods.mixer.recipe import Recipe, Structure
from nmlzip.methods.mixer.start import KERNEL, new_arguments
from nmlzip.methods.shared.tree import HALVES, TEXT, Tree
from nmlzip.mix import mixer_recipes
from nmlzip.mix.general import mixed_memory
from nmlzip.mix.levels import LEVELS
from tests.arrays import as_bytes
from tests.methods.kinds import KINDS, markov_letters


def encode_mixed(data, level, meter=None):
    return encode_with(mixer_recipes.choose_recipe(data, examine(data), LEVELS[level]), data, meter)


def round_trip(data, level, meter=None):
    coded = encode_mixed(as_bytes(data), level, meter)
    body = coded.recipe + coded.payload
    assert METHOD.decode(Reader(body), len(data)).tobytes() == data
    assert METHOD.memory(Reader(body[:16]), len(data)) <= mixed_memory(LEVELS[level], len(data))
    return coded


@pytest.mark.parametrize("kind", Kind)
def test_each_kind_is_recognised_and_beats_zlib_at_every_level(kind):
    assert examine(as_bytes(KINDS[kind])) == (kind, {Kind.TABLE: ord(","), Kind.RECORDS: 12}.get(kind, 0))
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
    machine = new_arguments(X86, len(code), code)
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
def test_a_bad_recipe_is_refused(recipe, request):
    contradicts_itself = request.node.callspec.id in ("period", "cut", "branches")
    with pytest.raises(DamagedError if contradicts_itself else UnsupportedError):
        Recipe.unpack(Reader(recipe))
