"""On a cold cache, compile the kernels of nmlzip's coders side by side, before anything is timed.

Workers run one at a time, so each would wait for its kernels in turn. What is missed here, they still compile.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from typing import Final

import nmlzip
from nmlzip.coding.watch import Watcher
from nmlzip.comparing import usage
from nmlzip.comparing.coders import Coder, NMLZipCoder
from nmlzip.comparing.inputs import Input
from nmlzip.comparing.worker import WARM_UP
from nmlzip.models.options import DEFAULT_LEVEL, DEFAULT_MODEL, Options

_MOST_FILES: Final = 32
_LONG_START: Final = 1 << 20  # of a file, for the quick levels, whose kernels depend on the size
_SHORT_START: Final = 1 << 13


class _Rehearsal(Watcher):
    has_compiled = is_over = False

    def compiling(self) -> None:
        self.has_compiled = True

    def check(self) -> None:
        if self.is_over:
            raise nmlzip.NMLZipError("no longer needed")

    def round_trip(self, settings: Options, file: Input | None = None) -> None:
        with suppress(Exception):  # the measurement will meet the same fault, and report it
            data = WARM_UP
            if file:
                is_quick = settings.model == DEFAULT_MODEL and settings.level <= DEFAULT_LEVEL
                with file.path.open("rb") as opened:
                    data = opened.read(_LONG_START if is_quick else _SHORT_START)
            packed = nmlzip.compress(data, **asdict(settings), threads=1, progress=self)
            nmlzip.decompress(packed, threads=1, progress=self)


def warm(coders: Sequence[Coder], files: Sequence[Input], threads: int) -> float:
    """Returns the CPU time that compiling took."""
    own = [coder.settings for coder in coders if isinstance(coder, NMLZipCoder) and coder.settings.model != "lm"]
    if threads < 2:
        return 0.0
    rehearsal, pool, start = _Rehearsal(), ThreadPoolExecutor(threads), usage.children_seconds()
    try:
        list(pool.map(rehearsal.round_trip, own))
        if rehearsal.has_compiled:
            pairs = [(settings, file) for file in files[:_MOST_FILES] for settings in own]
            list(pool.map(rehearsal.round_trip, *zip(*pairs, strict=True)))
    finally:
        rehearsal.is_over = True
        pool.shutdown(cancel_futures=True)
    return usage.children_seconds() - start
