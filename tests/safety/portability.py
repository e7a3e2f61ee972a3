"""Check that every sample gives the same bytes, and decodes, whichever CPU the kernels are compiled for.

Usage: python -m tests.safety.portability
"""

import sys

from nmlzip.kernels.target import processor
from tests.safety.elsewhere import CHECKED, call_with
from tests.safety.samples import EVERY, archive

# NumPy picks its own loops by CPU, and an encoder's choices may rest on them.
TARGETS = {
    "generic x86-64": ("+sse2", {"NMLZIP_CPU": "x86-64", "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX2 AVX512F"}),
    "AVX2 alone": ("+avx2", {"NMLZIP_CPU": "x86-64-v3", "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512F"}),
    "checked indexes": ("", CHECKED),
}


def can_run(target):
    return TARGETS[target][0] in processor()[1]


def _differing(archives):
    return [
        name
        for name, native in archives.items()
        if archive(name) != native or EVERY[name].decompress(native) != EVERY[name].data
    ]


def differing(target, names):
    """The samples that the target writes or reads differently from this CPU."""
    return call_with(TARGETS[target][1], _differing, {name: archive(name) for name in names})


def main():
    failed = False
    for target in filter(can_run, TARGETS):
        names = differing(target, EVERY)
        print(f"{target}: {len(names)} of {len(EVERY)} samples differ", *names, flush=True)
        failed |= bool(names)
    sys.exit(failed)


if __name__ == "__main__":
    main()
