"""Turn the command's operands into the full list of inputs, before anything is written."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nmlzip.cli.messages import Skip
from nmlzip.cli.output import TEMPORARY_NAME
from nmlzip.cli.settings import Settings


class Operand(NamedTuple):
    path: str  # `-` is stdin
    walked: bool = False  # found by -r, not named
    status: os.stat_result | None = None  # of the name itself, if that is a regular file
    problem: Exception | None = None  # why it is not to be read

    @property
    def name(self) -> str:
        return "(stdin)" if self.path == "-" else self.path


def expand(paths: Iterable[str], settings: Settings) -> Iterator[Operand]:
    for path in paths:
        if path == "-":
            yield Operand(path)
        elif not os.path.lexists(path):
            yield _examined(_completed(path, settings), walked=False)
        elif not os.path.isdir(path):
            yield _examined(path, walked=False)
        elif not settings.recursive:
            yield Operand(path, problem=Skip("is a directory, skipped; use -r for the files in it"))
        elif settings.remove and (os.path.islink(path) or _is_junction(path)):
            yield Operand(path, problem=Skip("is a link to a directory, skipped with --rm; end its name with a slash"))
        else:
            yield from _walk(path, settings)


def _walk(top: str, settings: Settings) -> Iterator[Operand]:
    """Depth first, in byte order of the names."""
    pending = [(top, True)]
    while pending:
        path, is_folder = pending.pop()
        if is_folder:
            try:
                with os.scandir(path) as entries:
                    found = [
                        (entry.path, entry.is_dir(follow_symlinks=False) and not _is_junction(entry.path))
                        for entry in entries
                    ]
                pending += sorted(found, key=lambda item: os.fsencode(item[0]), reverse=True)
            except OSError as problem:
                yield Operand(path, problem=problem)
        elif _is_wanted(path, settings):
            yield _examined(path, walked=True)


def _is_junction(folder: str) -> bool:
    """A link to a folder on Windows, which Python takes for the folder itself."""
    return sys.platform == "win32" and os.lstat(folder).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT


def _is_wanted(path: str, settings: Settings) -> bool:
    is_plain = settings.without_suffix(path) is None
    return is_plain == settings.reads_plain and not TEMPORARY_NAME.fullmatch(os.path.basename(path))


def _completed(missing: str, settings: Settings) -> str:
    """As with gzip, `-d notes` finds notes.nml."""
    may_lack_suffix = not settings.reads_plain and os.path.basename(missing) and not settings.without_suffix(missing)
    names = [missing + suffix for suffix in settings.suffixes if may_lack_suffix]
    return next(filter(os.path.isfile, names), missing)


def _examined(path: str, walked: bool) -> Operand:
    try:
        status = os.lstat(path)
    except OSError as problem:
        return Operand(path, problem=problem)
    if stat.S_ISREG(status.st_mode):
        return Operand(path, walked, status)
    if walked:
        return Operand(path, problem=Skip("is a link or special file, skipped; -r takes only regular files"))
    return Operand(path)
