import zlib

import numpy as np
import pytest

from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.detect.content import Kind, examine
from nmlzip.detect.trees import fit_tree
from nmlzip.detect.words.tokens import Cutting, tokenise
from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.methods.base import Primer, SideInputs
from nmlzip.methods.mixer.method import METHOD, encode_bytes, encode_tokens
from nmlzip.methods.mixer.network import describe
from nmlzip.methods.mixer.presets import PRESETS
from nmlzip.methods.mixer.recipe import PLAIN_TREE, TEXT_TREE, Recipe
from nmlzip.methods.mixer.state import WAYS
from nmlzip.methods.mixer.vocabulary import Vocabulary
from nmlzip.mix import mixer_recipes
from nmlzip.mix.general import mixed_memory
from nmlzip.mix.levels import LEVELS
from tests.arrays import as_bytes
from tests.methods.kinds import KINDS, markov_letters
from tests.sources import noise


def recipe_for(data, level):
    return mixer_recipes.for_bytes(data, examine(data), mixer_recipes.mixing_for(LEVELS[level], len(data)))


def decoded(coded, size, primer=None):
    return METHOD.decode(Reader(coded.recipe + coded.payload), size, SideInputs(given=primer)).tobytes()


def round_trip(data, level, meter=None):
    coded = encode_bytes(recipe_for(as_bytes(data), level), as_bytes(data), meter)
    assert decoded(coded, len(data)) == data
    assert METHOD.memory(Reader(coded.recipe[:16]), len(data)) <= mixed_memory(LEVELS[level], len(data))
    return coded


@pytest.mark.parametrize("kind", Kind)
def test_each_kind_is_recognised_and_beats_zlib_at_every_level(kind):
    assert examine(as_bytes(KINDS[kind]))[:2] == (kind, {Kind.TABLE: ord(","), Kind.RECORDS: 12}.get(kind, 0))
    sizes = [round_trip(KINDS[kind], level).size for level in (3, 6, 7, 9)]
    assert max(sizes) < len(zlib.compress(KINDS[kind], 9))


@pytest.mark.parametrize("level", [6, 9])
def test_every_short_length(level):
    for size in range(1, 301):
        assert len(round_trip(KINDS[Kind(size % len(Kind))][:size], level).recipe) <= 5


@pytest.mark.parametrize("extra", [-1, 0, 1, 16384, 16385])
def test_the_last_stripes_of_the_cursors(extra):
    round_trip((KINDS[Kind.PROSE] * 20)[: (1 << 20) + extra], 2)


def test_the_cursors_turns_do_not_depend_on_where_chunks_end():
    data = KINDS[Kind.PROSE] * 14 + KINDS[Kind.CODE]
    assert recipe_for(as_bytes(data), 2).takes_turns
    assert round_trip(data, 2) == round_trip(data, 2, Meter())  # notes fill a chunk sooner than intervals do


@pytest.mark.parametrize("level", [6, 9])
def test_a_markov_source_costs_its_entropy(level):
    data = markov_letters(200_000)
    assert 1 < 8 * round_trip(data, level).size / len(data) < 1.09


@pytest.mark.parametrize("data", [KINDS[Kind.CODE], KINDS[Kind.BINARY], bytes(100_000)], ids=["code", "noisy", "zeros"])
def test_the_payload_is_within_the_coder_bound_of_the_ideal_length(data):
    meter = Meter(np.zeros(len(data)))
    coded = round_trip(data, 6, meter)
    payload_bits = 8 * len(coded.payload)
    assert coded == round_trip(data, 6)
    assert meter.costs.sum() == pytest.approx(meter.ideal_bits)
    assert 0.999 * meter.ideal_bits - 32 <= payload_bits <= meter.ideal_bits + meter.overhead_bound(payload_bits)


ODD_TEXTS = {
    "prose": KINDS[Kind.PROSE],
    "wide": KINDS[Kind.WIDE_PROSE],
    "code": KINDS[Kind.CODE],
    "spaces": b"  word  word word\n word" * 300 + b" ",
    "long words": (b"x" * 100 + b" " + "é".encode() * 40) * 50,
    "any bytes": noise(3000) * 8,
    "one word": b"word",
}


@pytest.mark.parametrize("cutting", Cutting)
@pytest.mark.parametrize("name", ODD_TEXTS)
def test_any_text_comes_back_from_its_words_and_each_bit_is_charged(name, cutting):
    data = as_bytes(ODD_TEXTS[name])
    outline, listing, tokens = tokenise(data, cutting, 4)
    recipe, meter = mixer_recipes.for_tokens(outline, examine(data), LEVELS[6].mixing), Meter(np.zeros(len(data)))
    coded = encode_tokens(recipe, Vocabulary(outline, listing), listing, tokens, meter)
    assert decoded(coded, len(data)) == ODD_TEXTS[name]
    assert meter.costs.sum() == pytest.approx(meter.ideal_bits)


def test_a_kept_mixer_forgets_each_record():
    primer, records = as_bytes(KINDS[Kind.CODE][:20_000]), [KINDS[kind][-3000:] for kind in Kind]
    recipe = recipe_for(primer, 6)._replace(is_primed=True)
    for record in records * 2:
        coded = encode_bytes(recipe, as_bytes(record), None, Primer(primer, "kept"))
        assert coded == encode_bytes(recipe, as_bytes(record), None, Primer(primer))
        assert decoded(coded, len(record), Primer(primer, "kept")) == record


@pytest.mark.parametrize("tree", [PLAIN_TREE, TEXT_TREE, *(fit_tree(as_bytes(data), WAYS) for data in KINDS.values())])
def test_a_tree_has_each_byte_once(tree):
    assert sorted(child for node in tree.nodes() for child in node if child < 256) == list(range(256))


@pytest.mark.parametrize("preset", range(len(PRESETS)))
def test_a_network_that_is_spelled_out_codes_as_its_preset_does(preset):
    data, named = as_bytes(KINDS[Kind.CODE][:2000]), Recipe(PRESETS[preset], 12, period=44, preset=preset)
    spelled = encode_bytes(named._replace(preset=None), data)
    assert spelled.payload == encode_bytes(named, data).payload
    assert decoded(spelled, len(data)) == data.tobytes()


SOUND = Recipe(describe("1", "1 12"), 10).pack()
BAD_RECIPES = {
    "preset": (b"\x00\x7e", UnsupportedError),
    "more of a preset than it has": (b"\x00\x80\x20\x00", UnsupportedError),
    "primed, with several cursors": (b"\x90\x00", UnsupportedError),
    "contexts": (SOUND[:2] + b"\x7f" + SOUND[3:], UnsupportedError),
    "feature": (SOUND[:5] + b"\x7f" + SOUND[6:], UnsupportedError),
    "setting": (SOUND[:-2] + b"\xff" + SOUND[-1:], UnsupportedError),
    "structure": (SOUND[:-1] + b"\x09", UnsupportedError),
    "period": (SOUND[:-1] + b"\x01\x01", DamagedError),
    "cut": (SOUND[:-1], DamagedError),
}


@pytest.mark.parametrize("name", BAD_RECIPES)
def test_a_bad_recipe_is_refused(name):
    recipe, verdict = BAD_RECIPES[name]
    with pytest.raises(verdict):
        Recipe.unpack(Reader(recipe), 1000)
