"""Other processes that convert some of a run's many small files, exactly as the first process would."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import IO, Any, Final, cast

from nmlzip.api.arguments import DecodingOptions
from nmlzip.children import child_environment, is_python
from nmlzip.cli import signals
from nmlzip.cli.conversion import Conversion, Outcome
from nmlzip.cli.messages import Refusal
from nmlzip.cli.operands import Operand
from nmlzip.cli.progress import Progress
from nmlzip.cli.settings import Settings

_COMMAND: Final = "-P", "-c", f"from {__name__} import serve; serve()"
_GONE: Final = OSError, EOFError, pickle.UnpicklingError
_GRACE_SECONDS: Final = 1


@contextmanager
def assistant(
    settings: Settings, resources: DecodingOptions, progress: Progress
) -> Iterator[Callable[[list[Operand]], list[Outcome]] | None]:
    """A function that has a new process convert some files, or None if none can start."""
    with ExitStack() as stack:
        try:
            process = stack.enter_context(_started())
            _ask(process, (settings, resources | DecodingOptions(progress=None)))
        except _GONE:
            yield None
        else:
            yield partial(_convert, process, settings, resources, progress)


@contextmanager
def _started() -> Iterator["subprocess.Popen[bytes]"]:
    if not is_python():
        raise OSError
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, *_COMMAND], env=child_environment(), **pipes)
    signals.last_steps.append(partial(_stop, process))
    with suppress(BrokenPipeError), process:
        yield process


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """It removes its unfinished output as it ends. On Windows, it has had the console's event itself."""
    if sys.platform != "win32":
        process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_GRACE_SECONDS)


def _convert(
    process: "subprocess.Popen[bytes]",
    settings: Settings,
    resources: DecodingOptions,
    progress: Progress,
    operands: list[Operand],
) -> list[Outcome]:
    if process.returncode is not None:
        return [Conversion(operand, settings, resources).run() for operand in operands]
    try:
        outcomes, done = _ask(process, operands)
    except Exception:  # whatever it was, these files must not pass for done
        process.kill()
        process.wait()
        problem = Refusal("may not be done, since the process that had it was killed; check its output, or try again")
        return [Outcome(operand, problem) for operand in operands]
    progress.advance(done)
    return cast(list[Outcome], outcomes)


def _ask(process: "subprocess.Popen[bytes]", request: object) -> Any:
    _send(request, cast(IO[bytes], process.stdin))
    return pickle.load(cast(IO[bytes], process.stdout))


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def serve() -> None:
    """The assistant's end. It stops when its input does, so also soon after a caller that was killed."""
    signals.die_on_termination()
    requests, answers = sys.stdin.buffer, open(sys.stdout.fileno(), "wb", closefd=False)  # noqa: SIM115
    settings, resources = pickle.load(requests)
    _send(None, answers)
    with suppress(EOFError):
        while True:
            resources["progress"] = progress = Progress(None)
            outcomes = [Conversion(operand, settings, resources).run() for operand in pickle.load(requests)]
            _send((outcomes, progress.done), answers)
    os._exit(0)  # the caller waits for the end
