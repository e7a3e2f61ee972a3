"""Downloads, from a server of the test's own on loopback."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from nmlzip.comparing import corpora, fetch
from tests.cli.shell import NOISE, TEXT

CORPUS = {"first": TEXT, "second": NOISE}


class Mirror(BaseHTTPRequestHandler):
    """The first part of the path says how to spoil the second file, and after a dash how many times."""

    def do_GET(self):
        _, fault, _, name = self.path.split("/")
        fault, _, times = fault.partition("-")
        self.server.asked.append(name)
        fault = fault if name == "second" and self.server.asked.count(name) <= int(times or 99) else "none"
        body = CORPUS[name]
        self.send_response({"absent": 404, "busy": 503}.get(fault, 200))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[:100], "changed": body[::-1]}.get(fault, body))

    def log_message(self, *_):
        pass


@pytest.fixture
def asked():
    """The names that the server was asked for."""
    return []


@pytest.fixture
def mirror(monkeypatch, asked):
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in CORPUS.items()}
    monkeypatch.setattr(corpora, "hashes", lambda name: hashes)
    monkeypatch.setattr(fetch, "PAUSES_SECONDS", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.asked = asked
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_fetching_fills_and_repairs_the_cache(command, compared, mirror):
    fetch = "corpus", "fetch", "calgary", "--mirror", f"{mirror}/none/"
    assert b"2 files fetched" in command(*fetch).out
    assert b"0 files fetched" in command(*fetch).out
    (corpora.folder("calgary") / "first").write_bytes(b"spoiled")
    assert command("compare", "calgary", "--coders", "gzip").complains(1, "corpus fetch calgary")
    assert b"1 file fetched" in command(*fetch).out
    rows = compared("calgary", "--coders", "gzip")["rows"]
    assert [(row["file"], row["bytes"]) for row in rows] == [
        (f"calgary/{name}", len(data)) for name, data in CORPUS.items()
    ]


def saved():
    return {path.name: path.read_bytes() for path in corpora.cache_folder().rglob("*") if path.is_file()}


@pytest.mark.parametrize("fault", ["busy-2", "cut-1"])
def test_a_passing_fault_is_tried_again(command, mirror, fault):
    assert command("corpus", "fetch", "calgary", "--mirror", f"{mirror}/{fault}").status == 0
    assert saved() == CORPUS


@pytest.mark.parametrize(
    ("fault", "cause", "tries"),
    [("changed", "wrong SHA-256", 1), ("cut", "cut short", 3), ("absent", "404", 1), ("busy", "503", 3)],
)
def test_a_bad_download_keeps_what_came_before(command, mirror, asked, fault, cause, tries):
    assert command("corpus", "fetch", "--mirror", f"{mirror}/{fault}").complains(1, "calgary/second", cause)
    assert saved() == {"first": TEXT}
    assert b"1 file fetched" in command("corpus", "fetch", "calgary", "--mirror", f"{mirror}/none").out
    assert asked == ["first"] + ["second"] * (tries + 1)


def test_no_server_leaves_nothing(command, mirror):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = command("corpus", "fetch", "--mirror", f"http://127.0.0.1:{deaf.getsockname()[1]}")
    assert result.complains(1, "cannot be reached")
    assert not saved()


def test_only_downloads_can_be_fetched(command, mirror):
    assert command("corpus", "fetch", "samples", "--mirror", mirror).complains(1, "calgary and canterbury")


def test_the_manifests_list_the_standard_sets():
    calgary, canterbury = map(corpora.hashes, corpora.downloads()["corpora"])
    assert (len(calgary), len(canterbury)) == (14, 11)
    assert calgary["pic"] == canterbury["ptt5"]  # the same fax is in both
