"""Known files keep their verdict."""

import pytest

import nmlzip
from nmlzip.errors import UnsupportedError
from tests.cli.shell import run
from tests.safety.fixtures import FOLDER, ORIGINAL, generate

PATHS = sorted(FOLDER.iterdir())


def test_every_file_is_what_the_generator_writes():
    assert {path.stem: path.read_bytes() for path in PATHS} == generate()


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_verdict(path):
    if path.name.startswith("good-"):
        assert nmlzip.decompress(path.read_bytes()) == ORIGINAL
    else:
        with pytest.raises(nmlzip.NMLZipError) as caught:
            nmlzip.decompress(path.read_bytes())
        assert isinstance(caught.value, UnsupportedError) == path.name.startswith("unsupported-")


def test_the_command_gives_the_same_verdicts():
    result = run("-t", *(path.name for path in PATHS), cwd=FOLDER)
    refused = [line.split(": ")[1] for line in result.err.splitlines()]
    assert (result.status, refused) == (1, [path.name for path in PATHS if not path.name.startswith("good-")])
