"""End as the shell expects: cleaned up, and killed by the very signal that was sent."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Final, NoReturn

_TERMINATING: Final = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGXCPU") if hasattr(signal, name)
]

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


def _install(handler: Callable[[int, FrameType | None], None] | signal.Handlers) -> None:
    for number in _TERMINATING:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, handler)


def die(number: int) -> NoReturn:
    _install(signal.SIG_IGN)
    for step in last_steps:
        with suppress(OSError):
            step()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # the first process of a container is immune to default actions
