"""`nmlzip theory`: one subcommand for each experiment."""

import json
import os
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any, Final

import click
from click.core import ParameterSource

from nmlzip.cli import messages
from nmlzip.cli.operands import Operand
from nmlzip.cli.options import CLASS, PRIOR, Decorator, stacked
from nmlzip.cli.output import replacing
from nmlzip.cli.report import text_options

_LONGEST: Final = 10**15
_WIDEST: Final = 1 << 20
_MOST_TRIALS: Final = 2000
_EXAMPLES: Final = """\b
Examples:
  nmlzip theory complexity 1e6 256              log C for a megabyte
  nmlzip theory minimax --plot minimax.png      Theorem 1, with a picture
  nmlzip theory finite-class --class 0.4,0.6    two coins that look alike
  nmlzip theory selection --json
  nmlzip theory regression points.csv --x time --y height --plot fit.png
"""


class _Count(click.IntRange):
    """Also takes 1e6."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = click.FLOAT.convert(value, param, ctx)
        return super().convert(int(number) if number.is_integer() else value, param, ctx)


@click.group(epilog=_EXAMPLES)
def theory() -> None:
    """Run the results of Rissanen and Gruenwald as experiments.

    Each prints its tables, or with --json their figures. Exit status: 1 if the figures contradict a theorem.
    """


def _image_format(path: str) -> str:
    from nmlzip.rendering.drawing import IMAGE_FORMATS, require_matplotlib

    suffix = os.path.splitext(path)[1].lower().removeprefix(".")
    if suffix not in IMAGE_FORMATS:
        raise click.UsageError(f"--plot needs a name that ends in one of .{', .'.join(IMAGE_FORMATS)}")
    require_matplotlib()
    return suffix


def _load(location: str) -> Any:
    return resolve_name(f"nmlzip.reporting.experiments.{location}")


def _run(experiment: Callable[[], Any], as_json: bool, plot: str | None, arguments: dict[str, Any]) -> int:
    from nmlzip.rendering import drawing, text

    image_format = "" if plot is None else _image_format(plot)
    try:
        outcome = experiment()
    except ValueError as problem:
        if "file" in arguments:
            return messages.error(Operand(arguments["file"]).name, str(problem))
        raise click.UsageError(str(problem)) from None
    figures = {"experiment": click.get_current_context().info_name, **arguments, **outcome.to_dict()}
    click.echo(json.dumps(figures, indent=2) if as_json else text.to_text([outcome.section()]))
    if plot is not None:
        with replacing(plot) as sink:
            sink.write(drawing.to_image(outcome.plots, image_format))
    return messages.ERROR if outcome.holds is False else messages.OK


_outputs: Final = stacked(
    click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON."),
    click.option(
        "--plot", type=click.Path(dir_okay=False, readable=False), help="Also draw a .png, .svg or .pdf file."
    ),
)


def _experiment(name: str, location: str, summary: str, *parameters: Decorator) -> None:
    @theory.command(name, help=summary, short_help=summary)
    @stacked(*parameters, _outputs)
    def command(as_json: bool, plot: str | None, **arguments: Any) -> int:
        return _run(partial(_load(location), **arguments), as_json, plot, arguments)


def _setting(name: str, kind: click.ParamType, default: object, text: str) -> Decorator:
    return click.option(*name.split(), type=kind, default=default, show_default=True, help=text)


def _sampling(trials: int = 100) -> Decorator:
    return stacked(
        _setting("--trials", click.IntRange(1, _MOST_TRIALS), trials, "How many times each case is drawn."),
        _setting("--seed", click.IntRange(min=0), 0, "Of the random numbers."),
    )


_experiment(
    "complexity",
    "worst_case:complexity",
    "Exact log C for N symbols from an alphabet of M, its approximations, and each model's worst case.",
    click.argument("n", type=_Count(1, _LONGEST)),
    click.argument("m", type=_Count(2, _WIDEST)),
)
_experiment(
    "markov",
    "worst_case:markov",
    "Exact log C for binary Markov chains, beside the fNML penalties of single inputs.",
    _setting("--length", _Count(1, 1 << 16), 4096, "In bits."),
)
_experiment(
    "minimax",
    "worst_case:minimax",
    "Theorem 1: each code's regret on every short sequence of bits, checked on the real coders.",
    _setting("--length", click.IntRange(1, 20), 8, "Of the sequences, in bits."),
)
_experiment(
    "redundancy", "redundancy:redundancy", "NML's mean excess over the true source, which is k/2 nats below ln C."
)
_experiment("richer-class", "redundancy:richer_class", "A code for a richer class beats log C on average.")
_experiment(
    "finite-class",
    "classes:finite_class",
    "Two-part, Bayes and NML codes for a few coins, and the confusion identity.",
    _setting("--class members", CLASS, "0.2,0.4,0.6,0.8", "Each coin's probability of a 1."),
    click.option("--prior", type=PRIOR, help="A weight for each coin; equal by default."),
)
_experiment("fisher", "classes:fisher", "KL divergence against Fisher information, and the uniform and Fisher grids.")
_experiment(
    "distinguishable",
    "geometry:distinguishable",
    "Fisher information for several parameters: C counts the sources that can be told apart.",
)
_experiment(
    "normal",
    "geometry:normal",
    "The normal location family, whose C is finite only if the mean is confined.",
    _setting("--width", click.FLOAT, 3, "Of the range of means, in standard deviations."),
)
_experiment("prior", "theorems:prior", "Theorem 2: NML as a mixture under the canonical prior.")
_experiment(
    "lower-bound",
    "theorems:lower_bound",
    "Theorem 3: no code beats log C by much on more than a few sources.",
    _setting("--epsilon", click.FLOAT, 0.5, "The share of log C to save, between 0 and 1."),
)
_experiment(
    "selection",
    "choosing:selection",
    "The second-level NML, and how often MDL finds a source's true order.",
    _sampling(),
)
_experiment(
    "denoising",
    "denoising:denoising",
    "MDL denoising beside scikit-image's wavelet thresholds, on four test signals.",
    _setting("--points", click.IntRange(256, 1 << 16), 2048, "In each signal."),
    _setting("--ratio", click.FLOAT, 7, "The signal's standard deviation over the noise's."),
    _sampling(20),
)

_REGRESSION: Final = (
    "MDL chooses a polynomial's degree, or a subset of columns, for your own points or for a demonstration."
)
_DEMONSTRATION_OPTIONS: Final = ("degree", "points", "trials", "seed")


@theory.command(short_help=_REGRESSION)
@click.argument("file", required=False, type=click.Path(readable=False, allow_dash=True))
@click.option("--x", metavar="NAME", multiple=True, help="The column of FILE that y depends on. May be repeated.")
@click.option("--y", metavar="NAME", help="The column of FILE to explain.")
@text_options
@_setting("--max-degree", click.IntRange(0, 30), 10, "The highest degree tried.")
@_setting("--degree", click.IntRange(0, 8), 3, "Without FILE: of the true polynomial.")
@_setting("--points", click.IntRange(15, 100_000), 100, "Without FILE: in the worked example.")
@_sampling()
@_outputs
def regression(as_json: bool, plot: str | None, max_degree: int, **given: Any) -> int:
    """MDL chooses a polynomial's degree, or a subset of columns, by Rissanen's criterion.

    FILE is a CSV or TSV table. With one --x, this fits polynomials in that column. With several, it picks the columns
    that belong in a linear model. Without FILE, it shows how often MDL finds the degree of a known polynomial.
    """
    context = click.get_current_context()
    made_up = {name: given.pop(name) for name in _DEMONSTRATION_OPTIONS}
    if given["file"] is None:
        if any(given.values()):
            raise click.UsageError("name the FILE that holds the columns, or - for standard input")
        arguments = made_up | {"max_degree": max_degree}
        return _run(partial(_load("fitting:demonstration"), **arguments), as_json, plot, arguments)
    if stray := [name for name in made_up if context.get_parameter_source(name) is not ParameterSource.DEFAULT]:
        raise click.UsageError(f"--{stray[0]} is for the demonstration, which takes no FILE")
    if not given["x"] or given["y"] is None:
        raise click.UsageError("name the columns of FILE, as in --x time --y height")
    arguments = {name: given[name] for name in ("file", "x", "y")}
    return _run(partial(_fit_table, max_degree=max_degree, **given), as_json, plot, arguments)


def _fit_table(
    file: str, x: tuple[str, ...], y: str, encoding: str | None, decimal: str | None, max_degree: int
) -> Any:
    from nmlzip.reporting.inputs.tables import read_columns

    with click.open_file(file, "rb") as source:
        *columns, target = read_columns(source.read(), [*x, y], encoding, decimal)
    if target.name in (column.name for column in columns):
        raise ValueError(f"column {target.name!r} is both --x and --y, and would explain itself")
    return _load("fitting:on_table")(dict(column.numbers() for column in columns), *target.numbers(), max_degree)
