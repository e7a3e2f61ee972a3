"""`normal` and `distinguishable`: `C` counts the sources that `n` observations can tell apart."""

import math
from typing import TYPE_CHECKING, Final

import numpy as np

from nmlzip import theory
from nmlzip.rendering.document import Plot
from nmlzip.rendering.drawing import COLOURS, GREY, INK, label_axes
from nmlzip.reporting.experiments.outcome import LENGTH, Column, Outcome, Results
from nmlzip.theory import fisher

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NORMAL_LENGTHS: Final = (1, 25, 100, 10**4, 10**6)
_WIDEST: Final = 1e6
_SIDES: Final = (2, 3, 4)
_LENGTHS: Final = (10, 100, 10**4, 10**6)
_DICE: Final = ((1 / 3, 1 / 3, 1 / 3), (0.8, 0.15, 0.05))
_STEPS: Final = (0.02, 0.002, 0.0002)
_DIRECTION: Final = np.array([1.0, -2.0, 1.0])
_DRAWN_LENGTH: Final = 100
_CORNERS: Final = np.array([[0, 0], [1, 0], [0.5, math.sqrt(3) / 2]])


def normal(width: float) -> Outcome:
    if not 0 < width <= _WIDEST:
        raise ValueError(f"the width must be above 0 and at most {_WIDEST:,.0f}, not {width}")
    rows = []
    for n in _NORMAL_LENGTHS:
        exact = fisher.normal_shtarkov_sum(n, width)
        rows.append((n, exact, fisher.integrated_normal_sum(n, width), math.log2(exact), math.log2(exact - 1)))

    def draw_density(axes: "Axes") -> None:
        means = np.linspace(-2, width + 2, 600)
        for n in _NORMAL_LENGTHS[:2]:
            axes.plot(means, fisher.best_normal_density(means, n, width), label=f"n = {n}")
        axes.axvspan(0, width, color=GREY, alpha=0.15, label="the means allowed")
        label_axes(axes, "the data's mean", "its density under the best fit")

    def draw_growth(axes: "Axes") -> None:
        widths = np.geomspace(0.01, 1000, 80)
        for n in _NORMAL_LENGTHS[:2]:
            axes.plot(widths, np.log2([fisher.normal_shtarkov_sum(n, each) for each in widths]), label=f"n = {n}")
        label_axes(axes, "width of the range of means", "log C, bits", log_x=True)

    columns = [
        LENGTH,
        Column("c", "C", ",.6f"),
        Column("c_by_integration", "C, by integration", ",.6f"),
        Column("log_c", "log C"),
        Column("rissanen_bits", "Rissanen's eq. 9"),
    ]
    note = "Eq. 9 leaves out the 1, which comes from data whose mean falls outside the range."
    return Outcome(
        f"For normal data of variance 1, with a mean known to lie within a range of {width:g}, "
        "C = 1 + width sqrt(n / 2 pi) exactly. The Fisher information is constant, so the means that can be told "
        "apart are evenly spaced. With no limit on the mean, C is infinite and there is no NML.",
        [Results("lengths", "The normal location family", columns, rows, note)],
        [Plot("C is the area under each curve", "", draw_density), Plot("log C grows with the range", "", draw_growth)],
        holds=all(math.isclose(exact, integrated) for _, exact, integrated, _, _ in rows),
    )


def distinguishable() -> Outcome:
    divergences = []
    for die in map(np.array, _DICE):
        for step in _STEPS:
            exact, near = fisher.divergence(die, die + step * _DIRECTION), fisher.parabola(die, step * _DIRECTION)
            divergences.append((", ".join(f"{side:.2f}" for side in die), step, exact, near, exact / near))
    volumes, counts = {m: fisher.volume(m) for m in _SIDES}, []
    for m, volume in volumes.items():
        for n in _LENGTHS:
            count, exact = volume * (n / (2 * math.pi)) ** ((m - 1) / 2), 2 ** theory.parametric_complexity(n, m)
            counts.append((m - 1, n, volume, count, exact, count / exact))

    def draw_ratios(axes: "Axes") -> None:
        lengths = np.geomspace(1, _LENGTHS[-1], 60).round()
        for m in _SIDES:
            gaps = theory.rissanen_approximation(lengths, m) - theory.parametric_complexity(lengths, m)
            axes.plot(lengths, np.exp2(gaps), label=f"k = {m - 1}")
        label_axes(axes, "n", "sources told apart, over C", log_x=True)

    divergence_columns = [
        Column("die", "die", "s"),
        Column("step", "step", "g"),
        Column("kl_bits", "KL", ".4e"),
        Column("fisher_bits", "d' I d / 2", ".4e"),
        Column("ratio", "ratio"),
    ]
    count_columns = [
        Column("parameters", "k", "d"),
        LENGTH,
        Column("volume", "integral of sqrt det I"),
        Column("distinguishable", "sources", ",.1f"),
        Column("c", "C", ",.1f"),
        Column("ratio", "ratio"),
    ]
    note = "Sources: the integral times (n / 2 pi)^(k/2), which is how many cells fill the class."
    return Outcome(
        "A die of k + 1 sides has k parameters, and its Fisher information I is a matrix. Two dice a step d apart "
        "differ by about d' I d / 2 nats a roll, so n rolls cannot tell apart those within a cell of volume "
        "(2 pi / n)^(k/2) / sqrt(det I). The number of such cells approaches C (eq. 9 and section 4).",
        [
            Results("divergences", "KL against Fisher information, in bits a roll", divergence_columns, divergences),
            Results("counts", "Sources that can be told apart, against C", count_columns, counts, note),
        ],
        [
            Plot(f"Cells among three-sided dice, n = {_DRAWN_LENGTH}", "", _draw_cells),
            Plot("The count approaches C", "", draw_ratios),
        ],
        holds=all(
            math.isclose(math.log2(count), theory.rissanen_approximation(n, k + 1), abs_tol=1e-6)
            for k, n, _, count, _, _ in counts
        ),
    )


def _draw_cells(axes: "Axes") -> None:
    """Around some dice, the ellipse that has the area of one cell."""
    angles = np.linspace(0, 2 * math.pi, 60)
    circle = math.sqrt(2 / _DRAWN_LENGTH) * np.array([np.cos(angles), np.sin(angles)])
    for first, second in (pair for pair in np.ndindex(6, 6) if sum(pair) < 6):
        die = np.square(np.array([first, second, 5 - first - second]) + 0.8)
        die /= die.sum()
        steps = np.linalg.solve(np.linalg.cholesky(fisher.information(die)).T, circle)
        outline = (die[:, None] + np.vstack([steps, -steps.sum(axis=0)])).T @ _CORNERS
        axes.fill(*outline.T, color=COLOURS[2], edgecolor=COLOURS[0], linewidth=0.7)
    axes.plot(*_CORNERS[[0, 1, 2, 0]].T, color=INK, linewidth=1)
    axes.set_aspect("equal")
    axes.set_axis_off()
