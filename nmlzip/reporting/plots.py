"""A report's plots. They need rows that were traced."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, cycle
from typing import TYPE_CHECKING, Final

import numpy as np

from nmlzip.rendering.document import Excerpt, Plot, number, signed
from nmlzip.rendering.drawing import COLOURS, GREY, INK, label_axes, whole_ticks
from nmlzip.reporting import findings
from nmlzip.reporting.rows import Checkpoint, Row, Trace

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FIT, _REGRET, _OVERHEAD = COLOURS[:3]
_MOST_PROFILES: Final = 4
_MOST_NAMED_ORDERS: Final = 6
_ROW_INCHES: Final = 0.24


def plots(rows: Sequence[Row]) -> Iterator[Plot | Excerpt]:
    if any(row.trace for row in rows):
        yield from _order_plots(rows)
        yield from _budget_plots(rows)
        yield from _regret_plots(rows)
        yield from _cost_plots(rows)


def _trace(row: Row) -> Trace:
    return row.trace or Trace()


def _order_plots(rows: Sequence[Row]) -> Iterator[Plot]:
    if ranking := findings.best_at_each_order(rows):
        caption = "The best code at each order. Its complexity is the regret that it pays to learn its fit."
        yield Plot("Code length against order", caption, partial(_draw_orders, ranking))
    if row := findings.signal_row(rows):
        caption = "The length of the samples' density at each autoregressive order. Neither curve is a bound."
        yield Plot("Autoregression: length against order", caption, partial(_draw_signal_orders, row))


def _draw_orders(ranking: Sequence[findings.Score], axes: "Axes") -> None:
    scores = sorted(ranking, key=lambda score: score.order)
    places, fits = range(len(scores)), [score.fit_bits for score in scores]
    axes.bar(places, fits, 0.6, color=_FIT, label="fit")
    bars = axes.bar(
        places, [each.bits - each.fit_bits for each in scores], 0.6, fits, color=_REGRET, label="complexity"
    )
    axes.bar_label(bars, ["MDL's choice\n▼" * (score is ranking[0]) for score in scores], weight="bold", padding=2)
    label_axes(axes, "order", "bits")
    names = [f"\n{score.label.partition(':')[0]}" * (len(scores) <= _MOST_NAMED_ORDERS) for score in scores]
    axes.set_xticks(places, [f"{score.order}{name}" for score, name in zip(scores, names, strict=True)])
    axes.set(xlim=(-0.8, len(scores) - 0.2), ylim=(0, 1.22 * max(1.0, ranking[-1].bits)))
    axes.grid(False, axis="x")


def _draw_signal_orders(row: Row, axes: "Axes") -> None:
    samples, densities = row.details["samples"], row.details["density_bits_by_order"]
    order, bits = findings.ranked(densities)[0]
    axes.plot(np.divide(densities, samples), ".-", label="density")
    axes.plot(np.array(row.details["reference_bits_by_order"], float) / samples, ":", label="Gaussian reference")
    axes.plot(order, bits / samples, "v", color=INK, markersize=9, label=f"MDL's choice: {order}")
    label_axes(axes, "order", "bits a sample")
    whole_ticks(axes.xaxis)


def _budget_plots(rows: Sequence[Row]) -> Iterator[Plot]:
    row = findings.budgeted(rows)
    start = "ideal length" if row.ml_bits is None else "best fit"
    start_bits = row.ideal_bits if row.ml_bits is None else row.ml_bits
    caption = f"From the {start}, {number(start_bits)} bits, to the file's {number(8 * row.file_bytes)}."
    yield Plot(
        f"The bit budget of {row.label}", caption, partial(_draw_budget, row, f"{start} of {number(start_bits)}")
    )
    if len(rows) > 1:
        caption = "Overhead is quantisation, the range coder and framing."
        caption += " A grey bar has no class of sources to fit." * any(row.ml_bits is None for row in rows)
        yield Plot("Every model's file", caption, partial(_draw_sizes, rows), max(3.7, 1 + _ROW_INCHES * len(rows)))


def _draw_budget(row: Row, start: str, axes: "Axes") -> None:
    steps = findings.budget(row)
    *starts, total = accumulate(steps.values(), initial=0.0)
    colours = [_REGRET if name == "regret" else _OVERHEAD for name in steps]
    sizes = [*steps.values(), total]
    bars = axes.bar(range(len(sizes)), sizes, 0.6, [*starts, 0], color=[*colours, INK])
    for bar in bars:
        bar.set(edgecolor=bar.get_facecolor())  # or the smallest steps would not show
    axes.bar_label(bars, list(map(signed, sizes)), padding=3)
    label_axes(axes, "", f"bits above the\n{start}")
    axes.set_xticks(range(len(sizes)), [name.replace(" ", "\n") for name in (*steps, "total")], fontsize="small")
    axes.use_sticky_edges = False
    axes.margins(y=0.1)
    axes.grid(False, axis="x")


def _draw_sizes(rows: Sequence[Row], axes: "Axes") -> None:
    rows = findings.by_size(rows)[::-1]
    places, explained = range(len(rows)), findings.with_class(rows)
    sizes = np.array([row.file_bytes for row in rows])
    ideals = np.minimum([row.ideal_bits / 8 for row in rows], sizes)  # quantisation can save more than framing costs
    fits = np.minimum([(row.ml_bits or 0.0) / 8 if row in explained else np.inf for row in rows], ideals)
    axes.barh(places, fits, color=GREY)
    axes.barh(places, fits * [row in explained for row in rows], color=_FIT, label="fit")
    axes.barh(places, ideals - fits, left=fits, color=_REGRET, label="regret")
    bars = axes.barh(places, sizes - ideals, left=ideals, color=_OVERHEAD, label="overhead")
    axes.bar_label(bars, [number(row.file_bytes) for row in rows], padding=4, fontsize="small")
    label_axes(axes, "bytes", "")
    axes.set_yticks(places, [row.label for row in rows])
    axes.set_xlim(0, 1.22 * rows[0].file_bytes)
    axes.grid(False, axis="y")


def _regret_plots(rows: Sequence[Row]) -> Iterator[Plot]:
    followed = [row for row in rows if _trace(row).checkpoints]
    colours = dict(zip(dict.fromkeys(row.model for row in followed), cycle(COLOURS)))
    panels: dict[str, list[Row]] = {}
    for row in followed:
        is_plain = row.minimax_bits is not None and row.order is not None and "candidates" not in row.details
        panels.setdefault(f"at order {row.order}" if is_plain else f"of {row.label}", []).append(row)
    caption = "Each point is the regret had the input ended there. No solid line passes the dashed one of its colour."
    for title, panel in panels.items():
        restarts = " Every new block pays to learn again." * any(row.blocks > 1 for row in panel)
        yield Plot(f"Cumulative regret {title}", caption + restarts, partial(_draw_regret, panel, colours))


def _draw_regret(rows: Sequence[Row], colours: dict[str, str], axes: "Axes") -> None:
    curves = [Checkpoint(*np.array(_trace(row).checkpoints, float).T) for row in rows]
    for row, curve in zip(rows, curves, strict=True):
        axes.plot(
            curve.position, curve.regret_bits, color=colours[row.model], label=row.model, marker=".", markevery=[-1]
        )
        axes.plot(curve.position, np.asarray(curve.bound_bits), "--", color=colours[row.model], linewidth=1.1)
    axes.plot([], [], "--", color=GREY, linewidth=1.1, label="bound")
    classes = [row.minimax_bits for row in rows]  # another class, or other blocks, has another log C
    for place, (row, curve) in enumerate(zip(rows, curves, strict=True)):
        if row.minimax_bits is not None and classes.index(row.minimax_bits) == place:
            colour, label = (colours[row.model], f"log C of {row.model}") if place else (INK, "log C")
            axes.plot(curve.position, np.asarray(curve.minimax_bits), ":", color=colour, label=label)
    label_axes(axes, "position, bytes", "regret, bits", log_x=True)


def _cost_plots(rows: Sequence[Row]) -> Iterator[Plot | Excerpt]:
    best_by_order = {row.order: row for row in reversed(findings.by_size(rows))}
    shown = findings.by_size(best_by_order.values())[:_MOST_PROFILES]
    best = shown[0]
    caption = "The ideal length of each stretch. It falls as a model learns, and jumps where the content changes."
    yield Plot("Bits per byte along the file", caption, partial(_draw_costs, shown))
    if characters := _trace(best).excerpt:
        caption = "The darker a character, the more it surprised the model. Point at one for its cost."
        yield Excerpt(f"What each byte cost {best.label}", caption, characters)


def _draw_costs(rows: Sequence[Row], axes: "Axes") -> None:
    for row, colour in zip(rows, COLOURS, strict=False):
        spent = np.array(_trace(row).spent)
        # The last stretch may be only a few bytes, so it joins the one before.
        positions, bits = (np.delete(spent, -2, axis=0) if len(spent) > 2 else spent).T
        axes.stairs(np.diff(bits) / np.diff(positions), positions, baseline=None, color=colour, label=row.label, lw=1.3)
    label_axes(axes, "position, bytes", "bits a byte")
    axes.set_ylim(bottom=0)
