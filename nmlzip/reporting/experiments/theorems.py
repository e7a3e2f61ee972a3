"""`prior` and `lower-bound`: Rissanen's Theorems 2 and 3, for coins."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Final

import numpy as np

from nmlzip import theory
from nmlzip.rendering.document import Plot
from nmlzip.rendering.drawing import COLOURS, INK, MODEL_COLOURS, label_axes
from nmlzip.reporting.experiments.outcome import LENGTH, Column, Outcome, Results
from nmlzip.theory import priors
from nmlzip.theory.counts import within

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LENGTHS: Final = (10**2, 10**4, 10**6)
_PLOTTED: Final = _LENGTHS[0]
_TOLERANCE: Final = 1e-6
_CODES: Final = {"fair coin": priors.fair_coin_regret, "kt": priors.kt_regret}
_MIXTURES: Final[dict[str, Callable[[int, int], Any]]] = {
    "types": priors.type_mixture_regret,
    "coins": priors.coin_mixture_regret,
    "kt": priors.kt_regret,
}


def prior() -> Outcome:
    rows, holds = [], True
    for n in _LENGTHS:
        total, nml = float(priors.canonical_prior(n).sum()), theory.parametric_complexity(n, 2)
        for ones in n // 2, 0:
            gaps = {name: float(regret(n, ones)) - nml for name, regret in _MIXTURES.items()}
            rows.append((n, total, ones, *gaps.values()))
            holds &= math.isclose(total, 1) and abs(gaps["types"]) < _TOLERANCE
    columns = [
        LENGTH,
        Column("prior_total", "sum of w", ".6f"),
        Column("ones", "ones", ",d"),
        *(Column(f"{name}_minus_nml", name, "z.7f") for name in _MIXTURES),
    ]
    note = (
        "types: draw the number of ones j from w, then any sequence with j ones. coins: draw the coin j/n from w, "
        "then toss it. kt: draw a coin from Jeffreys' prior, the limit of w."
    )
    return Outcome(
        "Theorem 2: under the canonical prior w, the mixture of types is exactly NML. Mixtures of coins approach NML "
        "too, but only away from the edges.",
        [Results("mixtures", "Each mixture's length less NML's, in bits", columns, rows, note)],
        [Plot(f"The canonical prior at n = {_PLOTTED}", "", _draw_prior), Plot("Mixtures against NML", "", _draw_gaps)],
        holds,
    )


def lower_bound(epsilon: float) -> Outcome:
    rows = []
    for code, regret in _CODES.items():
        for n in _LENGTHS:
            found = priors.exceptions(regret(n, np.arange(n + 1)), epsilon)
            rows.append((code, n, found.types, found.types / (n + 1), found.mass, found.mass_bound))

    def draw(axes: "Axes") -> None:
        nml = theory.parametric_complexity(_PLOTTED, 2)
        for code, regret in _CODES.items():
            axes.plot(regret(_PLOTTED, np.arange(_PLOTTED + 1)), color=MODEL_COLOURS.get(code), label=code)
        axes.axhline(nml, linestyle=":", color=INK, label="log C")
        axes.axhspan(0, (1 - epsilon) * nml, color=COLOURS[2], alpha=0.2, label="exceptional")
        label_axes(axes, f"ones in {_PLOTTED} tosses", "regret, bits")
        axes.set_ylim(0, 3 * nml)

    columns = [
        Column("code", "code", "s"),
        LENGTH,
        Column("exceptional_types", "exceptional types", ",d"),
        Column("share_of_types", "share", ".2%"),
        Column("their_canonical_mass", "their mass"),
        Column("mass_bound", "bound"),
    ]
    note = "A type is the set of sequences with a given number of ones. The fair coin's code spends n bits on each."
    return Outcome(
        f"Theorem 3: no code beats log C by much on many sources. A type is exceptional if the code's regret on it is "
        f"at most {1 - epsilon:g} log C. Such types have a canonical mass of at most C^-{epsilon:g}, which tends to 0.",
        [Results("codes", "Where a code beats log C", columns, rows, note)],
        [Plot("Winning on a few types loses on the rest", "", draw)],
        holds=all(within(mass, bound) for *_, mass, bound in rows),
    )


def _draw_prior(axes: "Axes") -> None:
    theta = np.linspace(0.002, 0.998, 499)
    axes.plot(np.arange(_PLOTTED + 1) / _PLOTTED, _PLOTTED * priors.canonical_prior(_PLOTTED), ".", label="n w(j)")
    axes.plot(theta, 1 / (math.pi * np.sqrt(theta * (1 - theta))), label="Jeffreys' prior")
    label_axes(axes, "share of ones", "density")


def _draw_gaps(axes: "Axes") -> None:
    nml = theory.parametric_complexity(_PLOTTED, 2)
    for name, regret in _MIXTURES.items():
        axes.plot(
            [regret(_PLOTTED, ones) - nml for ones in range(_PLOTTED + 1)], color=MODEL_COLOURS.get(name), label=name
        )
    label_axes(axes, f"ones in {_PLOTTED} tosses", "bits more than NML")
