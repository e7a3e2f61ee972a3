"""Exact lengths of any integer sequence, at any order, with no coder.

The history before the start is symbol 0, as in a file. With `fresh_start` it is unlike any symbol, so that the first
`order` symbols cost `log m` each, and teach nothing.
"""

import math
import operator
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nmlzip.theory import counts
from nmlzip.theory.lengths import MAX_LENGTH, Integers, alphabet_size, total, whole_numbers
from nmlzip.theory.regret import ESTIMATORS, PSEUDOCOUNTS
from nmlzip.theory.special import Floats, phi, snml_weight

MODELS: Final = ("nml", *ESTIMATORS, "two-part")


class Counts(NamedTuple):
    totals: Integers
    cells: Integers


def count(symbols: ArrayLike, m: int, order: int = 0, *, fresh_start: bool = False) -> Counts:
    """How often each visited context occurs, and each pair of context and symbol."""
    contexts, pairs = _labels(symbols, m, order, fresh_start)
    return Counts(np.unique(contexts, return_counts=True)[1], np.unique(pairs, return_counts=True)[1])


def ideal_bits(model: str, symbols: ArrayLike, m: int, order: int = 0, *, fresh_start: bool = False) -> float:
    """`-log2` of the probability that the model gives the sequence."""
    if model not in MODELS:
        raise ValueError(f"there is no exact length for model {model!r}; choose from {', '.join(MODELS)}")
    if model in ("snml", "plugin"):
        visits = _visits(*_labels(symbols, m, order, fresh_start))
        return _snml_bits(visits, m) if model == "snml" else _plugin_bits(visits, m)
    totals, cells = count(symbols, m, order, fresh_start=fresh_start)
    if model in PSEUDOCOUNTS:
        return counts.dirichlet_bits(model, totals, cells, m)
    if order > 0:
        raise ValueError(f"{model} has no practical coder above order 0; use snml")
    return counts.ml_bits(totals, cells) + counts.bound_bits(model, totals, m)  # the same regret on every input


def symbol_bits(model: str, symbols: ArrayLike, m: int, order: int = 0, *, fresh_start: bool = False) -> Floats:
    """`ideal_bits`, symbol by symbol. Under `nml` and `two-part` the first symbol also pays for the counts."""
    if model not in ESTIMATORS:
        length = ideal_bits(model, symbols, m, order)
    contexts, pairs = _labels(symbols, m, order, fresh_start)
    visits = _visits(contexts, pairs)
    start, count = np.repeat(visits.starts, visits.totals), visits.seen_before
    earlier = np.arange(len(start)) - start  # visits to the same context
    if model in PSEUDOCOUNTS:
        odds = (earlier + m * PSEUDOCOUNTS[model]) / (count + PSEUDOCOUNTS[model])
    elif model == "snml":
        odds = _snml_normalisers(visits, m) / snml_weight(count)
    elif model == "plugin":
        novel = np.append(0, (count == 0).cumsum())
        unseen = m - (novel[:-1] - novel[start])
        odds = (earlier + (unseen > 0)) * np.where(count > 0, 1 / np.maximum(count, 1), unseen)
    else:
        cell = visits.cells[np.unique(pairs, return_inverse=True)[1]]
        odds = (len(pairs) - earlier) / (cell - count) if model == "nml" else len(pairs) / cell
    costs = np.empty(len(pairs))
    costs[np.argsort(contexts, kind="stable")] = np.log2(odds)
    if model not in ESTIMATORS:
        costs[:1] += length - costs.sum()
    return costs


def _labels(symbols: ArrayLike, m: int, order: int, fresh_start: bool) -> tuple[Integers, Integers]:
    """A number for each position's context, and one for its context and symbol together."""
    sequence, m = whole_numbers(symbols, "a symbol"), alphabet_size(m)
    if sequence.ndim != 1 or (sequence >= m).any():
        raise ValueError(f"the symbols must be a flat sequence of numbers from 0 to {m - 1}")
    if operator.index(order) < 0:
        raise ValueError(f"the order must be 0 or more, not {order}")
    contexts = np.zeros_like(sequence)
    for lag in range(1, min(order, len(sequence)) + 1):
        contexts = _pair(contexts, np.append(np.zeros(lag, np.int64), sequence[:-lag] + fresh_start))
    return contexts, _pair(contexts, sequence)


def _pair(first: Integers, second: Integers) -> Integers:
    if (int(first.max(initial=0)) + 1) * (int(second.max(initial=0)) + 1) > MAX_LENGTH:
        first, second = (np.unique(labels, return_inverse=True)[1] for labels in (first, second))
    return first * (second.max(initial=0) + 1) + second


class _Visits(NamedTuple):
    """The sequence regrouped by context, each context's visits in their order."""

    totals: Integers
    cells: Integers
    seen_before: Integers  # how often this visit's symbol had already followed its context

    @property
    def starts(self) -> Integers:
        return self.totals.cumsum() - self.totals


def _visits(contexts: Integers, pairs: Integers) -> _Visits:
    pairs = pairs[np.argsort(contexts, kind="stable")]
    totals, cells = (np.unique(labels, return_counts=True)[1] for labels in (contexts, pairs))
    seen_before = np.empty_like(pairs)
    seen_before[np.argsort(pairs, kind="stable")] = np.arange(len(pairs)) - np.repeat(cells.cumsum() - cells, cells)
    return _Visits(totals, cells, seen_before)


def _snml_bits(visits: _Visits, m: int) -> float:
    return float(np.log2(_snml_normalisers(visits, m)).sum()) - total(phi, visits.cells)


def _snml_normalisers(visits: _Visits, m: int) -> Floats:
    rises = np.diff(snml_weight(np.arange(visits.cells.max(initial=0) + 1)))[visits.seen_before]
    # Each rise is near e. Summing only the small remainders keeps the running total from swamping short contexts.
    remainders = np.append(0.0, (rises - math.e).cumsum())
    start = np.repeat(visits.starts, visits.totals)
    return m + math.e * (np.arange(len(start)) - start) + (remainders[:-1] - remainders[start])


def _plugin_bits(visits: _Visits, m: int) -> float:
    novel = np.flatnonzero(visits.seen_before == 0)
    novel_so_far = np.searchsorted(novel, visits.totals.cumsum())
    completions = novel[novel_so_far - 1] - visits.starts + 1
    return counts.plugin_bits(visits.totals, visits.cells, np.diff(novel_so_far, prepend=0), completions, m)
