"""Choose a linear model by Rissanen's renormalised NML (*MDL Denoising*, 2000), which has no hyperparameters.

The noise is Gaussian, of unknown size, and every model has an intercept. Shifting or scaling `y` or a column changes no
choice. A length is that of a density, up to a constant that all models of one `y` share, so only differences count.
"""

import math
from collections.abc import Iterator
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.polynomial import Legendre, legendre
from numpy.typing import ArrayLike

from nmlzip.theory.special import Floats, log_gamma, log_rising

MOST_ENUMERATED: Final = 16  # columns; with more, `select` searches step by step
_RANGE_BITS: Final = math.log2(64 * math.log(2))  # lets the size of the fit range over 32 octaves
_ROUNDING: Final = 64 * np.finfo(np.float64).eps  # of a value's size: a smaller residual counts as this large
_COLLINEAR: Final = 1e-13
_DEPENDENT: Final = 1e-10  # a column adds nothing if so little of it lies outside the others
_PATIENCE: Final = 16  # columns that a forward search goes on adding after its best so far


class _Target(NamedTuple):
    """`y`, centred and divided by `unit`, so that no square overflows."""

    values: Floats
    unit: float
    floor: float  # the least residual sum of squares that rounding lets one believe

    def bits(self, k: ArrayLike, residual: ArrayLike) -> Floats:
        """Of models with `k` columns and that residual sum of squares. Infinite where one is no candidate."""
        k, m, total = np.asarray(k), len(self.values) - 1, float(self.values @ self.values)
        fitted, residual = total - np.asarray(residual), np.maximum(residual, self.floor)
        # The formula falls without limit as the fit vanishes, so a column must explain more than noise would.
        is_candidate = (k == 0) | ((k < m) & (fitted * (m - k) > residual * k))
        columns, rest = np.maximum(k, 1) / 2, np.maximum(m - k, 1) / 2
        fit_bits = columns * np.log2(math.pi * np.maximum(fitted, self.floor)) - log_gamma(columns) + _RANGE_BITS
        bits = rest * np.log2(math.pi * residual) - log_gamma(rest) + np.where(k > 0, fit_bits, 0)
        return np.where(is_candidate, bits + m * math.log2(self.unit), np.inf)


def code_length(y: ArrayLike, X: ArrayLike | None = None) -> float:
    """The length in bits of `y`, given the columns of `X` and an intercept. The shortest model is MDL's choice.

    A column that is constant, or that the others determine, is free. The length is infinite where the columns explain
    no more than noise would, or are so many that they leave nothing to measure the noise by.
    """
    target = _target(y)
    basis, sizes, _ = np.linalg.svd(_columns(X, len(target.values)), full_matrices=False)
    basis = basis[:, sizes > _COLLINEAR * sizes.max(initial=0)]
    residuals = target.values - basis @ (basis.T @ target.values)
    return float(target.bits(basis.shape[1], residuals @ residuals))


def select(y: ArrayLike, X: ArrayLike) -> list[int]:
    """The indices, from 0, of the columns that make `code_length` shortest, once naming them is paid for too.

    Up to 16 columns every subset is tried. With more, the search adds, drops and swaps columns while that helps.
    """
    return min(best_subsets(y, X), key=lambda subset: subset.bits).columns


class Subset(NamedTuple):
    columns: list[int]
    bits: float  # with `log binom(p, k)` for naming them


def best_subsets(y: ArrayLike, X: ArrayLike) -> list[Subset]:
    """The best subset that `select` finds of each size, smallest first."""
    target = _target(y)
    columns = _columns(X, len(target.values))
    usable, m = np.flatnonzero(columns.any(axis=0)), len(target.values) - 1
    table = np.column_stack([columns[:, usable], target.values])
    if len(table) > table.shape[1]:  # only the angles between the columns matter
        table = np.asarray(np.linalg.qr(table, mode="r"))
    p = len(usable)
    most = p if p < m else m // 2  # among so many columns, some nearly `m` of them fit any noise

    def bits(k: ArrayLike, residual: ArrayLike) -> Floats:
        return target.bits(k, residual) + _subset_bits(p, k)

    found = _every_subset(table, target.floor) if p <= MOST_ENUMERATED else _stepwise(table, most, bits)
    subsets = (Subset(sorted(usable[chosen].tolist()), float(bits(len(chosen), rest))) for chosen, rest in found)
    best = {len(subset.columns): subset for subset in sorted(subsets, key=lambda subset: -subset.bits)}
    return [best[k] for k in sorted(best) if k <= most]


