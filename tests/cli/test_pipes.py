"""Standard input and output, devices and terminals."""

import os
import re
import shutil
import signal

import pytest

from nmlzip.cli.streams import descriptor_named
from tests.cli.shell import (
    NOISE,
    SILENT,
    TEXT,
    during_coding,
    files,
    finish,
    is_blocked,
    packed,
    put,
    run,
    sh,
    start,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("scratch")

LARGE = NOISE * 100  # more than a pipe holds
# Holds the run open until the test closes its stdin.
PAUSE = during_coding("os.read(0, 1)")


def test_no_operand_is_a_filter():
    assert run(data=TEXT) == (0, packed(), "")
    assert run("-d", data=packed()) == (0, TEXT, "")


def test_dash_leaves_other_operands_alone():
    put("f")
    assert run("f", "-", data=b"piped") == (0, packed(b"piped"), "")
    assert run("-o", "-", "f") == (0, packed(), "")
    assert files() == {"f": TEXT, "f.nml": packed()}


def test_several_inputs_give_a_stream_each():
    put("a"), put("b", NOISE)
    assert run("-c", "a", "b") == (0, packed() + packed(NOISE), "")


def test_dev_stdout_appends():
    put("f"), put("log", b"before")
    assert sh("nmlzip -o /dev/stdout f >>log && nmlzip -f -o /dev/stderr f 2>>log") == SILENT
    assert files()["log"] == b"before" + packed() * 2


def test_a_descriptor_is_known_by_any_spelling_of_its_folder():
    """Or `-f` would replace the system's own link, when that leads to a regular file."""
    os.symlink("/dev", "devices")
    assert [descriptor_named(name) for name in ("//dev/stdout", "devices/stdout", "devices/fd/7")] == [1, 1, 7]
    assert [descriptor_named(name) for name in ("stdout", "7", "/dev/7")] == [None] * 3


def test_pipe_as_output_keeps_its_mode():
    os.chmod(put("f"), 0o644)
    os.mkfifo("p", 0o600)
    before = os.stat("p")
    assert sh("cat p & nmlzip -f -o p f; wait") == (0, packed(), "")
    assert os.stat("p")[:2] == before[:2]


@pytest.mark.skipif(not shutil.which("tar"), reason="needs tar")
def test_tar_reads_back_its_padded_pipe():
    put("src/a"), put("src/b", NOISE)
    script = """mkfifo p; cat p >t.nml & tar -I 'nmlzip -6 -m mix' -cf p src && wait &&
        mkdir out && tar -I 'nmlzip -9 -m kt --order 1' -xf t.nml -C out"""
    assert sh(script) == SILENT
    assert (files()["out/src/a"], files()["out/src/b"]) == (TEXT, NOISE)


def test_reader_that_leaves_ends_the_run_by_sigpipe():
    put("f.nml", packed())
    reading, writing = os.pipe()
    os.close(reading)
    for arguments in ["-dc", "f.nml"], ["-l", "f.nml"], ["--help"]:
        assert run(*arguments, stdout=writing) == (-signal.SIGPIPE, b"", "")
    os.close(writing)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_failed_write_to_stdout_ends_the_run():
    put("a"), put("b.nml", packed())
    assert sh("nmlzip -c a a missing >/dev/full").complains(1, "(stdout)", "No space")
    assert sh("nmlzip -l b.nml b.nml >/dev/full").complains(1, "(stdout)", "No space")
    assert sh("nmlzip --help >/dev/full").complains(1, "No space")
    assert sh("nmlzip --rm -o /dev/full a").complains(1, "/dev/full", "No space")
    assert files()["a"] == TEXT


def test_closed_standard_streams():
    put("f")
    assert sh("nmlzip -v f <&- >&- 2>&-") == SILENT
    assert files() == {"f": TEXT, "f.nml": packed()}
    assert sh("nmlzip -c f >&-").complains(1, "(stdout)")
    assert sh("nmlzip compare f --coders gzip 2>&-").status == 0
    assert sh("nmlzip --man >&-").complains(1)
    assert sh("nmlzip -o g <&-").complains(1, "(stdin)")


def test_non_blocking_pipes_are_waited_for():
    (its_input, feed), (drain, its_output) = os.pipe(), os.pipe()
    os.set_blocking(its_input, False), os.set_blocking(its_output, False)
    archive = packed(LARGE)
    os.write(feed, archive[:9])
    process = start("-d", stdin=its_input, stdout=its_output, prelude=during_coding("open('started', 'w')"))
    os.close(its_input), os.close(its_output)
    wait_until(lambda: os.path.exists("started") and is_blocked(process))  # so it has found the pipe empty
    with open(feed, "wb") as pipe:
        pipe.write(archive[9:])
    with open(drain, "rb", buffering=0) as pipe:
        assert pipe.readall() == LARGE
    assert finish(process) == SILENT


def test_compressed_data_stays_off_terminals(terminal):
    put("f"), put("g.nml", packed())
    assert run("-c", "f", stdout=terminal.device).complains(1, "terminal", "-f")
    assert run("-o", os.ttyname(terminal.device), "f").complains(1, "terminal")
    assert run("-d", stdin=terminal.device).complains(1, "terminal")
    assert run("f", stdout=terminal.device) == SILENT
    assert terminal.shown() == ""
    assert run("-dc", "g.nml", stdout=terminal.device) == SILENT
    assert terminal.shown().startswith("line 0")
    assert run("-cf", "f", stdout=terminal.device) == SILENT


@pytest.mark.parametrize(("operand", "has_percentage"), [("f", True), ("/dev/null", False)])
def test_progress_bar_is_shown_and_erased(terminal, operand, has_percentage):
    put("f")
    process = start("-o", "out", operand, stderr=terminal.device, prelude=PAUSE, env={"NO_COLOR": "1"})
    wait_until(lambda: "bytes" in terminal.shown())
    assert finish(process) == SILENT
    assert ("%" in terminal.shown()) == has_percentage
    assert re.search(r"\r +\r$", terminal.shown())
    assert not {"\n", "\x1b"} & set(terminal.shown())


def test_no_progress_when_quiet_or_not_on_a_terminal(terminal):
    put("f")
    at_once = "from nmlzip.cli import progress; progress.showing = lambda _: exit('a bar')"
    assert run("-qc", "f", stderr=terminal.device, prelude=at_once) == (0, packed(), "")
    assert run("-c", "f", prelude=at_once) == (0, packed(), "")
    assert terminal.shown() == ""
    run("-c", "f", stderr=terminal.device, prelude=at_once)
    assert "a bar" in terminal.shown()


@pytest.mark.parametrize(("change", "has_colour"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour(terminal, change, has_colour):
    run("--bad", stderr=terminal.device, env={"TERM": "xterm", "NO_COLOR": ""} | change)
    assert "--bad" in terminal.shown()
    assert ("\x1b" in terminal.shown()) == has_colour
