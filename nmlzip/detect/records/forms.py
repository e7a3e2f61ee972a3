"""The forms that a column of numbers may take: which numbers can occur, what predicts them, and their classes."""

from collections.abc import Iterator
from typing import Final, NamedTuple

import numpy as np

from nmlzip.detect.records import search_state as s
from nmlzip.detect.records.sample import Feature, Scorer
from nmlzip.methods.base import Numbers
from nmlzip.methods.records import columns as c
from nmlzip.methods.records.schema import LARGEST

_CLASSES: Final = 29  # of residuals, besides the two for far ones
_QUANTILES: Final = 512
_RADIXES: Final = (
    (2, 0),
    (2, 1),
    (10, 0),
    (60, 0),
)  # each with a bias: a range of addresses ends just before a round one


class Grid(NamedTuple):
    """The fields of the schema from UNIT on."""

    unit: int
    bias: int
    radix: int = 0
    most_places: int = 0


class Sum(NamedTuple):
    terms: tuple[tuple[Feature, int], ...] = ()
    precision: int = 0

    def of(self, registers: list[Numbers], count: int) -> Numbers:
        (whole, fraction), precision = np.zeros((2, count), np.int64), self.precision
        for values, (_, coefficient) in zip(registers, self.terms, strict=True):
            whole += (values >> precision) * coefficient
            if precision:
                fraction += (values & (1 << precision) - 1) * coefficient
        return np.asarray(whole + (fraction >> precision))


class Form(NamedTuple):
    grid: Grid
    sum: Sum
    constant: int
    classing: tuple[int, int, int]  # the fields from BELOW to SHIFT
    predictions: Numbers
    places: Numbers
    classes: Numbers
    exact: Numbers  # a symbol for each different residual
    open_bits: Numbers  # that each cell's class leaves to be said

    @property
    def schema_bits(self) -> float:
        return sum(16 + abs(coefficient).bit_length() for _, coefficient in self.sum.terms)


def round_grid(numbers: Numbers, plain: Grid) -> Grid | None:
    """If many of these different numbers are round."""
    if len(numbers) <= 16:
        return None
    best, most = None, 0.4
    for radix, offset in _RADIXES:
        bias = plain.bias + offset * plain.unit
        if plain.unit * radix**2 > LARGEST or bias > LARGEST:
            continue
        multiples = (numbers + bias) // plain.unit
        gain = 0.0
        for power in (4, 16, 256) if radix == 2 else (radix, radix**2):
            share = np.count_nonzero(multiples % power == 0) / len(numbers)
            gain += max(share - 2 / power, 0) * (power.bit_length() if power == radix else 3)
        if gain > most:
            places = max(places for places in range(31) if plain.unit * radix**places <= LARGEST)
            best, most = Grid(plain.unit, bias, radix, places), gain
    return best


def fitted_sums(scorer: Scorer, rows: Numbers, features: list[Feature], unit: int) -> Iterator[Sum]:
    """`rows` has the target, and then a row for each feature."""
    count = min(rows.shape[1], s.FIT_ROWS)
    order = np.arange(count) * 101 % count if count % 101 else np.arange(count)
    differences = rows[:, order] - rows[:, (order + count // 3) % count]
    scorer.values[: differences.size] = differences.ravel()
    scorer.run(s.FIT, count=count, feature_count=len(rows), unit=unit)
    state = scorer.state
    spreads = state["fit_spreads"].tolist()
    places, coefficients = (state[name].reshape(s.FITS, -1).tolist() for name in ("fit_terms", "fit_coefficients"))
    whole = int(spreads[1] < spreads[0] - 0.1)
    for fit in [whole] + [2] * (spreads[2] < spreads[whole] - 0.05):
        merged: dict[int, float] = {}
        for place, coefficient in zip(places[fit], coefficients[fit], strict=True):
            merged[place] = merged.get(place, 0) + coefficient
        merged.pop(0, None)
        inexact = [place for place, coefficient in merged.items() if coefficient % 1]
        widest = int(np.abs(differences[inexact]).max()) // unit if inexact else 0
        precision = min(max(widest.bit_length() + 4 - int(spreads[fit]), 4), 30) if inexact else 0
        terms = [(features[place - 1], round(coefficient * (1 << precision))) for place, coefficient in merged.items()]
        yield Sum(tuple(sorted(term for term in terms if 0 < abs(term[1]) < LARGEST)), precision)


def _rank(size: int, fineness: int) -> int:
    exponent = max(size.bit_length() - fineness - 1, 0)
    return (exponent << fineness) + (size >> exponent)


def _classing(residuals: Numbers) -> tuple[int, int, int]:
    """The classes that cover nearly all residuals, and leave the fewest bits open."""
    ordered = np.sort(residuals)
    edge = len(ordered) // 200
    low, high = max(~int(ordered[edge]), -1), max(int(ordered[-1 - edge]), 0)
    lengths = [abs(each).bit_length() for each in ordered[len(ordered) // 16 :: len(ordered) // 8 + 1].tolist()]
    options = []
    for fineness in range(5):
        shift = max(max(low, high).bit_length() - fineness - (_CLASSES >> fineness) - 1, 0)
        while True:
            below = _rank(low >> shift, fineness) + 1 if low >= 0 else 0
            if (spare := _CLASSES - below - _rank(high >> shift, fineness) - 1) >= 0:
                break
            shift += 1
        left_open = sum(max(length - fineness - 1, shift) for length in lengths)
        options.append((left_open, -fineness, below + spare // (2 if low >= 0 else 4), shift))
    _, fineness, below, shift = min(options)
    return below, -fineness, shift


def _centre(errors: Numbers) -> int:
    """The median, unless the errors pile up at their least."""
    ordered = np.sort(errors)
    least, median, high = (int(ordered[len(ordered) * at // 64]) for at in (0, 32, 60))
    centre = least if high - median > 6 * (median - least) else median
    return max(min(centre, LARGEST), -LARGEST)


def form_of(scorer: Scorer, cells: Numbers, grid: Grid, total: Sum, predictions: Numbers) -> Form:
    state, count = scorer.state, len(cells)
    some = np.flatnonzero(cells >= c.LOWEST)
    some = some[:: len(some) // _QUANTILES + 1]
    constant = _centre(cells[some] - predictions[some])
    predictions = predictions + constant
    row, rows = state["columns"], scorer.values[: 3 * count].reshape(3, count)
    row[c.UNIT : c.BELOW] = grid
    scorer.symbols[:count], rows[0] = cells, predictions
    scorer.run(s.MEASURE, count=count)
    below, fineness, shift = _classing(rows[0, some])
    row[c.BELOW : c.DEPTH] = classing = below, fineness, min(shift + (grid.unit >> 1).bit_length(), 62)
    scorer.run(s.CLASSIFY)
    exact = np.where(cells >= c.LOWEST, rows[0] * 32 + rows[1], cells)
    places, classes = rows[1].copy(), scorer.symbols[:count].copy()
    return Form(grid, total, constant, classing, predictions, places, classes, exact, rows[2].copy())
