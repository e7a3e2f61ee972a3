"""Choose among copies, cut them, and measure what they cover."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.methods.base import Copies, Numbers
from nmlzip.methods.layout.table import PATCH_BYTES

NO_COPIES: Final = Copies(*[np.zeros(0, np.int64)] * 5)
Places = int | Numbers


def covered(starts: Numbers, stops: Numbers, first: Places, last: Places) -> Numbers:
    """How many bytes from each `first` to its `last` lie in the ranges, which are in order and apart."""
    totals, edges = np.append(0, np.cumsum(stops - starts)), np.append(starts, 1 << 62)

    def below(places: Places) -> Numbers:
        whole = np.searchsorted(stops, places, "right")
        return np.asarray(totals[whole] + np.maximum(places - edges[whole], 0))

    return below(last) - below(first)


def patches_within(copies: Copies, starts: Numbers, stops: Numbers) -> Numbers:
    return np.searchsorted(copies.patch_places, stops) - np.searchsorted(copies.patch_places, starts)


def reduced(copies: Copies, starts: Numbers, stops: Numbers, shortest: int = 1) -> Copies:
    """The copies cut down to these ranges, each of which lies within one. A range never starts inside a patch."""
    distances = copies.distances[np.searchsorted(copies.starts, starts, "right") - 1]
    last_patch = np.append(-PATCH_BYTES, copies.patch_places)[np.searchsorted(copies.patch_places, starts)]
    is_cut = starts > copies.starts[np.searchsorted(copies.starts, starts, "right") - 1]
    starts = np.where(is_cut, np.maximum(starts, last_patch + PATCH_BYTES), starts)
    is_long = stops - starts >= shortest
    starts, stops = starts[is_long], stops[is_long]
    is_kept = covered(starts, stops, copies.patch_places, copies.patch_places + 1) > 0
    return Copies(
        starts, stops - starts, distances[is_long], copies.patch_places[is_kept], copies.patch_values[is_kept]
    )


def only(copies: Copies, chosen: NDArray[np.bool_]) -> Copies:
    return copies if chosen.all() else reduced(copies, copies.starts[chosen], copies.stops[chosen])


def without(copies: Copies, starts: Numbers, stops: Numbers, shortest: int) -> Copies:
    """What is left of the copies outside these ranges, if it is long enough."""
    if not (len(starts) and len(copies.starts)):
        return copies
    cuts = np.unique(np.concatenate([copies.starts, copies.stops, starts, stops]))
    firsts, lasts = cuts[:-1], cuts[1:]
    is_left = (covered(copies.starts, copies.stops, firsts, lasts) > 0) & (covered(starts, stops, firsts, lasts) == 0)
    return reduced(copies, firsts[is_left], lasts[is_left], shortest)
