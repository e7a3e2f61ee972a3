"""A process that loads one coder, then forks for every step.

So start-up is paid once, each step has its own peak memory and no state from the last, and a crash or hang ends no
more than that step. Windows cannot fork, so there each step has a new process that loads the coder again.
"""

import os
import pickle
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from io import BufferedReader
from typing import IO, Any, Final, NamedTuple, TypeVar, cast

from nmlzip.children import child_environment, end_with_parent
from nmlzip.comparing.coders import Coder, ProgramCoder, is_language_model
from nmlzip.comparing.measurements import CoderError, describe_exit
from nmlzip.comparing.usage import children_seconds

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
            _command(serve),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=child_environment(),
            start_new_session=True,  # so that one signal reaches all that a coder starts
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # so that Ctrl-C reaches only the caller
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
        is_late = threading.Event()

        def give_up() -> None:
            is_late.set()
            self.kill()

        alarm = threading.Timer(timeout, give_up)
        alarm.start()
        try:
            _send(request, requests)
            answer = pickle.load(answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            if is_late.is_set():
                raise CoderError(f"no result within {timeout:.3g} s; see --timeout") from None
            raise CoderError(describe_exit(self._process.returncode)) from None
        finally:
            alarm.cancel()
        if isinstance(answer, CoderError):
            if not self._is_loaded:
                self.close()
            raise answer
        return answer

    def kill(self) -> None:
        """Safe to call from any thread."""
        if sys.platform == "win32":
            self._process.kill()
        elif self.alive:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        with suppress(OSError), self._process:
            self.kill()
        self._process.wait()


def _command(function: Callable[[], None]) -> list[str]:
    return [sys.executable, "-P", "-c", f"from {__name__} import {function.__name__} as main; main()"]


def _pipes() -> tuple[BufferedReader, IO[bytes]]:
    """For requests and for answers."""
    pipes = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not pass for an answer
    return pipes


def serve() -> None:
    """The worker's end: answer for the coder that comes first, then for each step."""
    if sys.platform == "win32":
        from nmlzip import windows

        windows.take_descendants_along()
        end_with_parent()
    requests, answers = _pipes()
    coder = pickle.load(requests)
    _send(_attempt(_load, coder), answers)
    while requests.peek():
        _send(_apart(pickle.load(requests), coder), answers)


def serve_one_step() -> None:
    requests, answers = _pipes()
    step, coder = pickle.load(requests)
    _attempt(_load, coder)
    _send(_attempt(step, coder), answers)


def _load(coder: Coder) -> Loading:
    if isinstance(coder, ProgramCoder):
        return Loading()
    start = time.process_time()
    compress, decompress = coder.load()
    decompress(compress(WARM_UP[:100] if is_language_model(coder) else WARM_UP))
    return Loading(time.process_time() - start, children_seconds())


def _apart(step: Callable[[Coder], object], coder: Coder) -> object:
    """Perform the step in another process."""
    if sys.platform == "win32":
        done = subprocess.run(_command(serve_one_step), input=pickle.dumps((step, coder)), stdout=subprocess.PIPE)
        return _answer(done.stdout, done.returncode)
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
    return _answer(message, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def _answer(message: bytes, status: int) -> object:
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
