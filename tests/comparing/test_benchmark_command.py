"""`python -m benchmarks`, on made-up packages and figures. Nothing is downloaded, and no time is judged."""

import gzip
import hashlib
import io
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from benchmarks import sets
from benchmarks.__main__ import main
from benchmarks.bench import Bench, round_trip
from benchmarks.results import BenchmarkError, Measurement, Results
from benchmarks.tables import sweep
from benchmarks.timing import Usage
from benchmarks.tools import GZIP

ROOT = Path(__file__).parents[2]
needs_a_shell = pytest.mark.skipif(os.name != "posix", reason="the tools are run by sh")


def measured(tool, *packed, case="files", seconds=1.0, size=10**6):
    usage = Usage(seconds, seconds, 5 << 20)
    return Measurement(case, tool, dict.fromkeys("ab", size), dict(zip("ab", packed, strict=True)), usage, usage, {})


def saved(path, table, *rows):
    results = Results(path)
    for row in rows:
        results.add(table, row)
    return Results(path).tables[table]


@pytest.fixture
def build(tmp_path, monkeypatch):
    def download(package, folder):
        with zipfile.ZipFile(folder / "made-up.whl", "w") as wheel:
            for name in "b.gz", "a.gz", "skipped/c.gz":
                wheel.writestr(name, gzip.compress(f"{package} {name};".encode()))
        return folder / "made-up.whl"

    def build(packages, making, size=0, sha256=""):
        entry = sets.Entry("set/file", "", packages, "**/*.gz !skipped/*", making, size, sha256)
        (path,) = sets.Sets(tmp_path / "data", tmp_path, [entry]).paths("set/*")
        return path.read_bytes()

    monkeypatch.setattr(sets, "download", download)
    return build


def test_files_are_joined_in_order_and_cut_and_then_kept(build, capsys):
    expected = b"x a.gz;x b.gz;y a"
    assert build("x y", "gunzip", len(expected), hashlib.sha256(expected).hexdigest()) == expected
    assert "warning" not in capsys.readouterr().err
    assert build("z", "gunzip", 5) == expected and "manifest's hash" in capsys.readouterr().err


def test_a_tar_file_has_a_folder_for_each_package(build):
    with tarfile.open(fileobj=io.BytesIO(build("x y", "tar"))) as archive:
        assert archive.getnames() == ["0/a.gz", "0/b.gz", "1/a.gz", "1/b.gz"]


def test_the_manifest_pairs_each_old_file_with_a_new_one():
    paths = [entry.path for entry in sets.read_manifest()]
    olds, news = ([path.removesuffix(suffix) for path in paths if path.endswith(suffix)] for suffix in (".old", ".new"))
    assert olds == news != [] and len(set(paths)) == len(paths)


@needs_a_shell
def test_a_round_trip_counts_the_bytes_and_catches_a_wrong_one():
    inputs = {"a folder/it's.gz": bytes(1000), "-b": b""}
    assert round_trip("", GZIP, inputs).packed == {"a folder/it's.gz": 29, "-b": 20}
    with pytest.raises(BenchmarkError, match="other bytes for -b"):
        round_trip("", GZIP._replace(decompress=GZIP.decompress + "; echo >1_-b_"), inputs)
    with pytest.raises(BenchmarkError, match="failed: no room"):
        round_trip("", GZIP._replace(compress="echo no room >&2; false"), inputs)


def test_a_trip_that_compiles_is_taken_again(tmp_path):
    seconds = [1, 3, 2]

    def trip():
        if len(seconds) == 3:
            (tmp_path / "kernel").touch()
        return measured("nmlzip -6", 1, 1, seconds=seconds.pop(0))

    assert Bench(None, tmp_path, repeats=2).best(trip).compressing.cpu_seconds == 2


def test_runs_add_up_unless_their_inputs_differ(tmp_path):
    path, peer, ours = tmp_path / "results.json", measured("xz -9", 9, 9), measured("nmlzip -6", 5, 5)
    saved(path, "files", peer, measured("nmlzip -6", 7, 7))
    assert saved(path, "files", ours) == [peer, ours]
    assert saved(path, "files", smaller := measured("nmlzip -6", 5, 5, size=10)) == [smaller]


def test_tables_and_the_picture_are_redrawn_from_saved_figures(tmp_path, capsys):
    ours, other = measured("nmlzip -6", 25, 400, seconds=0.5), measured("against -6", 50, 400, seconds=2)
    saved(tmp_path / "results.json", "files", measured("xz -9", 100, 400), ours, other, measured("nmlzip -1", 9, 9))
    peers = measured("bsdiff", 30, 30, case="pair"), measured("zstd -19", 20, 20, case="pair")
    saved(tmp_path / "results.json", "deltas", *peers, measured("nmlzip -6", 10, 20, case="pair"))
    main(["--data", str(tmp_path), "--redraw", "--levels", "6"])
    out = capsys.readouterr().out
    assert "| `nmlzip -6` | 425 | 0.500 | 1.000 | 4.00 | 4.00 | 5 | 5 |" in out and "nmlzip -1" not in out
    assert "| `nmlzip -6` | 0.707 | 1.000 | 4.00 | 4.00 |" in out and "0.750 of the best peer's size" in out
    assert "<svg" in (tmp_path / "results.svg").read_text("utf-8")


def test_the_sweep_takes_the_kinds_in_turn_and_no_content_twice(tmp_path):
    for name in [*(f"{n}.txt" for n in range(20)), *(f"lib{n}.so.1.2" for n in range(3))]:
        (tmp_path / name).write_bytes(name.encode() * 1000)
    (tmp_path / "copy.txt").write_bytes(b"0.txt" * 1000)
    (tmp_path / "short.txt").write_bytes(b"short")
    kinds = [sweep.extension(path) for path, _ in sweep.sample([tmp_path])]
    assert len(kinds) == 23 and kinds[:7].count(".so") == 3


@needs_a_shell
def test_the_command_measures_a_users_own_log(tmp_path):
    (log := tmp_path / "own.log").write_bytes(b"one line\n" * 150)
    command = [sys.executable, "-m", "benchmarks", "logs", "--data", tmp_path, "--lines", log, "--tools", "gzip"]
    out = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert "| own.log, every line | `gzip -9` | 1,350 |" in out
    assert [row.extras["flushes"] for row in Results(tmp_path / "results.json").tables["logs"]] == [150, 2]
