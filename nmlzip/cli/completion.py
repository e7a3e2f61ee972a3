"""Tab completion: click's own scripts and protocol, routed through our dispatcher."""

from typing import Any

import click
from click.shell_completion import shell_complete

from nmlzip.cli import commands


class _Dispatcher(click.Command):
    def make_context(self, info_name: str | None, args: list[str], parent: Any = None, **extra: Any) -> click.Context:
        return commands.make_context(args, resilient_parsing=True)


def complete(instruction: str) -> int:
    """`bash_source` prints bash's script, which calls back with `bash_complete`. Likewise for zsh and fish."""
    return shell_complete(_Dispatcher("nmlzip"), {}, "nmlzip", commands.COMPLETION_VARIABLE, instruction)
