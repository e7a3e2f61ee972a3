"""Test nmlzip on other platforms, from Debian on x86-64. docs/platforms.md says what that needs.

Usage: python -m tests.platforms.run FOLDER [--only PART]... [--file FILE]...
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

from tests.platforms import guests, wheels
from tests.platforms.cases import write_cases

GUESTS = {"intel-mac": guests.intel_mac, "windows": guests.windows, "arm64": guests.arm64}


def build_wheel(folder):
    shutil.rmtree(folder, ignore_errors=True)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-qq", "--no-deps", "-w", folder, guests.ROOT], check=True)
    return next(folder.glob("*.whl"))


def check_guest(name, guest, expected):
    results = [
        guest.run("-m", "tests.platforms.same_bytes", expected),
        guest.run("-m", "pytest", "-q", "-p", "no:cacheprovider", "--noconftest", "tests/platforms"),
    ]
    if name == "arm64":  # the other kernels were cross-compiled, so these show that its own Numba works
        with tempfile.TemporaryDirectory() as empty:
            variables = {"ARM64_COMPILES_ITSELF": "1", "NMLZIP_CACHE_DIR": empty}
            results.append(guest.run("-m", "tests.platforms.same_bytes", expected, "short text", **variables))
    return all(results)


def main():
    parts = ["wheels", *GUESTS]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="keeps the downloads and compiled kernels for the next run")
    parser.add_argument("--only", action="append", choices=parts, help="run this part; may be repeated")
    parser.add_argument("--file", action="append", type=Path, default=[], help="also compare this file's bytes")
    chosen = parser.parse_args()
    if (folder := chosen.folder.resolve()).is_relative_to(guests.ROOT):
        parser.error("name a folder outside the repository")
    wheel, expected, passed = build_wheel(folder / "nmlzip-wheel"), folder / "cases.pickle", {}
    compress_here = cache(partial(write_cases, expected, chosen.file))
    for name in chosen.only or parts:
        print(f"== {name}", flush=True)
        if name == "wheels":
            passed[name] = wheels.check(folder / name, wheel)
            continue
        compress_here()
        (folder / name).mkdir(exist_ok=True)
        try:
            with GUESTS[name](folder / name, wheel) as guest:
                passed[name] = check_guest(name, guest, expected)
        except (FileNotFoundError, subprocess.CalledProcessError) as problem:
            print(f"cannot set it up: {problem}", flush=True)
            passed[name] = False
    print("==", ", ".join(f"{name} {'passed' if has_passed else 'FAILED'}" for name, has_passed in passed.items()))
    return not all(passed.values())


if __name__ == "__main__":
    sys.exit(main())
