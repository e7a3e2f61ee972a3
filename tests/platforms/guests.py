"""Set up a Python of another platform in a folder, and install nmlzip in it with that Python's own pip."""

import os
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.platforms.wheels import ARM64, FOR_TESTS, INTEL_MAC, WINDOWS

ROOT = Path(__file__).resolve().parents[2]
PYTHON = "3.11"  # for Windows and the Intel Macs' packages; arm64 has Debian's


class Guest(NamedTuple):
    python: list
    variables: dict

    def run(self, *arguments, check=False, **variables):
        """In the repository, and with its code. Wine's Python cannot start if a standard stream is a Linux file."""
        environment = os.environ | self.variables | variables
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen([*self.python, *arguments], cwd=ROOT, env=environment, **pipes) as process:
            process.stdin.close()
            while output := process.stdout.read1():
                sys.stdout.buffer.write(output)
                sys.stdout.flush()
        if check and process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return not process.returncode

    def install(self, pip, wheel):
        offline = pip, "--isolated", "install", "-qq", "--no-index", "--no-compile", f"--find-links={pip.parents[1]}"
        variables = {"PIP_CONFIG_FILE": os.devnull, "PYTHONPATH": ""}
        self.run(*offline, "--force-reinstall", "--no-deps", wheel, check=True, **variables)
        self.run(*offline, "--upgrade", wheel, *FOR_TESTS, check=True, **variables)


def _call(*command, **options):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)


def _variables(folder, drive=""):
    return {"NMLZIP_CACHE_DIR": f"{drive}{folder}/cache", "PYTHONPATH": f"{drive}{ROOT}"}


@contextmanager
def intel_mac(folder, wheel):
    """Not macOS: this machine, with the releases of Numba, llvmlite and NumPy that an Intel Mac gets."""
    versions = INTEL_MAC.resolve(PYTHON, wheel, folder / "wheels")
    _call(sys.executable, "-m", "venv", folder / "venv")
    guest = Guest([folder / "venv/bin/python"], _variables(folder))
    pinned = [f"{name}=={versions[name]}" for name in ("numba", "llvmlite", "numpy")]
    guest.run("-m", "pip", "install", "-qq", wheel, *FOR_TESTS, *pinned, check=True, PYTHONPATH="")
    yield guest


@contextmanager
def windows(folder, wheel):
    home = folder / "python"
    if not (home / "python.exe").exists():
        channel = "--override-channels", "--channel=conda-forge", "--platform=win-64"
        _call("micromamba", "create", "-y", "-r", folder / "mamba", "-p", home, *channel, f"python={PYTHON}")
    wine = {"WINEPREFIX": str(folder / "wine"), "WINEDEBUG": "-all", "WINEPATH": f"Z:{home}/Library/bin"}
    # NumPy needs more of the C runtime than Wine's has. Microsoft's comes with this Python.
    wine["WINEDLLOVERRIDES"] = "ucrtbase=n,b;winedbg.exe=d"
    guest = Guest(["wine", home / "python.exe"], _variables(folder, "Z:") | wine)
    try:
        _call("winecfg", "-v", "win10", env=os.environ | wine, stderr=subprocess.DEVNULL)
        guest.install(WINDOWS.download(PYTHON, wheel, folder / "wheels"), wheel)
        yield guest
    finally:
        subprocess.run(["wineserver", "--kill"], env=os.environ | wine)  # only the one of this prefix


# It stands in for the interpreter, so that children start too, with no need for the kernel to know arm64 programs.
_EMULATED_PYTHON = """#!/bin/sh
case "$ARM64_COMPILES_ITSELF $*" in
" "*"-m nmlzip.kernels.compiler"*) PYTHONPATH={repository} exec {host} -m tests.platforms.cross_compiler "$@" ;;
esac
exec qemu-aarch64-static -cpu neoverse-n1 -L {root} -0 "$0" {root}/usr/bin/python3 "$@"
"""


@contextmanager
def arm64(folder, wheel):
    root, python = folder / "root", folder / "venv/bin/python"
    if not root.exists():
        _unpack_debian(["python3", "libstdc++6", "libgomp1"], folder / "apt", root)
    python.parent.mkdir(parents=True, exist_ok=True)
    (folder / "venv/pyvenv.cfg").write_text(f"home = {root}/usr/bin\ninclude-system-site-packages = false\n")
    names = {"repository": ROOT, "host": sys.executable, "root": root}
    python.write_text(_EMULATED_PYTHON.format(**{name: shlex.quote(str(path)) for name, path in names.items()}))
    python.chmod(0o755)
    guest = Guest([python], _variables(folder))
    version = (root / "usr/bin/python3").resolve().name.removeprefix("python")
    guest.install(ARM64.download(version, wheel, folder / "wheels"), wheel)
    yield guest


def _unpack_debian(packages, state, root):
    """From this machine's own sources, with package lists apart from its own. Nothing is installed."""
    for name in "lists/partial", "archives/partial":
        (state / name).mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    settings = ["APT::Architecture=arm64", "APT::Architectures=arm64", "Debug::NoLocking=1"]
    settings += [f"Dir::State={state}", f"Dir::State::status={state}/status", f"Dir::Cache={state}"]
    apt = ["apt-get", "-qq", *(f"-o{setting}" for setting in settings)]
    _call(*apt, "update")
    _call(*apt, "install", "--download-only", "--no-install-recommends", *packages)
    shutil.rmtree(partial := root.with_suffix(".partial"), ignore_errors=True)
    for package in (state / "archives").glob("*.deb"):
        _call("dpkg-deb", "--extract", package, partial)
    partial.rename(root)
