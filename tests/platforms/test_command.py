"""What differs between systems: pipes, devices, times, names, locks and processes. These pass on each of them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import nmlzip
from nmlzip.cli.wildcards import matches
from tests.cli.shell import NOISE, SILENT, TEXT, files, finish, packed, put, run, start

IS_WINDOWS = sys.platform == "win32"
EVERY_BYTE = bytes(range(256)) + b"\r\n\n\x1a" + TEXT  # a text stream would change line ends, and stop at Ctrl-Z


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_from_one_pipe_to_another():
    assert run(data=EVERY_BYTE) == (0, packed(EVERY_BYTE), "")
    assert run("-d", data=packed(EVERY_BYTE)) == (0, EVERY_BYTE, "")


def test_a_file_keeps_its_name_and_time_through_rm_and_back():
    path = put(os.path.join("folder", "Żółw [1].txt"), EVERY_BYTE)
    os.utime(path, (1e9, 1e9))
    assert run("-r", "--rm", "folder") == SILENT
    assert files() == {f"{path}.nml": packed(EVERY_BYTE)}
    assert run("-dr", "--rm", "folder") == SILENT
    assert (files(), path.stat().st_mtime) == ({str(path): EVERY_BYTE}, 1e9)


def test_an_output_is_replaced_only_by_force_and_never_if_it_is_the_input():
    put("a"), put("a.nml", b"old")
    assert run("a").complains(1, "exists")
    assert run("-f", "a", "-o", "a").complains(1, "is also the output")
    assert run("-f", "a") == SILENT
    assert files() == {"a": TEXT, "a.nml": packed()}


def test_the_null_device_is_no_terminal_and_no_file():
    put("a")
    assert run("a", "-o", os.devnull) == SILENT
    assert run("-c", "a", stdout=subprocess.DEVNULL) == SILENT
    assert files() == {"a": TEXT}


def test_a_reader_that_leaves_ends_the_command_in_silence():
    put("a.nml", packed(bytes(1 << 22)))
    process = start("-dc", "a.nml")
    process.stdout.close()
    process.stdout = None
    assert finish(process) == (141 if IS_WINDOWS else -13, b"", "")


def test_wildcards():
    for name in "b.nml", "a[1].nml", ".c.nml", "d.txt":
        put(name, packed())
    assert matches("*.nml") == [".c.nml", "a[1].nml", "b.nml"]
    assert matches("a[1].nm?") == ["a[1].nml"]
    assert matches("*.gz") == ["*.gz"]
    result = run("-dc", "*.nml")
    assert result == (0, 3 * TEXT, "") if IS_WINDOWS else result.complains(1, "*.nml")  # elsewhere, the shell's job


def test_two_appenders_take_turns():
    with nmlzip.open("log.nml", "ab") as first:
        first.write(b"one\n")
    with open("log.nml", "ab") as log:
        assert run(data=b"two\n", stdout=log) == SILENT
    with nmlzip.open("log.nml", "ab") as third:
        third.write(b"three\n")
        third.flush()
        assert run("-dc", "log.nml").out == b"one\ntwo\nthree\n"  # its lock keeps no reader out
    assert nmlzip.decompress(Path("log.nml").read_bytes()) == b"one\ntwo\nthree\n"


def test_a_patch_is_applied_in_place():
    old = NOISE * 4000  # large enough to be mapped
    put("a", old), put("patch", nmlzip.compress(NOISE + TEXT, given=old))
    assert run("-df", "-D", "a", "patch", "-o", "a") == SILENT
    assert Path("a").read_bytes() == NOISE + TEXT


def test_compare():
    put("a")
    result = run("compare", "a", "--coders", "gzip,nmlzip-6", "--json")
    rows = json.loads(result.out)["rows"]
    assert [(row["coder"], row["verified"]) for row in rows] == [("gzip", True), ("nmlzip-6", True)]
    assert rows[1]["compressed_bytes"] == len(packed())
    assert all(row["compress_seconds"] > 0 for row in rows)
