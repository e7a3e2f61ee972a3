"""Download a corpus into the user's cache."""

import logging
import shutil
import tempfile
from pathlib import Path
from typing import Final

import pooch
import requests

from nmlzip.comparing import corpora

TIMEOUT_SECONDS: Final = 20


def fetch_corpus(name: str, mirror: str | None = None) -> int:
    """Returns how many files were needed. If one cannot be had, raises `OSError` and leaves the cache as it was."""
    address = (mirror or corpora.downloads()["address"]).rstrip("/")
    hashes, missing = corpora.hashes(name), corpora.missing_files(name)
    pooch.get_logger().setLevel(logging.WARNING)
    with tempfile.TemporaryDirectory(prefix="nmlzip-") as staging:
        for file in missing:
            _download(f"{address}/{name}/{file}", hashes[file], Path(staging, file))
        corpora.folder(name).mkdir(parents=True, exist_ok=True)
        for file in missing:
            shutil.move(Path(staging, file), corpora.folder(name) / file)
    return len(missing)


def _download(url: str, digest: str, path: Path) -> None:
    try:
        pooch.retrieve(url, digest, path.name, path.parent, downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS))
    except (requests.RequestException, ValueError) as problem:
        raise OSError(f"{url}: {_cause(problem)}; nothing was saved") from problem


def _cause(problem: Exception) -> str:
    match problem:
        case requests.HTTPError(response=response) if response is not None:
            return f"the server answered {response.status_code} {response.reason}"
        case requests.exceptions.ChunkedEncodingError():
            return "the download was cut short"
        case requests.exceptions.SSLError():
            return "no secure connection could be made"
        case requests.ConnectionError() | requests.Timeout():
            return "the server cannot be reached"
        case requests.RequestException():
            return str(problem)
    return "the file has the wrong SHA-256 hash"
