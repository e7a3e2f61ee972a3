"""Resolve nmlzip's dependencies with pip, to wheels alone, as pip would on another platform."""

import json
import subprocess
import sys
from typing import NamedTuple

# pip's --platform chooses among wheels, but still reads every marker as for this machine.
_PIP_ELSEWHERE = """
import json, runpy, sys
from pip._vendor.packaging import markers
there = dict(markers.default_environment(), **json.loads(sys.argv.pop(1)))
markers.default_environment = there.copy
runpy.run_module("pip", run_name="__main__")
"""
FOR_TESTS = "psutil", "pytest", "safetensors", "tokenizers"
_SYSTEMS = {"linux": ("posix", "Linux"), "darwin": ("posix", "Darwin"), "win32": ("nt", "Windows")}


class Platform(NamedTuple):
    system: str  # as `sys.platform`
    machine: str
    tags: list[str]
    pythons: tuple[str, ...] = ("3.11", "3.14")  # the oldest and the newest
    has_constriction: bool = True

    def pip(self, python, command, *arguments):
        name, system = _SYSTEMS[self.system]
        markers = {"sys_platform": self.system, "os_name": name, "platform_system": system}
        markers |= {"platform_machine": self.machine, "python_version": python, "python_full_version": f"{python}.9"}
        options = [f"--platform={tag}" for tag in self.tags] + [f"--python-version={python}", "--only-binary=:all:"]
        pip = [sys.executable, "-c", _PIP_ELSEWHERE, json.dumps(markers), command, "-qq", *options, *arguments]
        return subprocess.run(pip, stdout=subprocess.PIPE, check=True).stdout

    def resolve(self, python, wheel, folder):
        """Each package's version. A dry run alone would fetch the wheels again each time."""
        self.pip(python, "download", f"--dest={folder / python}", wheel)
        # The download has checked each wheel against that Python. `install` would check it against this one.
        offline = "--no-index", f"--find-links={folder / python}", "--ignore-requires-python"
        report = self.pip(python, "install", "--dry-run", "--target=unused", "--report=-", *offline, wheel)
        return {each["metadata"]["name"].lower(): each["metadata"]["version"] for each in json.loads(report)["install"]}

    def download(self, python, wheel, folder):
        """What the tests need, and pip itself, whose wheel is returned. Python can run it as it is."""
        self.pip(python, "download", f"--dest={folder}", wheel, "pip", *FOR_TESTS)
        return max(folder.glob("pip-*.whl")) / "pip"


def _manylinux(machine):
    return [f"manylinux2014_{machine}", *(f"manylinux_2_{minor}_{machine}" for minor in range(17, 29))]


ARM64 = Platform("linux", "aarch64", _manylinux("aarch64"), has_constriction=False)
WINDOWS = Platform("win32", "AMD64", ["win_amd64"])
INTEL_MAC = Platform("darwin", "x86_64", ["macosx_13_0_x86_64"], ("3.11", "3.13"))
PLATFORMS = {
    "Linux on x86-64": Platform("linux", "x86_64", _manylinux("x86_64")),
    "Linux on arm64": ARM64,
    "Windows on x86-64": WINDOWS,
    "Windows on arm64": Platform("win32", "ARM64", ["win_arm64"], ("3.14",), has_constriction=False),
    "macOS on x86-64": INTEL_MAC,
    "macOS on arm64": Platform("darwin", "arm64", ["macosx_14_0_arm64"]),
}


def check(folder, wheel):
    """Whether every platform gets wheels for all that it needs."""
    is_sound = True
    for name, platform in PLATFORMS.items():
        for python in platform.pythons:
            try:
                versions = platform.resolve(python, wheel, folder)
            except subprocess.CalledProcessError:
                versions = {}
            shown = [f"{each} {versions[each]}" for each in ("numpy", "numba", "constriction") if each in versions]
            print(f"{name}, Python {python}:", ", ".join(shown) or "cannot be installed", flush=True)
            is_sound &= bool(versions) and ("constriction" in versions) == platform.has_constriction
    return is_sound
