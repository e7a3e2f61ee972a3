"""Turn plots into pictures, in one style. matplotlib is an extra, and is loaded only here."""

import io
import math
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import cycle
from typing import TYPE_CHECKING, Any, Final

from nmlzip.models.options import DEFAULT_MODEL
from nmlzip.rendering.document import Plot
from nmlzip.rendering.escaping import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

IMAGE_FORMATS: Final = ("png", "svg", "pdf")
# A model has the same colour in every plot. The commonest have Okabe and Ito's hues, which colour-blind readers can
# tell apart.
MODEL_COLOURS: Final = {
    "snml": "#0072b2",
    "kt": "#e69f00",
    "plugin": "#009e73",
    "nml": "#cc79a7",
    "mix": "#d55e00",
    "laplace": "#56b4e9",
    "mdl": "#5d3a9b",
    "two-part": "#8c8c00",
    "bayes": "#882255",
    "ctw": "#0b5345",
    "ar": "#8c564b",
    "own": "#e7298a",
    "lm": "#1a1a6e",
}
COLOURS: Final = ("#34495e", "#c9a27e", "#7fb3a8", "#a3302a", "#a99bd1", "#5b7f2b")  # for all that is no model
INK: Final = "#1f2933"
GREY: Final = "#9aa5b1"

_WIDTH: Final = 5.4  # inches: fills a phone with legible labels, and half of a desktop page
_STYLE: Final[dict[Any, Any]] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.prop_cycle": f"cycler(color={[colour[1:] for colour in COLOURS]})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.unicode_minus": False,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 10.5,
    "grid.color": "#e8ebef",
    "legend.columnspacing": 1.2,
    "legend.frameon": False,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "lines.linewidth": 1.8,
    "lines.markersize": 4.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "nmlzip",
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a file's name is text
    "xtick.color": "#52606d",
    "ytick.color": "#52606d",
}
_LEGEND_CHARACTERS: Final = 66  # that fit across a plot
_LEGEND_HANDLE: Final = 5
_MARKERS: Final = "os^DvPX*"


def require_matplotlib() -> None:
    """Call before a long job that ends in plots."""
    if find_spec("matplotlib") is None:
        raise ImportError("plots need matplotlib; install it with: pip install matplotlib")


def to_image(plots: Sequence[Plot], image_format: str, *, titled: bool = True) -> bytes:
    """The plots in rows of two, as one of `IMAGE_FORMATS`."""
    require_matplotlib()
    from matplotlib import style
    from matplotlib.figure import Figure

    columns = min(len(plots), 2)
    rows = math.ceil(len(plots) / columns)
    output = io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a browser has fonts that matplotlib lacks
        figure = Figure((_WIDTH * columns, max(plot.height for plot in plots) * rows), layout="constrained")
        panels = figure.subfigures(rows, columns, squeeze=False, wspace=0.04, hspace=0.04)
        for plot, panel in zip(plots, panels.flat, strict=False):
            axes = panel.add_subplot()
            plot.draw(axes)
            axes.set_title(printable(plot.title) if titled else "")
            if labels := axes.get_legend_handles_labels()[1]:
                per_row = _LEGEND_CHARACTERS // (max(map(len, labels)) + _LEGEND_HANDLE)
                panel.legend(loc="outside lower center", ncols=max(per_row, 1))
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"]) if image_format == "svg" else None
        figure.savefig(output, format=image_format, dpi=130, metadata=no_metadata)
    return output.getvalue()


def inline_svg(plot: Plot) -> str:
    """An element for an HTML page, which takes its size from its parent."""
    document = to_image([plot], "svg", titled=False).decode()
    return re.sub(r'\A.*?<svg [^>]*(viewBox="[^"]*")[^>]*>', r"<svg \1>", document, flags=re.DOTALL)


def line_styles(names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each name, such as `kt:2`, `nmlzip-9` or `xz`. No two names get the same pair."""
    others, uses, styles = cycle(COLOURS), Counter[str](), {}
    for name in dict.fromkeys(names):
        model = DEFAULT_MODEL if name.startswith("nmlzip") else name.partition(":")[0]
        colour = MODEL_COLOURS.get(model) or next(others)
        styles[name] = {"color": colour, "marker": _MARKERS[uses[colour] % len(_MARKERS)]}
        uses[colour] += 1
    return styles


def short_numbers(axis: "Axis") -> None:
    """Label ticks as 20k or 3M. Also needed on any logarithmic axis, whose usual labels are typeset as maths."""
    from matplotlib.ticker import EngFormatter, NullFormatter

    large = EngFormatter(sep="")
    axis.set_major_formatter(lambda value, _: large(value) if abs(value) >= 1 else f"{value:g}")
    axis.set_minor_formatter(NullFormatter())


def whole_ticks(axis: "Axis") -> None:
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))


def label_axes(axes: "Axes", x: str, y: str, *, log_x: bool = False, log_y: bool = False) -> None:
    axes.set(xlabel=x, ylabel=y, xscale="log" if log_x else "linear", yscale="log" if log_y else "linear")
    short_numbers(axes.xaxis)
    short_numbers(axes.yaxis)
