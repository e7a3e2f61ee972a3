"""`--help` for the plain command: the common options, one line each. `--long-help` and the man page have them all."""

import textwrap
from typing import Final

import click

_TEXT: Final = """\
Usage: {command} [OPTIONS] [FILE]...

Compress each FILE to FILE.nml, or restore it with -d. The source is kept.
With no FILE, or with -, read standard input and write standard output.

  -d, --decompress    Restore the original.
  -c, --stdout        Write to standard output.
  -o, --output FILE   Write to this file.
  -1 ... -9           From fastest to smallest. Default: -6.
  -r, --recursive     Take the files in directories.
      --rm            Remove the source, once its successor is verified.
  -f, --force         Replace outputs that exist.
  -t, --test          Decode and check everything; write nothing.
  -l, --list          Show sizes and memory; with -v, where the bytes went.
  -v, --verbose       Show a line for each file.
  -q, --quiet         Show no warnings or progress.
  -T, --threads N     Use N threads. Default: all.
  -M, --memory SIZE   Use at most so much memory, such as 512M or 50%.

  -D, --given FILE    Code the data given an older version or a dictionary.
                      Decompressing needs the same file.
      --train         Make such a dictionary from samples. Needs -o.
      --window SIZE   Find repeats this far back. Default: 128M; 1G from -7.
      --rsyncable     Keep most of the output the same after a small change.
      --recover       With -d, save what is left of a damaged file.
  -H, --long-help     Explain every option, and the exit status.

{others}
{subcommands}
Examples:
  nmlzip notes.txt                   write notes.txt.nml
  nmlzip -d notes.txt.nml            restore notes.txt
  tar -I nmlzip -cf src.tar.nml src  archive a folder
  nmlzip -dc log.nml | grep error    read through a pipe
  nmlzip -D v1.tar v2.tar            store only what has changed"""


def brief_help(context: click.Context, subcommands: str) -> str:
    shown = set(_TEXT.replace(",", " ").split())
    options = [each for each in context.command.params if isinstance(each, click.Option) and not each.hidden]
    names = [
        next(name for name in each.opts if name.startswith("--")) for each in options if shown.isdisjoint(each.opts)
    ]
    others = textwrap.fill(" ".join(["More options:", *names]), 78, subsequent_indent="  ", break_on_hyphens=False)
    return _TEXT.format(command=context.command_path, others=others, subcommands=subcommands.replace("\b\n", ""))
