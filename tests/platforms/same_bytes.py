"""Run in a guest: compress what the host compressed, and decode what it wrote.

Usage: python -m tests.platforms.same_bytes CASES [NAME...]
"""

import pickle
import platform
import sys
from importlib.metadata import version
from pathlib import Path

import nmlzip
from nmlzip.coding.ranges import new_encoder


def why_no_language_model():
    try:
        import safetensors  # noqa: F401
        import tokenizers  # noqa: F401
    except ImportError as problem:
        return problem


def main(path, *names):
    cases, differing = pickle.loads(Path(path).read_bytes()), 0
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "llvmlite"))
    encoder = type(new_encoder()).__name__
    print(platform.system(), platform.machine(), f"Python {platform.python_version()}, {packages}, {encoder}")
    if problem := why_no_language_model():
        print(f"The language model is left out: {problem}")
    cases = {name: cases[name] for name in names or cases if not (problem and cases[name]["needs_lm"])}
    for name, case in cases.items():
        data, archive, options = case["data"], case["archive"], case["options"]
        is_same = options is None or nmlzip.compress(data, **options) == archive
        is_decoded = nmlzip.decompress(archive, **case["supplies"]) == data
        if not (is_same and is_decoded):
            print(f"{name}: the same bytes: {is_same}; decoded: {is_decoded}", flush=True)
            differing += 1
    both_ways = sum(case["options"] is not None for case in cases.values())
    print(f"{differing} differ, of {both_ways} cases coded both ways and {len(cases) - both_ways} only decoded")
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
