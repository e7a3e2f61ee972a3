"""Nominate sums of other fields that may predict a number. Code length then decides among them.

The data are differences between distant rows, so no constant is needed. A fit is judged by the logarithms of its
residuals, which outliers hardly move.
"""

from typing import Final

import numpy as np

from nmlzip.detect.records import search_state as s
from nmlzip.kernels.jit import Record, bit_length, inline, routine
from nmlzip.methods.records.columns import MOST_TERMS

_ONE: Final = 0x3FF << 20  # the high half of the bits of 1.0
_BIT: Final = 1 << 20
_PAIR_ROWS: Final = 24
_REFITS: Final = 4
_WIDTH: Final = MOST_TERMS + 1  # of the normal equations


@routine
def _spread(m: Record, terms: int) -> int:
    """The sum of log2(1 + |residual|), in units of _BIT. It leaves the residuals."""
    rows, total = m.count, 0
    for row in range(rows):
        m.residuals[row] = m.regressors[row]
    for term in range(terms):
        first, coefficient = m.terms[term] * rows, m.coefficients[term]
        for row in range(rows):
            m.residuals[row] -= coefficient * m.regressors[first + row]
    for row in range(rows):
        total += int(np.float64(1 + abs(m.residuals[row])).view(np.int64) >> 32) - _ONE
    return total


@inline
def _best_pair(m: Record) -> None:
    """Neither of two fields may help alone, as when a delay is one time minus another."""
    rows, least, values = m.count, 1 << 62, m.values
    for one in range(1, m.feature_count):
        for other in range(1, one):
            both = first = second = 0
            for row in range(min(rows, _PAIR_ROWS)):
                target, a, b = values[row], values[one * rows + row], values[other * rows + row]
                both += bit_length(abs(target - a - b))
                first += bit_length(abs(target - a + b))
                second += bit_length(abs(target + a - b))
            if min(both, first, second) < least:
                least, m.terms[0], m.terms[1] = min(both, first, second), one, other
                m.coefficients[0] = 1 if least == both or least == first else -1  # noqa: SIM109
                m.coefficients[1] = 1 if least == both or least != first else -1


@routine
def _add_whole_terms(m: Record, terms: int, most: int) -> int:
    """Add or subtract fields while that helps. Returns how many terms there are."""
    least = _spread(m, terms)
    while terms < most:
        best, least = 0, least - least // 64 - m.count * _BIT // 8
        for candidate in range(2, 2 * m.feature_count):
            m.terms[terms], m.coefficients[terms] = candidate >> 1, 1 - 2 * (candidate & 1)
            spread = _spread(m, terms + 1)
            if spread < least:
                best, least = candidate, spread
        if not best:
            break
        m.terms[terms], m.coefficients[terms] = best >> 1, 1 - 2 * (best & 1)
        terms += 1
    return terms


@routine
def _reweigh(m: Record, terms: int) -> int:
    """Cauchy's weights, on the scale of a typical residual."""
    spread = _spread(m, terms)
    scale = np.int64(_ONE + spread // m.count << 32).view(np.float64)
    for row in range(m.count):
        m.weights[row] = 1 / (4 * scale * scale + m.residuals[row] * m.residuals[row])
    return spread


@routine
def _dot(m: Record, one: int, other: int) -> float:
    total, rows = 0.0, m.count
    for row in range(rows):
        total += m.weights[row] * m.regressors[one * rows + row] * m.regressors[other * rows + row]
    return total


@routine
def _solve(m: Record, fixed: int, known: int, terms: int) -> None:
    """Weighted least squares for the terms from `fixed` on. The products of those before `known` are still there."""
    gram, work = m.gram, m.work
    for term in range(known, terms):
        for other in range(term + 1):
            gram[term * _WIDTH + other] = gram[other * _WIDTH + term] = _dot(m, m.terms[term], m.terms[other])
        gram[term * _WIDTH + MOST_TERMS] = _dot(m, m.terms[term], 0)
    for at in range(_WIDTH * MOST_TERMS):
        work[at] = gram[at]
    for term in range(fixed, terms):
        work[term * _WIDTH + term] = work[term * _WIDTH + term] * (1 + 1e-12) + 1e-100
        for other in range(fixed):
            work[term * _WIDTH + MOST_TERMS] -= work[term * _WIDTH + other] * m.coefficients[other]
    for pivot in range(fixed, terms):
        for term in range(fixed, terms):
            factor = work[term * _WIDTH + pivot] / work[pivot * _WIDTH + pivot] * (term != pivot)
            for at in range(_WIDTH):
                work[term * _WIDTH + at] -= factor * work[pivot * _WIDTH + at]
    for term in range(fixed, terms):
        coefficient = work[term * _WIDTH + MOST_TERMS] / work[term * _WIDTH + term]
        m.coefficients[term] = coefficient if abs(coefficient) < 1e12 else 0


@inline
def _add_fitted_terms(m: Record, fixed: int) -> int:
    terms = fixed
    while terms < MOST_TERMS:
        best, least = 0, _reweigh(m, terms)
        least -= m.count * _BIT // 12
        if least < 0:
            break
        _solve(m, fixed, fixed, terms)
        for candidate in range(1, m.feature_count):
            m.terms[terms] = candidate
            _solve(m, fixed, terms, terms + 1)
            spread = _spread(m, terms + 1)
            if spread < least:
                best, least = candidate, spread
        m.terms[terms], terms = best, terms + (best > 0)
        for _ in range(_REFITS):
            _solve(m, fixed, fixed, terms)
            _reweigh(m, terms)
        if not best:
            break
    for term in range(fixed, terms):  # a whole coefficient is likely to be the truth
        before, coefficient = _spread(m, terms), m.coefficients[term]
        m.coefficients[term] = np.int64(coefficient + (0.5 if coefficient > 0 else -0.5))
        if _spread(m, terms) > before + m.count * _BIT // 64:
            m.coefficients[term] = coefficient
    return terms


@routine
def _nominate(m: Record, fit: int, terms: int) -> None:
    for term in range(MOST_TERMS):
        m.fit_terms[fit * MOST_TERMS + term] = m.terms[term] * (term < terms)
        m.fit_coefficients[fit * MOST_TERMS + term] = m.coefficients[term]
    m.fit_spreads[fit] = _spread(m, terms) / (m.count * _BIT)


@inline
def fit_sums(m: Record) -> int:
    """Row 0 of `m.values` is the target. The fits are two of whole terms, and then one by regression."""
    for at in range(m.count * m.feature_count):
        m.regressors[at] = m.values[at] / m.unit
    _nominate(m, 0, _add_whole_terms(m, 0, MOST_TERMS))
    _nominate(m, 2, _add_fitted_terms(m, int(m.fit_terms[0] > 0)))
    _best_pair(m)
    _nominate(m, 1, _add_whole_terms(m, 2, MOST_TERMS) if m.feature_count > 2 else 0)
    return s.FITS
