import pytest

from nmlzip.coding.fields import Reader
from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.methods.legacy.mixer.recipe import Recipe
from nmlzip.methods.shared.tree import Tree

OWN = bytes([0, 63, 1, 1, 1, 0, 0, 1, 0, 0, *[190] * 14, 15, 8, 4, 8])  # a network of one context and one selector


def test_a_network_that_is_spelled_out():
    assert Recipe.unpack(Reader(OWN)).network.shape == (1, 1)


@pytest.mark.parametrize(
    "recipe",
    [
        b"\x00\x3e",
        b"\x80\x00",
        b"\x00\xc0",
        b"\x20\x00\x01",
        b"\x00\x80" + Tree(b"ab").pack()[:-1],
        b"\x00\x80" + Tree(b"ab").pack(),
        OWN[:2] + b"\x19" + OWN[3:],
        OWN[:5] + b"\x19" + OWN[6:],
        OWN[:-1] + b"\x21",
        OWN[:20] + b"\x10" + OWN[21:],
    ],
    ids=["preset", "flag", "tree", "period", "cut", "branches", "contexts", "feature", "limit", "offset"],
)
def test_a_bad_recipe_is_refused(recipe, request):
    contradicts_itself = request.node.callspec.id in ("period", "cut", "branches")
    with pytest.raises(DamagedError if contradicts_itself else UnsupportedError):
        Recipe.unpack(Reader(recipe))
