import numpy as np
import pytest

from nmlzip.methods.dna.bases import Recipe, encode_bases
from tests.methods.dna.plain_decoder import plain_bases
from tests.sources import bases


@pytest.mark.parametrize("recipe", [Recipe(1, 3, 3, 8, 0, 12, 3, 3, 10), Recipe(0, 5, 40, 12, 2, 8, 0, 1, 13)])
def test_the_description_is_enough_to_decode(recipe):
    generator, first = np.random.default_rng(0), bases(300)
    copies = [first ^ (generator.random(300) < rate) * bases(300, 1) for rate in (0, 0.03, 0.1, 0.05, 0.2, 0.02)]
    codes = np.concatenate([*copies, 3 - copies[1][::-1], np.zeros(100, np.uint8)])
    assert plain_bases(encode_bases(codes, recipe, None), recipe, len(codes)) == codes.tolist()
