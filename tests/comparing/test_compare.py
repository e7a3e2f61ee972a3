import bz2
import csv
import gzip
import io
import itertools
import json
import lzma
import os
import shutil
import signal
import socket
import sys
import time
from pathlib import Path

import distributed
import pytest

import nmlzip
from nmlzip.comparing import coders
from nmlzip.comparing.measurements import Code
from tests.cli.shell import HEED_SIGNALS, NOISE, TEXT, Terminal, finish, has_ended, put, start, wait_until

COPY = "--custom", "copy", "cat", "cat"


def test_sizes_are_those_of_the_libraries(compared):
    put("data/text")
    put("data/deeper/noise", NOISE)
    result = compared("data", "--coders", "gzip,bzip2,xz-1,nmlzip-1", "-j2")
    compressors = {
        "gzip": gzip.compress,
        "bzip2": bz2.compress,
        "xz-1": lambda data: lzma.compress(data, preset=1),
        "nmlzip-1": lambda data: nmlzip.compress(data, level=1),
    }
    assert [(row["file"], row["coder"], row["bytes"], row["compressed_bytes"]) for row in result["rows"]] == [
        (file, coder, len(data), len(compress(data)))
        for file, data in (("data/deeper/noise", NOISE), ("data/text", TEXT))
        for coder, compress in compressors.items()
    ]
    for row in result["rows"]:
        assert row["verified"] and row["compress_seconds"] > 0 < row["decompress_seconds"]
        assert row["compress_runs"] > 1 and row["ideal_bits"] is None
    assert result["machine"]["cpu"] and result["machine"]["versions"]["nmlzip"] == nmlzip.__version__
    assert result["coders"][2]["options"] == "level 1"


def test_a_run_shorter_than_a_tick_of_the_clock_still_has_a_time(monkeypatch):
    readings = itertools.count()
    monkeypatch.setattr(time, "process_time", lambda: next(readings) // 4 / 100)
    timing = Code(False, put("text"), Path("packed"))(coders.find_coder("gzip"))
    assert 0.01 / 5 < timing.seconds < 0.01 / 2


def test_a_path_object_in_sys_path_does_no_harm(compared, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, Path("elsewhere")])
    assert compared(str(put("text")), "--coders", "gzip")["rows"][0]["verified"]


def test_a_model_of_the_theory_has_the_figures_of_its_report(compared):
    put("text")
    put("empty", b"")
    row, empty = compared("text", "empty", "--coders", "snml:1")["rows"]
    (expected,) = nmlzip.report(TEXT, model="snml", order=1).rows
    for name in "ideal_bits", "regret_bits", "bound_bits", "within_bound":
        assert row[name] == getattr(expected, name)
    assert row["compressed_bytes"] == expected.file_bytes
    assert empty["verified"] and empty["bits_per_byte"] is None


@pytest.mark.parametrize("name", ["zstd", "brotli", "ppmd", "bzip3", "zpaq"])
def test_other_compressors(compared, name):
    if name in coders.PROGRAMS and not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    result = compared(str(put("text")), "--coders", name)
    assert result["rows"][0]["verified"] and result["rows"][0]["compressed_bytes"] < len(TEXT)
    assert any(character.isdigit() for character in result["coders"][0]["version"])


def test_a_missing_coder_is_named_and_the_others_run(command, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "brotli", None)
    result = command("compare", str(put("text")), "--coders", "zpaq,brotli,gzip", "--csv")
    assert result.status == 1 and b"text,gzip," in result.out
    assert "zpaq: not on PATH; install" in result.err and "pip install brotli" in result.err


@pytest.mark.parametrize(
    ("names", "words"),
    [("rar", "choose from"), ("gzip-12", "1 to 9"), ("nmlzip-0", "1 to 9"), ("kt:99", "order"), (",", "at least one")],
)
def test_a_name_that_means_nothing_is_a_usage_error(command, names, words):
    assert command("compare", "samples", "--coders", names).complains(1, words)


@pytest.mark.parametrize(
    ("compress", "decompress", "cause"),
    [
        ("echo broken >&2; exit 3", "cat", "compressing: exit status 3: broken"),
        ("cat", "tr a b", "gave other bytes"),
        ("cat", "cat; echo", "gave other bytes"),
        ("cat", "kill -SEGV $$", "decompressing: killed by signal 11"),
        ("true {in} {out}", "cat", "wrote no output"),
        ("echo {in}", "xargs cat", "decompressing: exit status"),
    ],
)
def test_a_bad_coder_is_marked_and_the_run_goes_on(compared, compress, decompress, cause):
    own = "--custom", "bad", compress, decompress
    result = compared(str(put("text")), "--coders", "bad,gzip", *own, status=1)
    bad, good = result["rows"]
    assert not bad["verified"] and cause in bad["error"] and bad["compressed_bytes"] is None
    assert good["verified"]
    assert [(total["coder"], total["unbeaten"]) for total in result["totals"]] == [("gzip", True), ("bad", False)]


def test_a_coder_that_hangs_is_given_up_and_the_run_goes_on(compared):
    put("data/a"), put("data/b")
    result = compared("data", "--coders", "", "--custom", "stuck", "sleep 1000", "cat", "--timeout", "1", status=1)
    assert [row["error"] for row in result["rows"]] == ["compressing: no result within 1 s; see --timeout"] * 2


def test_one_cause_is_one_line(command):
    result = command("compare", "samples", "--coders", "", "--custom", "bad", "false", "cat")
    assert result.complains(1, "bad on samples/events.jsonl and 4 more", "exit status 1") and b"FAILED" in result.out


