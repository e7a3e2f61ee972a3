"""`nmlzip compare` and `nmlzip corpus`."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nmlzip.cli import messages
from nmlzip.cli.options import SIZE, scheduler_option
from nmlzip.cli.output import replacing
from nmlzip.cli.page import check_page, is_stdout
from nmlzip.cli.progress import Progress, showing
from nmlzip.cli.streams import STDERR, is_terminal
from nmlzip.cli.wildcards import expand_wildcards
from nmlzip.comparing.coders import DEFAULT_CODERS, Coder, MissingCoderError, ProgramCoder, find_coder
from nmlzip.comparing.results import Comparison, Problem, Row
from nmlzip.rendering.escaping import printable

if TYPE_CHECKING:
    from nmlzip.comparing.inputs import Input

_COMPARE_EXAMPLES = """\b
Examples:
  nmlzip compare samples
  nmlzip compare calgary --coders xz,zstd,nmlzip-6,ctw:3 --html calgary.html
  nmlzip compare synthetic --coders kt:1:used,mdl --summary
  nmlzip compare data/ --coders gzip --custom lz4 'lz4 -9' 'lz4 -d'
"""
_CORPUS_EXAMPLES = """\b
Examples:
  nmlzip corpus fetch calgary canterbury
  nmlzip corpus generate sources/ --length 1K --length 1M --seed 7
"""


@click.command(epilog=_COMPARE_EXAMPLES)
@click.argument(
    "operands",
    metavar="PATH_OR_CORPUS...",
    nargs=-1,
    required=True,
    type=click.Path(readable=False),
    callback=expand_wildcards,
)
@click.option(
    "--coders",
    "names",
    metavar="A,B,...",
    default=",".join(DEFAULT_CODERS),
    help="nmlzip-1 to nmlzip-9; a model and its options, such as snml:2 or kt:1:used; lm or lm:NAME; gzip, bzip2, "
    "xz, zstd, brotli or ppmd, with a level if you like (zstd-3); bzip3; zpaq. "
    f"Default: {', '.join(DEFAULT_CODERS)}.",
)
@click.option(
    "--custom",
    nargs=3,
    multiple=True,
    metavar="NAME COMPRESS DECOMPRESS",
    help="Add your own coder: two shell commands, which read stdin or {in} and write stdout or {out}.",
)
@click.option("--json", "layout", flag_value="json", help="Print every figure as JSON.")
@click.option("--csv", "layout", flag_value="csv", help="Print the rows as CSV.")
@click.option("--markdown", "layout", flag_value="markdown", help="Print the tables as Markdown.")
@click.option("--html", type=click.Path(dir_okay=False), metavar="FILE", help="Also write a page with plots.")
@click.option("--summary", is_flag=True, help="Leave out the tables with a line for each file and coder.")
@click.option(
    "-j", "--jobs", type=click.IntRange(1), metavar="N", help="Jobs at a time. Default: 1, or as many as a cluster has."
)
@click.option(
    "--timeout",
    type=click.IntRange(1, 10**6),
    metavar="SECONDS",
    help="Give up on a coder that takes this long over a file. Default: 60, plus 30 for each MB (lm: 100 a KB).",
)
@scheduler_option
def compare(
    operands: Sequence[str],
    names: str,
    custom: Sequence[tuple[str, str, str]],
    layout: str | None,
    html: str | None,
    summary: bool,
    **running: Any,
) -> int:
    """Compare coders on files, folders and named corpora: size, speed and memory, with every round trip checked."""
    from nmlzip.comparing import inputs, output, runner

    coders, missing = _choose_coders(names, custom)
    if layout and is_stdout(html):
        raise click.UsageError(f"only one of --{layout} and --html can go to standard output")
    if html:
        check_page(html, operands)
    files, unlisted = inputs.find_inputs(operands)
    comparison = runner.new_comparison(coders, missing + unlisted)
    interruption = None
    with ExitStack() as stack:
        if files and coders:
            # Opened first, so that a bad name does not come to light only after a long run.
            page = stack.enter_context(replacing(html)) if html else None
            try:
                _run(comparison, files, coders, **running)
            except (KeyboardInterrupt, OSError) as error:  # or a lost cluster, or no room for scratch files
                if not comparison.rows:
                    raise
                comparison.interrupted, interruption = True, error
            if comparison.rows and not is_stdout(html):
                _print(comparison, layout, each_file=not summary)
            if page:
                page.write(output.to_page(comparison, each_file=not summary).encode())
    statuses = [messages.error(*problem) for problem in comparison.all_problems()]
    if interruption:
        raise interruption
    return messages.worst(statuses)


def _choose_coders(names: str, custom: Sequence[tuple[str, str, str]]) -> tuple[list[Coder], list[Problem]]:
    """The user's own coders run whether or not `--coders` names them."""
    own = {name: ProgramCoder(name, compress, decompress) for name, compress, decompress in custom}
    if len(own) < len(custom):
        raise click.BadParameter("two coders have the same name", param_hint="--custom")
    coders: list[Coder] = []
    missing = []
    for name in dict.fromkeys([*filter(None, map(str.strip, names.split(","))), *own]):
        try:
            coders.append(own.get(name) or find_coder(name))
        except MissingCoderError as error:
            missing.append(Problem(name, str(error)))
        except ValueError as error:
            raise click.UsageError(f"{name}: {error}") from None
    if not coders and not missing:
        raise click.BadParameter("name at least one coder", param_hint="--coders")
    return coders, missing


