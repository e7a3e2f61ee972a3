"""Which files are read, written, replaced and removed."""

import os
import stat
from pathlib import Path

import pytest

from tests.cli.shell import SILENT, TEXT, during_coding, failing, files, packed, put, run, sh

pytestmark = pytest.mark.usefixtures("scratch")


def mode(name):
    return stat.S_IMODE(os.stat(name).st_mode)


def test_writes_beside_the_source_keeps_it_and_prints_nothing():
    put("d/f")
    assert run("d/f") == SILENT
    assert files() == {"d/f": TEXT, "d/f.nml": packed()}
    os.remove("d/f")
    assert run("-d", "d/f.nml") == SILENT
    assert files() == {"d/f": TEXT, "d/f.nml": packed()}


def test_output_is_hidden_and_private_until_complete():
    put("d/f")
    show = "print([(n[0], oct(os.stat('d/' + n).st_mode)[-3:]) for n in sorted(os.listdir('d'))][:-1])"
    assert run("d/f", prelude=during_coding(show)).out == b"[('.', '600')]\n"


def test_existing_output_is_an_error_before_any_coding():
    put("f"), put("f.nml", b"old"), put("g")
    os.symlink("nowhere", "g.nml")
    result = run("f", "g", prelude=during_coding("print('coding')"))
    assert (result.status, result.out, result.err.count("already exists; use -f")) == (1, b"", 2)
    assert files() == {"f": TEXT, "f.nml": b"old", "g": TEXT}


@pytest.mark.parametrize("links", ["", failing("link", "EXDEV")], ids=["with hard links", "without"])
def test_output_that_appears_during_the_run_survives(links):
    put("f"), put("g")
    result = run("-T1", "--rm", "f", "g", prelude=links + during_coding("open('f.nml', 'w').write('theirs')"))
    assert result.complains(1, "f.nml", "exists")
    assert files() == {"f": TEXT, "f.nml": b"theirs", "g.nml": packed()}


def test_force_replaces_a_link_and_not_its_target():
    put("f"), put("target", b"old"), put("g"), put("g.nml", b"old")
    os.symlink("target", "f.nml")
    assert run("-f", "f", "g") == SILENT
    assert files() == {"f": TEXT, "f.nml": packed(), "target": b"old", "g": TEXT, "g.nml": packed()}


def test_force_keeps_the_old_file_on_failure():
    put("f", b"good copy"), put("f.nml", packed()[:-3])
    before = files()
    assert run("-df", "--rm", "f.nml").complains(1, "f.nml")
    assert files() == before


def test_last_of_keep_and_rm_wins():
    put("kept"), put("gone")
    assert run("--rm", "-k", "kept") == run("-k", "--rm", "gone") == SILENT
    assert files().keys() == {"kept", "kept.nml", "gone.nml"}
    assert run("-d", "--rm", "gone.nml") == SILENT
    assert files() == {"kept": TEXT, "kept.nml": packed(), "gone": TEXT}


def test_rm_keeps_the_source_when_delivery_cannot_be_confirmed():
    put("f")
    script = "mkfifo p; cat p >got & nmlzip --rm -o p f && wait && nmlzip --rm -o /dev/null f && nmlzip --rm -c f >out"
    assert sh(script) == SILENT
    assert files() == {"f": TEXT, "got": packed(), "out": packed()}
    assert Path("p").is_fifo()


def test_compressed_name_is_skipped_unless_insisted_on():
    put("x.nml")
    assert run("x.nml").complains(2, "x.nml", "-f")
    assert run("-c", "x.nml") == (0, packed(), "")
    assert run("-f", "x.nml") == run("-o", "y", "x.nml") == SILENT
    assert files() == {"x.nml": TEXT, "x.nml.nml": packed(), "y": packed()}


def test_decompressing_needs_the_suffix_only_to_name_the_output():
    put("x", packed()), put("d/.nml", packed())
    result = run("-df", "x", "d/.nml")
    assert (result.status, result.err.count("skipped")) == (2, 2)
    assert run("-dc", "x", "d/.nml") == (0, TEXT * 2, "")
    assert run("-t", "x") == run("-d", "-o", "y", "x") == SILENT
    assert run("-l", "x").status == 0
    assert files() == {"x": packed(), "d/.nml": packed(), "y": TEXT}


