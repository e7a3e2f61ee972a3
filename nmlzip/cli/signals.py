"""End as the shell expects: cleaned up, and killed by the very signal that was sent."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Final, NoReturn

_TERMINATING: Final = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGXCPU", "SIGBREAK") if hasattr(signal, name)
]
BROKEN_PIPE: Final[int] = getattr(signal, "SIGPIPE", 13)

last_steps: list[Callable[[], None]] = []  # run before dying, whatever other code is in the middle of


class Terminated(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number


def raise_on_termination() -> None:
    """Let a subcommand catch the request as Ctrl-C, to show what it has finished."""

    def handler(number: int, frame: FrameType | None) -> None:
        raise Terminated(number)

    _install(handler)


def die_on_termination() -> None:
    """Unwind nothing, so that no busy thread or blocked pipe can delay the end."""
    _install(lambda number, frame: die(number))
    if sys.platform == "win32":  # there, Python's handler would wait until the main thread has stopped waiting
        from nmlzip import windows

        windows.on_console_event(lambda event: die(signal.SIGINT))


def _install(handler: Callable[[int, FrameType | None], None] | signal.Handlers) -> None:
    for number in _TERMINATING:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, handler)


def die(number: int) -> NoReturn:
    """Windows cannot end a process by a signal, so the status there is the one that a Unix shell would show."""
    if sys.platform != "win32":
        _install(signal.SIG_IGN)
    for step in last_steps:
        with suppress(OSError):
            step()
    if sys.platform != "win32":
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    os._exit(128 + number)  # the first process of a container is immune to default actions