class Polynomial(NamedTuple):
    curve: Legendre
    bits: float
    residual: float  # the sum of squares


def polynomials(x: ArrayLike, y: ArrayLike, highest: int = 10) -> list[Polynomial]:
    """The least-squares polynomial of each degree from 0, with its `code_length`, as far as the points allow."""
    values = _finite(y, "y")
    places = _table(x, len(values)).reshape(len(values))
    domain = np.array([places.min(), places.max()] if np.ptp(places) else [-1, 1])
    highest = max(min(highest, len(np.unique(places)) - 1, len(values) - 3), 0)
    basis = legendre.legvander((2 * places - domain.sum()) / np.ptp(domain), highest)  # powers would lose digits
    found = []
    for columns in (basis[:, : degree + 1] for degree in range(highest + 1)):
        coefficients = np.linalg.lstsq(columns, values)[0]
        residuals = values - columns @ coefficients
        found.append(Polynomial(Legendre(coefficients, domain), code_length(values, columns), residuals @ residuals))
    return found


def denoise(y: ArrayLike, wavelet: str = "sym8") -> Floats:
    """`y` without its noise: the wavelet coefficients that are worth their bits are kept, and the rest dropped.

    `y` is evenly spaced, with one axis or more, and `wavelet` names an orthogonal one of PyWavelets.
    """
    import pywt

    values = _finite(y, "y", flat=False)
    if not pywt.Wavelet(wavelet).orthogonal:
        raise ValueError(f"the wavelet {wavelet!r} is not orthogonal; try sym8, db4 or haar")
    target = _target(values.ravel())
    centred = target.values.reshape(values.shape)
    bands = pywt.wavedecn(centred, wavelet, "periodization")
    coefficients, *layout = pywt.ravel_coeffs(bands)
    kept = pywt.unravel_coeffs(coefficients * _worth_keeping(coefficients, target), *layout)
    signal = pywt.waverecn(kept, wavelet, "periodization")[tuple(map(slice, values.shape))]
    return np.asarray(values + (signal - centred) * target.unit)


