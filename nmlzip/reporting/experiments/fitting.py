"""`regression`: MDL chooses a polynomial's degree or a subset of columns, for a table or a demonstration."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Final

import numpy as np
from numpy.polynomial import Polynomial, legendre

from nmlzip.rendering.document import Plot, plural
from nmlzip.rendering.drawing import COLOURS, GREY, INK, label_axes, whole_ticks
from nmlzip.rendering.escaping import printable
from nmlzip.reporting.experiments.outcome import Column, Outcome, Results
from nmlzip.reporting.experiments.rates import rates_results, success_rates
from nmlzip.theory import regression as criterion
from nmlzip.theory.special import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NOISE: Final = 1.0
_SAMPLE_SIZES: Final = (15, 30, 100, 300, 1000, 10000)
_FEWEST_POINTS: Final = 4
_MOST_DRAWN: Final = 3000
_MOST_TICKS: Final = 5  # the user's numbers may be long
_NOTE: Final = (
    "The length is Rissanen's criterion, which no change of units alters but for a constant. Only its differences "
    "count. A dash marks a model that explains no more than noise would."
)
_LENGTH_COLUMNS: Final = Column("length_bits", "length", "z,.1f"), Column("behind_bits", "behind", "z,.1f")
_CHOSEN: Final = Column("chosen", "chosen")


def demonstration(degree: int, points: int, trials: int, seed: int, max_degree: int) -> Outcome:
    if degree > max_degree:
        raise ValueError(f"the true degree, {degree}, is above the highest one tried, {max_degree}")
    rng = np.random.default_rng(seed)
    x, truth = _true_curve(points, degree)
    y = truth + rng.normal(0, _NOISE, points)
    fits = criterion.polynomials(x, y, max_degree)
    lengths = np.array([fit.bits for fit in fits])
    chosen, fit_bits = int(lengths.argmin()), _fit_bits(fits, points)
    fit_bits += lengths[0] - fit_bits[0]  # both are known only up to a constant
    rows = [
        (
            k,
            float(fit_bits[k]),
            _figure(fit.bits - fit_bits[k]),
            _figure(fit.bits),
            _rms(fit.curve(x) - truth),
            k == chosen,
        )
        for k, fit in enumerate(fits)
    ]

    def samples(n: int) -> Iterable[tuple[Floats, Floats]]:
        places, curve = _true_curve(n, degree)
        for _ in range(trials):
            found = criterion.polynomials(places, curve + rng.normal(0, _NOISE, n), max_degree)
            yield np.array([fit.bits for fit in found]), _fit_bits(found, n)

    def draw_fits(axes: "Axes") -> None:
        _draw_fits(x, y, fits, ("x", "y"), axes)
        axes.plot(x, truth, ":", color=INK, label=f"true, {degree}")

    def draw_lengths(axes: "Axes") -> None:
        _draw_lengths(lengths, "degree", axes)
        axes.plot(fit_bits - lengths.min(), "o-", color=COLOURS[1], label="fit alone")

    columns = [
        Column("degree", "degree", "d"),
        *(Column(f"{name}_bits", name, "z,.1f") for name in ("fit", "complexity", "length")),
        Column("error", "error from the true curve"),
        _CHOSEN,
    ]
    return Outcome(
        f"A polynomial of degree {degree} is seen through Gaussian noise at {points:,} points. A higher degree always "
        f"fits them better, but costs more to describe. MDL picks degree {chosen}.",
        [
            Results("degrees", "Code length against degree, in bits", columns, rows, _NOTE),
            rates_results(f"Degrees chosen in {trials:,} seeded trials", success_rates(degree, _SAMPLE_SIZES, samples)),
        ],
        [Plot("Polynomials of three degrees", "", draw_fits), Plot("Code length against degree", "", draw_lengths)],
        findings={"chosen_degree": chosen},
    )


def on_table(xs: dict[str, Floats], y_name: str, y: Floats, max_degree: int) -> Outcome:
    """One column gets a polynomial, and of several the subset is chosen."""
    if len(y) < _FEWEST_POINTS:
        raise ValueError(f"choosing a model takes at least {_FEWEST_POINTS} rows, and the table has {len(y)}")
    return _subset(xs, y_name, y) if len(xs) > 1 else _polynomial(*next(iter(xs.items())), y_name, y, max_degree)


def _polynomial(x_name: str, x: Floats, y_name: str, y: Floats, max_degree: int) -> Outcome:
    fits = criterion.polynomials(x, y, max_degree)
    lengths = np.array([fit.bits for fit in fits])
    chosen = int(lengths.argmin())
    # Far from 0, powers of x itself would cancel each other's digits.
    centre = float(f"{x.mean():.4g}") if np.abs(x).min() > np.ptp(x) else 0.0
    coefficients = fits[chosen].curve(Polynomial([centre, 1])).coef.tolist()
    variable = f"(x {'-+'[centre < 0]} {abs(centre):g})" if centre else "x"
    terms = [f"{value:.6g}" + f" {variable}" * (k > 0) + f"^{k}" * (k > 1) for k, value in enumerate(coefficients)]
    formula = " + ".join(terms).replace("+ -", "- ")
    rows = [
        (k, *_standing(lengths, k), math.sqrt(fit.residual / (len(y) - k - 1)), k == chosen)
        for k, fit in enumerate(fits)
    ]
    columns = [Column("degree", "degree", "d"), *_LENGTH_COLUMNS, Column("noise", "noise", ".4g"), _CHOSEN]
    warning = " That is the highest tried, so a higher one, or no polynomial at all, may suit better."
    return Outcome(
        f"For y = {y_name!r} against x = {x_name!r} at {len(y):,} points, MDL picks degree {chosen}{_margin(lengths)}: "
        f"y = {formula}. Degrees 0 to {len(fits) - 1} were tried.{warning * (0 < chosen == len(fits) - 1)}",
        [Results("degrees", "Code length against degree, in bits", columns, rows, _NOTE)],
        [
            Plot("The points, and MDL's polynomial", "", partial(_draw_fits, x, y, fits, (x_name, y_name))),
            Plot("Code length against degree", "", partial(_draw_lengths, lengths, "degree")),
        ],
        findings={"chosen_degree": chosen, "centre": centre, "coefficients": coefficients},
    )


def _subset(xs: dict[str, Floats], y_name: str, y: Floats) -> Outcome:
    names, table = list(xs), np.column_stack(list(xs.values()))
    subsets = criterion.best_subsets(y, table)
    lengths = np.array([subset.bits for subset in subsets])
    chosen = subsets[int(lengths.argmin())]
    picked, columns = [names[column] for column in chosen.columns], table[:, chosen.columns]
    scales = columns.std(axis=0)
    slopes = np.linalg.lstsq((columns - columns.mean(axis=0)) / scales, y - y.mean())[0] / scales
    intercept = float(y.mean() - columns.mean(axis=0) @ slopes)
    terms = [f"{intercept:.6g}", *(f"{slope:.6g} {name}" for slope, name in zip(slopes, picked, strict=True))]
    rows = [
        (", ".join(names[column] for column in each.columns) or "none", *_standing(lengths, k), each is chosen)
        for k, each in enumerate(subsets)
    ]

    def draw_fit(axes: "Axes") -> None:
        step = 1 + len(y) // _MOST_DRAWN
        axes.plot((intercept + columns @ slopes)[::step], y[::step], ".", color=GREY)
        axes.axline((y.mean(), y.mean()), slope=1, color=COLOURS[0], linewidth=1)
        axes.set(xlabel="fitted", ylabel=printable(y_name))
        axes.locator_params(axis="x", nbins=_MOST_TICKS)

    return Outcome(
        f"For {y_name!r} at {len(y):,} points, MDL keeps {len(picked)} of {plural(len(names), 'column')}"
        f"{_margin(lengths)}: {y_name} = {' + '.join(terms).replace('+ -', '- ')}.",
        [
            Results(
                "subsets",
                "The best subset of each size, in bits",
                [Column("columns", "columns", "s"), *_LENGTH_COLUMNS, _CHOSEN],
                rows,
                f"{_NOTE} Naming the columns is included.",
            )
        ],
        [
            Plot("The points against MDL's fit", "", draw_fit),
            Plot("Code length against size", "", partial(_draw_lengths, lengths, "columns")),
        ],
        findings={"chosen_columns": picked, "intercept": intercept, "coefficients": slopes.tolist()},
    )


def _standing(lengths: Floats, place: int) -> tuple[Any, Any]:
    return _figure(lengths[place]), _figure(lengths[place] - lengths.min())


def _figure(bits: float) -> float | None:
    return float(bits) if math.isfinite(bits) else None


def _margin(lengths: Floats) -> str:
    best, second = np.sort(np.append(lengths, np.inf))[:2]
    return f", by {second - best:,.1f} bits" if math.isfinite(second) else ""


def _true_curve(points: int, degree: int) -> tuple[Floats, Floats]:
    """A sum of Legendre polynomials of unit size, with falling weights."""
    x, weights = np.linspace(-1, 1, points), np.geomspace(1, 0.4, degree + 1) * np.sqrt(2 * np.arange(degree + 1) + 1)
    return x, np.asarray(legendre.legval(x, weights), np.float64)


def _fit_bits(fits: Sequence[criterion.Polynomial], n: int) -> Floats:
    return np.array([n / 2 * math.log2(fit.residual) for fit in fits])


def _rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _draw_fits(x: Floats, y: Floats, fits: Sequence[criterion.Polynomial], names: Sequence[str], axes: "Axes") -> None:
    chosen, step = int(np.argmin([fit.bits for fit in fits])), 1 + len(x) // _MOST_DRAWN
    places = np.linspace(x.min(), x.max(), 400)
    axes.plot(x[::step], y[::step], ".", color=GREY)
    axes.plot(places, fits[chosen].curve(places), color=COLOURS[0], label=f"MDL, {chosen}")
    if chosen < len(fits) - 1:
        axes.set_ylim(axes.get_ylim())  # the closest fit may swing far beyond the points
        axes.plot(places, fits[-1].curve(places), color=COLOURS[1], linewidth=1, label=f"best fit, {len(fits) - 1}")
    axes.set(xlabel=printable(names[0]), ylabel=printable(names[1]))
    axes.locator_params(axis="x", nbins=_MOST_TICKS)


def _draw_lengths(lengths: Floats, name: str, axes: "Axes") -> None:
    behind = np.where(np.isfinite(lengths), lengths - lengths.min(), np.nan)
    axes.plot(behind, "o-", color=COLOURS[0], label="code length")
    axes.plot(lengths.argmin(), 0, "o", color=INK, markersize=11, fillstyle="none", label="MDL's choice")
    label_axes(axes, name, "bits above the shortest")
    whole_ticks(axes.xaxis)
