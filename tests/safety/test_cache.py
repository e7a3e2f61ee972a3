"""The kernel cache changes how soon the command starts, and nothing else."""

import os
import shutil
import subprocess
import sys

import llvmlite.binding as llvm
import pytest

from nmlzip.kernels import cache, target
from tests.cli.shell import TEXT, TIMEOUT, Terminal, finish, packed, run, start, wait_until

KT = ["-m", "kt", "--order", "0"]
KEY, CODE = "some kernel", b"machine code"


def expected():
    return 0, packed(model="kt", order=0), ""


@pytest.fixture
def entry(tmp_path, monkeypatch):
    """The one file of a fresh cache."""
    monkeypatch.setenv("NMLZIP_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "source.py").write_text("one")
    cache.write(KEY, cache.Compiled(CODE, [str(tmp_path / "source.py")]))
    assert cache.read(KEY) == CODE
    (path,) = (tmp_path / "cache" / "kernels").iterdir()
    return path


def test_many_processes_on_a_cold_cache(tmp_path):
    (tmp_path / "f").write_bytes(TEXT)
    environment, terminal = {"NMLZIP_CACHE_DIR": str(tmp_path / "cache")}, Terminal()
    processes = [start(*KT, "-c", tmp_path / "f", env=environment, stderr=terminal.device)]
    wait_until(lambda: "compiling" in terminal.shown())
    processes += [start(*KT, "-c", tmp_path / "f", env=environment) for _ in range(2)]
    assert [finish(process) for process in processes] == [expected()] * 3
    terminal.close()
    entries = {path: path.stat().st_ino for path in (tmp_path / "cache" / "kernels").iterdir()}
    assert {path.suffix for path in entries} == {".bin"}
    assert run(*KT, data=TEXT, env=environment) == expected()
    assert entries == {path: path.stat().st_ino for path in entries}  # used, not written again


def test_compiling_survives_a_stalled_caller_and_a_path_object_in_sys_path(tmp_path):
    awkward_caller = """
import itertools, pathlib, subprocess, sys
subprocess._time = itertools.chain([0], itertools.repeat(1)).__next__
sys.path.append(pathlib.Path("elsewhere"))
"""
    assert run(*KT, data=TEXT, prelude=awkward_caller, env={"NMLZIP_CACHE_DIR": str(tmp_path)}) == expected()


def test_the_callers_settings_for_numba_do_not_reach_the_compiler(tmp_path):
    (tmp_path / ".numba_config.yaml").write_text("disable_jit: 1")
    environment = {"NMLZIP_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_DISABLE_JIT": "1"}
    assert run(*KT, data=TEXT, env=environment, cwd=tmp_path) == expected()


def test_kernels_are_compiled_for_this_process_whatever_llvm_defaults_to(monkeypatch):
    monkeypatch.setattr("llvmlite.binding.targets.get_default_triple", lambda: "i386-unknown-linux-gnu")
    assert target.new_target().triple == llvm.get_process_triple()


def test_works_without_a_home_a_temporary_folder_or_a_second_process(tmp_path):
    bare_container = """
import pwd, subprocess
for name in "HOME", "XDG_CACHE_HOME", "NMLZIP_CACHE_DIR":
    os.environ.pop(name, None)
os.environ["TMPDIR"] = os.devnull
pwd.getpwuid = {}.__getitem__
def refuse(*arguments): raise BlockingIOError
subprocess.Popen._execute_child = refuse
"""
    assert run(*KT, data=TEXT, prelude=bare_container, cwd=tmp_path) == expected()
    assert not os.listdir(tmp_path)


def test_help_version_listing_and_usage_errors_compile_nothing(tmp_path):
    environment = {"NMLZIP_CACHE_DIR": str(tmp_path)}
    for arguments, status in (["--help"], 0), (["--version"], 0), (["-l"], 0), (["-m", "kt", "--order", "99"], 1):
        assert run(*arguments, data=packed(), env=environment).status == status
    assert not os.listdir(tmp_path)


def test_any_cut_or_changed_byte_is_a_miss(entry, tmp_path):
    shutil.copy(tmp_path / "source.py", tmp_path / "source.px")  # one flipped bit away
    sound = entry.read_bytes()
    for index, byte in enumerate(sound):
        for content in sound[:index], sound[:index] + bytes([byte ^ 1]) + sound[index + 1 :]:
            entry.write_bytes(content)
            assert cache.read(KEY) is None
    cache.write(KEY, cache.Compiled(CODE, []))
    assert cache.read(KEY) == CODE


def test_changed_source_is_a_miss(entry, tmp_path):
    (tmp_path / "source.py").write_text("two")
    cache._fingerprint.cache_clear()
    assert cache.read(KEY) is None


@pytest.mark.parametrize("writers", [0o020, 0o002], ids=["group", "anyone"])
def test_code_that_others_could_have_written_is_not_loaded(entry, writers):
    for path in entry, entry.parent:
        mode = path.stat().st_mode
        path.chmod(mode | writers)
        assert cache.read(KEY) is None
        path.chmod(mode)
    assert cache.read(KEY) == CODE


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_code_of_another_user_is_not_loaded(entry):
    os.chown(entry, 1234, -1)
    assert cache.read(KEY) is None


def test_unsafe_folder_is_not_written(entry):
    entry.unlink()
    entry.parent.chmod(0o777)
    cache.write(KEY, cache.Compiled(CODE, []))
    assert not os.listdir(entry.parent)


def test_folder_that_cannot_be_written_is_no_error(entry):
    shutil.rmtree(entry.parent)
    entry.parent.touch()
    cache.write(KEY, cache.Compiled(CODE, []))
    assert cache.read(KEY) is None


def test_the_compiler_ends_when_its_caller_is_gone():
    command, pipe = [sys.executable, "-m", "nmlzip.kernels.compiler"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as compiler:
        compiler.stdout.close()
        assert compiler.wait(TIMEOUT) == 1
