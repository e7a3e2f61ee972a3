"""Files of the released formats. If one stops decoding, mend the decoder: users' files have stopped too."""

import hashlib

import pytest

import nmlzip
from nmlzip.methods import registry
from tests.frozen.freeze import FOLDERS, digests
from tests.safety.forging import split
from tests.safety.samples import REFERENCE, LastByteAgain

EXPECTED = {folder / name: digest for folder in FOLDERS.values() for name, digest in digests(folder).items()}


@pytest.mark.parametrize("path", EXPECTED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_it_still_decodes(path):
    data = nmlzip.decompress(path.read_bytes(), predictor=LastByteAgain, given=REFERENCE)
    assert hashlib.sha256(data).hexdigest() == EXPECTED[path]


def test_every_method_has_a_file():
    used = {frame.header.method for path in EXPECTED for frame in split(path.read_bytes())}
    assert used == set(registry.METHODS)
