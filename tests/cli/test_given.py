"""A reference: `--given` and its other names, `--train`, and all that must not happen to the reference."""

import hashlib
import json
import os
import random
import stat
from pathlib import Path

import pytest

import nmlzip
from tests.cli.shell import NOISE, SILENT, TEXT, during_coding, files, packed, put, run, sh

pytestmark = pytest.mark.usefixtures("scratch")

OLD = NOISE + TEXT
NEW = NOISE[:3000] + b"inserted" + NOISE[3000:] + TEXT
NUMBER = hashlib.sha256(OLD).hexdigest()[:8]


def patch():
    return packed(NEW, given=OLD)


@pytest.mark.parametrize("option", ["--given", "-D", "--patch-from"])
def test_round_trip_with_rm(option):
    put("old", OLD), put("new", NEW)
    assert run("--rm", option, "old", "new") == SILENT
    assert files() == {"old": OLD, "new.nml": patch()} and len(patch()) < 100
    assert run("-d", "--rm", option, "old", "new.nml") == SILENT
    assert files() == {"old": OLD, "new": NEW}


def test_a_missing_or_wrong_reference_is_named_before_anything_is_written():
    put("new.nml", patch()), put("other")
    before = files()
    assert run("-d", "--rm", "new.nml").complains(1, NUMBER, "none was given", "--given")
    result = run("-dc", "-D", "other", "new.nml")
    assert result.complains(1, NUMBER, hashlib.sha256(TEXT).hexdigest()[:8]) and not result.out
    assert run("-d", "-D", "absent", "new.nml").complains(1, "absent", "No such file")
    assert f"given:{NUMBER}".encode() in run("-l", "new.nml").out
    assert files() == before


def test_the_reference_may_be_a_pipe_but_not_the_one_with_the_data():
    put("old", OLD), put("new", NEW)
    assert sh("nmlzip -D <(cat old) < new") == (0, patch(), "")
    assert run("-c", "-D", "/dev/stdin", "new", data=OLD) == (0, patch(), "")
    for name in "/dev/stdin", "/dev/fd/0":
        assert run("-D", name, data=OLD).complains(1, "both come from standard input")


@pytest.mark.parametrize("line", ["-D old old", "-f -D link old", "-f -D old link", "-r -D ./old ."])
def test_rm_never_removes_the_reference(line):
    put("old", OLD), os.symlink("old", "link")
    result = run("--rm", *line.split())
    assert result.status == 2 and "is the reference" in result.err
    assert files() == {"old": OLD} and os.path.islink("link")


@pytest.mark.parametrize(
    "line",
    ["new -o old.nml", "-c new >> old.nml", "old", "-dc new.nml >> old.nml", "-d --recover new.nml -o old.nml"],
)
def test_the_reference_is_no_output(line):
    put("old.nml", OLD), put("old"), put("new", NEW), put("new.nml", patch())
    before = files()
    assert sh(f"nmlzip -f -D old.nml {line}").complains(1, "its output is the reference")
    assert files() == before


def test_only_a_patch_that_is_alone_updates_the_reference_and_only_by_force():
    put("a", OLD), put("a.nml", patch()), put("b.nml", patch())
    assert run("-d", "-D", "a", "a.nml").complains(1, "already exists")
    assert run("-df", "-D", "a", "a.nml", "b.nml").complains(1, "a.nml: its output is the reference")
    assert (Path("a").read_bytes(), Path("b").read_bytes()) == (OLD, NEW)
    assert run("-df", "-D", "a", "a.nml") == SILENT
    assert Path("a").read_bytes() == NEW


def test_a_reference_that_changes_is_an_error_and_the_source_stays():
    put("old", OLD), put("new", NEW)
    result = run("--rm", "-D", "old", "new", prelude=during_coding("open('old', 'ab', 0).write(b'!')"))
    assert result.complains(1, "changed while it was in use")
    assert files() == {"old": OLD + b"!", "new": NEW}


def records(count):
    chance = random.Random(1)
    events = ({"id": n, "user": chance.choice(["ann", "bob"]), "event": "page_view", "ok": True} for n in range(count))
    return [put(f"records/{number:03}", json.dumps(event).encode()).read_bytes() for number, event in enumerate(events)]


def test_a_dictionary_is_trained_on_a_folder_and_makes_records_smaller():
    samples = records(60)
    assert run("--train", "-r", "records", "-o", "records/dict") == SILENT
    dictionary = Path("records/dict").read_bytes()
    assert dictionary == nmlzip.train(samples)
    assert run("--train", "-r", "records", "-o", "records/dict").complains(1, "already exists")
    assert run("--train", "-rf", "records", "-o", "records/dict") == SILENT  # it is no sample of its own
    assert Path("records/dict").read_bytes() == dictionary
    result = run("-D", "records/dict", data=samples[7])
    assert len(result.out) < len(packed(samples[7])) / 2
    assert run("-d", "-D", "records/dict", data=result.out).out == samples[7]
    assert len(run("--train", "-rc", "--maxdict=1K", "records").out) in range(500, 1025)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("records/000 records/001 -o dict", "at least 5 samples"),
        ("-r records absent -o dict", "No such file"),
        ("-r records", "needs -o"),
        ("-r records -o dict --rm", "neither --rm"),
        ("-r records -o dict --maxdict 100", "from 1 KiB"),
        ("-f records/000 records/001 -o records/001", "is also the output"),
    ],
)
def test_training_that_fails_writes_nothing(line, words):
    records(6)
    before = files()
    assert run("--train", *line.split()).complains(1, words)
    assert files() == before


def test_a_skipped_sample_is_a_warning_that_q_hides():
    records(6), os.symlink("000", "records/link")
    assert run("--train", "-r", "records", "-o", "one").complains(2, "records/link", "skipped")
    assert run("--train", "-qr", "records", "-o", "two") == (2, b"", "")


@pytest.mark.parametrize(("private", "mode"), [(None, 0o644), ("records/003", 0o600), ("records", 0o600)])
def test_a_dictionary_is_no_more_readable_than_its_samples(private, mode):
    records(6)
    for path in Path("records"), *Path("records").iterdir():
        path.chmod(0o700 if str(path) == private else 0o755)
    open_above = """
from nmlzip.cli import rights
rights._UMASK, real = 0o022, rights._is_for_all
rights._is_for_all = lambda file, right: (os.getcwd() + "/").startswith(f"{file}") or real(file, right)
"""
    assert run("--train", "-r", "records", "-o", "dict", prelude=open_above) == SILENT
    assert stat.S_IMODE(os.stat("dict").st_mode) == mode


def test_a_damaged_dictionary_is_refused():
    put("dict", nmlzip.train(records(6))[:-1])
    assert run("-D", "dict", data=TEXT).complains(1, "dict", "damaged or cut short")
