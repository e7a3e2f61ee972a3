"""What the command makes of good, damaged and foreign archives."""

import bz2
import gzip
import lzma
import re
import socket

import pytest

from tests.cli.shell import NOISE, SILENT, TEXT, files, packed, put, run, sh
from tests.safety.forging import flipped, join, split, stored

pytestmark = pytest.mark.usefixtures("scratch")

BLOCK = 1024


def in_blocks():
    return packed(block_size=BLOCK)


def test_foreign_content_is_named():
    foreign = {
        "gzip": gzip.compress(TEXT),
        "xz": lzma.compress(TEXT),
        "bzip2": bz2.compress(TEXT),
        "zstd": b"\x28\xb5\x2f\xfd" + NOISE,
        "not .nml": TEXT,
    }
    result = run("-dc", *(put(str(index), data) for index, data in enumerate(foreign.values())))
    assert (result.status, result.out) == (1, b"")
    assert all(name in line for name, line in zip(foreign, result.err.splitlines(), strict=True))


def test_dcf_reads_plain_and_compressed_files_together():
    logs = {"log": TEXT * 500, "log.1.nml": packed(), "log.2": in_blocks(), "empty": b"", "short": b"a"}
    logs |= {"holed": bytes(99) + TEXT, "archive": NOISE + packed()}
    expected = TEXT * 502 + b"a" + logs["holed"] + logs["archive"]
    assert run("-dcf", *(put(*log) for log in logs.items())) == (0, expected, "")
    assert run("-dcf", "--rm", "short", "-", data=NOISE) == (0, b"a" + NOISE, "")
    assert run("-df", "-o", "out", "short").complains(1, "not .nml")
    assert files() == logs


def test_dcf_does_not_pass_damage_off_as_plain_data():
    damaged = {
        "named.nml": TEXT,
        "bit": flipped(packed(), 9),
        "magic": b"text" + packed()[4:],
        "cut": packed()[:2],
        "headless": in_blocks()[40:],
        "wiped": bytes(99) + packed(),
    }
    result = run("-dcf", *(put(*each) for each in damaged.items()))
    assert (result.status, result.out, result.err.count("\n")) == (1, b"", len(damaged))


def test_unknown_model_asks_for_a_newer_nmlzip():
    result = run("-d", data=bytes(stored(TEXT)[0].claiming(method=200)))
    assert result.complains(1, "newer nmlzip")
    assert "damaged" not in result.err


def test_cut_anywhere_leaves_no_output_and_keeps_the_source():
    names = [put(f"{length}.nml", in_blocks()[:length]) for length in range(len(in_blocks()))]
    before = files()
    for flag in "-d", "-t", "-l":
        result = run(flag, "--rm", *names)
        assert (result.status, result.out, result.err.count("\n")) == (1, b"", len(names))
    assert files() == before


def test_what_reaches_stdout_before_damage_is_a_prefix():
    *good, bad, last, end = split(in_blocks())
    result = run("-d", "-T3", data=join(*good, bad.claiming(checksum=0), last, end))
    assert result.complains(1, "(stdin)", "damaged")
    assert result.out == TEXT[: BLOCK * len(good)]


def test_streams_of_any_models_concatenate_and_may_be_padded_with_zeros():
    joined = in_blocks() + packed(b"") + packed(NOISE, model="kt")
    assert run("-d", data=joined.ljust(10240, b"\0")) == (0, TEXT + NOISE, "")


@pytest.mark.parametrize("later", [b"", NOISE], ids=["last", "between"])
def test_a_stream_that_has_turned_to_zeros_is_a_warning_and_keeps_the_source(later):
    damaged = packed() + bytes(len(packed())) + (later and packed(later))
    put("f.nml", damaged)
    for flags in ["-t"], ["-l"], ["-d", "--rm"]:
        assert run(*flags, "f.nml").complains(2, f"offset {len(packed())}", "lost")
    assert files() == {"f.nml": damaged, "f": TEXT + later}
    result = run("-dc", "--recover", "f.nml")
    assert result.complains(1, f"unknown amount at offset {len(TEXT)}") and result.out == TEXT + later


def test_the_shell_appends_only_where_a_reader_will_get_to_it():
    *blocks, _ = split(in_blocks())
    put("f"), put("killed", join(*blocks)), put("torn", packed()[:-9]), put("other", b"#!script\n")
    assert sh("nmlzip -c f f >>killed && nmlzip -c f >>other && nmlzip -c f >>new") == SILENT
    assert sh("nmlzip -c f >>torn").complains(1, "cannot append", "cut short")
    after = {"killed": in_blocks() + packed() * 2, "torn": packed()[:-9], "other": b"#!script\n" + packed()}
    assert files() == {"f": TEXT, "new": packed(), **after}


def test_trailing_bytes_are_an_error_with_their_offset():
    put("f.nml", packed() + b"junk")
    assert run("-d", "--rm", "f.nml").complains(1, f"offset {len(packed())}", "-dc")
    assert files().keys() == {"f.nml"}
    result = run("-dc", "f.nml")
    assert result.complains(1, f"offset {len(packed())}", "valid data")
    assert result.out == TEXT


