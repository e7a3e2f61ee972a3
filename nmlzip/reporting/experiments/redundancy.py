"""`redundancy` and `richer-class`: what NML costs on average, and how a code can average less than `log C`."""

import math
from typing import TYPE_CHECKING, Final

import numpy as np

from nmlzip import theory
from nmlzip.rendering.document import Plot
from nmlzip.rendering.drawing import COLOURS, INK, MODEL_COLOURS, label_axes, whole_ticks
from nmlzip.reporting.experiments.outcome import LENGTH, Column, Outcome, Results
from nmlzip.theory import means
from nmlzip.theory.counts import within

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LENGTHS: Final = (10, 100, 1000, 10_000)
_SOURCES: Final = ((0.5, 0.5), (0.7, 0.3), (0.5, 0.3, 0.2), (0.4, 0.3, 0.2, 0.1))
_REPEATS: Final = (0.25, 0.75)  # the chance that a toss repeats the one before
_ENUMERATED_LENGTHS: Final = (4, 8, 12, 16)
_RICHER_ORDERS: Final = (1, 2)
_LN2: Final = math.log(2)


def redundancy() -> Outcome:
    inside, outside = [], []
    for source in _SOURCES:
        for n in _LENGTHS:
            complexity, gap = _LN2 * theory.parametric_complexity(n, len(source)), _LN2 * means.overfit_bits(source, n)
            inside.append((", ".join(map(str, source)), n, complexity, complexity - gap, gap, (len(source) - 1) / 2))
    for repeat in _REPEATS:
        for n in _LENGTHS:
            complexity, gap = _LN2 * theory.parametric_complexity(n, 2), _LN2 * means.chain_overfit_bits(repeat, n)
            outside.append((f"repeats {repeat:.0%}", n, complexity, complexity - gap, gap, repeat / (1 - repeat) / 2))

    def draw_gaps(axes: "Axes") -> None:
        for source, colour in zip(_SOURCES[1:], COLOURS, strict=False):
            lengths = np.unique(np.geomspace(1, _LENGTHS[-1], 40).astype(int))
            gaps = [_LN2 * means.overfit_bits(source, n) for n in lengths]
            axes.plot(lengths, gaps, color=colour, label=f"k = {len(source) - 1}")
            axes.axhline((len(source) - 1) / 2, color=colour, linestyle=":", linewidth=1)
        label_axes(axes, "n", "ln C less redundancy, nats", log_x=True)

    def draw_redundancy(axes: "Axes") -> None:
        n, coins = _LENGTHS[1], np.linspace(0, 1, 201)
        complexity = _LN2 * theory.parametric_complexity(n, 2)
        excess = [complexity - _LN2 * means.overfit_bits((coin, 1 - coin), n) for coin in coins]
        axes.plot(coins, excess, color=MODEL_COLOURS["nml"], label="nml")
        axes.axhline(complexity, color=INK, linestyle=":", label="ln C")
        axes.axhline(complexity - 1 / 2, color=INK, linestyle="--", linewidth=1, label="ln C - 1/2")
        label_axes(axes, f"the coin that is tossed {n} times", "redundancy, nats")

    columns = [
        Column("source", "source", "s"),
        LENGTH,
        Column("ln_c", "ln C"),
        Column("redundancy_nats", "redundancy"),
        Column("gap_nats", "gap", ".5f"),
    ]
    note = (
        "These tosses depend on each other, so no coin made them, and the nearest is the fair one. The gap then has "
        "another limit: k/2 is not assured outside the class."
    )
    return Outcome(
        "Regret is measured against the best fit in hindsight, and redundancy against the source that made the data "
        "(eq. 3 and 14 to 16). The best fit is shorter than that source by k/2 nats on average, for k parameters, so "
        "NML's mean redundancy tends to ln C - k/2.",
        [
            Results("inside", "Sources in the class, in nats", [*columns, Column("limit", "k/2", "g")], inside),
            Results(
                "outside", "Sources outside the class of coins", [*columns, Column("limit", "limit")], outside, note
            ),
        ],
        [Plot("The gap tends to k/2", "", draw_gaps), Plot("NML's redundancy on each coin", "", draw_redundancy)],
        holds=all(within(0, excess) and within(0, gap) for _, _, _, excess, gap, _ in inside),
    )


def richer_class() -> Outcome:
    rows = [
        (n, order, theory.parametric_complexity(n, 2), *means.richer_code_regrets(n, order))
        for n in _ENUMERATED_LENGTHS
        for order in _RICHER_ORDERS
    ]

    def draw(axes: "Axes") -> None:
        for order, colour in zip(_RICHER_ORDERS, COLOURS, strict=False):
            lengths, _, complexities, mean, worst = np.array([row for row in rows if row[1] == order]).T
            axes.plot(lengths, mean, "o-", color=colour, label=f"order {order}, mean")
            axes.plot(lengths, worst, "--", color=colour, linewidth=1.1, label=f"order {order}, worst")
        axes.plot(lengths, complexities, ":", color=INK, label="log C")
        label_axes(axes, "n", "regret against the best coin, bits")
        whole_ticks(axes.xaxis)

    columns = [
        LENGTH,
        Column("order", "order", "d"),
        Column("log_c", "log C of coins"),
        Column("mean_regret", "mean regret"),
        Column("worst_regret", "worst regret"),
    ]
    note = "The code is the NML of that Markov order, and the mean is over data drawn from the code itself."
    return Outcome(
        "log C belongs to a class, not to the data. A code built on a richer class averages less than log C above the "
        "best coin, on data that its own class describes. It pays with a worst case above log C.",
        [Results("codes", "A Markov code's regret against the best coin, in bits", columns, rows, note)],
        [Plot("A richer class beats log C on average", "", draw)],
        holds=all(mean < complexity < worst for _, _, complexity, mean, worst in rows),
    )
