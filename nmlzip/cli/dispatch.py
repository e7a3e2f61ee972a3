"""Tell a subcommand from a file, run it, and turn whatever it raises into one line and an exit status."""

import os
import sys

import click

from nmlzip.cli import messages, signals
from nmlzip.cli.commands import CODEC_SPELLINGS, COMPLETION_VARIABLE, SUBCOMMANDS, load, make_context
from nmlzip.cli.messages import ERROR, OK, Refusal
from nmlzip.cli.streams import STDOUT, is_broken_pipe


def run(arguments: list[str]) -> int:
    try:
        status = _invoke(arguments)
        sys.stdout.flush()
        return status
    except click.exceptions.NoArgsIsHelpError as problem:
        problem.show()
        return ERROR
    except Exception as problem:
        if is_broken_pipe(problem, STDOUT):
            signals.die(signals.BROKEN_PIPE)
        _abandon_stdout()
        name = getattr(problem, "filename", None)
        return messages.error(None if name is None else str(name), messages.describe(problem))


def _invoke(arguments: list[str]) -> int:
    if instruction := os.environ.get(COMPLETION_VARIABLE):
        from nmlzip.cli.completion import complete

        return complete(instruction)
    status = _check_first_argument(arguments)
    try:
        with make_context(arguments) as context:
            if arguments and arguments[0].startswith("-"):
                _check_late_subcommand(context, arguments)
            result = context.command.invoke(context)
    except click.exceptions.Exit as request:
        result = request.exit_code
    return messages.worst([status, result or OK])


def _abandon_stdout() -> None:
    """Deliver what can be delivered, so that Python has nothing left to fail on at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _check_first_argument(arguments: list[str]) -> int:
    """In `nmlzip *`, the first file may be named like a subcommand. Exit 0 would say that it was compressed."""
    if not arguments or (name := arguments[0]) not in SUBCOMMANDS or not _is_file(name, arguments):
        return OK
    if plain := CODEC_SPELLINGS.get(name):
        raise Refusal(
            f"{name}: is both a subcommand and a file here, so nothing was done; "
            f"write 'nmlzip ./{name}' for the file, or '{plain} -- FILE...' for the subcommand"
        )
    return messages.warn(name, f"taken as the subcommand, so this file was not compressed; write ./{name} for that")


def _is_file(name: str, arguments: list[str]) -> bool:
    if not os.path.isdir(name):
        return os.path.lexists(name)
    lenient = load("").make_context("nmlzip", arguments[:], resilient_parsing=True, ignore_unknown_options=True)
    return bool(lenient.params["recursive"])


def _check_late_subcommand(context: click.Context, arguments: list[str]) -> None:
    """`nmlzip --rm report x` must not go on to remove x."""
    name = next(iter(context.params["files"]), "")
    is_typed = name in SUBCOMMANDS and name in arguments  # or else a wildcard found it
    if is_typed and "--" not in arguments[: arguments.index(name)] and not _is_file(name, arguments):
        context.fail(f"{name} is no file here, and as a subcommand it must come before all options")
