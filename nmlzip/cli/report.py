"""`nmlzip report`: its options, its inputs, and where each form of the report goes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from typing import TYPE_CHECKING, Any, Final

import click

from nmlzip.cli import messages
from nmlzip.cli.operands import Operand
from nmlzip.cli.options import level_options, model_options, resource_options
from nmlzip.cli.output import replacing
from nmlzip.cli.page import check_page, is_stdout
from nmlzip.cli.progress import Progress, showing
from nmlzip.cli.streams import STDERR, STDIN
from nmlzip.errors import NMLZipError

if TYPE_CHECKING:
    from nmlzip.models.options import Options
    from nmlzip.reporting.result import Report

_EXAMPLES: Final = """\b
Examples:
  nmlzip report book                                the default models
  nmlzip report book -m snml --order 2 --order 3    chosen ones
  nmlzip report book --html book.html               also a page with plots
  nmlzip report --csv *.txt > lengths.csv           several files
  nmlzip report --class 0.2,0.4,0.6,0.8 tosses      a finite class of coins
  nmlzip report -m ar song.wav                      length against order
"""


@click.command(epilog=_EXAMPLES)
@click.argument("files", nargs=-1, metavar="[FILE]...", type=click.Path(readable=False))
@model_options(several=True)
@level_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON: an object, or for several files a list of them.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, a line for each file and code.")
@click.option("--html", "page", type=click.Path(dir_okay=False, readable=False), help="Also write a page with plots.")
@resource_options
def report(
    files: tuple[str, ...],
    as_json: bool,
    as_csv: bool,
    page: str | None,
    threads: int,
    memory: int | None,
    **given: Any,
) -> int:
    """Encode each FILE, and set its real length beside the ideal one and the proven bounds. No .nml file is written.

    By default this runs snml, kt and plugin at orders 0 to 2, nml and mix. With no FILE, or with -, it reads standard
    input. Exit status: 1 if a bound fails or an input cannot be read.
    """
    page_to_stdout = is_stdout(page)
    if as_json + as_csv + page_to_stdout > 1:
        raise click.UsageError("only one of --json, --csv and --html can go to standard output")
    if not files and os.isatty(STDIN):
        raise click.UsageError("name a FILE, or pipe data in")
    files = files or ("-",)
    runs = _runs(**given)
    if page is not None:
        check_page(page, files)
    from nmlzip.reporting import result

    reports: list[Report] = []
    with ExitStack() as stack:
        sink = page and stack.enter_context(replacing(page))  # opened first, so that a bad name costs no wait
        for made in _reports(files, runs, threads, memory, traced=page is not None):
            if not (as_json or as_csv or page_to_stdout):
                click.echo("\n" * 2 * bool(reports) + str(made))
            reports.append(made)
        if not reports:
            raise click.exceptions.Exit(messages.ERROR)  # leaves any earlier page as it was
        if sink:
            sink.write(result.to_html(reports).encode())
    if as_json or as_csv:
        click.echo(result.to_json(reports, listed=len(files) > 1) if as_json else result.to_csv(reports), nl=as_json)
    is_sound = len(reports) == len(files) and all(made.within_bound for made in reports)
    return messages.OK if is_sound else messages.ERROR


def _runs(model: Sequence[str], order: Sequence[int], **given: Any) -> "list[Options]":
    from nmlzip.reporting.plan import plan

    try:
        return plan(model, order, **given)
    except (TypeError, ValueError) as problem:
        raise click.UsageError(str(problem)) from None


def _reports(
    files: Sequence[str], runs: "Sequence[Options]", threads: int, memory: int | None, traced: bool
) -> "Iterator[Report]":
    """Of the inputs that can be read. The others, and any broken bound, get a line on stderr."""
    from nmlzip.api.arguments import choose_resources
    from nmlzip.api.transport import read_pieces
    from nmlzip.reporting.measure import measure

    for path in files:
        name = Operand(path).name
        try:
            with open(STDIN if path == "-" else path, "rb", buffering=0, closefd=path != "-") as source:
                progress = Progress(os.fstat(source.fileno()).st_size or None)
                progress.name = name
                resources = choose_resources(threads=threads, memlimit=memory, progress=progress)
                with showing(progress) if os.isatty(STDERR) and not source.isatty() else nullcontext():
                    made = measure(read_pieces(source), runs, name, resources, traced=traced)
        except (OSError, NMLZipError) as problem:
            messages.error(name, messages.describe(problem))
            continue
        for row in made.rows:
            if not row.within_bound:
                messages.error(name, f"{row.label} broke its bound: {row.guarantee}")
        yield made