def _run(
    comparison: Comparison, files: Sequence["Input"], coders: Sequence[Coder], scheduler: str | None, **settings: Any
) -> None:
    from nmlzip.cli.ahead import compiling_threads
    from nmlzip.comparing import runner, warming
    from nmlzip.container import host

    progress = Progress(len(coders) * sum(file.size for file in files))

    def advance(row: Row) -> None:
        progress.name = row.file
        progress.advance(row.bytes)

    with ExitStack() as stack:
        if scheduler:
            from nmlzip.integrations.dask import cluster

            settings["executor"] = stack.enter_context(cluster(scheduler))
        if is_terminal(STDERR):
            stack.enter_context(showing(progress))
        if not scheduler:
            threads = compiling_threads(host.cpu_count(), host.memory_limit())
            comparison.machine["compile_seconds"] = warming.warm(coders, files, threads)
        runner.run(comparison, files, coders, on_row=advance, **settings)


def _print(comparison: Comparison, layout: str | None, each_file: bool) -> None:
    from nmlzip.comparing import output

    match layout:
        case "json":
            text = output.to_json(comparison)
        case "csv":
            text = output.to_csv(comparison)
        case "markdown":
            text = output.to_markdown(comparison, each_file)
        case _:
            text = output.to_text(comparison, each_file)
    click.echo(text.encode(sys.stdout.encoding, "backslashreplace"), nl=False)


@click.group(epilog=_CORPUS_EXAMPLES)
def corpus() -> None:
    """List, generate and download the corpora that `nmlzip compare` knows by name."""


@corpus.command("list")
def list_corpora() -> None:
    """Show each corpus, and whether it is here."""
    from nmlzip.comparing import corpora, inputs
    from nmlzip.rendering.document import Table, number
    from nmlzip.rendering.text import table_text

    lines = []
    for name, summary in corpora.summaries().items():
        sizes = [path.stat().st_size for path in inputs.present_files(name)]
        absent = "not generated" if name == corpora.SYNTHETIC else "not fetched"
        lines.append([name, number(len(sizes) or None), number(sum(sizes)) if sizes else absent, summary])
    notes = [f"Generated and fetched files are kept in {corpora.cache_folder()}"]
    click.echo(table_text(Table("", ["corpus", "files", "bytes", "what it is"], lines, notes, text_columns=(0, 3))))


@corpus.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--length", "lengths", type=SIZE, multiple=True, help="May be repeated. Default: 1K, 4K, 16K and 64K.")
@click.option("--seed", default=0, help="Another seed draws other files from the same sources.")
def generate(folder: Path | None, lengths: Sequence[int], seed: int) -> None:
    """Write files from sources of known entropy.

    They go into FOLDER, or else into the cache as the corpus `synthetic`.
    """
    from nmlzip.comparing import corpora, sources

    if not all(1 <= length <= sources.LONGEST for length in lengths):
        raise click.BadParameter(f"must be from 1 to {sources.LONGEST >> 20}M", param_hint="--length")
    folder = folder or corpora.folder(corpora.SYNTHETIC)
    count = sources.generate(folder, lengths or sources.DEFAULT_LENGTHS, seed)
    click.echo(printable(f"{count} files written to {folder}"))


@corpus.command()
@click.argument("names", metavar="[CORPUS]...", nargs=-1)
@click.option("--mirror", metavar="URL", help="Fetch URL/CORPUS/FILE instead. The hashes are checked all the same.")
def fetch(names: Sequence[str], mirror: str | None) -> None:
    """Download calgary or canterbury, by default both, into the cache."""
    from nmlzip.comparing import corpora
    from nmlzip.comparing.fetch import fetch_corpus
    from nmlzip.rendering.document import plural

    known = corpora.downloads()["corpora"]
    if unknown := [name for name in names if name not in known]:
        raise click.UsageError(f"{unknown[0]} is not among the downloads, which are {' and '.join(known)}")
    for name in names or known:
        count = fetch_corpus(name, mirror)
        click.echo(printable(f"{name}: {plural(count, 'file')} fetched; all are in {corpora.folder(name)}"))
