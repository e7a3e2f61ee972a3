"""Build the files that sets.tsv lists from published packages, which are downloaded and never installed."""

import csv
import gzip
import hashlib
import io
import json
import sqlite3
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp
from typing import Final, NamedTuple

from benchmarks.results import BenchmarkError, note

MANIFEST: Final = Path(__file__).with_name("sets.tsv")
_THE_PACKAGE: Final = "-"  # in place of patterns: the download itself
_MEMBER_TIME: Final = 1_700_000_000
_WHEEL: Final = "--no-deps", "--python-version=3.11", "--platform=manylinux2014_x86_64"
_DOWNLOADERS: Final = {
    "deb": ("apt-get", "download"),
    "pypi": (sys.executable, "-m", "pip", "download", *_WHEEL),
    "npm": ("npm", "pack"),
}


class Entry(NamedTuple):
    """One row of the manifest."""

    path: str
    kind: str
    packages: str
    patterns: str
    making: str
    size: int
    sha256: str


def read_manifest() -> list[Entry]:
    with MANIFEST.open(encoding="utf-8", newline="") as file:
        return [Entry(**row | {"size": int(row["size"])}) for row in csv.DictReader(file, delimiter="\t")]


def _unzip(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return archive.read(archive.infolist()[0])


def _features_as_lines(data: bytes) -> bytes:
    return b"".join(json.dumps(feature).encode() + b"\n" for feature in json.loads(data)["features"])


def _dump_table(data: bytes) -> bytes:
    """Of the second half of a zipped CSV file's rows, which the set's CSV file does not reach."""
    header, *rows = csv.reader(_unzip(data).decode().splitlines())
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t({})".format(",".join(f"{column} numeric" for column in header)))
        database.executemany("INSERT INTO t VALUES({})".format(",".join("?" for _ in header)), rows[len(rows) // 2 :])
        return "\n".join(database.iterdump()).encode()


_CONVERSIONS: Final[dict[str, Callable[[bytes], bytes]]] = {
    "join": bytes,
    "gunzip": gzip.decompress,
    "unzip": _unzip,
    "jsonl": _features_as_lines,
    "sql": _dump_table,
}


def _call(command: Iterable[str | Path], folder: Path) -> None:
    words = list(map(str, command))
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        hint = "\nRun `apt-get update` first; the packages are Debian 12's." * (words[0] == "apt-get")
        raise BenchmarkError(f"`{' '.join(words)}` failed: {done.stderr.strip()}{hint}")


def download(package: str, folder: Path) -> Path:
    registry, name = package.split(":")
    _call([*_DOWNLOADERS[registry], name], folder)
    (file,) = folder.iterdir()
    return file


def _unpack(file: Path) -> Path:
    root = file.with_name("contents")
    if file.suffix == ".deb":
        _call(["dpkg-deb", "--extract", file, root], file.parent)
    elif file.suffix == ".whl":
        with zipfile.ZipFile(file) as wheel:
            wheel.extractall(root)
    else:
        with tarfile.open(file) as archive:
            archive.extractall(root, filter="data")
    return root


def _matching(root: Path, patterns: str) -> list[Path]:
    """Regular files, in the order of their paths. A pattern that begins with `!` takes away from those before it."""
    found: set[Path] = set()
    for pattern in patterns.split():
        paths = set(root.glob(pattern.lstrip("!")))
        found = found - paths if pattern.startswith("!") else found | paths
    return sorted((path for path in found if path.is_file() and not path.is_symlink()), key=Path.as_posix)


def _tar(members: Iterable[tuple[str, Path]]) -> bytes:
    """With nothing from this machine in the headers."""
    with tarfile.open(mode="w", fileobj=(output := io.BytesIO()), format=tarfile.GNU_FORMAT) as archive:
        for name, path in members:
            member = tarfile.TarInfo(name)
            member.mtime, member.size = _MEMBER_TIME, path.stat().st_size
            with path.open("rb") as file:
                archive.addfile(member, file)
    return output.getvalue()


class Sets:
    """The data folder. A file is built when it is first asked for, and one that is there is never replaced."""

    def __init__(self, folder: Path, scratch: Path, entries: Iterable[Entry]) -> None:
        self._folder, self._scratch, self._entries = folder, scratch, list(entries)
        self._packages: dict[str, tuple[Path, Path]] = {}

    def paths(self, *patterns: str) -> list[Path]:
        return [self._provide(entry) for entry in self._entries if any(map(Path(entry.path).match, patterns))]

    def _provide(self, entry: Entry) -> Path:
        path = self._folder / entry.path
        if not path.exists():
            note(f"building {entry.path}")
            path.parent.mkdir(parents=True, exist_ok=True)
            (unfinished := path.with_name(f".{path.name}.part")).write_bytes(self._build(entry))
            unfinished.replace(path)
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != entry.sha256:
                note(f"warning: {entry.path} has not the manifest's hash, so its figures will differ from the docs'")
        return path

    def _build(self, entry: Entry) -> bytes:
        if not (members := list(self._members(entry))):
            raise BenchmarkError(f"{entry.path}: no file of {entry.packages} matches {entry.patterns}")
        if entry.making == "tar":
            return _tar(members)
        return b"".join(_CONVERSIONS[entry.making](path.read_bytes()) for _, path in members)[: entry.size]

    def _members(self, entry: Entry) -> Iterator[tuple[str, Path]]:
        for number, package in enumerate(entry.packages.split()):
            if package not in self._packages:
                file = download(package, Path(mkdtemp(dir=self._scratch)))
                self._packages[package] = file, _unpack(file)
            file, root = self._packages[package]
            if entry.patterns == _THE_PACKAGE:
                yield file.name, file
            else:
                yield from ((f"{number}/{path.relative_to(root)}", path) for path in _matching(root, entry.patterns))
