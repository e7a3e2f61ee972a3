"""A process that loads one coder, then forks for every step.

So start-up is paid once, each step has its own peak memory and no state from the last, and a crash or hang ends no
more than that step.
"""

import os
import pickle
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, Final, NamedTuple, TypeVar, cast

from nmlzip.children import child_environment
from nmlzip.comparing.coders import Coder, ProgramCoder
from nmlzip.comparing.measurements import CoderError, children_seconds, describe_exit

Result = TypeVar("Result")

LOADING_TIMEOUT: Final = 600.0
WARM_UP: Final = " ".join(f"item {number * number}" for number in range(400)).encode()


class Loading(NamedTuple):
    """CPU seconds spent before the first step."""

    import_seconds: float = 0.0
    compile_seconds: float = 0.0


class Worker:
    """The caller's end."""

    def __init__(self, coder: Coder) -> None:
        self._coder = coder
        self._is_loaded = False
        self.loading = Loading()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=child_environment(),
            start_new_session=True,  # so that one signal reaches all that a coder starts
        )

    @property
    def alive(self) -> bool:
        return self._process.returncode is None

    def perform(self, step: Callable[[Any], Result], timeout: float) -> Result:
        if not self._is_loaded:
            self.loading, self._is_loaded = self._ask(self._coder, LOADING_TIMEOUT), True
        return cast(Result, self._ask(step, timeout))

    def _ask(self, request: object, timeout: float) -> Any:
        requests, answers = cast(tuple[IO[bytes], IO[bytes]], (self._process.stdin, self._process.stdout))
        try:
            _send(request, requests)
            if not select.select([answers], [], [], timeout)[0]:
                self.close()
                raise CoderError(f"no result within {timeout:.3g} s; see --timeout")
            answer = pickle.load(answers)
        except (EOFError, BrokenPipeError):
            self.close()
            raise CoderError(describe_exit(self._process.returncode)) from None
        if isinstance(answer, CoderError):
            if not self._is_loaded:
                self.close()
            raise answer
        return answer

    def kill(self) -> None:
        """Safe to call from any thread."""
        if self.alive:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self.kill()
        self._process.wait()


def serve() -> None:
    """The worker's end: answer for the coder that comes first, then for each step."""
    requests, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not pass for an answer
    coder = pickle.load(requests)
    _send(_attempt(_load, coder), answers)
    while requests.peek():
        _send(_in_a_fork(pickle.load(requests), coder), answers)


def _load(coder: Coder) -> Loading:
    if isinstance(coder, ProgramCoder):
        return Loading()
    start = time.process_time()
    compress, decompress = coder.load()
    decompress(compress(WARM_UP))
    return Loading(time.process_time() - start, children_seconds())


def _in_a_fork(step: Callable[[Coder], object], coder: Coder) -> object:
    read_end, write_end = os.pipe()
    with open(read_end, "rb") as answer:
        with open(write_end, "wb") as pipe:
            if not (child := os.fork()):
                try:
                    _send(_attempt(step, coder), pipe)
                finally:
                    os._exit(0)
        # The caller sends nothing during a step, so a readable stdin means that it has died.
        if sys.stdin in select.select([answer, sys.stdin], [], [])[0]:
            os.killpg(0, signal.SIGKILL)
        message = answer.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return pickle.loads(message) if message else CoderError(describe_exit(status))


def _attempt(step: Callable[[Coder], object], coder: Coder) -> object:
    try:
        return step(coder)
    except CoderError as error:
        return error
    except Exception as error:
        return CoderError(f"{type(error).__name__}: {error}")


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()
