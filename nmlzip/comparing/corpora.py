"""The corpora that have names, and where their files are."""

import hashlib
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Final

from nmlzip.kernels import cache as user_cache

SAMPLES: Final = "samples"
SYNTHETIC: Final = "synthetic"

_PACKAGE: Final = Path(__file__).parents[1]
# A wheel carries corpora/ inside the package; a checkout has it alongside.
DATA: Final = _PACKAGE / "corpora" if (_PACKAGE / "corpora").is_dir() else _PACKAGE.parent / "corpora"


@cache
def downloads() -> dict[str, Any]:
    return tomllib.loads((DATA / "downloads.toml").read_text("utf-8"))


def summaries() -> dict[str, str]:
    """Every corpus, by name."""
    return {
        SAMPLES: "Our own prose, table, log, sound and DNA",
        SYNTHETIC: "Seeded sources of known entropy",
        **downloads()["corpora"],
    }


def cache_folder() -> Path:
    try:
        return user_cache.folder() / "corpora"
    except RuntimeError:
        raise OSError("this user has no home to keep corpora in; set NMLZIP_CACHE_DIR to a folder") from None


def folder(name: str) -> Path:
    return (DATA if name == SAMPLES else cache_folder()) / name


def hashes(name: str) -> dict[str, str]:
    """The SHA-256 of each file of a corpus that is downloaded."""
    lines = (DATA / f"{name}.sha256").read_text("ascii").splitlines()
    return {file: digest for digest, file in map(str.split, lines)}


def missing_files(name: str) -> list[str]:
    """Those of a downloaded corpus that the cache lacks, or holds with other content."""
    return [file for file, digest in hashes(name).items() if not has_hash(folder(name) / file, digest)]


def has_hash(path: Path, digest: str) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == digest
