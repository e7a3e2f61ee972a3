"""What `ulimit -v` and `ulimit -d` leave to a process. Importing this does not load NumPy.

These limits count what is reserved, not what is used, so LLVM's library and each thread take a large share.
"""

import sys
from contextlib import suppress
from typing import Final

UNLIMITED: Final = sys.maxsize
LLVM_SIZE: Final = 168 << 20  # llvmlite's library, once it is mapped
THREAD_SIZE: Final = 72 << 20  # a stack, and an arena for malloc


def _limits() -> dict[bytes, int]:
    """Those that are set, each by the line of /proc/PID/status that it is held against."""
    if sys.platform != "linux":  # the others do not enforce them
        return {}
    import resource

    kinds = {b"VmSize:": resource.RLIMIT_AS, b"VmData:": resource.RLIMIT_DATA}
    return {line: soft for line, kind in kinds.items() if (soft := resource.getrlimit(kind)[0]) >= 0}


def limit() -> int:
    return min(_limits().values(), default=UNLIMITED)


def left(process: int | str = "self") -> int:
    """How many more bytes this process can reserve, or a child, which has the same limits."""
    if not (limits := _limits()):
        return UNLIMITED
    used = {}
    with suppress(OSError), open(f"/proc/{process}/status", "rb") as status:
        used = {name: int(words[0]) << 10 for name, *words in map(bytes.split, status) if name in limits}
    return min(most - used.get(line, 0) for line, most in limits.items())


def left_for_blocks() -> int:
    """What is left once kernels can run."""
    return left() - (0 if "llvmlite.binding" in sys.modules else LLVM_SIZE)
