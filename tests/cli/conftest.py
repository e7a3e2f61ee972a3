import pytest

from tests.cli.shell import Terminal


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Work in an empty folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def terminal():
    opened = Terminal()
    yield opened
    opened.close()
