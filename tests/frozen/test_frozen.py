"""Files of format version 1. If one stops decoding, mend the decoder: users' files have stopped too."""

import hashlib
import json

import pytest

import nmlzip
from nmlzip.models import registry
from tests.frozen.freeze import DIGESTS, FOLDER
from tests.safety.forging import split
from tests.safety.samples import LastByteAgain

EXPECTED = json.loads(DIGESTS.read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_it_still_decodes(name):
    data = nmlzip.decompress((FOLDER / name).read_bytes(), predictor=LastByteAgain)
    assert hashlib.sha256(data).hexdigest() == EXPECTED[name]


def test_every_method_has_a_file():
    used = {frame.header.method for name in EXPECTED for frame in split((FOLDER / name).read_bytes())}
    assert used == set(registry.METHODS)
