"""The plain command, also spelled `nmlzip compress` and `nmlzip decompress`: its options and their rules."""

import os
import re
import stat
from collections.abc import Callable
from itertools import pairwise, takewhile
from typing import Any, Final

import click
from click.shell_completion import CompletionItem

from nmlzip.cli import commands
from nmlzip.cli.brief import brief_help
from nmlzip.cli.options import (
    SIZE,
    Decorator,
    level_options,
    model_options,
    read_reference,
    resource_options,
    scheduler_option,
    stacked,
)
from nmlzip.cli.settings import SUFFIX, Action, Settings
from nmlzip.cli.streams import STDIN, STDOUT, descriptor_named
from nmlzip.cli.wildcards import expand_wildcards
from nmlzip.version import __version__

_HELP: Final = """Compress each FILE to FILE.nml, or restore it with -d. The source is kept.
With no FILE, or with -, read standard input and write standard output.

Exit status: 0 if all is whole and right, 1 after an error, 2 if a file was skipped or there was a warning.
"""

_SUBCOMMANDS: Final = """
\b
Subcommands, as the first argument; each has its own --help:
  compress, decompress  The same as nmlzip and nmlzip -d.
  report                Set a file's real code length beside the theory.
  theory                Run the results of the theory as experiments.
  compare               Compare coders on files and corpora.
  corpus                List, generate or fetch corpora.
"""

_EXAMPLES: Final = """\b
Examples:
  nmlzip notes.txt                      write notes.txt.nml
  nmlzip -d notes.txt.nml               restore notes.txt
  nmlzip -9 -r --rm logs                compress, verify, then remove
  tar -I nmlzip -cf src.tar.nml src     archive a folder
  nmlzip -dc log.nml | grep error       read through a pipe
  nmlzip -D v1.tar v2.tar               store only what has changed
  nmlzip --train -r records -o dict     make a dictionary for -D
  nmlzip -m snml --order 1 book         use one of the exact codes
  nmlzip --dtype int16 scan.raw         name the type of raw samples
  nmlzip -d --recover -o saved bad.nml  rescue what is left
  eval "$(nmlzip --completion bash)"    complete with the Tab key
"""


