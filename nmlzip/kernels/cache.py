"""Compiled kernels on disk. The cache saves time and nothing else: any fault in it reads as a miss.

A run writes to the user's folder, and also reads the installation's, which `nmlzip --compile` fills for all users.
NMLZIP_CACHE_DIR takes the place of both.
"""

import json
import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Compiled(NamedTuple):
    machine_code: bytes
    sources: list[str]  # the files whose change makes it stale


def folder() -> Path:
    if chosen := os.environ.get("NMLZIP_CACHE_DIR"):
        return Path(chosen)
    from platformdirs import user_cache_dir

    return Path(user_cache_dir("nmlzip", appauthor=False))


def shared_folder() -> Path:
    return Path(os.environ.get("NMLZIP_CACHE_DIR") or Path(sys.prefix, "var", "cache", "nmlzip"))


def _path(top: Path, key: str) -> Path:
    # The entry holds its whole key, so two keys with one name only evict each other.
    return Path(top, "kernels", f"{zlib.crc32(key.encode()):08x}.bin")


def _is_private(status: os.stat_result) -> bool:
    """Whether only those can write there who can run code as this user anyway: root, and whoever owns nmlzip."""
    if sys.platform == "win32":
        return True
    return not status.st_mode & 0o022 and status.st_uid in (0, os.geteuid(), os.stat(__file__).st_uid)


def open_to_all(top: Path) -> None:
    """Make a folder in which everybody can read the kernels that this user writes, or raise an `OSError`."""
    kernels = top / "kernels"
    for missing in reversed([each for each in (kernels, *kernels.parents) if not each.exists()]):
        missing.mkdir(0o700, exist_ok=True)
        missing.chmod(0o755)  # whatever the umask
    if not _is_private(kernels.stat()):
        raise OSError(f"other users can write to {kernels}, so no kernel would be loaded from it; remove that folder")
    kernels.chmod(0o755)


@cache
def _fingerprint(source: str) -> int:
    with open(source, "rb") as file:
        return zlib.crc32(file.read())


def _header(key: str, compiled: Compiled) -> bytes:
    sources = {source: _fingerprint(source) for source in compiled.sources}
    # The check covers the names too: a damaged one may name another copy of the same source.
    check = zlib.crc32(compiled.machine_code, zlib.crc32(json.dumps(sources).encode()))
    return json.dumps({"key": key, "sources": sources, "check": check}).encode() + b"\n"


def read(key: str) -> bytes | None:
    for find_top in folder, shared_folder:
        with suppress(OSError, RuntimeError, ValueError, LookupError, TypeError):
            if machine_code := _read(_path(find_top(), key), key):
                return machine_code
    return None


def _read(path: Path, key: str) -> bytes | None:
    if _is_private(path.parent.stat()):
        with path.open("rb") as file:
            if _is_private(os.fstat(file.fileno())):
                header, machine_code = file.readline(), file.read()
                if header == _header(key, Compiled(machine_code, list(json.loads(header)["sources"]))):
                    return machine_code
    return None


def write(key: str, compiled: Compiled) -> None:
    import tempfile

    with suppress(OSError, RuntimeError):
        path = _path(folder(), key)
        if not path.is_absolute() and not os.environ.get("NMLZIP_CACHE_DIR"):
            return  # a user without a home gets a literal "~", or from a newer platformdirs a RuntimeError
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        if not _is_private(path.parent.stat()):
            return
        descriptor, partial = tempfile.mkstemp(dir=path.parent)
        try:
            with open(descriptor, "wb") as file:
                file.write(_header(key, compiled) + compiled.machine_code)
            os.chmod(partial, 0o644)  # the folder decides who can read it
            os.replace(partial, path)
        finally:
            Path(partial).unlink(missing_ok=True)
