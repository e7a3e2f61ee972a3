"""Whichever step fails, and whenever a signal comes, the original or a complete successor exists."""

import os
import random
import signal

import pytest

import nmlzip
from tests.cli.shell import (
    HEED_SIGNALS,
    SILENT,
    TEXT,
    TIMEOUT,
    during_coding,
    failing,
    files,
    finish,
    is_blocked,
    packed,
    put,
    run,
    sh,
    start,
    temporaries,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("scratch")

IS_FOLDER = "stat.S_ISDIR(os.fstat(a[0]).st_mode)"
IS_OUTPUT = "os.fstat(a[0]).st_size and stat.S_ISREG(os.fstat(a[0]).st_mode)"
FAULTS_BEFORE_RENAME = {
    "create": failing("open", "EDQUOT", "a[1] & os.O_CREAT"),
    "write": failing("write", "ENOSPC", "a[0] > 2"),
    "fsync": failing("fsync"),
    "close": failing("close", "ENOSPC", IS_OUTPUT),
    "rename": failing("link") + failing("replace"),
}


@pytest.mark.parametrize("step", FAULTS_BEFORE_RENAME)
@pytest.mark.parametrize("flag", ["-6", "-df"])
def test_failure_before_the_rename_changes_nothing(step, flag):
    put("f")
    source, output = ("f", "f.nml") if flag == "-6" else (put("f.nml", packed(b"new")), "f")
    before = files()
    assert run(flag, "--rm", source, prelude=FAULTS_BEFORE_RENAME[step]).complains(1, f" {output}: ")
    assert files() == before


@pytest.mark.parametrize(
    "fault", [failing("fsync", when=IS_FOLDER), failing("unlink", "EPERM", "a[0] == 'f'")], ids=["fsync", "unlink"]
)
def test_failure_after_the_rename_keeps_both_files(fault):
    put("f")
    assert run("--rm", "f", prelude=fault).complains(1)
    assert files() == {"f": TEXT, "f.nml": packed()}


def test_file_system_that_cannot_sync_is_no_error():
    put("f")
    assert run("--rm", "f", prelude=failing("fsync", "EINVAL")) == SILENT
    assert files() == {"f.nml": packed()}


def test_real_limit_on_file_size():
    put("f.nml", packed())
    # Under the limit Python would save its bytecode cut short, and every later import would fail.
    assert sh("ulimit -f 1; PYTHONDONTWRITEBYTECODE=1 nmlzip -d --rm f.nml").complains(1, "f: File too large")
    assert files() == {"f.nml": packed()}


def test_rm_syncs_renames_and_syncs_before_it_unlinks():
    put("f")
    steps = {
        "fsync": f"print('folder' if {IS_FOLDER} else 'file')",
        "link": "print('rename')",
        "unlink": "a[0] == 'f' and print('unlink')",
    }
    spies = "".join(failing(function, when=spy) for function, spy in steps.items())
    assert run("--rm", "f", prelude=spies).out.split() == [b"file", b"rename", b"folder", b"unlink"]


def test_rm_asks_macos_to_reach_the_disk():
    put("f")
    macos = """
import fcntl
fcntl.F_FULLFSYNC = 51
fcntl.fcntl = lambda *a, real=fcntl.fcntl: print(*map(os.path.exists, ["f.nml", "f"])) if a[1] == 51 else real(*a)
"""
    assert run("--rm", "f", prelude=macos).out == b"False True\nTrue True\n"


@pytest.mark.parametrize(
    "bug",
    [
        """
from nmlzip.methods.shared.part import stored_part
from nmlzip.models import registry
type(registry.model('mix')).encode = lambda self, block, options: stored_part(block.data[::-1], None).coded
""",
        """
from nmlzip.api import reading, transport  # the check reads with the sound function
transport.read_some = lambda source, real=transport.read_some: real(source).replace(b'log', b'LOG')
""",
    ],
    ids=["in a model", "before the checksum"],
)
def test_rm_verifies_so_that_a_bug_costs_no_data(bug):
    put("f")
    assert run("--rm", "f", prelude=bug).complains(1, "f", "verif")
    assert files() == {"f": TEXT}


def test_rm_keeps_a_source_that_was_not_verified_even_if_it_looks_unchanged_again():
    put("f")
    overwritten = "before = os.stat('f'); open('f', 'r+').write('LINE'); os.utime('f', (0, 0))"
    prelude = during_coding(f"global before; {overwritten}")
    prelude += failing("fsync", when="os.utime('f', ns=(before.st_atime_ns, before.st_mtime_ns))")
    assert run("--rm", "f", prelude=prelude).complains(2, "f", "changed")
    assert files() == {"f": b"LINE" + TEXT[4:], "f.nml": packed()}


def test_memory_that_the_system_refuses_is_not_blamed_on_the_memory_option():
    put("f")
    prelude = "from nmlzip.container import decoding; decoding.decode_block = lambda *a: bytes(1 << 62)"
    assert run("--rm", "f", prelude=prelude).complains(1, "f: a block needs", "refused; try fewer threads")
    assert files() == {"f": TEXT}


@pytest.mark.parametrize(("number", "threads"), [(signal.SIGINT, 1), (signal.SIGTERM, 2), (signal.SIGHUP, 1)])
def test_signal_in_compiled_code_cleans_up_and_kills(number, threads):
    put("done")
    with open("endless", "wb") as file:
        file.write(random.Random(0).randbytes(1 << 20).hex().encode())
        file.truncate(1 << 36)
    announce = """
from nmlzip.cli.progress import Progress
Progress.advance = lambda self, count: self.name == "endless" and open("coding", "w").close()
"""
    process = start("--rm", f"-T{threads}", "done", "endless", prelude=HEED_SIGNALS + announce)
    wait_until(lambda: os.path.exists("coding"))
    process.send_signal(number)
    assert finish(process) == (-number, b"", "")
    assert sorted(os.listdir()) == ["coding", "done.nml", "endless"]
    os.remove("endless")


def test_signal_ends_a_run_that_is_blocked_on_a_pipe():
    process = start("-o", "out")
    wait_until(lambda: temporaries() and is_blocked(process))
    process.terminate()
    process.wait(TIMEOUT)
    assert finish(process) == (-signal.SIGTERM, b"", "")
    assert files() == {}


def test_ignored_signal_stays_ignored():
    put("f")
    prelude = "import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)" + during_coding("os.kill(os.getpid(), 1)")
    assert run("f", prelude=prelude) == SILENT
    assert files()["f.nml"] == packed()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("seed", range(4))
def test_signal_at_a_seeded_moment_of_rm_loses_nothing(number, seed):
    originals = {f"f{index:02}": TEXT[index:] for index in range(12)}
    for name, data in originals.items():
        put(name, data)
    # A file takes more than five such calls, so the moment always comes.
    moment = random.Random(f"{number}{seed}").randrange(5 * len(originals))
    strike = f"next(steps) == {moment} and os.kill(os.getpid(), {number})"
    calls = "open", "write", "fsync", "close", "link", "unlink"
    prelude = "import itertools; steps = itertools.count()" + "".join(failing(call, when=strike) for call in calls)
    assert run("--rm", f"-T{1 + seed % 2}", *originals, prelude=HEED_SIGNALS + prelude).status == -number
    left = files()
    for name, data in originals.items():
        assert name in left or f"{name}.nml" in left
        assert left.get(name, data) == nmlzip.decompress(left.get(f"{name}.nml", packed(data))) == data
    assert number == signal.SIGKILL or not temporaries()
