"""`finite-class` and `fisher`: Gruenwald's codes for a few coins, and grids that stand in for all of them."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Final

import numpy as np
from numpy.typing import ArrayLike

from nmlzip import theory
from nmlzip.rendering.document import Plot
from nmlzip.rendering.drawing import COLOURS, MODEL_COLOURS, label_axes
from nmlzip.reporting.experiments.outcome import LENGTH, Column, Outcome, Results
from nmlzip.theory import coins
from nmlzip.theory.counts import within

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CLASS_LENGTHS: Final = (1, 2, 5, 10, 20, 50, 100, 1000)
_GRID_LENGTHS: Final = (16, 100, 10**4, 10**6)
_PLOTTED_GRID_LENGTH: Final = 100
_COINS: Final = (0.5, 0.1, 0.01)
_STEPS: Final = (0.1, 0.01, 0.001)


def finite_class(members: Sequence[float], prior: Sequence[float] | None) -> Outcome:
    if prior is not None:
        return _with_prior(members, prior)
    two_part = coins.two_part_regret(members)
    bayes = [coins.bayes_worst_regret(members, n) for n in _CLASS_LENGTHS]
    nml = [coins.class_complexity(members, n) for n in _CLASS_LENGTHS]
    confusion = [coins.confusion(members, n) for n in _CLASS_LENGTHS]
    rows = [
        (n, two_part, mixed, least, 2**least, confused, len(members) - confused)
        for n, mixed, least, confused in zip(_CLASS_LENGTHS, bayes, nml, confusion, strict=True)
    ]

    columns = [
        LENGTH,
        Column("two_part_regret", "two-part"),
        Column("bayes_worst_regret", "Bayes"),
        Column("nml_regret", "NML"),
        Column("distinguishable", "2^NML"),
        Column("total_confusion", "confusion"),
        Column("members_less_confusion", "M - confusion"),
    ]
    note = "Confusion: the sum over members of the chance that another member fits their data best."
    return Outcome(
        f"Against the best of the M = {len(members)} coins {', '.join(f'{coin:g}' for coin in members)}, the worst "
        "regrets obey NML <= Bayes <= two-part = log M, and 2^NML = M - confusion counts the coins that n tosses "
        "can tell apart.",
        [Results("lengths", "Worst regret in bits, and the confusion identity", columns, rows, note)],
        [Plot("Three codes for a finite class", "", partial(_draw_codes, [two_part] * len(rows), bayes, nml))],
        holds=all(
            within(least, mixed) and within(mixed, two_part) and math.isclose(distinguishable, unconfused)
            for _, _, mixed, least, distinguishable, _, unconfused in rows
        ),
    )


def _with_prior(members: Sequence[float], prior: Sequence[float]) -> Outcome:
    naming_bits = coins.naming_bits(members, prior)
    rows, holds = [], True
    for n in _CLASS_LENGTHS:
        fits = coins.coin_bits(np.array(members)[:, None], n, np.arange(n + 1))
        possible = np.flatnonzero(np.isfinite(fits).any(axis=0))
        best, named = fits.min(axis=0)[possible], naming_bits[fits.argmin(axis=0)][possible]
        two_part, bayes = (
            np.array([code(members, n, ones, prior) for ones in possible.tolist()]) - best
            for code in (coins.two_part_bits, coins.bayes_bits)
        )
        nml = coins.class_complexity(members, n)
        rows.append((n, float(two_part.max()), float(bayes.max()), nml))
        holds &= all(map(within, bayes, two_part)) and all(map(within, two_part, named)) and within(nml, bayes.max())
    weights = [(coin, 2**-bits, bits) for coin, bits in zip(members, naming_bits.tolist(), strict=True)]
    columns = [
        LENGTH,
        Column("two_part_regret", "two-part"),
        Column("bayes_worst_regret", "Bayes"),
        Column("nml_regret", "NML"),
    ]
    weight_columns = [Column("coin", "coin", "g"), Column("weight", "w"), Column("naming_bits", "-log w")]
    return Outcome(
        "With a prior w, on every sequence the regrets against the best coin obey Bayes <= two-part <= -log w of that "
        "coin. A favoured coin gains, and the others pay for it. NML needs no prior, and has the least worst case.",
        [
            Results("coins", "The prior, and the bits that name each coin", weight_columns, weights),
            Results("lengths", "Worst regret in bits", columns, rows),
        ],
        [Plot("Three codes for a finite class", "", partial(_draw_codes, *np.array(rows).T[1:]))],
        holds,
    )


def _draw_codes(two_part: ArrayLike, bayes: ArrayLike, nml: ArrayLike, axes: "Axes") -> None:
    for name, regrets in ("two-part", two_part), ("bayes", bayes), ("nml", nml):
        axes.plot(_CLASS_LENGTHS, regrets, "o-", color=MODEL_COLOURS[name], label=name)
    label_axes(axes, "n", "worst regret, bits", log_x=True)


def fisher() -> Outcome:
    divergences = []
    for theta in _COINS:
        for step in _STEPS:
            exact, near = (
                float(coins.kl_divergence(theta, theta + step)),
                float(coins.fisher_approximation(theta, step)),
            )
            divergences.append((theta, step, exact, near, exact / near))
    grids = []
    for n in _GRID_LENGTHS:
        size = coins.grid_size(n)
        worst = [coins.grid_worst_regret(coins.grid(kind, size), n) for kind in coins.GRIDS]
        grids.append((n, size, *worst, theory.parametric_complexity(n, 2)))
    divergence_columns = [
        Column("theta", "theta", "g"),
        Column("step", "step", "g"),
        Column("kl_bits", "KL", ".4e"),
        Column("fisher_bits", "I step^2 / 2", ".4e"),
        Column("ratio", "ratio"),
    ]
    grid_columns = [LENGTH, Column("grid_points", "points", ",d"), *(Column(kind, kind) for kind in coins.GRIDS)]
    return Outcome(
        "Two nearby coins differ by about I(theta) step^2 / 2 nats a toss, where I = 1 / (theta (1 - theta)) is the "
        "Fisher information. So a grid of coins should be densest near 0 and 1, in proportion to sqrt(I).",
        [
            Results("divergences", "KL against Fisher information, in bits a toss", divergence_columns, divergences),
            Results("grids", "Worst regret of two-part codes, in bits", [*grid_columns, Column("nml", "log C")], grids),
        ],
        [Plot("KL and its Fisher parabola", "", _draw_divergences), Plot("Two grids of equal size", "", _draw_grids)],
    )


def _draw_divergences(axes: "Axes") -> None:
    steps = np.linspace(-0.08, 0.08, 81)
    for theta, colour in zip(_COINS[:2], COLOURS, strict=False):
        axes.plot(steps, coins.kl_divergence(theta, theta + steps), color=colour, label=f"KL from {theta}")
        axes.plot(steps, coins.fisher_approximation(theta, steps), "--", color=colour, label=f"parabola at {theta}")
    label_axes(axes, "step", "bits a toss")


def _draw_grids(axes: "Axes") -> None:
    n = _PLOTTED_GRID_LENGTH
    for kind in coins.GRIDS:
        axes.plot(coins.grid_regret(coins.grid(kind, coins.grid_size(n)), n, np.arange(n + 1)), label=kind)
    axes.axhline(theory.parametric_complexity(n, 2), linestyle=":", color=MODEL_COLOURS["nml"], label="nml")
    label_axes(axes, f"ones in {n} tosses", "regret, bits")
