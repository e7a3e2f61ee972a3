"""Starting cold: `--compile`, the cache that it shares, and compiling side by side."""

import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from nmlzip.kernels import cache, target
from tests.cli.shell import TEXT, packed, put, run

pytestmark = pytest.mark.usefixtures("scratch")

# One small kernel stands for all, which take a minute. The installation is a folder of the test's own.
INSTALLED = """
import sys
from nmlzip.cli import exercises
sys.prefix = os.path.abspath("installation")
os.environ.pop("NMLZIP_CACHE_DIR", None)
exercises.exercises = lambda: [exercises.Exercise(b"abcab" * 99, {"model": "kt", "order": 0})]
"""
NO_COMPILER = "from nmlzip.kernels import calling; calling._compile = None\n"
ANOTHER_CPU = """
import llvmlite.binding as llvm
llvm.get_host_cpu_name = lambda: "generic"
"""
LISTING_KERNELS = """
from nmlzip.cli.exercises import exercises
from nmlzip.kernels import calling
from tests.safety.samples import EVERY, Released

for exercise in exercises():
    exercise.run()
reached = calling.loaded()
for sample in EVERY.values():
    if "model" not in sample.options and not isinstance(sample, Released):
        for more in [{}, {"level": 1}, {"level": 9}] if len(sample.data) < 1 << 16 else [{}]:
            sample.decompress(sample.compress(**more))
for request in calling.loaded()[len(reached) :]:
    print(request.module, request.function, [each for each in request.parameters if type(each) is calling.Fixed])
"""


def test_the_exercises_reach_every_kernel_that_the_samples_do():
    done = subprocess.run([sys.executable, "-c", LISTING_KERNELS], cwd=Path(__file__).parents[2], capture_output=True)
    assert (done.stdout.decode(), done.stderr.decode()) == ("", ""), "add an input to nmlzip/cli/exercises.py"


def test_what_is_compiled_serves_a_user_with_another_home_and_cpu():
    result = run("--compile", prelude=INSTALLED + "os.umask(0o077)")
    assert result.complains(0, "installation/var/cache/nmlzip", "2 kernels")
    made = [Path("installation"), *Path("installation").rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in made if path.is_dir()} == {0o755}
    assert [stat.S_IMODE(path.stat().st_mode) for path in made if path.is_file()] == [0o644] * 2
    user = {"prelude": INSTALLED + NO_COMPILER + ANOTHER_CPU, "env": {"XDG_CACHE_HOME": os.path.abspath("home")}}
    assert run("-m", "kt", "--order", "0", data=TEXT, **user) == (0, packed(model="kt", order=0), "")
    assert run("--compile", "-q", **user) == (0, b"", "")
    Path("installation/var/cache/nmlzip/kernels").chmod(0o775)
    assert run("-m", "kt", "--order", "0", data=TEXT, **user).status == 1  # it tried to compile
    assert run("--compile", **user).complains(1, "other users can write")


def test_a_cache_that_cannot_be_filled_is_an_error():
    put("file")
    assert run("--compile", env={"NMLZIP_CACHE_DIR": "file/cache"}).complains(1, "file/cache")
    assert run("--compile", "file").complains(1, "takes no FILE")
    prelude = (
        INSTALLED + "from nmlzip.kernels import calling\n"
        "exercises.exercises, calling.loaded = list, lambda: [calling.Request('never', 'saved', ())]"
    )
    assert run("--compile", prelude=prelude).complains(1, "could not be saved")


def test_an_installation_that_cannot_be_written_leaves_the_users_own_cache():
    put("installation")
    prelude, home = INSTALLED + "exercises.exercises = list", os.path.abspath("home")
    assert run("--compile", prelude=prelude, env={"XDG_CACHE_HOME": home}).complains(0, home)


def test_a_cpu_without_avx2_gets_no_kernel_that_needs_it(monkeypatch):
    resolve = target.resolve.__wrapped__
    newer = "+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+xsave"
    for features, name in (newer, "x86-64-v3"), (newer.replace("+avx2", "-avx2"), "generic"), ("+neon", "generic"):
        monkeypatch.setattr(target, "resolve", lambda _, features=features: ("host", features))
        assert resolve(target.PORTABLE) == (name, "")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_kernels_of_whoever_owns_nmlzip_itself_are_loaded(monkeypatch):
    monkeypatch.setenv("NMLZIP_CACHE_DIR", "cache")
    cache.write("key", cache.Compiled(b"code", []))
    for path in Path("cache").rglob("*"):
        os.chown(path, 1234, -1)
    assert cache.read("key") is None
    os.chown(put("cache.py"), 1234, -1)
    monkeypatch.setattr(cache, "__file__", "cache.py")
    assert cache.read("key") == b"code"


# Each kernel counts as missing, and is then taken from the cache, but only once the mixer has been asked for.
WAITING_FOR_THE_MIXER = """
import sys, threading
from nmlzip.coding import watch
from nmlzip.container import host
from nmlzip.kernels import calling
host.cpu_count, host.memory_limit, is_asked = lambda: 2, lambda: 4 << 30, threading.Event()
def machine_code(request, real=calling._machine_code):
    watch.current().compiling()
    if request.module.endswith("mixer.kernel.loop"):
        print(threading.current_thread() is threading.main_thread(), file=sys.stderr)
        is_asked.set()
    assert is_asked.wait(60)
    return real(request)
calling._machine_code = machine_code
"""


@pytest.mark.parametrize("size", [20_000, 70_000])
def test_the_mixer_that_the_data_will_need_compiles_beside_the_first_kernel(size):
    data = b"".join(b"%d, " % number**3 for number in range(size))[:size]
    assert run("-2", data=data, prelude=WAITING_FOR_THE_MIXER) == (0, packed(data, level=2), "False\n")


def test_compare_compiles_before_its_first_job():
    two_cores = "from nmlzip.container import host; host.cpu_count, host.memory_limit = lambda: 2, lambda: 4 << 30"
    arguments = "compare", put("a"), "--coders", "kt:0", "--json"
    result = json.loads(run(*arguments, prelude=two_cores, env={"NMLZIP_CACHE_DIR": os.path.abspath("cache")}).out)
    assert result["machine"]["compile_seconds"] > 0
    assert [(row["verified"], row["compile_seconds"]) for row in result["rows"]] == [(True, 0)]
