"""The reasons to leave a file alone. Each check raises a `Refusal` or an `OSError`."""

import os
import stat

from nmlzip.cli.messages import Refusal, Skip
from nmlzip.cli.output import already_exists
from nmlzip.cli.settings import SUFFIX, Settings, has_suffix
from nmlzip.cli.streams import descriptor_named


def is_named_file(path: str, status: os.stat_result) -> bool:
    """Only such an input lends its name and metadata to the output, and can be removed."""
    return stat.S_ISREG(status.st_mode) and path != "-" and descriptor_named(path) is None


def name_beside(path: str, status: os.stat_result, settings: Settings) -> str:
    if not is_named_file(path, status):
        raise Skip("is not a regular file, skipped; use -c or -o to read it")
    if not settings.compressing:
        if not has_suffix(path):
            raise Skip(f"is not named NAME{SUFFIX}, skipped; use -c or -o to decompress it")
        return "./-" if path == f"-{SUFFIX}" else path.removesuffix(SUFFIX)
    if has_suffix(path) and not settings.force:
        raise Skip(f"already ends in {SUFFIX}, skipped; use -f to compress it again")
    return path + SUFFIX


def check_removable(path: str, status: os.stat_result) -> None:
    if os.path.islink(path):
        raise Skip("is a symbolic link, skipped with --rm; use -f to remove only the link")
    if status.st_nlink > 1:
        raise Skip("has other hard links, skipped with --rm; use -f to remove this name")


def check_distinct(source: os.stat_result, output: os.stat_result) -> None:
    """A terminal or socket may well be both, since what is written to it is not read back."""
    is_two_way = stat.S_ISCHR(source.st_mode) or stat.S_ISSOCK(source.st_mode)
    if os.path.samestat(source, output) and not is_two_way:
        raise Refusal("is also the output; write to another file")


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
    if os.isatty(descriptor):
        raise Refusal("compressed data does not go to or from a terminal; use -f to force it, or --help")


def has_changed(path: str, before: os.stat_result) -> bool:
    try:
        now = os.stat(path)
    except OSError:
        return True
    return not os.path.samestat(now, before) or (now.st_size, now.st_mtime_ns) != (before.st_size, before.st_mtime_ns)
