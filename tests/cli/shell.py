"""Run the real command, in a process of its own."""

import os
import random
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

import nmlzip

COMMAND = [sys.executable, "-m", "nmlzip"]
TIMEOUT = 120  # only a hang gets this far
TEXT = b"".join(b"line %d of a small log\n" % (number * number % 97) for number in range(150))
NOISE = random.Random(1).randbytes(5000)
# The tests themselves may have been started with these ignored, by nohup or `&`.
HEED_SIGNALS = """
import signal
for number in signal.SIGINT, signal.SIGHUP:
    signal.signal(number, signal.SIG_DFL)
"""


class Result(NamedTuple):
    status: int
    out: bytes
    err: str

    def complains(self, status, *words):
        """Whether the run ended with this status and one line that has all the words."""
        is_one_line = self.err.startswith("nmlzip: ") and self.err.count("\n") == 1
        return self.status == status and is_one_line and all(word in self.err for word in words)


SILENT = Result(0, b"", "")


def start(*arguments, prelude=None, env=None, **options):
    """`prelude` is Python that runs first in the command's process, to inject a fault."""
    command = (
        [sys.executable, "-c", f"import os\n{prelude}\nfrom nmlzip.cli.start import main\nmain()"]
        if prelude
        else COMMAND
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*command, *arguments], env=os.environ | (env or {}), **pipes | options)


def finish(process, data=None):
    try:
        out, err = process.communicate(data, TIMEOUT)
    finally:
        process.kill()
    return Result(process.returncode, out or b"", (err or b"").decode())


def run(*arguments, data=None, **options):
    return finish(start(*arguments, **options), data)


def sh(script, shell="bash"):
    """Run a script that finds the installed `nmlzip` on its PATH."""
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    done = subprocess.run(
        [shell, "-c", script], env=os.environ | {"PATH": path}, input=b"", capture_output=True, timeout=TIMEOUT
    )
    return Result(done.returncode, done.stdout, done.stderr.decode())


class Terminal:
    """A pseudo-terminal. Give `device` to the command."""

    def __init__(self):
        self._screen, self.device = os.openpty()
        os.set_blocking(self._screen, False)
        self._shown = b""

    def shown(self):
        with suppress(BlockingIOError):
            while True:
                self._shown += os.read(self._screen, 1 << 16)
        return self._shown.decode(errors="replace")

    def close(self):
        os.close(self._screen)
        os.close(self.device)


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def is_blocked(process):
    return psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@cache
def packed(data=TEXT, **options):
    return nmlzip.compress(data, **options)


def put(name, data=TEXT):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def files():
    """Every regular file below the current folder, hidden ones included, with its content."""
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file() and not path.is_symlink()}


def temporaries():
    return list(Path().glob(".nmlzip-*"))


def failing(function, error="EIO", when="True"):
    """A prelude that makes `os.<function>` fail. `when` may look at its arguments `a` and the call's number `n`."""
    return f"""
import errno, itertools, stat
def broken(*a, real=os.{function}, calls=itertools.count(1), **k):
    n = next(calls)
    if {when}:
        raise OSError(errno.{error}, os.strerror(errno.{error}))
    return real(*a, **k)
os.{function} = broken
"""


def during_coding(statement):
    """A prelude that runs a statement once the command has read the first part of its input."""
    return f"""
from nmlzip.api import reading, transport
def read(*a, real=transport.read_some, first=[True]):
    data = real(*a)
    if first and first.pop():
        {statement}
    return data
reading.read_some = transport.read_some = read
"""
