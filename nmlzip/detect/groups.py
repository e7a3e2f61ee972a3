"""Sort a block's windows into groups of one kind, by how their bytes are distributed.

The mixer picks its contexts once for each part, so unlike data is better coded apart; but each part learns afresh, so
the smaller a group is, the more it must differ.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.portable import COST_SCALE, log2
from nmlzip.detect.content import Content, Kind, examine
from nmlzip.detect.copies.ranges import covered
from nmlzip.methods.base import Bytes, Numbers
from nmlzip.methods.shared.branches import Filter

Range = tuple[int, int]
Weigh = Callable[[Numbers, Numbers], Numbers]  # how many bytes of each range are left to model
Counts = NDArray[np.int64]

_SMALLEST_SPLIT: Final = 1 << 18
_MOST_WINDOWS: Final = 512
_SAMPLES: Final = 1 << 11  # roughly how many bytes of a window are counted
_TOTAL: Final = 1 << 12  # what a histogram is scaled to
_MOST_GROUPS: Final = 24
_GLANCES: Final = 16  # windows of a group, to tell what it holds
_GLANCE: Final = 1 << 14
# Jensen-Shannon divergences, in bits.
_NEW_GROUP: Final = 0.12  # of a window from every group
_NEIGHBOUR_BONUS: Final = 0.04
_APART: Final = 0.12  # of two groups, if the smaller has the reference size; it goes with 1 / sqrt(size)
_LEAST_APART: Final = 0.07
_REFERENCE_SIZE: Final = 1 << 20
_SWITCHES: Final = 10  # so many between two groups double how far apart they must be


class Run(NamedTuple):
    start: int
    stop: int
    group: int
    content: Content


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
        for start, stop in pairwise([first, *edges[bisect_right(edges, first) : bisect_left(edges, last)], last]):
            count = max((stop - start) // width, 1)
            windows += pairwise([*(start + ((stop - start) * index // count & -4) for index in range(count)), stop])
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


def _switches(labels: NDArray[np.int64], is_within: NDArray[np.bool_]) -> Counts:
    """How often each two groups are neighbours within a file."""
    counts = np.zeros((_MOST_GROUPS, _MOST_GROUPS), np.int64)
    np.add.at(counts, (labels[:-1][is_within], labels[1:][is_within]), 1)
    return counts + counts.T


def _merge_groups(labels: NDArray[np.int64], totals: Counts, lengths: Counts, is_within: NDArray[np.bool_]) -> None:
    """Join the closest two groups, until all are far enough apart for their sizes.

    Groups that keep taking turns within a file, as a database's tables and indexes do, tend to share their strings.
    """
    while len(alive := np.flatnonzero(np.bincount(labels))) > 1:
        shapes, sizes = _scaled(totals[alive]), np.bincount(labels, lengths)[alive]
        needed = np.maximum(_APART * np.sqrt(_REFERENCE_SIZE / np.minimum.outer(sizes, sizes)), _LEAST_APART)
        needed *= 1 + _switches(labels, is_within)[np.ix_(alive, alive)] / _SWITCHES
        scores = _divergence(shapes[:, None], shapes) / needed
        np.fill_diagonal(scores, 1)
        if scores.min() >= 1:
            return
        kept, joined = alive[list(divmod(int(scores.argmin()), len(alive)))]
        totals[kept] += totals[joined]
        labels[labels == joined] = kept


def _content(data: Bytes, windows: list[Range]) -> Content:
    if len(windows) == 1:
        return examine(data[slice(*windows[0])])
    longest = sorted(windows, key=lambda window: (window[1] - window[0]).bit_length())[
        len(windows) // 2 * (len(windows) > _GLANCES) :
    ]
    spread = longest[:: len(longest) // _GLANCES + 1]
    return examine(np.concatenate([data[start:stop][: min(_GLANCE, stop - start & -4 or 4)] for start, stop in spread]))


def group_by_kind(
    data: Bytes, gaps: list[Range], files: list[Range], smallest_window: int, weigh: Weigh, is_plain: bool
) -> list[Run]:
    """Cover the gaps with runs. The kind is likely to change at the edges of the `files`, which are in order.

    With `is_plain`, there is one group and no filter.
    """
    if not gaps:
        return []
    edges = sorted({edge for file in files for edge in file})
    windows = _windows(gaps, edges, width := max(len(data) // _MOST_WINDOWS, smallest_window))
    weights, labels = weigh(*np.array(windows).T), np.zeros(len(windows), np.int64)
    if weights.sum() >= _SMALLEST_SPLIT and not is_plain:
        step = width // _SAMPLES // 30 * 30 + 7  # not a multiple of 2, 3 or 5, so that every field of a record is seen
        counts = np.array([np.bincount(data[start:stop:step], minlength=256) for start, stop in windows])
        labels, totals = _first_groups(counts)
        joints = np.array([start for start, _ in windows[1:]], np.int64)
        file_starts, file_stops = np.array(files, np.int64).reshape(-1, 2).T
        is_within = covered(file_starts, file_stops, joints, joints + 1) > 0
        _merge_groups(labels, totals, weights + 1, is_within & ~np.isin(joints, edges))
    contents, runs = {}, list[Run]()
    for label in np.unique(labels).tolist():
        members = np.flatnonzero(labels == label)
        modelled = members[2 * weights[members] >= np.median(weights[members])].tolist()
        is_all = len(gaps) == 1 and len(modelled) == len(windows)
        contents[label] = _content(data, gaps if is_all else [windows[index] for index in modelled])
    for (start, stop), label in zip(windows, labels.tolist(), strict=True):
        content = contents[label]._replace(filter=Filter.NONE) if is_plain else contents[label]
        # Code stays together, since its parts call the same functions.
        group = -1 if content.filter else label
        if runs and runs[-1][1:] == (start, group, content) and not (content.kind is Kind.ARM64 and start in edges):
            start = runs.pop().start
        runs.append(Run(start, stop, group, content))
    return runs
