"""The time and memory that this process and its children have used. Windows keeps no account of the children."""

import sys
import time
from typing import Final

if sys.platform == "win32":
    from nmlzip import windows

    COUNTS_CHILDREN: Final = False
    SHORTEST_TIMING: Final = 0.1  # the CPU clock moves only 64 times a second

    def resident_bytes() -> int:
        return windows.resident_memory()[1]

    def peak_bytes() -> int:
        return windows.resident_memory()[0]

    def children_peak_bytes() -> int | None:
        return None

    def children_seconds() -> float:
        return 0.0

    program_clock = time.perf_counter

else:
    import resource

    COUNTS_CHILDREN: Final = True
    SHORTEST_TIMING: Final = 0.0
    _MAXRSS_UNIT: Final = 1 if sys.platform == "darwin" else 1024

    def peak_bytes() -> int:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_UNIT

    def children_peak_bytes() -> int | None:
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * _MAXRSS_UNIT

    def children_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    resident_bytes = peak_bytes  # a fork starts the peak anew
    program_clock = children_seconds
