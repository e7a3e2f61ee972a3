"""On a cold start, compile the mixer on a second core while the first compiles the kernels that examine the data."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from typing import Any, Final

from nmlzip.cli.operands import Operand
from nmlzip.cli.progress import Progress
from nmlzip.cli.settings import Settings
from nmlzip.cli.streams import STDIN
from nmlzip.coding import watch
from nmlzip.container import host
from nmlzip.errors import NMLZipError
from nmlzip.kernels import address_space
from nmlzip.models.options import DEFAULT_MODEL

_MEMORY_PER_COMPILER: Final = 1 << 29
_TEXT: Final = b"Any few words will do, since they are only there to be mixed. " * 2


class CountedInput(FileIO):
    """Standard input. The size of the data decides which mixer it gets, and a pipe tells that in no other way."""

    size_so_far = 0

    def __init__(self) -> None:
        super().__init__(STDIN, closefd=False)

    def read(self, size: Any = -1, /) -> bytes:
        data = super().read(size)
        CountedInput.size_so_far += len(data or b"")
        return data


class _Notice(watch.Watcher):
    """For the kernels that cut the input into blocks. They run outside any job, and count as no progress."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def compiling(self) -> None:
        self._progress.compiling()


class _Stopper(watch.Watcher):
    is_over = False

    def check(self) -> None:
        if self.is_over:
            raise NMLZipError("no longer needed")


@contextmanager
def compiling_ahead(progress: Progress, settings: Settings, operands: list[Operand]) -> Iterator[None]:
    """Nothing happens until a kernel is missing. The run does not wait for one that it turns out not to need."""
    stopper, is_first = _Stopper(), threading.Lock()

    def rehearse() -> None:
        size = next((operand.status.st_size for operand in operands if operand.status), CountedInput.size_so_far)
        with suppress(Exception), watch.watching(stopper):  # the run itself will meet any fault, and report it
            _mix_as_for(min(size, settings.coding.get("block_size", size)), settings.coding["level"])

    thread = threading.Thread(target=rehearse)

    def start() -> None:
        if is_first.acquire(blocking=False) and compiling_threads(host.cpu_count(), host.memory_limit()) > 1:
            with suppress(RuntimeError):
                thread.start()

    if settings.coding.get("model", DEFAULT_MODEL) == DEFAULT_MODEL and not {"dtype", "lm"} & set(settings.coding):
        progress.on_compiling = start
    try:
        with watch.watching(_Notice(progress)):
            yield
    finally:
        stopper.is_over = True
        if thread.is_alive():
            thread.join()


def compiling_threads(cores: int, memory: int) -> int:
    """How many threads may ask for kernels at once. One is often only waiting for what another compiles."""
    if cores == 1 or address_space.limit() != address_space.UNLIMITED:
        return 1
    return max(1, min(cores + 1, memory // _MEMORY_PER_COMPILER))


def _mix_as_for(size: int, level_number: int) -> None:
    import numpy as np

    from nmlzip.mix.general import mixed_part
    from nmlzip.mix.levels import LEVELS

    level, text = LEVELS[level_number], np.frombuffer(_TEXT, np.uint8)
    mixed_part(text, level._replace(small_below=0) if size >= level.small_below else level, None)
