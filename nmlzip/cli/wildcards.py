"""Expand `*` and `?` in operands on Windows, whose shells leave that to each program."""

import os
import sys

import click


def expand_wildcards(_: click.Context, __: click.Parameter, operands: tuple[str, ...]) -> tuple[str, ...]:
    """A callback for an argument. No name can hold those two characters there, so quoting need not matter."""
    return tuple(path for each in operands for path in matches(each)) if sys.platform == "win32" else operands


def matches(pattern: str) -> list[str]:
    """In order. A pattern that fits nothing stays, to be reported as a missing file."""
    drive, rest = os.path.splitdrive(pattern)  # the prefix of a long path has a `?`
    if "*" not in rest and "?" not in rest:
        return [pattern]
    from glob import glob

    found = glob(drive + rest.replace("[", "[[]"), include_hidden=True)  # brackets are common in names
    return [os.path.join(os.curdir, path) if path == "-" else path for path in sorted(found)] or [pattern]
