"""Sort a block's windows into groups of one kind, by how their bytes are distributed.

The mixer picks its contexts once for each part, so unlike data is better coded apart; but each part learns afresh, so
the smaller a group is, the more it must differ.
"""

from functools import cache
from itertools import pairwise
from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.portable import COST_SCALE, log2
from nmlzip.detect.content import Kind, classify
from nmlzip.detect.scan import Scan
from nmlzip.methods.base import Bytes

Range = tuple[int, int]
Counts = NDArray[np.int64]

_SMALLEST_SPLIT: Final = 1 << 17
_MOST_WINDOWS: Final = 512
_SAMPLES: Final = 1 << 11  # roughly how many bytes of a window are counted
_TOTAL: Final = 1 << 12  # what a histogram is scaled to
_MOST_GROUPS: Final = 24
_GLANCES: Final = 16  # windows, to tell whether a group is code
_LONGEST_INTERRUPTION: Final = 1 << 16
# Jensen-Shannon divergences, in bits.
_NEW_GROUP: Final = 0.12  # of a window from every group
_NEIGHBOUR_BONUS: Final = 0.04
_APART: Final = 0.12  # of two groups, if the smaller has the reference size; it goes with 1 / sqrt(size)
_LEAST_APART: Final = 0.07
_REFERENCE_SIZE: Final = 1 << 20


@cache
def _count_log_count() -> Counts:
    counts = np.arange(2 * _TOTAL + 1)
    return np.asarray(counts * np.rint(log2(np.maximum(counts, 1)) * COST_SCALE).astype(np.int64))


def _scaled(counts: Counts) -> Counts:
    return np.asarray(counts * _TOTAL // counts.sum(-1, keepdims=True))


def _divergence(left: Counts, right: Counts) -> NDArray[np.float64]:
    """Between scaled histograms: 0 if they are equal, and 1 if they share no byte."""
    table, both = _count_log_count(), left + right
    gain = (table[left] + table[right] - table[both] + both * COST_SCALE).sum(-1)
    return np.asarray(gain / (2 * _TOTAL * COST_SCALE))


def _windows(gaps: list[Range], edges: list[int], width: int) -> list[Range]:
    """Each gap, cut at the edges within it, and then evenly."""
    windows: list[Range] = []
    for first, last in gaps:
        for start, stop in pairwise([first, *(edge for edge in edges if first < edge < last), last]):
            count = max((stop - start) // width, 1)
            windows += pairwise(start + (stop - start) * index // count for index in range(count + 1))
    return windows


def _first_groups(counts: Counts) -> tuple[NDArray[np.int64], Counts]:
    """Each window's group, and each group's counts. A window joins the nearest group, or founds one."""
    labels, totals = np.zeros(len(counts), np.int64), np.zeros((_MOST_GROUPS, 256), np.int64)
    shapes, groups, label = np.zeros_like(totals), 1, 0
    for index, shape in enumerate(_scaled(counts)):
        if index:
            distances = _divergence(shapes[:groups], shape)
            distances[label] -= _NEIGHBOUR_BONUS
            label = int(distances.argmin())
            if distances[label] > _NEW_GROUP and groups < _MOST_GROUPS:
                label, groups = groups, groups + 1
        labels[index] = label
        totals[label] += counts[index]
        shapes[label] = _scaled(totals[label])
    return labels, totals[:groups]


def _merge_groups(labels: NDArray[np.int64], totals: Counts, lengths: Counts) -> None:
    """Join the closest two groups, until all are far enough apart for their sizes."""
    while len(alive := np.flatnonzero(np.bincount(labels))) > 1:
        shapes, sizes = _scaled(totals[alive]), np.bincount(labels, lengths)[alive]
        needed = np.maximum(_APART * np.sqrt(_REFERENCE_SIZE / np.minimum.outer(sizes, sizes)), _LEAST_APART)
        scores = _divergence(shapes[:, None], shapes) / needed
        np.fill_diagonal(scores, 1)
        if scores.min() >= 1:
            return
        kept, joined = alive[list(divmod(int(scores.argmin()), len(alive)))]
        totals[kept] += totals[joined]
        labels[labels == joined] = kept


def _join_x86(data: Bytes, windows: list[Range], labels: NDArray[np.int64]) -> None:
    """The mixer's address filter counts from the start of the part, so a program's code must stay in one piece."""
    is_code = np.zeros(len(labels), np.bool_)
    for group in np.flatnonzero(np.bincount(labels)):
        members = np.flatnonzero(labels == group)
        spread = [windows[index] for index in members[:: len(members) // _GLANCES + 1]]
        is_code[members] = classify(np.concatenate([data[start:stop][:_SAMPLES] for start, stop in spread])) == Kind.X86
    code = np.flatnonzero(is_code).tolist()
    for index, following in pairwise([*code, *code[-1:]]):
        is_brief = windows[following][0] - windows[index][1] <= _LONGEST_INTERRUPTION
        labels[index : following + 1 if is_brief else index + 1] = _MOST_GROUPS


def _runs(windows: list[Range], labels: NDArray[np.int64]) -> list[tuple[int, int, int]]:
    runs: list[tuple[int, int, int]] = []
    for (start, stop), label in zip(windows, labels.tolist(), strict=True):
        if runs and runs[-1][1:] == (start, label):
            start = runs.pop()[0]
        runs.append((start, stop, label))
    return runs


def group_by_kind(
    data: Bytes, scan: Scan, gaps: list[Range], edges: list[int], smallest_window: int
) -> list[tuple[int, int, int]]:
    """Cover the gaps with ranges, each with its group's number. The kind is likely to change at the `edges`."""
    if sum(stop - start for start, stop in gaps) < _SMALLEST_SPLIT:
        return [(start, stop, 0) for start, stop in gaps]
    width = max(len(data) // _MOST_WINDOWS, smallest_window)
    windows = _windows(gaps, edges, width)
    step = width // _SAMPLES // 30 * 30 + 7  # not a multiple of 2, 3 or 5, so that every field of a record is seen
    counts = np.array([np.bincount(data[start:stop:step], minlength=256) for start, stop in windows])
    labels, totals = _first_groups(counts)
    _merge_groups(labels, totals, scan.left_to_model(*np.array(windows).T) + 1)
    if labels.min() < labels.max():
        _join_x86(data, windows, labels)
    return _runs(windows, labels)
