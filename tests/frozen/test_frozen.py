"""Files of the released formats. If one stops decoding, mend the decoder: users' files have stopped too."""

import hashlib
from pathlib import Path

import pytest

import nmlzip
from nmlzip.methods import registry
from nmlzip.methods.mixer.presets import PRESETS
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


def test_a_dictionary_still_opens_its_record():
    folder = Path(__file__).with_name("dictionary")
    record = nmlzip.decompress((folder / "line.nml").read_bytes(), given=folder / "lines.dict")
    assert record == b"2026-03-01T10:00:02 INFO connection opened by 10.0.0.16\n"


def test_the_released_presets_never_change():
    """A file names one by its number, and the frozen files do not use them all."""
    digest = hashlib.sha256(b"".join(preset.pack() for preset in PRESETS[:27])).hexdigest()
    assert digest == "2f05c500cc303931f52930a5c3679d3b9a28607cc417c1b917e45931e45e2fe6"
