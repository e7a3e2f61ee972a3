"""`nmlzip theory`: one subcommand for each experiment."""

import json
import os
from pkgutil import resolve_name
from typing import Any, Final

import click

from nmlzip.cli import messages
from nmlzip.cli.options import CLASS, Decorator, stacked
from nmlzip.cli.output import replacing

_LONGEST: Final = 10**15
_WIDEST: Final = 1 << 20
_MOST_TRIALS: Final = 2000
_EXAMPLES: Final = """\b
Examples:
  nmlzip theory complexity 1e6 256              log C for a megabyte
  nmlzip theory minimax --plot minimax.png      Theorem 1, with a picture
  nmlzip theory finite-class --class 0.4,0.6    two coins that look alike
  nmlzip theory selection --json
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


def _run(location: str, as_json: bool, plot: str | None, arguments: dict[str, Any]) -> int:
    from nmlzip.rendering import drawing, text

    image_format = "" if plot is None else _image_format(plot)
    try:
        outcome = resolve_name(f"nmlzip.reporting.experiments.{location}")(**arguments)
    except ValueError as problem:
        raise click.UsageError(str(problem)) from None
    figures = {"experiment": click.get_current_context().info_name, **arguments, **outcome.to_dict()}
    click.echo(json.dumps(figures, indent=2) if as_json else text.to_text([outcome.section()]))
    if plot is not None:
        with replacing(plot) as sink:
            sink.write(drawing.to_image(outcome.plots, image_format))
    return messages.ERROR if outcome.holds is False else messages.OK


def _experiment(name: str, location: str, summary: str, *parameters: Decorator) -> None:
    @theory.command(name, help=summary, short_help=summary)
    @stacked(*parameters)
    @click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
    @click.option(
        "--plot", type=click.Path(dir_okay=False, readable=False), help="Also draw a .png, .svg or .pdf file."
    )
    def command(as_json: bool, plot: str | None, **arguments: Any) -> int:
        return _run(location, as_json, plot, arguments)


def _setting(name: str, kind: click.ParamType, default: object, text: str) -> Decorator:
    return click.option(*name.split(), type=kind, default=default, show_default=True, help=text)


_sampling: Final = stacked(
    _setting("--trials", click.IntRange(1, _MOST_TRIALS), 100, "Sources to draw at each length."),
    _setting("--seed", click.IntRange(min=0), 0, "Of the random numbers."),
)

_experiment(
    "complexity",
    "worst_case:complexity",
    "Exact log C for N symbols from an alphabet of M, its approximations, and each model's worst case.",
    click.argument("n", type=_Count(1, _LONGEST)),
    click.argument("m", type=_Count(2, _WIDEST)),
)
_experiment("minimax", "worst_case:minimax", "Theorem 1: every sequence of 8 bits through the real coders.")
_experiment(
    "finite-class",
    "classes:finite_class",
    "Two-part, Bayes and NML codes for a few coins, and the confusion identity.",
    _setting("--class members", CLASS, "0.2,0.4,0.6,0.8", "Each coin's probability of a 1."),
)
_experiment("fisher", "classes:fisher", "KL divergence against Fisher information, and the uniform and Fisher grids.")
_experiment("prior", "theorems:prior", "Theorem 2: NML as a mixture under the canonical prior.")
_experiment(
    "lower-bound",
    "theorems:lower_bound",
    "Theorem 3: no code beats log C by much on more than a few sources.",
    _setting("--epsilon", click.FLOAT, 0.5, "The share of log C to save, between 0 and 1."),
)
_experiment(
    "selection", "choosing:selection", "The second-level NML, and how often MDL finds a source's true order.", _sampling
)
_experiment(
    "regression",
    "choosing:regression",
    "MDL chooses the degree of a polynomial that is seen through noise.",
    _setting("--degree", click.IntRange(0, 8), 3, "Of the true polynomial."),
    _setting("--points", click.IntRange(15, 100_000), 100, "In the worked example."),
    _sampling,
)