def test_empty_input_round_trips():
    put("f", b"")
    assert run("--rm", "f") == run("-d", "f.nml") == SILENT
    assert files() == {"f": b"", "f.nml": packed(b"")}


def test_only_testing_finds_damage_inside_a_block():
    put("f.nml", flipped(packed(), 4 * len(packed())))
    assert run("-t", "f.nml").complains(1, "f.nml", "damaged")
    assert run("-l", "f.nml").status == 0


def test_listing_has_exact_sizes_a_total_and_reads_stdin():
    claimed = 1 << 24
    (frame,) = split(packed(model="kt", order=0))
    huge = bytes(frame.claiming(size=claimed)) * 300
    put("huge.nml", huge)
    result = run("-l", "huge.nml", "-", data=packed(model="snml", order=1))
    heading, first, second, total = (line.split() for line in result.out.decode().splitlines())
    assert heading == ["streams", "compressed", "uncompressed", "ratio", "memory", "model", "name"]
    assert first[:3] + first[5:] == ["300", str(len(huge)), str(300 * claimed), "kt:0", "huge.nml"]
    assert second[3:4] + second[5:] == [f"{int(second[1]) / len(TEXT):.3f}", "snml:1", "(stdin)"]
    assert total[:3] == ["301", str(len(huge) + int(second[1])), str(300 * claimed + len(TEXT))]


def test_memory_limit_cuts_threads_first_and_then_says_what_is_needed():
    data = TEXT * 300
    put("a", data), put("b", data)
    refusal = run("--memory", "64K", "a")
    assert refusal.complains(1, "MiB", "--memory")
    needed = re.search(r"needs (\d+) MiB", refusal.err)[1]
    assert run("--rm", "-T8", "--memory", f"{needed}M", "a", "b") == SILENT
    assert files() == {"a.nml": packed(data), "b.nml": packed(data)}
    listed = run("-l", "a.nml").out.split()[-3].decode()
    assert run("-t", "--memory", listed, "a.nml") == SILENT
    assert run("-t", "--memory", "64K", "a.nml").complains(1, "MiB")


def test_default_threads_follow_the_cpu_affinity():
    count_threads = "import atexit, threading; seen = set(); atexit.register(lambda: os.write(2, b'%d' % len(seen)))\n"
    count_threads += "threading.setprofile(lambda *_: seen.add(threading.get_ident()))\n"
    one_cpu = "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert run("--block-size=1K", data=TEXT, prelude=count_threads + one_cpu) == (0, in_blocks(), "0")
    assert run("--block-size=1K", "-T2", data=TEXT, prelude=count_threads + one_cpu).err in ("1", "2")


def test_works_where_no_thread_can_start():
    put("a"), put("b")
    no_threads = "import threading\ndef refuse(self): raise RuntimeError\nthreading.Thread.start = refuse"
    assert run("-T4", "--block-size=1K", "a", "b", prelude=no_threads) == SILENT
    assert files()["a.nml"] == files()["b.nml"] == in_blocks()


def test_recover_fills_what_is_lost_with_zeros_and_keeps_the_source():
    first, second, third, *rest = split(in_blocks())
    damaged = join(first, b"\0\0" + bytes(second)[2:], third.holding(bytes(len(third.body))), *rest)
    put("f.nml", damaged)
    result = run("-d", "--recover", "--rm", "-f", "-o", "out", "f.nml")
    assert result.complains(1, f"{BLOCK} to {3 * BLOCK - 1}", "zeros")
    assert files() == {"f.nml": damaged, "out": TEXT[:BLOCK] + bytes(2 * BLOCK) + TEXT[3 * BLOCK :]}
    assert sh("cat f.nml | nmlzip -dc --recover")[:2] == (1, files()["out"])


def test_recover_says_when_the_end_is_missing_and_passes_an_intact_file():
    *blocks, _ = split(in_blocks())
    result = run("-dc", "--recover", data=join(*blocks))
    assert result.complains(1, "unknown amount")
    assert result.out == TEXT
    put("f.nml", in_blocks())
    assert run("-d", "--recover", "--rm", "-o", "out", "f.nml") == SILENT
    assert files() == {"f.nml": in_blocks(), "out": TEXT}


def test_recover_lists_the_start_of_a_cut_block_as_unchecked():
    result = run("-dc", "--recover", data=packed(NOISE)[:-1000])
    unchecked, lost = result.err.splitlines()
    assert (result.status, result.out) == (1, NOISE[:4000] + bytes(1000))
    assert "bytes 0 to 3999 are unchecked" in unchecked and "lost bytes 4000 to 4999" in lost


def test_scheduler_gives_the_same_bytes():
    distributed = pytest.importorskip("distributed")
    put("f")
    settings = {"n_workers": 1, "host": "127.0.0.1", "protocol": "tcp", "processes": False, "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster:
        assert run("--block-size=1K", "--rm", "--scheduler", cluster.scheduler_address, "f") == SILENT
        assert cluster.workers[0].state.executed_count >= 2 * len(TEXT) // BLOCK
    assert files() == {"f.nml": in_blocks()}


def test_unreachable_scheduler_is_an_error():
    put("f")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert run("--scheduler", address, "f").complains(1, address)
    assert files() == {"f": TEXT}
