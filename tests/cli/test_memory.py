"""Under a `ulimit` or a container's limit, the command works or says at once that memory is short."""

import signal
import sys

import psutil
import pytest

from tests.cli.shell import TEXT, finish, has_ended, packed, put, run, start, wait_until

pytestmark = [pytest.mark.usefixtures("scratch"), pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")]


def leaving(mebibytes, after="numpy"):
    """A prelude that leaves this much address space, once some modules are loaded."""
    return f"""
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import resource, {after}
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + ({mebibytes} << 20),) * 2)
"""


def with_compiler(script):
    """A prelude that runs this script in place of the compiler."""
    return f"""
import subprocess
def start(self, command, *a, real=subprocess.Popen.__init__, **k):
    real(self, [command[0], "-c", {script!r}], *a, **k)
subprocess.Popen.__init__ = start
"""


@pytest.mark.parametrize(
    "limit",
    [leaving(25, "click"), leaving(60), leaving(25, "numpy, llvmlite.binding")],
    ids=["NumPy", "LLVM", "compiler"],
)
def test_too_little_address_space_is_named(limit, tmp_path):
    result = run(data=TEXT, prelude=limit, env={"NMLZIP_CACHE_DIR": str(tmp_path)})
    assert result.complains(1, "out of memory", "ulimit") and "--memory" not in result.err


def test_a_compiler_that_is_stuck_without_memory_is_ended(tmp_path):
    stuck = """
import mmap
held = []
while True:
    try: held.append(mmap.mmap(-1, 1 << 20))
    except (OSError, MemoryError): pass
"""
    result = run(data=TEXT, prelude=leaving(300) + with_compiler(stuck), env={"NMLZIP_CACHE_DIR": str(tmp_path)})
    assert result.complains(1, "out of memory", "compiling")


def test_a_compiler_that_never_lets_a_thread_run_ends_with_the_command(tmp_path):
    stuck = f"""
import ctypes
from nmlzip.children import end_with_parent
end_with_parent()
ctypes.PyDLL(None).mkdir({bytes(tmp_path / "started")}, 0o700)
ctypes.PyDLL(None).sleep(600)
"""
    process = start("-c", put("f"), prelude=with_compiler(stuck), env={"NMLZIP_CACHE_DIR": str(tmp_path)})
    wait_until((tmp_path / "started").exists)
    (compiler,) = psutil.Process(process.pid).children()
    process.terminate()
    assert finish(process).status == -signal.SIGTERM
    wait_until(lambda: has_ended(compiler.pid))


def test_threads_are_cut_to_what_a_ulimit_leaves():
    data = b"".join(b"%d\n" % number for number in range(600_000))
    expected = packed(data, block_size=1 << 19)
    tight = leaving(110, "numpy, llvmlite.binding")
    assert run("-T8", "--block-size=512K", data=data, prelude=tight) == (0, expected, "")
    assert run("-T8", "-d", data=expected, prelude=tight) == (0, data, "")


def test_a_small_container_is_enough_for_the_default_level():
    container = "from nmlzip.container import host; host.memory_limit = lambda: 400 << 20"
    assert run(data=bytes(17 << 20), prelude=container).out == run(data=bytes(17 << 20)).out
    assert run("--memory", "400M", data=bytes(17 << 20)).complains(1, "needs")


def test_a_containers_limit_is_not_blamed_on_the_memory_option():
    container = "from nmlzip.container import host; host.memory_limit = lambda: 1 << 20"
    result = run(data=TEXT * 99, prelude=container)
    assert result.complains(1, "container has 1 MiB") and "--memory" not in result.err
