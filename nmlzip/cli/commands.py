"""The subcommands by name. Each loads on first use, so that the plain command does not wait for the others."""

from pkgutil import resolve_name
from typing import Final, cast

import click

COMPLETION_VARIABLE: Final = "_NMLZIP_COMPLETE"
HELP_OPTIONS: Final = ["-h", "--help"]
CODEC_SPELLINGS: Final = {"compress": "nmlzip", "decompress": "nmlzip -d"}
PLAIN: Final = "codec:plain"
SUBCOMMANDS: Final = {
    "compress": "codec:compress",
    "decompress": "codec:decompress",
    "report": "report:report",
    "theory": "theory:theory",
    "compare": "compare:compare",
    "corpus": "compare:corpus",
}


def load(name: str) -> click.Command:
    """The subcommand of that name, or else the plain command."""
    return cast(click.Command, resolve_name(f"nmlzip.cli.{SUBCOMMANDS.get(name, PLAIN)}"))


def make_context(arguments: list[str], resilient_parsing: bool = False) -> click.Context:
    """Parse a command line. A subcommand counts only as its very first argument."""
    first = arguments[0] if arguments else ""
    name, rest = (f"nmlzip {first}", arguments[1:]) if first in SUBCOMMANDS else ("nmlzip", arguments[:])
    return load(first).make_context(name, rest, resilient_parsing=resilient_parsing, help_option_names=HELP_OPTIONS)