class _Command(click.Command):
    def get_help(self, ctx: click.Context) -> str:
        return brief_help(ctx, _SUBCOMMANDS if self is plain else "")

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click would read -19, which means a high level to zstd, as -1 -9."""
        options = [param for param in self.params if isinstance(param, click.Option)]
        switches = [name for option in options if option.is_flag for name in option.opts + option.secondary_opts]
        flags = "".join(name[1] for name in switches if len(name) == 2)
        valued = [name for option in options if not option.is_flag for name in option.opts]
        for before, argument in pairwise(["", *takewhile("--".__ne__, args)]):
            is_value = re.sub(rf"^-[{flags}]+", "-", before) in valued
            if re.match(rf"-[{flags}]*(0|\d\d)", argument) and not is_value and not ctx.resilient_parsing:
                ctx.fail(f"{argument} is no level: they go from -1 to -9")
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as problem:
            from nmlzip.cli.habits import advice

            if instead := advice(problem.option_name):
                ctx.fail(f"{problem.option_name} is not an option here: {instead}")
            raise


def _complete_operand(context: click.Context, _: click.Parameter, start: str) -> list[CompletionItem]:
    is_first = context.info_name == "nmlzip" and not context.params.get("files")
    names = [name for name in commands.SUBCOMMANDS if is_first and start and name.startswith(start)]
    return [CompletionItem(start, type="file"), *map(CompletionItem, names)]


def _print_completion(shell: str) -> None:
    from nmlzip.cli.completion import complete

    complete(f"{shell}_source")


def _print_manual(_: bool) -> None:
    from nmlzip.cli.manual import manual

    click.echo(manual(), nl=False)


def _print_long_help(_: bool) -> None:
    context = click.get_current_context()
    click.echo(click.Command.get_help(context.command, context))


def _printing_option(names: str, show: Callable[[Any], None], **settings: Any) -> Decorator:
    def callback(context: click.Context, _: click.Parameter, value: Any) -> None:
        if value and not context.resilient_parsing:
            show(value)
            context.exit()

    return click.option(*names.split(), callback=callback, is_eager=True, expose_value=False, **settings)


def _flag(*names: str, help: str) -> Decorator:
    return click.option(*names, is_flag=True, help=help)


_parameters: Final = stacked(
    click.argument("files", nargs=-1, metavar="[FILE]...", shell_complete=_complete_operand, callback=expand_wildcards),
    click.option("-d/-z", "--decompress/--compress", "--uncompress", help="Restore the original, or compress."),
    _flag("-t", "--test", help="Decode and check everything; write nothing."),
    _flag("-l", "--list", "listing", help="Show sizes, model and memory without decoding."),
    _flag("--recover", help="Decode what is left of a damaged file, with zeros for the rest. Needs -o or -c."),
    _flag("--train", help="Make a dictionary for --given from sample files, one record in each. Needs -o."),
    click.option("--maxdict", type=SIZE, help="The largest size of that dictionary. Default: 2 MB."),
    _flag("--compile", "compiling", help="Compile all that -1 to -9 need, for every user. For building an image."),
    _flag("-c", "--stdout", "--to-stdout", help="Write to standard output."),
    click.option("-o", "--output", type=click.Path(readable=False), metavar="FILE", help="Write to this file."),
    click.option(" /-k", "--rm/--keep", "remove", help="Remove the source once its successor is verified, or keep it."),
    _flag(
        "-f",
        "--force",
        help="Replace outputs; allow terminals, .nml files, and links with --rm. With -dc, copy other data.",
    ),
    _flag("-r", "--recursive", help="Take the files in directories."),
    click.option("-S", "--suffix", default=SUFFIX, metavar=".SUF", help=f"Use this suffix in place of {SUFFIX}."),
    click.option(
        "-n", "--no-name", is_flag=True, expose_value=False, help="Do nothing: no name or time is ever stored."
    ),
    _flag("-q", "--quiet", help="Show no warnings or progress."),
    _flag("-v", "--verbose", help="Show a line for each file."),
    level_options,
    model_options(),
    click.option(
        "--rsyncable", is_flag=True, default=None, help="Keep most of the output the same after a small change."
    ),
    resource_options,
    scheduler_option,
    _printing_option(
        "--completion", _print_completion, type=click.Choice(["bash", "zsh", "fish"]), help="Print a completion script."
    ),
    _printing_option("-H --long-help", _print_long_help, is_flag=True, help="Explain every option."),
    _printing_option("--man", _print_manual, is_flag=True, help="Print the man page."),
    click.version_option(__version__, "-V", "--version", message="nmlzip %(version)s"),
)


def _action(decompress: bool, test: bool, listing: bool, recover: bool, train: bool) -> Action:
    if test + listing + recover > 1:
        raise click.UsageError("choose one of -t, -l and --recover")
    if train:
        if decompress or test or listing or recover:
            raise click.UsageError("--train reads plain samples, so it takes none of -d, -t, -l and --recover")
        return Action.TRAIN
    chosen = (test, Action.TEST), (listing, Action.LIST), (recover, Action.RECOVER), (decompress, Action.DECOMPRESS)
    return next((action for is_chosen, action in chosen if is_chosen), Action.COMPRESS)


def _output(output: str | None, stdout: bool) -> str | None:
    if output is None:
        return "-" if stdout else None
    if output == "-" or descriptor_named(output) == STDOUT:
        return "-"
    if stdout:
        raise click.UsageError("-c and -o both say where to write; choose one")
    if os.path.isdir(output) or not os.path.basename(output):
        raise click.UsageError(f"-o needs the name of a file, not the directory '{output}'")
    return output


def _check(settings: Settings, files: tuple[str, ...]) -> None:
    if not settings.suffix or os.sep in settings.suffix or "/" in settings.suffix:
        raise click.UsageError(f"-S needs the end of a file's name, such as .z, not '{settings.suffix}'")
    if settings.action is Action.TRAIN:
        if settings.output is None:
            raise click.UsageError("--train needs -o, to name the dictionary")
        if settings.remove or settings.reference:
            raise click.UsageError("--train takes neither --rm nor --given")
    elif settings.output not in (None, "-"):
        if len(files) > 1 or settings.recursive:
            raise click.UsageError("-o takes one input and no -r; use -c to write several streams")
        if not settings.writes:
            raise click.UsageError("-t and -l write no file, so they take no -o")
    if settings.action is Action.RECOVER and settings.output is None:
        raise click.UsageError("--recover needs -o or -c, so that its result is not mistaken for the original")
    if settings.compressing:
        from nmlzip.api import Compressor

        try:
            Compressor(**settings.coding, given=settings.reference)
        except (TypeError, ValueError) as problem:
            raise click.UsageError(str(problem)) from None


def _is_piped_in(path: str) -> bool:
    """Whether reading this file would use up standard input."""
    if descriptor_named(path) == STDIN:
        return True
    status = os.stat(path)
    return stat.S_ISFIFO(status.st_mode) and bool(status.st_ino) and os.path.samestat(status, os.fstat(STDIN))


def _run(files: tuple[str, ...], threads: int, memory: int | None, scheduler: str | None, **chosen: Any) -> int:
    if chosen.pop("compiling"):
        if files:
            raise click.UsageError("--compile takes no FILE")
        from nmlzip.cli.compiling import run_compiling

        return run_compiling(threads, memory, chosen["quiet"])
    action = _action(*map(chosen.pop, ("decompress", "test", "listing", "recover", "train")))
    given, dictionary_size = chosen.pop("given"), chosen.pop("maxdict")
    if dictionary_size and action is not Action.TRAIN:
        raise click.UsageError("--maxdict is only for --train")
    if given is not None and action is not Action.LIST and "-" in (files or "-") and _is_piped_in(given):
        raise click.UsageError("the reference and the data cannot both come from standard input")
    may_update = action is Action.DECOMPRESS and len(files) <= 1 and not chosen["recursive"]
    may_map = not (os.name == "nt" and may_update and chosen["force"])  # Windows cannot replace a mapped file
    settings = Settings(
        action=action,
        output=_output(chosen.pop("output"), chosen.pop("stdout")),
        **{name: chosen.pop(name) for name in ("force", "remove", "recursive", "quiet", "verbose", "suffix")},
        coding={name: value for name, value in chosen.items() if value is not None},
        reference=None if given is None or action is Action.LIST else read_reference(given, may_map),
        may_update_reference=may_update,
    )
    _check(settings, files)
    if action is Action.TRAIN:
        from nmlzip.cli.training import run_training

        return run_training(files or ("-",), settings, dictionary_size)
    from nmlzip.cli.batch import run_batch

    return run_batch(files or ("-",), settings, threads, memory, scheduler)


def _command(text: str, **preset: Any) -> click.Command:
    @click.command(cls=_Command, help=text, epilog=_EXAMPLES)
    @_parameters
    def command(**chosen: Any) -> int:
        return _run(**dict(chosen, **preset))

    return command


plain: Final = _command(_HELP + _SUBCOMMANDS)
compress: Final = _command(_HELP)
decompress: Final = _command(_HELP, decompress=True)