def test_peak_memory_belongs_to_each_direction(compared):
    hungry = f"{sys.executable} -c 'b\"x\" * (100 << 20)'; cp {{in}} {{out}}"
    (row,) = compared(str(put("text")), "--coders", "", "--custom", "hungry", hungry, "cat")["rows"]
    assert row["compress_peak_bytes"] > 100 << 20 > 2 * row["decompress_peak_bytes"]


def test_odd_names_stay_text_everywhere(command):
    names = ["$(touch hit)", "`touch hit`;touch hit", "=1+1", "-9", "a\nb\x1b[2J", "<script>|$x$", os.fsdecode(b"\xff")]
    for name in names:
        put(name)

    def output(*options):
        result = command("compare", "--coders", "", *COPY, *options, "--", *names)
        assert result.status == 0, result.err
        return result.out.decode()

    assert [row["file"] for row in json.loads(output("--json"))["rows"]] == names
    assert "'=1+1" in [row["file"] for row in csv.DictReader(io.StringIO(output("--csv")))]
    assert r"\<script\>\|\$x\$" in output("--markdown")
    assert "\x1b" not in output("--html", "page.html")
    page = Path("page.html").read_text()
    assert "<script" not in page and "&lt;script&gt;|$x$" in page and page.count("<svg") == 2
    assert not Path("hit").exists()


def test_the_page_replaces_no_data(command):
    put("text"), put("input.html")
    assert command("compare", "--html", "text", "input.html").complains(1, "would replace 'text'")
    assert command("compare", "--html", "input.html", "input.html").complains(1, "would replace the input")
    assert Path("text").read_bytes() == Path("input.html").read_bytes() == TEXT


def test_the_page_has_standard_output_to_itself(command):
    arguments = "compare", str(put("empty", b"")), "--coders", "gzip", "--html", "-"
    assert command(*arguments).out.startswith(b"<!DOCTYPE html>")
    assert command(*arguments, "--json").complains(1, "only one")


def test_what_cannot_be_read_is_reported_and_the_rest_compared(compared):
    put("data/text")
    os.mkfifo("data/pipe")
    os.symlink("nowhere", "data/dangling")
    os.mkdir("empty")
    with socket.socket(socket.AF_UNIX) as unreadable:  # even root cannot open it as a file
        unreadable.bind("unreadable")
    result = compared("data", "empty", "absent", "unreadable", "calgary", "--coders", "gzip", status=1)
    causes = {problem["name"]: problem["cause"] for problem in result["problems"]}
    assert [row["file"] for row in result["rows"]] == ["data/text"]
    assert set(causes) == {"data/dangling", "empty", "absent", "unreadable", "calgary"}
    assert "no files" in causes["empty"] and "nmlzip corpus fetch calgary" in causes["calgary"]


def test_nothing_to_compare_is_one_line(command):
    os.mkdir("empty")
    assert command("compare", "empty", "--coders", "gzip").complains(1, "empty: no files")


def test_only_empty_files_still_give_tables_and_a_page(command):
    result = command("compare", str(put("empty", b"")), "--coders", "gzip", "--html", "page.html")
    assert result.status == 0 and b"1 file, 0 bytes" in result.out and "gzip" in Path("page.html").read_text()


def test_a_bad_page_name_is_found_before_the_run(command):
    own = "--custom", "marker", "touch ran; cat", "cat"
    assert command("compare", "samples", "--coders", "", *own, "--html", "no/page.html").complains(1, "no/page.html")
    assert not Path("ran").exists()


def test_each_corpus_has_its_totals(compared):
    put("data/text")
    totals = compared("samples", "data", "--coders", "gzip")["totals"]
    assert [(total["corpus"], total["files"]) for total in totals] == [("samples", 5), ("data", 1), ("all corpora", 6)]


def test_ctrl_c_prints_the_finished_rows_and_leaves_nothing():
    put("text")
    os.mkdir("scratch")
    stuck = "--custom", "stuck", "echo $$ > new; mv new pid; exec sleep 1000", "cat"
    terminal = Terminal()
    process = start(
        "compare",
        "text",
        "--coders",
        "gzip",
        *stuck,
        prelude=HEED_SIGNALS,
        stderr=terminal.device,
        env={"TMPDIR": os.path.abspath("scratch")},
    )
    wait_until(lambda: Path("pid").exists() and "50%" in terminal.shown())
    process.send_signal(signal.SIGINT)
    result = finish(process)
    terminal.close()
    assert result.status == -signal.SIGINT
    assert b"gzip *" in result.out and b"Interrupted" in result.out
    wait_until(lambda: has_ended(int(Path("pid").read_text())))
    assert not os.listdir("scratch")


def test_a_cluster_gives_the_same_sizes_though_its_workers_die(compared):
    # The first time that it runs, this coder kills the cluster's workers, which their nannies then replace.
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster:
        victims = " ".join(str(worker.pid) for worker in cluster.workers.values())
        fatal = "--custom", "fatal", f"mkdir {os.path.abspath('killed')} && kill -9 {victims}; cat", "cat"
        result = compared("samples", "--coders", "gzip", *fatal, "--scheduler", cluster.scheduler_address)
    local = compared("samples", "--coders", "gzip", *COPY)
    assert Path("killed").exists() and result["machine"]["jobs"] == 2
    assert [row["compressed_bytes"] for row in result["rows"]] == [row["compressed_bytes"] for row in local["rows"]]
