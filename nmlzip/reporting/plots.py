"""A report's plots. They need rows that were traced."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Final

import numpy as np

from nmlzip.rendering.document import Excerpt, Plot, number, plural, signed
from nmlzip.rendering.drawing import COLOURS, GREY, INK, MODEL_COLOURS, label_axes, whole_ticks
from nmlzip.reporting import findings
from nmlzip.reporting.rows import Checkpoint, Row, Subject, Trace

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FIT, _REGRET, _OVERHEAD = COLOURS[:3]
_MOST_PROFILES: Final = 4
_MOST_NAMED_ORDERS: Final = 6
_ROW_INCHES: Final = 0.24
_LEAST_ORDERS: Final = 9
_ORDERS_PAST_THE_BEST: Final = 4
_MOST_ORDER_TICKS: Final = 16
_HEADROOM: Final = 1.25  # a bound that lies further above the regrets runs off the top
_PROFILE_LINES: Final = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)))


def plots(rows: Sequence[Row], subject: Subject) -> Iterator[Plot | Excerpt]:
    if any(row.trace for row in rows):
        yield from _order_plots(rows)
        yield from _budget_plots(rows, subject)
        yield from _regret_plots(rows, subject)
        yield from _cost_plots(rows, subject)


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
    scores = scores[: max(_LEAST_ORDERS, scores.index(ranking[0]) + 1 + _ORDERS_PAST_THE_BEST)]
    places, fits = range(len(scores)), [score.fit_bits for score in scores]
    axes.bar(places, fits, 0.6, color=_FIT, label="fit")
    bars = axes.bar(
        places, [each.bits - each.fit_bits for each in scores], 0.6, fits, color=_REGRET, label="complexity"
    )
    axes.bar_label(bars, ["MDL's choice\n▼" * (score is ranking[0]) for score in scores], weight="bold", padding=2)
    label_axes(axes, "order", "bits")
    names = [f"\n{score.label.partition(':')[0]}" * (len(scores) <= _MOST_NAMED_ORDERS) for score in scores]
    ticks = [f"{score.order}{name}" for score, name in zip(scores, names, strict=True)]
    every = 1 + len(ticks) // _MOST_ORDER_TICKS
    axes.set_xticks(places[::every], ticks[::every])
    axes.set(xlim=(-0.8, len(scores) - 0.2), ylim=(0, 1.22 * max(1.0, *(score.bits for score in scores))))
    axes.grid(False, axis="x")


def _draw_signal_orders(row: Row, axes: "Axes") -> None:
    samples, densities = row.details["samples"], row.details["density_bits_by_order"]
    order, bits = findings.ranked(densities)[0]
    axes.plot(np.divide(densities, samples), ".-", color=MODEL_COLOURS[row.model], label="density")
    axes.plot(
        np.array(row.details["reference_bits_by_order"], float) / samples, ":", color=GREY, label="Gaussian reference"
    )
    axes.plot(order, bits / samples, "v", color=INK, markersize=9, label=f"MDL's choice: {order}")
    label_axes(axes, "order", "bits a sample")
    whole_ticks(axes.xaxis)


def _budget_plots(rows: Sequence[Row], subject: Subject) -> Iterator[Plot]:
    for row in findings.budgeted(rows, subject):
        start = "Markov fit" if "reference_order" in row.details else "best fit"
        start, bits = ("ideal length", row.ideal_bits) if row.ml_bits is None else (start, row.ml_bits)
        caption = f"From the {start}, {number(bits)} bits, to the file's {number(8 * (row.file_bytes or 0))}."
        yield Plot(f"The bit budget of {row.label}", caption, partial(_draw_budget, row, f"{start} of {number(bits)}"))
    if len(files := findings.by_size(rows)) > 1:
        caption = "Overhead is quantisation, the range coder and framing."
        caption += " A grey bar has no fit, or beats it." * (not all(map(_has_regret, files)))
        yield Plot("Every model's file", caption, partial(_draw_sizes, files), max(3.7, 1 + _ROW_INCHES * len(files)))


def _has_regret(row: Row) -> bool:
    return row.regret_bits is not None and row.regret_bits >= -1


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
    rows = rows[::-1]
    places, explained = range(len(rows)), list(filter(_has_regret, rows))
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
    axes.set_xlim(0, 1.22 * sizes[0])
    axes.grid(False, axis="y")


def _regret_plots(rows: Sequence[Row], subject: Subject) -> Iterator[Plot]:
    panels: dict[str, list[Row]] = {}
    for row in (row for row in rows if _trace(row).checkpoints):
        is_plain = row.minimax_bits is not None and row.order is not None and "candidates" not in row.details
        panels.setdefault(f"at order {row.order}" if is_plain else f"of {row.label}", []).append(row)
    caption = (
        "Each point is the regret had the input ended there. No solid line passes the dashed one of its colour, "
        "which may run off the top."
    )
    for title, panel in panels.items():
        restarts = " Every new block pays to learn again." * any(row.blocks > 1 for row in panel)
        yield Plot(f"Cumulative regret {title}", caption + restarts, partial(_draw_regret, panel, subject))


def _draw_regret(rows: Sequence[Row], subject: Subject, axes: "Axes") -> None:
    curves = [Checkpoint(*np.array(_trace(row).checkpoints, float).T) for row in rows]
    for row, curve in zip(rows, curves, strict=True):
        colour = MODEL_COLOURS[row.model]
        axes.plot(curve.position, curve.regret_bits, color=colour, label=row.model, marker=".", markevery=[-1])
        axes.plot(curve.position, np.asarray(curve.bound_bits), "--", color=colour, linewidth=1.1)
    axes.plot([], [], "--", color=GREY, linewidth=1.1, label=findings.bound_name(rows))
    classes, name = [row.minimax_bits for row in rows], findings.penalty_name(rows)
    for place, (row, curve) in enumerate(zip(rows, curves, strict=True)):
        # Another class, or other blocks, has another log C.
        if row.minimax_bits is not None and classes.index(row.minimax_bits) == place:
            colour, label = (MODEL_COLOURS[row.model], f"{name} of {row.model}") if place else (INK, name)
            axes.plot(curve.position, np.asarray(curve.minimax_bits), ":", color=colour, label=label)
    label_axes(axes, _position(subject), "regret, bits", log_x=True)
    regrets = np.concatenate([np.asarray(curve.regret_bits) for curve in curves])
    if 0 < (top := _HEADROOM * regrets.max()) < axes.get_ylim()[1]:
        axes.set_ylim(min(regrets.min(), 0) - top / 25, top)


def _position(subject: Subject) -> str:
    return "position, " + plural(2, subject.noun).partition(" ")[2]


def _cost_plots(rows: Sequence[Row], subject: Subject) -> Iterator[Plot | Excerpt]:
    best_by_order = {row.order: row for row in reversed(findings.by_length(rows, subject))}
    shown = findings.by_length(best_by_order.values(), subject)[:_MOST_PROFILES]
    best = shown[0]
    caption = "The ideal length of each stretch. It falls as a model learns, and jumps where the content changes."
    title = "Bits per byte along the file" if subject.symbols is None else f"Bits per {subject.noun} along the input"
    yield Plot(title, caption, partial(_draw_costs, shown, subject))
    if characters := _trace(best).excerpt:
        caption = "The darker a character, the more it surprised the model. Point at one for its cost."
        yield Excerpt(f"What each byte cost {best.label}", caption, characters)


def _draw_costs(rows: Sequence[Row], subject: Subject, axes: "Axes") -> None:
    for place, row in enumerate(rows):
        spent = np.array(_trace(row).spent)
        # The last stretch may be only a few bytes, so it joins the one before.
        positions, bits = (np.delete(spent, -2, axis=0) if len(spent) > 2 else spent).T
        line = _PROFILE_LINES[[other.model for other in rows[:place]].count(row.model)]
        style: dict[str, Any] = {"color": MODEL_COLOURS[row.model], "linestyle": line, "linewidth": 1.3}
        axes.stairs(np.diff(bits) / np.diff(positions), positions, baseline=None, label=row.label, **style)
    label_axes(axes, _position(subject), f"bits a {subject.noun}")
    axes.set_ylim(bottom=0)
