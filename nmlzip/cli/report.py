"""`nmlzip report`: its options, its inputs, and where each form of the report goes."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, Final

import click

from nmlzip.cli import messages
from nmlzip.cli.operands import Operand
from nmlzip.cli.options import level_options, model_options, read_reference, resource_options, stacked
from nmlzip.cli.output import replacing
from nmlzip.cli.page import check_page, is_stdout
from nmlzip.cli.progress import Progress, showing
from nmlzip.cli.streams import STDERR, STDIN, is_terminal
from nmlzip.cli.wildcards import expand_wildcards
from nmlzip.errors import NMLZipError

if TYPE_CHECKING:
    from nmlzip.reporting.result import Report

_EXAMPLES: Final = """\b
Examples:
  nmlzip report book                                the default models
  nmlzip report book -m snml --order 2 --order 3    chosen ones
  nmlzip report book --html book.html               also a page with plots
  nmlzip report --csv *.txt > lengths.csv           several files
  nmlzip report weather.csv --column sky            one column of a table
  nmlzip report book --symbols words                words as the symbols
  nmlzip report new.txt --given old.txt             what is new in a file
  nmlzip report --class 0.2,0.4,0.6,0.8 tosses      a finite class of coins
  nmlzip report -m ar song.wav                      length against order
"""

text_options: Final = stacked(
    click.option("--encoding", metavar="NAME", help="Of text that is not UTF-8 or UTF-16, such as cp1252."),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where a column leaves it in doubt."
    ),
)


@click.command(epilog=_EXAMPLES)
@click.argument("files", nargs=-1, metavar="[FILE]...", type=click.Path(readable=False), callback=expand_wildcards)
@click.option("--column", metavar="NAME", help="Read this column of a CSV or TSV file; each cell is a symbol.")
@click.option(
    "--symbols",
    type=click.Choice(["chars", "words", "lines", "tosses"]),
    help="Read text, and take these as its symbols. By default the symbols are bytes.",
)
@text_options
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
    **options: Any,
) -> int:
    """Encode each FILE, and set its real length beside the ideal one and the proven bounds. No .nml file is written.

    By default this runs snml, kt and plugin at orders 0 to 2, nml, the winner of a search over all orders, and mix.
    With --class or --grid, typed 0s and 1s are read as tosses. With --given, every length is conditional on that file,
    which is read as each FILE is. With no FILE, or with -, it reads standard input.
    Exit status: 1 if a bound fails or an input cannot be read.
    """
    page_to_stdout = is_stdout(page)
    if as_json + as_csv + page_to_stdout > 1:
        raise click.UsageError("only one of --json, --csv and --html can go to standard output")
    if not files and is_terminal(STDIN):
        raise click.UsageError("name a FILE, or pipe data in")
    files = files or ("-",)
    if page is not None:
        check_page(page, files if options["given"] is None else [*files, options["given"]])
    make = _maker(**options)
    from nmlzip.reporting import result

    reports: list[Report] = []
    with ExitStack() as stack:
        sink = page and stack.enter_context(replacing(page))  # opened first, so that a bad name costs no wait
        for made in _reports(files, partial(make, traced=page is not None), threads, memory):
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


def _maker(model: Sequence[str], order: Sequence[int], **options: Any) -> "Callable[..., Report]":
    from nmlzip.reporting.entry import check_request, make_report
    from nmlzip.reporting.inputs.reading import Reading

    reading = Reading(**{name: options.pop(name) for name in Reading._fields if name in options})
    try:
        check_request(model, order, reading, options)
    except (TypeError, ValueError) as problem:
        raise click.UsageError(str(problem)) from None
    if options["given"] is not None:
        options["given"] = read_reference(options["given"])
    return partial(make_report, models=model, orders=order, reading=reading, options=options)


def _reports(
    files: Sequence[str], make: "Callable[..., Report]", threads: int, memory: int | None
) -> "Iterator[Report]":
    """Of the inputs that can be read. The others, and any broken bound, get a line on stderr."""
    from nmlzip.api.arguments import choose_resources

    for path in files:
        name = Operand(path).name
        try:
            with open(STDIN if path == "-" else path, "rb", buffering=0, closefd=path != "-") as source:
                progress = Progress(os.fstat(source.fileno()).st_size or None)
                progress.name = name
                resources = choose_resources(threads=threads, memlimit=memory, progress=progress)
                with showing(progress) if is_terminal(STDERR) and not is_terminal(source.fileno()) else nullcontext():
                    made = make(source, name=name, resources=resources)
        except (OSError, NMLZipError) as problem:
            messages.error(name, messages.describe(problem))
            continue
        except ValueError as problem:  # the input does not suit the request
            messages.error(name, str(problem))
            continue
        for row in made.rows:
            if not row.within_bound:
                messages.error(name, f"{row.label} broke its bound: {row.guarantee}")
        yield made
