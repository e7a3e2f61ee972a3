"""Many small files are shared among several processes, and nothing else about the run shows it."""

import signal
from pathlib import Path

import psutil
import pytest

from tests.cli.shell import SILENT, files, finish, has_ended, packed, put, run, start, wait_until

pytestmark = pytest.mark.usefixtures("scratch")

CONTENTS = {f"folder/{number:03}": b"line %d of a small file\n" % number * 3 for number in range(100)}
# The first process lets the other take a lot before it goes on.
SHARING = """
import threading
from nmlzip.cli import assistants, batch
batch._FILES_PER_PROCESS, has_taken = 10, threading.Event()
def convert(*a, real=assistants._convert):
    if not has_taken.is_set():
        FAULT
    try:
        return real(*a)
    finally:
        has_taken.set()
def run(self, operand, *a, real=batch._Batch._run, first=[True]):
    assert (first and first.pop()) or has_taken.wait(60)
    return real(self, operand, *a)
assistants._convert, batch._Batch._run = convert, run
"""


@pytest.fixture(autouse=True)
def folder(scratch):
    for name, content in CONTENTS.items():
        put(name, content)


def sharing(fault="pass"):
    return SHARING.replace("FAULT", fault)


def test_round_trip_with_a_reference_and_messages_in_order():
    reference = put("reference").read_bytes()
    result = run("-T2", "-rv", "--rm", "-D", "reference", "folder", prelude=sharing())
    assert [line.split(": ")[1] for line in result.err.splitlines()] == list(CONTENTS)
    archives = {f"{name}.nml": packed(content, given=reference) for name, content in CONTENTS.items()}
    assert files() == archives | {"reference": reference}
    put("folder/040.nml", archives["folder/040.nml"][:-1]), put("folder/041", b"in the way")
    result = run("-T2", "-dr", "--rm", "-D", "reference", "folder", prelude=sharing())
    first, second = result.err.splitlines()
    assert result.status == 1 and "040.nml: the data is cut short" in first and "041: already exists" in second
    assert {name for name, content in files().items() if CONTENTS.get(name) != content} == {
        "reference",
        "folder/040.nml",
        "folder/041",
        "folder/041.nml",
    }


def test_the_work_gets_done_if_no_process_can_start():
    prelude = "from nmlzip.cli import assistants, batch; batch._FILES_PER_PROCESS, assistants._COMMAND = 10, ['-c', '']"
    assert run("-T2", "-r", "--rm", "folder", prelude=prelude) == SILENT
    assert files() == {f"{name}.nml": packed(content) for name, content in CONTENTS.items()}


def test_the_files_of_a_process_that_is_killed_are_reported_and_kept():
    result = run("-T2", "-r", "--rm", "folder", prelude=sharing("a[0].kill()"))
    reported = {line.split(": ")[1] for line in result.err.splitlines()}
    assert result.status == 1 and "was killed" in result.err and len(reported) == 32
    assert {name for name in CONTENTS if Path(name).exists()} == reported


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_command(number):
    process = start("-T2", "-r", "folder", prelude=sharing("os.mkdir('started'); threading.Event().wait()"))
    wait_until(Path("started").exists)
    (other,) = psutil.Process(process.pid).children()
    process.send_signal(number)
    assert finish(process).status == -number
    wait_until(lambda: has_ended(other.pid))
