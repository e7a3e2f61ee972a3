"""The kernel against the plain decoder: one differing bit anywhere would derail it."""

import random

import numpy as np
import pytest

from nmlzip.coding.fields import Reader
from nmlzip.detect.content import examine
from nmlzip.detect.trees import fit_tree
from nmlzip.methods.mixer.method import METHOD, encode_with
from nmlzip.methods.mixer.network import describe
from nmlzip.methods.mixer.recipe import Recipe, Structure
from nmlzip.methods.mixer.state import Feature
from nmlzip.mix import mixer_recipes
from nmlzip.mix.levels import LEVELS
from tests.arrays import as_bytes
from tests.methods.mixer.plain_mixer import PlainMixer
from tests.safety import samples

EVERY_FEATURE = " ".join(f"1+{feature.name}" for feature in list(Feature)[1:-1])
EVERYTHING = describe(EVERY_FEATURE, "2+word seen guess+trust 12", match_length=3, recent_length=2, count_limit=5)


def check(recipe, data):
    coded = encode_with(recipe, np.frombuffer(data, np.uint8))
    assert Recipe.unpack(Reader(coded.recipe)) == recipe
    assert METHOD.decode(Reader(coded.recipe + coded.payload), len(data)).tobytes() == data
    assert PlainMixer(recipe, coded.payload, len(data)).decode() == data


@pytest.mark.parametrize("level", [6, 9])
def test_a_preset(level):
    data = samples.text(400) * 2
    check(mixer_recipes.choose_recipe(as_bytes(data), examine(as_bytes(data)), LEVELS[level]), data)


@pytest.mark.parametrize(
    ("structure", "period", "data"),
    [
        (Structure.NONE, 0, samples.source_code(500) + "Ünïcode ((((((((([x])))))))))".encode()),
        (Structure.FIELDS, ord(","), samples.table(300) + b'1,"a,b",2\n' * 4),
        (Structure.RECORDS, 12, samples.records(30)),
        (Structure.X86, 0, samples.machine_code(300) + random.Random(0).randbytes(100)),
    ],
    ids=["syntax", "fields", "records", "x86"],
)
def test_every_feature_in_a_crowded_table(structure, period, data):
    check(Recipe(EVERYTHING, 10, False, structure, period, fit_tree(np.frombuffer(data, np.uint8))), data)


def test_two_cursors():
    network = describe("12 place", "1", match_length=11, patience=2, sure=1)
    check(Recipe(network, 12, True, Structure.RECORDS, 7), ((samples.text(150) + b"\n") * 250)[: 2 * 16384 + 300])
