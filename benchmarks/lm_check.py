"""The longer check of `-m lm`, with the real model, for after a change to nmlzip/lm. It needs PyTorch and psutil.

python benchmarks/lm_check.py FILE...

Each FILE is UTF-8 text, of which the first 6,000 characters are used. The exit status is 1 if a check fails.
"""

import os
import platform
import random
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import Final, TypeAlias

import psutil

import nmlzip

Check: TypeAlias = tuple[bool, str]

COMMAND: Final = sys.executable, "-m", "nmlzip"
CHARACTERS: Final = 6000
TOLERANCE: Final = 0.02  # of the length, for rounding to bytes
OTHER_CPUS: Final = ("x86-64", "x86-64-v3") * (platform.machine() == "x86_64")
ODD_BYTES: Final = b"\xff\xc3( \xed\xa0\x80\x04\0\r\n<|endoftext|>" + "e\u0301 \U0001f600".encode()
LARGE_INPUT: Final = 5 << 20
PATIENCE: Final = 20  # CPU seconds; by then the cache of keys and values is full
MOST_MEMORY: Final = 800 << 20


def through(data: bytes, *arguments: str, **variables: str) -> bytes:
    environment = os.environ | variables
    return subprocess.run([*COMMAND, *arguments], input=data, env=environment, stdout=subprocess.PIPE).stdout


def same_bytes(text: bytes) -> Iterator[Check]:
    data = text[:600] + ODD_BYTES + text[300:900]
    packed = through(data, "-m", "lm", "-T1")
    yield b" lm:" in through(packed, "-l") and through(packed, "-d", "-T2") == data, "odd bytes come back"
    yield through(data, "-m", "lm", "-T3") == packed, "three threads write the same bytes"
    for cpu in OTHER_CPUS:
        yield through(data, "-m", "lm", "-T1", NMLZIP_CPU=cpu) == packed, f"code for {cpu} writes the same bytes"


def large_input(text: bytes) -> Iterator[Check]:
    """A small file goes first, so that the model is in memory, as it is for every block but the first."""
    with TemporaryFile() as source, NamedTemporaryFile() as small:
        Path(small.name).write_bytes(text[:100])
        words = text.split()
        source.writelines(b" ".join(random.Random(line).choices(words, k=999)) for line in range(LARGE_INPUT // 5000))
        source.seek(0)
        command = [*COMMAND, "-m", "lm", "-T1", "-c", small.name, "-"]
        with subprocess.Popen(command, stdin=source, stdout=subprocess.DEVNULL) as process:
            child = psutil.Process(process.pid)
            while child.status() != psutil.STATUS_ZOMBIE and sum(child.cpu_times()[:2]) < PATIENCE:
                time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            start, (_, status, usage) = time.monotonic(), os.wait4(process.pid, 0)
            seconds, process.returncode = time.monotonic() - start, os.waitstatus_to_exitcode(status)
    yield process.returncode == -signal.SIGINT and seconds < 1, f"Ctrl-C stops it in {seconds:.2f} s"
    yield usage.ru_maxrss << 10 <= MOST_MEMORY, f"a large input has taken {usage.ru_maxrss >> 10} MiB by then"


def lengths(texts: dict[str, bytes]) -> Iterator[Check]:
    from lm_reference import Reference

    reference = Reference()
    for name, text in texts.items():
        (row,) = nmlzip.report(text, model="lm")
        ours, theirs = row.details["member_bits"][0], reference.ideal_bits(reference.tokens(text))
        yield abs(ours / theirs - 1) < TOLERANCE, f"{name}: the network gives {ours:.0f} bits, and PyTorch {theirs:.0f}"
        yield row.within_bound, f"{name}: the guarantee holds, at {row.ideal_bits:.0f} bits"


def main(paths: list[str]) -> None:
    texts = {path: Path(path).read_text("utf-8")[:CHARACTERS].encode() for path in paths}
    has_failed = False
    for checks in same_bytes(texts[paths[0]]), large_input(texts[paths[0]]), lengths(texts):
        for is_passed, words in checks:
            print("ok    " if is_passed else "FAILED", words, flush=True)
            has_failed |= not is_passed
    sys.exit(has_failed)


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
