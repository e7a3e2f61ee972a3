"""One-line messages on stderr, and the exit status that they add up to."""

import errno
import os
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Final

import click

from nmlzip.cli.streams import STDERR, Sink, is_terminal, write_text
from nmlzip.errors import NMLZipError
from nmlzip.kernels import address_space
from nmlzip.rendering.escaping import printable

OK: Final = 0
ERROR: Final = 1
WARNING: Final = 2

_REMEDIES: Final[dict[int | None, str]] = {
    errno.ENOENT: "check the name",
    errno.EACCES: "check the rights on the file and its folder",
    errno.ENAMETOOLONG: "choose a shorter name",
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT], "make room, or write elsewhere"),
    **dict.fromkeys([errno.EROFS, errno.EFBIG], "write elsewhere"),
}
_OUT_OF_MEMORY: Final = "out of memory; try fewer threads, a higher ulimit, or a system with more memory"
lock = threading.RLock()  # held while writing; a signal handler may take it again
_status_width = 0  # of the line that `show_status` left on the terminal


class Refusal(Exception):
    """A file cannot be done as asked. The text reads `cause; remedy`."""


class Skip(Refusal):
    """A file is left alone, which is only a warning."""


def worst(statuses: Iterable[int]) -> int:
    return max(statuses, key=(OK, WARNING, ERROR).index, default=OK)


def describe(problem: Exception) -> str:
    """Why something failed, without the file's name."""
    match problem:
        case MemoryError() | OSError(errno=errno.ENOMEM):
            return _OUT_OF_MEMORY
        case ImportError() if not isinstance(problem, ModuleNotFoundError) and _is_cramped():
            return _OUT_OF_MEMORY
        case OSError(strerror=str(cause), filename=str(), errno=number) if number in _REMEDIES:
            return f"{cause}; {_REMEDIES[number]}"
        case OSError(strerror=str(cause)):
            return cause
        case click.UsageError(ctx=context) if context:
            return f"{problem.format_message().rstrip('.')}; see '{context.command_path} --help'"
        case click.ClickException():
            return problem.format_message()
        case NMLZipError() | Refusal() | OSError() | ImportError():
            return str(problem)
    if sys.flags.dev_mode:
        raise problem
    return f"internal error, {problem!r}; run with PYTHONDEVMODE=1 for a traceback"


def _is_cramped() -> bool:
    """Whether a library may have failed to load only because it did not fit."""
    return address_space.left() < address_space.LLVM_SIZE


def error(name: str | None, text: str) -> int:
    _say(name, text, "red")
    return ERROR


def warn(name: str | None, text: str) -> int:
    _say(name, text, "yellow")
    return WARNING


def note(name: str | None, text: str) -> None:
    _say(name, text, None)


def has_colour() -> bool:
    is_wanted = is_terminal(STDERR) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    if sys.platform == "win32" and is_wanted:
        from nmlzip import windows

        return windows.obeys_escape_sequences(STDERR)
    return is_wanted


def _say(name: str | None, text: str, colour: str | None) -> None:
    prefix = click.style("nmlzip:", fg=colour) if colour and has_colour() else "nmlzip:"
    line = printable(text if name is None else f"{name}: {text}")
    with lock:
        erase_status()
        _write(f"{prefix} {line}\n")


def show_status(line: str) -> None:
    """Put a line on the terminal until the next status or message replaces it."""
    global _status_width
    with lock:
        width = len(click.unstyle(line))
        _status_width = max(_status_width, width)
        _write(f"\r{line}{' ' * (_status_width - width)}")


def erase_status() -> None:
    global _status_width
    with lock:
        if _status_width:
            _write(f"\r{' ' * _status_width}\r")
            _status_width = 0


def _write(text: str) -> None:
    # Unbuffered, so that lines of parallel runs stay whole. A broken stderr must not stop the work.
    with suppress(OSError):
        write_text(Sink(STDERR, "(stderr)"), text.encode(sys.getfilesystemencoding(), "backslashreplace"))
