"""The decoder that was written from docs/format/mixer.md reads what the encoder writes."""

import random

import pytest

from nmlzip.detect.content import Kind
from nmlzip.detect.trees import fit_tree
from nmlzip.detect.words.tokens import Cutting, tokenise
from nmlzip.methods.base import Primer
from nmlzip.methods.mixer.method import encode_bytes, encode_tokens
from nmlzip.methods.mixer.network import HIGHEST, LOWEST, Network, Settings, Structure, describe
from nmlzip.methods.mixer.presets import PRESET_KINDS, PRESETS
from nmlzip.methods.mixer.recipe import PLAIN_TREE, TEXT_TREE, Recipe
from nmlzip.methods.mixer.vocabulary import Vocabulary
from nmlzip.methods.shared.features import Context, Feature
from nmlzip.methods.shared.tree import Tree
from tests.arrays import as_bytes
from tests.methods.kinds import KINDS
from tests.methods.mixer.plain_decoder import decode_mixer
from tests.safety import samples

# Each size of shallow network has a kernel of its own, so these tests keep to those of the presets.
SHALLOW = PRESETS[0].shape[0]
PERIODS = {Structure.RECORDS: 12, Structure.FIELDS: ord(",")}
TEXT = samples.text(300) + samples.source_code(200) + "Ein Bär — 熊, 7,8\n\t\xf7\n".encode() * 3


def in_bytes(recipe, data, primer=None):
    coded = encode_bytes(recipe, as_bytes(data), primer=primer and Primer(as_bytes(primer)))
    return decode_mixer(coded.recipe + coded.payload, len(data), primer)


def in_words(recipe, data, cutting):
    outline, listing, tokens = tokenise(as_bytes(data), cutting, 2)
    coded = encode_tokens(recipe._replace(spelling=outline), Vocabulary(outline, listing), listing, tokens)
    return decode_mixer(coded.recipe + coded.payload, len(data))


def random_recipe(seed, is_deep):
    """Any features and settings, with a table so small that slots collide."""
    chance = random.Random(seed)

    def contexts(count):
        features = chance.sample([*Feature] * 2, 2 * count)
        return tuple(Context(chance.choice([0, 1, 1, 3, 130]), *features[2 * n : 2 * n + 2]) for n in range(count))

    network = Network(
        contexts(SHALLOW),
        tuple(chance.randrange(104) for _ in range(SHALLOW)),
        tuple(chance.random() < 0.5 for _ in range(SHALLOW)),
        contexts(is_deep * chance.randint(1, 3)),
        contexts(2),
        Settings(*map(chance.randint, LOWEST, HIGHEST)),
        structure := Structure(seed % len(Structure)),
    )
    tree = Tree(chance.randbytes(20), frozenset(chance.randbytes(90)), 32)
    return Recipe(network, 9, tree, period=PERIODS.get(structure, 0))


@pytest.mark.parametrize("number", range(len(PRESETS)), ids=lambda number: f"{number} {PRESET_KINDS[number]}")
def test_every_preset(number):
    kind, network = PRESET_KINDS[number], PRESETS[number]
    network = network if network.selectors else network.first(SHALLOW, 0)
    recipe = Recipe(
        network, 12, TEXT_TREE if number % 2 else PLAIN_TREE, False, PERIODS.get(network.structure, 0), number
    )
    kind = {"lines": "code", "numbers": "records"}.get(kind, kind)
    data = KINDS[Kind[kind.removesuffix(" in words").upper().replace(" ", "_")]][:90] * 2
    assert in_bytes(recipe, data) == data


def test_a_part_of_a_preset():
    recipe = Recipe(PRESETS[-2].first(3, 2), 10, fit_tree(as_bytes(TEXT), 32), False, ord(","), len(PRESETS) - 2)
    assert in_bytes(recipe, TEXT) == TEXT


@pytest.mark.parametrize("is_deep", [False, True], ids=["shallow", "deep"])
@pytest.mark.parametrize("seed", range(5))
def test_any_network(seed, is_deep):
    data = TEXT[250:] + samples.machine_code(100) + bytes(30)
    assert in_bytes(random_recipe(seed, is_deep), data) == data


@pytest.mark.parametrize("is_deep", [False, True], ids=["shallow", "deep"])
@pytest.mark.parametrize(("seed", "cutting"), [(5, Cutting.PROSE), (6, Cutting.CODE), (7, Cutting.TABLE)])
def test_a_vocabulary(seed, cutting, is_deep):
    data = TEXT + TEXT[200:]
    assert in_words(random_recipe(seed, is_deep), data, cutting) == data


def test_cursors():
    """Five stripes, so that one cursor jumps. The data repeats, which makes nearly every step a quick sure one."""
    contexts = "*1 *place *after_1 12 1+word spot 123 *before"
    network = describe(contexts, "12 1234", structure="records").first(SHALLOW, 0)
    data = (samples.text(90) * 800)[: 4 * 16384 + 300]
    assert in_bytes(Recipe(network, 12, takes_turns=True, period=7), data) == data


@pytest.mark.parametrize("is_deep", [False, True], ids=["shallow", "deep"])
def test_a_primer(is_deep):
    assert in_bytes(random_recipe(8, is_deep)._replace(is_primed=True), TEXT[200:400], TEXT[:300]) == TEXT[200:400]