def test_output_named_dash_is_a_file():
    put("-.nml", packed())
    assert run("-d", "--rm", "--", "-.nml") == SILENT
    assert files() == {"-": TEXT}


def test_symbolic_link_is_followed_and_only_it_is_removed():
    put("d/f")
    os.symlink("d/f", "link")
    assert run("--rm", "link").complains(2, "link", "-f")
    assert run("link") == SILENT
    assert run("--rm", "-f", "link") == SILENT
    assert files() == {"d/f": TEXT, "link.nml": packed()}
    assert not os.path.lexists("link")


def test_hard_links_are_removed_only_with_force():
    os.link(put("f"), "g")
    assert run("--rm", "f").complains(2, "f", "hard link")
    assert run("g") == run("--rm", "-f", "f") == SILENT
    assert files() == {"g": TEXT, "g.nml": packed(), "f.nml": packed()}


def test_special_file_is_skipped_without_being_opened():
    os.mkfifo("p")  # opening it would wait for ever
    assert run("-f", "p").complains(2, "p", "-c")


def test_special_file_is_read_when_the_output_is_named_and_never_removed():
    put("f")
    script = """mkfifo p; cat f >p & nmlzip -f --rm -o a p && nmlzip -t <(cat a) && nmlzip -dc <(cat a) &&
        nmlzip -f --rm -o b /dev/fd/3 3<f"""
    assert sh(script) == (0, TEXT, "")
    assert files() == {"f": TEXT, "a": packed(), "b": packed()}
    assert Path("p").is_fifo()


def test_directory_is_skipped():
    put("d/f")
    assert run("d").complains(2, "d", "-r")
    assert files() == {"d/f": TEXT}


def test_recursion_takes_regular_files_in_order():
    names = ["d/B", "d/a", "d/m/x", "d/z"]
    for name in reversed(names):
        put(name, name.encode())
    put("d/old.nml", packed()), put("outside/f")
    os.symlink("../outside", "d/folder"), os.symlink("a", "d/link"), os.mkfifo("d/pipe")
    result = run("-rfv", "d")
    assert result.status == 2
    assert [line.split(": ")[1] for line in result.err.splitlines()] == sorted([*names, "d/folder", "d/link", "d/pipe"])
    assert files().keys() == {*names, *(f"{name}.nml" for name in names), "d/old.nml", "outside/f"}
    assert run("-rdc", "d") == (0, b"d/Bd/ad/m/x" + TEXT + b"d/z", "")
    assert run("-rt", "d") == SILENT


def test_recursion_never_picks_up_its_own_output():
    put("d/f"), put("e/x.nml.nml", packed(packed()))
    assert sh("nmlzip -rc d >d/out && nmlzip -drf e e") == SILENT
    assert files() == {"d/f": TEXT, "d/out": packed(), "e/x.nml.nml": packed(packed()), "e/x.nml": packed()}


def test_rm_does_not_reach_through_a_link_to_a_directory():
    put("d/f")
    os.symlink("d", "link")
    assert run("-rf", "--rm", "link").complains(2, "link")
    assert files() == {"d/f": TEXT}


def test_many_files_on_threads_round_trip():
    originals = {f"d/{number:03}": TEXT[number:] for number in range(100)}
    for name, data in originals.items():
        put(name, data)
    assert run("-r", "-T4", "--rm", "d") == SILENT
    assert files() == {f"{name}.nml": packed(data) for name, data in originals.items()}
    assert run("-dr", "-T4", "--rm", "d") == SILENT
    assert files() == originals


def test_files_that_depend_on_each_other_are_done_in_order():
    put("a"), put("a.nml", b"old"), put("b")
    assert run("-f", "--rm", "-T4", "a", "a.nml", "b", "./b").complains(1, "./b", "No such file")
    assert files() == {"a.nml.nml": packed(packed()), "b.nml": packed()}


def test_mode_time_and_owner_are_copied_but_not_special_bits():
    source = put("f")
    if os.geteuid() == 0:
        os.chown(source, 1234, 5678)
    os.chmod(source, 0o7754)
    os.utime(source, ns=(1, 1_234_567_890_123_456_789))
    assert run("f") == SILENT
    old, new = source.stat(), os.stat("f.nml")
    assert (mode("f.nml"), new.st_mtime_ns, new.st_uid, new.st_gid) == (0o754, old.st_mtime_ns, old.st_uid, old.st_gid)
    assert files()["f.nml"] == packed()


