"""How whoever started a block follows it and stops it, from between its chunks."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar


class Watcher:
    """Does nothing. A subclass shows progress, or raises from `check` to abandon the block."""

    def check(self) -> None:
        """Called many times a second."""

    def advance(self, count: int) -> None:
        """About `count` more bytes are done. Trials count too, so the sum may pass the block's size."""

    def compiling(self) -> None:
        """A kernel is missing from the cache, so there will be a pause."""


_IDLE = Watcher()
_current: ContextVar[Watcher] = ContextVar("watcher")


def current() -> Watcher:
    return _current.get(_IDLE)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Report this thread's coding to `watcher`."""
    token = _current.set(watcher)
    try:
        yield
    finally:
        _current.reset(token)


class _WithoutProgress(Watcher):
    def __init__(self, outer: Watcher) -> None:
        self._outer = outer

    def check(self) -> None:
        self._outer.check()

    def compiling(self) -> None:
        self._outer.compiling()


def without_progress() -> AbstractContextManager[None]:
    """For side work at another pace, which would spoil the estimate of the time left."""
    return watching(_WithoutProgress(current()))
