"""The reasons to leave a file alone. Each check raises a `Refusal` or an `OSError`."""

import os
import signal
import stat
import sys
from contextlib import suppress

from nmlzip.cli.messages import Refusal, Skip
from nmlzip.cli.output import already_exists
from nmlzip.cli.settings import Settings
from nmlzip.cli.streams import descriptor_named, is_terminal


def is_named_file(path: str, status: os.stat_result) -> bool:
    """Only such an input lends its name and metadata to the output, and can be removed."""
    return stat.S_ISREG(status.st_mode) and path != "-" and descriptor_named(path) is None


def name_beside(path: str, status: os.stat_result, settings: Settings) -> str:
    if not is_named_file(path, status):
        raise Skip("is not a regular file, skipped; use -c or -o to read it")
    plain = settings.without_suffix(path)
    if not settings.compressing:
        if plain is None:
            raise Skip(f"is not named NAME{settings.suffix}, skipped; use -c or -o to decompress it")
        return "./-" if plain == "-" else plain
    if plain is not None and not settings.force:
        raise Skip(f"already ends in {path.removeprefix(plain)}, skipped; use -f to compress it again")
    return path + settings.suffix


def check_removable(path: str, status: os.stat_result) -> None:
    if os.path.islink(path):
        raise Skip("is a symbolic link, skipped with --rm; use -f to remove only the link")
    if status.st_nlink > 1:
        raise Skip("has other hard links, skipped with --rm; use -f to remove this name")


def check_no_writer(descriptor: int, status: os.stat_result) -> None:
    """Whatever a program writes to a file after its removal is lost. Only Linux can tell."""
    if sys.platform == "linux" and _may_have_writer(descriptor):
        from glob import iglob

        for link in iglob("/proc/[0-9]*/fd/*"):
            with suppress(OSError):
                if os.lstat(link).st_mode & stat.S_IWUSR and os.path.samestat(os.stat(link), status):
                    process = link.split("/")[2]
                    raise Skip(f"is open for writing in process {process}, skipped with --rm; use -f to remove it")


def _may_have_writer(descriptor: int) -> bool:
    """A lease is quick to ask for, and is refused while there is a writer, but for other reasons too."""
    import fcntl

    try:
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)  # the usual signal for a broken lease would kill
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as problem:
        return isinstance(problem, BlockingIOError)
    return False


def check_distinct(source: os.stat_result, output: os.stat_result) -> None:
    """A terminal or socket may well be both, since what is written to it is not read back."""
    is_two_way = stat.S_ISCHR(source.st_mode) or stat.S_ISSOCK(source.st_mode)
    is_unnumbered = stat.S_ISFIFO(source.st_mode) and not source.st_ino  # on Windows, all pipes look alike
    if os.path.samestat(source, output) and not (is_two_way or is_unnumbered):
        raise Refusal("is also the output; write to another file")


def check_not_reference(output: os.stat_result, settings: Settings) -> None:
    if settings.is_reference(output):
        raise Refusal("its output is the reference, which decompressing needs; write to another file")


def check_free(path: str, source: os.stat_result, force: bool) -> None:
    """Whether a new file may take this name."""
    try:
        existing = os.lstat(path)
    except FileNotFoundError:
        return
    check_distinct(source, os.stat(path) if os.path.exists(path) else existing)
    if stat.S_ISDIR(existing.st_mode):
        raise Refusal(f"its output {path} is a directory; use -o to name another")
    if not force:
        raise already_exists(path)


def check_not_terminal(descriptor: int) -> None:
    if is_terminal(descriptor):
        raise Refusal("compressed data does not go to or from a terminal; use -f to force it, or --help")


def has_changed(path: str, before: os.stat_result) -> bool:
    try:
        now = os.stat(path)
    except OSError:
        return True
    return not os.path.samestat(now, before) or (now.st_size, now.st_mtime_ns) != (before.st_size, before.st_mtime_ns)
