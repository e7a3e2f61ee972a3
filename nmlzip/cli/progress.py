"""A progress bar for the whole run. It is drawn by a thread of its own, so quick runs never load rich."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Final

from nmlzip.cli import messages, signals
from nmlzip.cli.streams import STDERR
from nmlzip.coding.watch import Watcher
from nmlzip.rendering.escaping import printable

_DELAY: Final = 1.0
_INTERVAL: Final = 0.2
_COMPILING: Final = "compiling for this machine (once)"


class Progress(Watcher):
    """Counts the input bytes that are done. Any thread may report to it."""

    def __init__(self, total: int | None) -> None:
        self.total = total
        self.done = 0
        self.name = ""
        self.is_compiling = False
        self.on_compiling: Callable[[], None] = lambda: None
        self._lock = threading.Lock()

    def advance(self, count: int) -> None:
        with self._lock:
            self.done += count
            self.is_compiling &= not count

    def compiling(self) -> None:
        self.is_compiling = True
        self.on_compiling()


@contextmanager
def showing(progress: Progress) -> Iterator[None]:
    finished = threading.Event()

    def draw() -> None:
        for line in _lines(progress, finished):
            with messages.lock:
                if not finished.is_set():
                    messages.show_status(line)

    def erase() -> None:
        with messages.lock:
            finished.set()
            messages.erase_status()

    signals.last_steps.append(erase)
    thread = threading.Thread(target=draw)
    with suppress(RuntimeError):  # past the limit on processes
        thread.start()
    try:
        yield
    finally:
        erase()


def _lines(progress: Progress, finished: threading.Event) -> Iterator[str]:
    started = time.monotonic()
    while time.monotonic() < started + _DELAY:
        if finished.wait(_INTERVAL):
            return
        if progress.is_compiling:
            yield _COMPILING
    yield from _bars(progress, finished)


def _bars(progress: Progress, finished: threading.Event) -> Iterator[str]:
    from rich import progress as bars
    from rich.console import Console
    from rich.table import Column

    label = Column(no_wrap=True, overflow="crop", max_width=len(_COMPILING))
    columns: list[bars.ProgressColumn] = [bars.TextColumn("{task.description}", markup=False, table_column=label)]
    if progress.total:
        columns += [bars.BarColumn(None), bars.TaskProgressColumn(), bars.TimeRemainingColumn(compact=True)]
    console = Console(stderr=True, color_system="standard" if messages.has_colour() else None)
    display = bars.Progress(*columns, bars.FileSizeColumn(), bars.TransferSpeedColumn(), console=console)
    task = display.add_task("", total=progress.total or None)
    while not finished.is_set():
        name = _COMPILING if progress.is_compiling else printable(os.path.basename(progress.name))
        display.update(task, completed=progress.done, description=name)
        with console.capture() as capture:
            # A line that fills the last column would wrap on some terminals.
            console.print(display.make_tasks_table(display.tasks), width=_columns() - 1)
        yield capture.get().partition("\n")[0]
        finished.wait(_INTERVAL)


def _columns() -> int:
    with suppress(OSError):
        return os.get_terminal_size(STDERR).columns or 80
    return 80