def _worth_keeping(coefficients: Floats, target: _Target) -> Any:
    """In an orthonormal basis the best `k` columns are the largest coefficients, so one sort scores every `k`."""
    order = np.argsort(np.abs(coefficients))
    residuals = np.square(coefficients[order]).cumsum()[::-1][: len(order) // 2 + 1]
    k = np.arange(len(residuals))
    best = int((target._replace(values=coefficients).bits(k, residuals) + _subset_bits(len(order), k)).argmin())
    return np.argsort(order) >= len(order) - best


def _subset_bits(p: int, k: ArrayLike) -> Floats:
    return log_rising(p - np.asarray(k) + 1, k) - log_gamma(np.asarray(k) + 1)


def _without(tables: Floats, column: int) -> Floats:
    """The tables with that column's direction taken out of every column, or as they were if nothing is left of it."""
    direction = tables[..., column : column + 1]
    size = np.square(direction).sum(axis=-2, keepdims=True)
    direction = np.where(size > _DEPENDENT**2, direction / np.sqrt(np.maximum(size, _DEPENDENT**2)), 0)
    return np.asarray(tables - direction * (direction * tables).sum(axis=-2, keepdims=True))


def _every_subset(table: Floats, floor: float) -> Iterator[tuple[list[int], float]]:
    """Of each size, the subset with the least residual. Bit `j` of a subset's number says whether it has column `j`."""
    tables, p = table[None], table.shape[1] - 1
    for _ in range(p):
        tables = np.concatenate([tables, _without(tables, 0)])[..., 1:]
    residuals, sizes = np.square(tables).sum(axis=(1, 2)), np.bitwise_count(np.arange(1 << p))
    for k in range(p + 1):
        rivals = np.where(sizes == k, np.maximum(residuals, floor), np.inf)
        number = int((rivals <= rivals.min() * (1 + _DEPENDENT)).argmax())  # of equal columns, the first
        yield [column for column in range(p) if number >> column & 1], float(residuals[number])


def _best_addition(rest: Floats) -> tuple[int, float]:
    """The column that lowers the residual most, once the chosen ones are taken out, and the residual then."""
    sizes, target = np.square(rest[:, :-1]).sum(axis=0), rest[:, -1:]
    gains = np.where(sizes > _DEPENDENT**2, np.square(target.T @ rest[:, :-1])[0] / np.maximum(sizes, 1e-300), -1)
    column = int(gains.argmax())
    return column, float(np.square(_without(rest[:, [column, -1]], 0)[:, 1]).sum())


def _stepwise(table: Floats, most: int, bits: Any) -> list[tuple[list[int], float]]:
    """Every subset met on a path forwards, and then in a climb from the best of those."""

    def rest_after(chosen: list[int]) -> Floats:
        basis = np.linalg.qr(table[:, chosen])[0]
        return np.asarray(table - basis @ (basis.T @ table))

    def length(subset: tuple[list[int], float]) -> float:
        return float(bits(len(subset[0]), subset[1]))

    rest = table
    best = latest = list[int](), float(np.square(table[:, -1]).sum())
    met = [best]
    while len(latest[0]) < min(most, 2 * len(best[0]) + _PATIENCE):
        column, residual = _best_addition(rest)
        if column in latest[0]:
            break
        rest, latest = _without(rest, column), ([*latest[0], column], residual)
        met.append(latest)
        best = min(best, latest, key=length)
    while True:
        chosen, start = best[0], len(met)
        for kept in [chosen[:place] + chosen[place + 1 :] for place in range(len(chosen) + 1)]:
            rest = rest_after(kept)
            column, residual = _best_addition(rest)
            met.append((kept, float(np.square(rest[:, -1]).sum())))
            met += [([*kept, column], residual)] * (column not in kept and len(kept) < most)
        if length(rival := min(met[start:], key=length)) > length(best) - 1e-6:
            return met
        best = rival


def _finite(values: ArrayLike, name: str, *, flat: bool = True) -> Floats:
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError(f"{name} must be real numbers")
    array = array.astype(np.float64)
    if flat and array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if not array.ndim or (flat and array.ndim > 1):
        raise ValueError(f"{name} must be a flat sequence of numbers, not of shape {array.shape}")
    if not np.isfinite(array).all():
        row = np.argwhere(~np.isfinite(array))[0][0]
        raise ValueError(f"{name} must be finite, and row {row} is not; drop that row or fill it in")
    return array


def _target(y: ArrayLike) -> _Target:
    values = _finite(y, "y")
    if len(values) < 2:
        raise ValueError(f"y needs at least 2 values, not {len(values)}")
    unit = float(np.abs(values).max()) or 1.0
    return _Target(_centred(values / unit), unit, len(values) * _ROUNDING**2)


def _centred(values: Floats) -> Floats:
    values = values - values[0]  # a constant then becomes exactly 0
    return np.asarray(values - values.mean(axis=0))


def _table(X: ArrayLike | None, n: int) -> Floats:
    table = np.zeros((n, 0)) if X is None or not np.size(X) else _finite(X, "X", flat=False)
    if table.ndim > 2 or len(table) != n:
        raise ValueError(f"X needs a row for each of the {n} values of y, and has the shape {table.shape}")
    return table.reshape(n, table.size // n)


def _columns(X: ArrayLike | None, n: int) -> Floats:
    """Centred and of length 1, or all 0 where constant."""
    table = _table(X, n)
    table = _centred(table / np.maximum(np.abs(table).max(axis=0), np.finfo(np.float64).tiny))
    sizes = np.sqrt(np.square(table).sum(axis=0))
    return np.where(sizes > math.sqrt(n) * _ROUNDING, table / np.maximum(sizes, _ROUNDING), 0.0)
