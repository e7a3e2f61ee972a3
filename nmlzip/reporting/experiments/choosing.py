"""`selection` and `regression`: MDL chooses a Markov source's order and a polynomial's degree."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Final

import numpy as np
from numpy.polynomial import legendre

from nmlzip.rendering.document import Plot
from nmlzip.rendering.drawing import GREY, INK, label_axes, whole_ticks
from nmlzip.reporting.experiments.outcome import LENGTH, Column, Outcome, Results
from nmlzip.theory import counts, sequences
from nmlzip.theory.autoregression import lengths_by_order
from nmlzip.theory.lengths import Integers
from nmlzip.theory.selection import second_level_nml
from nmlzip.theory.special import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ENUMERATED_LENGTHS: Final = (4, 8, 10, 16)
_ENUMERATED_ORDER: Final = 2
_TRUE_ORDER: Final = 2
_CHANCE_OF_ONE: Final = np.array([0.3, 0.7, 0.55, 0.4])  # after 00, 01, 10 and 11
_MAX_ORDER: Final = 4
_SOURCE_LENGTHS: Final = (16, 64, 256, 1024, 4096)

_MAX_DEGREE: Final = 10
_NOISE: Final = 1.0
_SAMPLE_SIZES: Final = (15, 30, 100, 300, 1000, 10000)


def selection(trials: int, seed: int) -> Outcome:
    enumerated = {n: second_level_nml(n, _ENUMERATED_ORDER) for n in _ENUMERATED_LENGTHS}
    sources = _markov_sources(np.random.default_rng(seed), trials)
    rates = _success_rates(_TRUE_ORDER, _SOURCE_LENGTHS, lambda n: map(_order_lengths, sources[:, :n]))
    columns = [
        LENGTH,
        *(Column(f"log_c_order_{order}", f"log C, order {order}") for order in range(_ENUMERATED_ORDER + 1)),
        Column("log_normaliser", "log D"),
        Column("fnml_total_probability_order_1", "fNML total, order 1"),
    ]
    rows = [
        (n, *found.complexities, found.log_normaliser, found.factorised_totals[1]) for n, found in enumerated.items()
    ]
    note = "The factorised score fNML hands out less than probability 1 in all, so it is not NML."
    title = f"Orders chosen, by KT's length, for {trials:,} seeded binary sources of order {_TRUE_ORDER}"
    return Outcome(
        "MDL picks the order with the shortest code. Normalising the best of K + 1 NML codes gives a second-level NML, "
        "whose cost log D lies between 0 and log(K + 1) and does not change which order wins.",
        [
            Results("second_level", "The second-level NML over all binary sequences, in bits", columns, rows, note),
            _rates_results(title, rates),
        ],
        [Plot("How often the true order is found", "", partial(_draw_rates, rates))],
        holds=all(1 <= 2**found.log_normaliser <= _ENUMERATED_ORDER + 1 for found in enumerated.values()),
    )


def regression(degree: int, points: int, trials: int, seed: int) -> Outcome:
    rng = np.random.default_rng(seed)
    basis, truth = _basis(points), _true_curve(points, degree)
    values = truth + rng.normal(0, _NOISE, points)
    lengths, fit_bits = _degree_lengths(basis, values)
    fits = [
        columns @ np.linalg.lstsq(columns, values)[0] for columns in (basis[:, : k + 1] for k in range(len(lengths)))
    ]
    chosen = int(lengths.argmin())
    rows = [
        (k, float(fit_bits[k]), float(lengths[k] - fit_bits[k]), float(lengths[k]), _rms(fit - truth), k == chosen)
        for k, fit in enumerate(fits)
    ]

    def samples(n: int) -> Iterable[tuple[Floats, Floats]]:
        columns, curve = _basis(n), _true_curve(n, degree)
        return (_degree_lengths(columns, curve + rng.normal(0, _NOISE, n)) for _ in range(trials))

    def draw_fits(axes: "Axes") -> None:
        x = np.linspace(-1, 1, points)
        axes.plot(x, values, ".", color=GREY)
        axes.plot(x, truth, ":", color=INK, label=f"true, {degree}")
        axes.plot(x, fits[chosen], label=f"MDL, {chosen}")
        axes.plot(x, fits[-1], linewidth=1, label=f"best fit, {_MAX_DEGREE}")
        label_axes(axes, "x", "y")

    def draw_lengths(axes: "Axes") -> None:
        axes.plot(lengths, "o-", label="code length")
        axes.plot(fit_bits, "o-", label="fit alone")
        label_axes(axes, "degree", "bits")
        whole_ticks(axes.xaxis)

    columns = [
        Column("degree", "degree", "d"),
        *(Column(f"{name}_bits", name, "z,.1f") for name in ("fit", "complexity", "length")),
        Column("error", "error from the true curve"),
        Column("chosen", "chosen"),
    ]
    note = "The length is that of sequential NML's density, as in the ar model. It is no bound."
    rates = _success_rates(degree, _SAMPLE_SIZES, samples)
    return Outcome(
        f"A polynomial of degree {degree} is seen through Gaussian noise at {points:,} points. A higher degree always "
        f"fits them better, but costs more to describe. MDL picks degree {chosen}.",
        [
            Results("degrees", "Code length against degree, in bits", columns, rows, note),
            _rates_results(f"Degrees chosen in {trials:,} seeded trials", rates),
        ],
        [Plot("Polynomials of three degrees", "", draw_fits), Plot("Code length against degree", "", draw_lengths)],
    )


def _markov_sources(rng: np.random.Generator, trials: int) -> Integers:
    sources, context = np.empty((trials, max(_SOURCE_LENGTHS)), np.int64), np.zeros(trials, np.int64)
    for column in sources.T:
        column[:] = rng.random(trials) < _CHANCE_OF_ONE[context]
        context = (2 * context + column) % len(_CHANCE_OF_ONE)
    return sources


def _order_lengths(symbols: Integers) -> tuple[Floats, Floats]:
    """The code's length and the best fit's, at each order."""
    found = [sequences.count(symbols, 2, order) for order in range(_MAX_ORDER + 1)]
    lengths = [counts.dirichlet_bits("kt", totals, cells, 2) for totals, cells in found]
    return np.array(lengths), np.array([counts.ml_bits(totals, cells) for totals, cells in found])


def _basis(points: int) -> Floats:
    """Legendre polynomials of unit size, so that every coefficient has the same prior effect."""
    scales = np.sqrt(2 * np.arange(_MAX_DEGREE + 1) + 1)
    return np.asarray(legendre.legvander(np.linspace(-1, 1, points), _MAX_DEGREE) * scales, np.float64)


def _true_curve(points: int, degree: int) -> Floats:
    return _basis(points)[:, : degree + 1] @ np.geomspace(1, 0.4, degree + 1, dtype=np.float64)


def _degree_lengths(basis: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The code's length and the best fit's, at each degree. Degree `k` has `k + 1` regressors."""
    n, columns = len(values), np.column_stack([basis, values])
    density, reference = (np.array(bits[1:]) for bits in lengths_by_order(columns.T @ columns, n))
    parameters = np.arange(len(density)) + 2  # the coefficients and the variance
    return density, reference - parameters / 2 * np.log2(n)


def _rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _success_rates(
    truth: int, sizes: Sequence[int], samples: Callable[[int], Iterable[tuple[Floats, Floats]]]
) -> list[tuple[Any, ...]]:
    rows = []
    for n in sizes:
        by_length, by_fit = np.array(list(samples(n))).argmin(axis=2).T
        shares = by_length < truth, by_length == truth, by_length > truth, by_fit == truth
        rows.append((n, *(float(share.mean()) for share in shares)))
    return rows


def _rates_results(title: str, rates: Sequence[Sequence[Any]]) -> Results:
    headings = {
        "too_low": "too low",
        "correct": "correct",
        "too_high": "too high",
        "fit_correct": "correct by fit alone",
    }
    return Results("choices", title, [LENGTH, *(Column(key, text, ".0%") for key, text in headings.items())], rates)


def _draw_rates(rates: Sequence[Sequence[Any]], axes: "Axes") -> None:
    sizes, _, by_length, _, by_fit = np.array(rates).T
    axes.plot(sizes, 100 * by_length, "o-", label="shortest code")
    axes.plot(sizes, 100 * by_fit, "o-", label="best fit alone")
    label_axes(axes, "n", "per cent correct", log_x=True)