def test_refused_metadata_is_no_error():
    put("f")
    assert run("f", prelude="".join(failing(call, "ENOTSUP") for call in ("fchown", "fchmod", "utime"))) == SILENT
    assert files()["f.nml"] == packed()


def test_mode_follows_the_umask_when_the_input_is_no_named_file():
    os.chmod(put("f"), 0o600)
    assert sh("umask 027; nmlzip -o a <f && nmlzip -o b <(cat f)") == SILENT
    assert mode("a") == mode("b") == 0o640


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_odd_names_work_and_are_escaped_in_messages(locale):
    names = ["a b", "new\nline", "-dash", os.fsdecode(b"\xff\xfe"), "é", "x" * 251]
    for name in names:
        put(name)
    environment = {"LC_ALL": locale, "PYTHONUTF8": "0"}
    result = run("--rm", "--", *names, b"gone\x1b[2J\n\xff", env=environment)
    assert result.complains(1, r"gone\x1b[2J\n\xff")
    assert files() == {f"{name}.nml": packed() for name in names}
    listing = run("-lr", ".", env=environment)
    assert (listing.status, listing.out.count(b"\n")) == (0, len(names) + 2)


def test_name_too_long_for_the_suffix_is_an_error():
    put("x" * 254)
    assert run("--rm", "x" * 254).complains(1, "too long")
    assert files() == {"x" * 254: TEXT}


@pytest.mark.parametrize("command", ["-f -o f f", "-f -o hard f", "-c f >>f", "<f >>f"])
def test_input_that_is_the_output_is_an_error(command):
    os.link(put("f"), "hard")
    assert sh(f"nmlzip {command}").complains(1, "is also the output")
    assert files() == {"f": TEXT, "hard": TEXT}


@pytest.mark.parametrize(
    ("change", "read"),
    [
        ("open('f', 'ab').write(b'more')", TEXT + b"more"),
        ("os.utime('f', (1, 1))", TEXT),
        ("os.rename('f', 'f.1'); open('f', 'wb').close()", TEXT),
    ],
    ids=["grown", "touched", "rotated"],
)
def test_file_that_changes_while_read_is_kept(change, read):
    put("f")
    assert run("--rm", "f", prelude=during_coding(change)).complains(2, "f", "changed")
    assert files()["f.nml"] == packed(read)
    assert "f" in files()


@pytest.mark.skipif(not os.path.exists("/proc/version"), reason="needs a file whose stated size is false")
def test_stated_size_is_not_trusted():
    assert run("-c", "/proc/version") == (0, packed(Path("/proc/version").read_bytes()), "")


def test_the_rest_go_on_after_a_failure_and_errors_outrank_skips():
    put("a"), put("d/x"), put("b")
    result = run("a", "missing", "d", "b")
    assert (result.status, len(result.err.splitlines())) == (1, 2)
    assert files().keys() == {"a", "a.nml", "b", "b.nml", "d/x"}


def test_parallel_runs_on_one_file_lose_nothing():
    put("f")
    sh("printf 'f\\n%.0s' 1 2 3 | xargs -P3 -n1 nmlzip --rm")
    assert files() == {"f.nml": packed()}


def test_rm_skips_a_file_that_a_program_may_still_write_to():
    with open(put("f"), "rb"), open("f", "ab"):
        assert run("--rm", "f").complains(2, f"open for writing in process {os.getpid()}")
        assert files() == {"f": TEXT}
        assert run("--rm", "-f", "f") == SILENT
    with open(put("g"), "rb"):
        assert run("--rm", "g") == SILENT
    assert files() == {"f.nml": packed(), "g.nml": packed()}


@pytest.mark.parametrize("ending", [b"", TEXT], ids=["hole", "data"])
def test_long_runs_of_zeros_are_restored_as_holes(ending):
    with open("probe", "wb") as probe:
        probe.truncate(1 << 20)
    if os.stat("probe").st_blocks:
        pytest.skip("this file system has no holes")
    zeros = packed(bytes(3_000_001), block_size=1_000_000, level=1)
    put("f.nml", zeros + packed() + zeros + packed(ending))
    assert run("-d", "f.nml") == SILENT
    assert files()["f"] == bytes(3_000_001) + TEXT + bytes(3_000_001) + ending
    assert 512 * os.stat("f").st_blocks < 100_000
