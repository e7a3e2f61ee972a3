"""Download a corpus into the user's cache."""

import logging
import time
from pathlib import Path
from typing import Final

import pooch
import requests

from nmlzip.comparing import corpora

TIMEOUT_SECONDS: Final = 20
PAUSES_SECONDS: Final = (0.5, 1, 2, 4)  # before each further try
_PASSING_STATUSES: Final = (408, 425, 429, 500, 502, 503, 504)


def fetch_corpus(name: str, mirror: str | None = None) -> int:
    """Returns how many files were needed. If one cannot be had, raises `OSError`; those before it are kept."""
    address = (mirror or corpora.downloads()["address"]).rstrip("/")
    hashes, missing = corpora.hashes(name), corpora.missing_files(name)
    pooch.get_logger().setLevel(logging.WARNING)
    for done, file in enumerate(missing):
        url = f"{address}/{name}/{file}"
        try:
            _download(url, hashes[file], corpora.folder(name) / file)
        except (requests.RequestException, ValueError) as problem:
            left = len(missing) - done
            raise OSError(
                f"{url}: {_cause(problem)}; fetch again for the last {left} of {len(hashes)} files"
            ) from problem
    return len(missing)


def _download(url: str, digest: str, path: Path) -> None:
    """pooch gives a file its name only once it is whole and has the right hash."""
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    for pause in *PAUSES_SECONDS, None:
        try:
            pooch.retrieve(url, digest, path.name, path.parent, downloader=downloader)
            return
        except requests.RequestException as problem:
            if pause is None or not _may_pass(problem):
                raise
            time.sleep(pause)


def _may_pass(problem: Exception) -> bool:
    match problem:
        case requests.HTTPError(response=response) if response is not None:
            return response.status_code in _PASSING_STATUSES
        case requests.exceptions.SSLError():
            return False
    return isinstance(problem, requests.ConnectionError | requests.Timeout | requests.exceptions.ChunkedEncodingError)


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
