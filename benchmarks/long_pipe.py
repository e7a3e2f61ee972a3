"""Send 5 GiB through `nmlzip | nmlzip -d`: `python benchmarks/long_pipe.py [GIB [OPTION...]]`.

It checks the bytes that come back, the size that `-l` gives, and that memory stops growing. Needs Linux.
"""

import hashlib
import random
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Final

NMLZIP: Final = [sys.executable, "-m", "nmlzip"]
MIB: Final = 1 << 20
ALLOWED_GROWTH: Final = 1.2  # of peak memory, from the first quarter to the end


def pieces(count: int) -> Iterator[bytes]:
    """Mebibytes of source text, each in an alphabet of its own, so that none repeats another."""
    text = b"".join(path.read_bytes() for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")))
    chance, letters = random.Random(0), b"abcdefghijklmnopqrstuvwxyz"
    for _ in range(count):
        start = chance.randrange(len(text) - MIB)
        yield text[start : start + MIB].translate(bytes.maketrans(letters, bytes(chance.sample(letters, len(letters)))))


def peak_mib(process: subprocess.Popen[bytes]) -> int:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]) >> 10


def start(command: list[str], source: IO[bytes] | int | None) -> subprocess.Popen[bytes]:
    return subprocess.Popen(command, stdin=source, stdout=subprocess.PIPE)


def main(gib: str = "5", *options: str) -> None:
    count, sent, peaks = int(float(gib) * 1024), hashlib.sha256(), []
    with tempfile.NamedTemporaryFile() as copy, ThreadPoolExecutor() as pool:
        packer = start([*NMLZIP, *options], subprocess.PIPE)
        tee = start(["tee", copy.name], packer.stdout)
        unpacker = start([*NMLZIP, "-d"], tee.stdout)
        received = pool.submit(hashlib.file_digest, unpacker.stdout, "sha256")
        with packer.stdin as pipe:
            for done, piece in enumerate(pieces(count), 1):
                pipe.write(piece)
                sent.update(piece)
                if done in (count // 4, count):
                    peaks.append((peak_mib(packer), peak_mib(unpacker)))
                    print(f"after {done} MiB, peak MiB compressing and decompressing: {peaks[-1]}", flush=True)
        statuses = [process.wait() for process in (packer, tee, unpacker)]
        listing = subprocess.check_output([*NMLZIP, "-l", copy.name], text=True)
    print(listing, end="")
    checks = {
        "all exit 0": not any(statuses),
        "the same bytes": received.result().digest() == sent.digest(),
        "exact size listed": str(count * MIB) in listing.split(),
        "flat memory": all(late <= ALLOWED_GROWTH * early for early, late in zip(*peaks, strict=True)),
    }
    print(checks)
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
