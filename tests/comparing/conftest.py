import json

import pytest

from nmlzip.cli import dispatch
from nmlzip.comparing import corpora
from tests.cli.shell import Result


@pytest.fixture(autouse=True)
def own_folders(tmp_path, tmp_path_factory, monkeypatch):
    """Work in an empty folder, and keep corpora out of the user's cache. Kernels stay cached."""
    monkeypatch.chdir(tmp_path)
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr(corpora, "cache_folder", lambda: cache / "corpora")


@pytest.fixture
def command(capfdbinary):
    """Run `nmlzip` in this process."""

    def run(*arguments):
        status = dispatch.run(list(arguments))
        out, err = capfdbinary.readouterr()
        return Result(status, out, err.decode())

    return run


@pytest.fixture
def compared(command):
    """The JSON of a `compare` that must end with this status."""

    def run(*arguments, status=0):
        result = command("compare", "--json", *arguments)
        assert result.status == status, result.err
        return json.loads(result.out)

    return run
