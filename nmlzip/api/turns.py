"""What the stateful objects have in common: calls take turns, one failure is final, and they serve one process."""

import os
import threading
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from nmlzip.errors import NMLZipError

Result = TypeVar("Result")


def inherited() -> NMLZipError:
    """A child has none of its parent's threads, and both would move the one position in a file."""
    return NMLZipError("this object was made before a fork, and only the parent can use it; make a new one here")


class Turns:
    def __init__(self, on_failure: Callable[[], None]) -> None:
        self.lock = threading.RLock()
        self._process = os.getpid()
        self._on_failure = on_failure
        self._failure: tuple[type[Exception], tuple[Any, ...]] | None = None  # no traceback, which would hold tables

    @property
    def failed(self) -> bool:
        return self._failure is not None

    def own_lock(self) -> "threading.RLock":
        """The lock, for an object that may have come through a fork with it held."""
        if self._process != os.getpid():
            raise inherited()
        return self.lock

    def check(self) -> None:
        if self._failure is not None:
            kind, arguments = self._failure
            raise kind(*arguments)

    def run(self, step: Callable[..., Result], *arguments: Any) -> Result:
        """Whatever escapes from `step`, Ctrl-C included, may have left the state half changed."""
        with self.lock:
            self.check()
            try:
                return step(*arguments)
            except BaseException as error:
                if isinstance(error, NMLZipError) or type(error) is OSError:
                    self._failure = type(error), error.args
                else:
                    self._failure = NMLZipError, (f"this object is unusable after an earlier {type(error).__name__}",)
                self._on_failure()
                raise


class Unpicklable:
    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError(f"cannot pickle {type(self).__name__!r} object")
