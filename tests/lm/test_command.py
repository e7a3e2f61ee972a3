import json
import signal

import pytest

import nmlzip
from tests.cli.shell import HEED_SIGNALS, SILENT, Terminal, files, finish, put, run, start, wait_until
from tests.lm import tiny

TEXT = tiny.prose(2000)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_file_opens_only_with_its_model(tmp_path_factory):
    folder = tiny.write(tmp_path_factory.mktemp("mine"), rope_theta=500)
    assert run("-m", "lm", "--lm", folder, "--rm", put("a", TEXT)) == SILENT
    assert files() == {"a.nml": nmlzip.compress(TEXT, lm=folder)}
    assert f"labelled '{folder.name}'".encode() in run("-lv", "a.nml").out
    assert run("-d", "--rm", "a.nml").complains(1, folder.name, "a different one", "--lm")
    assert run("-d", "--rm", "--lm", folder, "a.nml") == SILENT
    assert files() == {"a": TEXT}


def test_a_wrong_folder_is_one_error_before_any_file_is_touched():
    assert run("--lm", "./missing", put("a"), put("b")).complains(1, "./missing", "neither a folder")
    assert files().keys() == {"a", "b"}


def test_compare_takes_it_by_name():
    done = run("compare", put("a", TEXT), "--coders", f"lm:{tiny.folder()}", "--json")
    (row,) = json.loads(done.out)["rows"]
    assert row["verified"] and row["compressed_bytes"] == len(nmlzip.compress(TEXT, model="lm"))


def test_it_shows_progress_and_stops_on_ctrl_c():
    terminal = Terminal()
    process = start("-m", "lm", "-T2", put("a", tiny.prose(1 << 23)), stderr=terminal.device, prelude=HEED_SIGNALS)
    try:
        wait_until(lambda: "%" in terminal.shown())
        process.send_signal(signal.SIGINT)
        assert finish(process).status == -signal.SIGINT and files().keys() == {"a"}
    finally:
        process.kill()
        terminal.close()
