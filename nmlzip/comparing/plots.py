"""The pictures of a comparison."""

from collections.abc import Sequence
from math import log
from typing import TYPE_CHECKING, Any, Final

import numpy as np

from nmlzip.comparing.growth import Growth
from nmlzip.comparing.results import Row, Total, grouped
from nmlzip.rendering.document import Plot
from nmlzip.rendering.drawing import COLOURS, GREY, INK, label_axes, line_styles
from nmlzip.rendering.escaping import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.text import Annotation

MOST_FILES: Final = 50  # lines of a heat map
LONGEST_LABEL: Final = 22
PALEST_RATIO: Final = 2.0  # to the smallest result on the same file
LABEL_PLACES: Final = [(side * 6, rise) for rise in (3, -10, 12, -19) for side in (1, -1)]  # in points


def frontier_plot(totals: Sequence[Total]) -> Plot:
    points = {
        total: (total.compress_bytes_per_second / 1e6, total.total_bits_per_byte)
        for total in totals
        if total.compress_bytes_per_second and total.total_bits_per_byte and not total.failures
    }

    def draw(axes: "Axes") -> None:
        frontier = sorted(point for total, point in points.items() if total.unbeaten)
        axes.plot(*zip(*frontier, strict=True), "o-", markersize=7, linewidth=1, color=COLOURS[0], label="unbeaten")
        if beaten := [point for total, point in points.items() if not total.unbeaten]:
            axes.plot(*zip(*beaten, strict=True), "s", markersize=6, color=GREY, label="beaten on both")
        label_axes(axes, "compression speed, MB/s", "bits per byte", log_x=True)
        _add_ticks(axes.xaxis)
        axes.margins(0.17, 0.12)
        _label_points(axes, {total.coder: point for total, point in points.items()})

    return Plot("Size against speed", "Over all the files. Lower is smaller, and further right is faster.", draw, 4.4)


def _add_ticks(axis: "Axis") -> None:
    """A short logarithmic axis has too few powers of ten to be read."""
    from matplotlib.ticker import LogLocator

    least, most = axis.get_view_interval()
    if most < 300 * least:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))


def _label_points(axes: "Axes", points: dict[str, tuple[float, float]]) -> None:
    """Give each label the place around its point where it covers the fewest points and earlier labels."""
    from matplotlib.transforms import Bbox

    def put(label: "Annotation", place: tuple[int, int]) -> Bbox:
        label.set(position=place, horizontalalignment="left" if place[0] > 0 else "right")
        return label.get_window_extent()

    axes.autoscale_view()
    taken = [Bbox([centre, centre]).padded(4) for centre in axes.transData.transform(list(points.values()))]
    for name, point in points.items():
        label = axes.annotate(_label(name), point, (0, 0), textcoords="offset points", fontsize=9)
        taken.append(put(label, min(LABEL_PLACES, key=lambda place: put(label, place).count_overlaps(taken))))


def heat_map(rows: Sequence[Row]) -> Plot:
    coders = list(grouped(rows, lambda row: row.coder))
    files = list(grouped((row for row in rows if row.bits_per_byte), lambda row: row.file).values())
    shown = sorted(sorted(files, key=lambda own: -own[0].bytes)[:MOST_FILES], key=files.index)
    rates = np.full((len(shown), len(coders)), np.nan)
    for line, own in enumerate(shown):
        for row in own:
            rates[line, coders.index(row.coder)] = row.bits_per_byte
    closeness = 1 - np.log(rates / np.nanmin(rates, axis=1, keepdims=True)) / log(PALEST_RATIO)

    def draw(axes: "Axes") -> None:
        axes.grid(False)
        axes.pcolormesh(closeness, cmap="Blues", vmin=0, vmax=1.1, edgecolors="white")
        for (line, column), rate in np.ndenumerate(rates):
            colour = "white" if closeness[line, column] > 0.68 else INK
            text = "-" if np.isnan(rate) else f"{rate:.2f}" if rate < 10 else f"{rate:.0f}"
            size = min(9, 95 / len(coders))
            axes.text(column + 0.5, line + 0.5, text, ha="center", va="center", fontsize=size, color=colour)
        axes.set_xticks(
            np.arange(len(coders)) + 0.5, map(_label, coders), rotation=45, ha="left", rotation_mode="anchor"
        )
        axes.set_yticks(np.arange(len(shown)) + 0.5, [_label(own[0].short_name) for own in shown])
        axes.tick_params(length=0, labelsize=9, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)
        axes.invert_yaxis()

    caption = "Darkest is the smallest result on that file; palest is twice that size or more."
    if len(shown) < len(files):
        caption += f" These are the {len(shown)} largest of {len(files):,} files."
    return Plot("Bits per byte, file by coder", caption, draw, 1.2 + 0.23 * len(shown))


def growth_plot(growth: Growth) -> Plot:
    def draw(axes: "Axes") -> None:
        styles = line_styles([curve.coder for curve in growth.curves])
        for curve in growth.curves:
            style: dict[str, Any] = (
                {"linestyle": ":", "marker": ""} if curve.is_ideal else {"label": _label(curve.coder)}
            )
            axes.plot(*zip(*sorted(curve.bits.items()), strict=True), **styles[curve.coder] | style)
        reference = growth.reference
        axes.plot(list(reference.bits), list(reference.bits.values()), "--", color=INK, label=reference.label)
        label_axes(axes, "length n, bytes", "redundancy, bits", log_x=True, log_y=True)
        _add_ticks(axes.xaxis)
        _add_ticks(axes.yaxis)

    caption = "Solid lines are real files, dotted ones a model's ideal length. Negative values fall off the scale."
    return Plot(f"Redundancy on {growth.truth.source}", caption, draw, 4.4)


def _label(name: str) -> str:
    text = printable(name)
    return text if len(text) <= LONGEST_LABEL else f"...{text[3 - LONGEST_LABEL :]}"
