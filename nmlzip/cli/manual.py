"""The man page, made from the commands' own help."""

import inspect
from collections.abc import Iterator

import click

from nmlzip.cli import commands
from nmlzip.version import __version__


def manual() -> str:
    plain = click.Context(commands.load(""), info_name="nmlzip", help_option_names=commands.HELP_OPTIONS)
    lines = [
        f'.TH NMLZIP 1 "" "nmlzip {__version__}" "User Commands"',
        ".SH NAME",
        r"nmlzip \- a lossless compressor that can account for every bit",
        ".SH SYNOPSIS",
        *_synopsis(plain),
        ".SH DESCRIPTION",
        *_paragraphs(plain.command.help),
        ".SH OPTIONS",
        *_options(plain),
        ".SH EXAMPLES",
        *_paragraphs((plain.command.epilog or "").replace("Examples:\n", "")),
        ".SH SUBCOMMANDS",
    ]
    for name in commands.SUBCOMMANDS:
        if name not in commands.CODEC_SPELLINGS:
            lines += _subcommand(click.Context(commands.load(name), info_name=f"nmlzip {name}"))
    lines += [".SH SEE ALSO", ".BR gzip (1),", ".BR tar (1),", ".BR xz (1)"]
    return "\n".join(lines) + "\n"


def _subcommand(context: click.Context) -> Iterator[str]:
    command = context.command
    yield f".SS {_escaped(context.command_path)}"
    yield from _synopsis(context)
    yield from _paragraphs(command.help)
    yield from _options(context)
    yield from _paragraphs(command.epilog)
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            if member := command.get_command(context, name):
                yield from _subcommand(click.Context(member, context, name))


def _synopsis(context: click.Context) -> Iterator[str]:
    yield f".B {_escaped(context.command_path)}"
    yield _escaped(" ".join(context.command.collect_usage_pieces(context)))


def _options(context: click.Context) -> Iterator[str]:
    for option in context.command.params:
        if isinstance(option, click.Option) and (record := option.get_help_record(context)):
            yield from (".TP", rf"\fB{_escaped(record[0])}\fR")
            yield from list(_paragraphs(record[1], ".IP"))[1:]


def _paragraphs(text: str | None, start: str = ".PP") -> Iterator[str]:
    """As in click's help, a paragraph that starts with a line of one backspace keeps its layout."""
    for paragraph in filter(None, inspect.cleandoc(text or "").partition("\f")[0].split("\n\n")):
        first, *rest = paragraph.splitlines()
        yield start
        if first.strip() == "\b":
            yield from (".nf", *map(_escaped, rest), ".fi")
        else:
            yield from (_escaped(line.strip()) for line in (first, *rest))


def _escaped(line: str) -> str:
    """Plain ASCII that roff takes as text, with dashes and quotes that can be pasted into a shell."""
    special = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "~": r"\(ti", "^": r"\(ha"}
    text = "".join(special.get(each, each) if each.isascii() else rf"\[u{ord(each):04X}]" for each in line)
    return rf"\&{text}" if text.startswith(".") else text
