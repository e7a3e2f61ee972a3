"""The exact length of all four estimators at order after order, from counts, with nothing coded."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import watch
from nmlzip.exact.counting import KINDS, Tally, new_tally
from nmlzip.exact.estimators.weights import weights
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import Pointer, State, Struct
from nmlzip.theory import counts
from nmlzip.theory.lengths import Histogram, total
from nmlzip.theory.special import Floats, phi

TOTALS, CELLS, DISTINCT = range(3)  # kinds of count: a context's visits, a symbol's in it, and its different symbols
RESCALE_BITS: Final = 512
SEARCH_BYTES: Final = 9  # a symbol: two lists of positions, and a copy with the history before the start
_SLACK: Final = 32  # the kernel looks this far past the end of its list
_LONGEST: Final = (1 << 31) - (1 << 16)
_KERNEL: Final = Kernel("nmlzip.exact.counting.orders_kernel", "refine")
_PASS: Final = Struct(
    alphabet_size="i8",
    lag="i8",  # the order plus 1: how far back the symbol lies that splits a context
    listed="i8",
    lone="i8",  # contexts that occur once
    # Products over all contexts, each as a double and how often it was divided by 2^RESCALE_BITS.
    normalisers="f8",  # of sNML
    normaliser_scales="i8",
    escapes="f8",  # the factor that the plug-in gains by dropping its escape once every symbol is seen
    escape_scales="i8",
    excess_rises=Pointer("f8"),
    # By symbol, for the context in hand; zero between contexts.
    counts=Pointer("i4"),
    sizes=Pointer("i4"),
    # The symbols whose count or size is not zero.
    followers=Pointer("i4"),
    olders=Pointer("i4"),
    common=Pointer("i8"),
    limit="i8",
    rare=Pointer("i8"),
)


class Scores(NamedTuple):
    """One order's figures, in bits."""

    order: int
    totals: Histogram
    cells: Histogram
    lengths: dict[str, float]  # by estimator
    # No estimator at this order or a higher one is shorter. Each pays at least `log m` whenever a symbol is new to its
    # context, and longer contexts only make that more frequent.
    floor_bits: float

    @property
    def is_saturated(self) -> bool:
        """No context occurs twice, so every symbol costs `log m`, at this order and at all above it."""
        return bool(self.totals.distinct[-1] == 1)


def score_orders(symbols: NDArray[Any], m: int, highest: int, *, fresh_start: bool = False) -> Iterator[Scores]:
    """Orders 0 to `highest` of one or more symbols below `m`. Each takes one pass, so stop when you have enough.

    The history before the start is symbol 0, or with `fresh_start` a value that no symbol has.
    """
    n, history, used = len(symbols), highest + 1, int(symbols.max()) + 1
    if n + history > _LONGEST:
        raise ValueError(f"the search over orders takes at most {_LONGEST:,} symbols")
    padded = np.full(history + n, used * fresh_start, np.uint8 if used + fresh_start <= 256 else np.int32)
    padded[history:] = symbols
    source, target = np.arange(history, history + n + _SLACK, dtype=np.int32), np.zeros(n + _SLACK, np.int32)
    source[n - 1] = ~source[n - 1]
    by_symbol = dict.fromkeys(("counts", "sizes", "followers", "olders"), used + 2)
    state = State(_PASS, alphabet_size=m, listed=n, excess_rises=_excess_rises(), **by_symbol)
    for order in range(highest + 1):
        watch.current().check()
        common, rare = new_tally(n)
        state["common"], state["limit"], state["rare"], state["lag"] = common, common.shape[1], rare, order + 1
        state["normalisers"] = state["escapes"] = 1
        state["normaliser_scales"] = state["escape_scales"] = 0
        state["listed"] = _KERNEL(state, padded, source, target)
        source, target = target, source
        common[:, 1] += state["lone"]
        yield _scores(order, m, state, Tally(common, *np.divmod(rare[1 : 1 + rare[0]], KINDS)))


def score_orders_after(
    symbols: NDArray[Any], start: int, m: int, highest: int, *, fresh_start: bool
) -> Iterator[Scores]:
    """What the symbols from `start` on add to each figure. So a length is conditional on the symbols before them."""
    whole = score_orders(symbols, m, highest, fresh_start=fresh_start)
    return map(_added, whole, score_orders(symbols[:start], m, highest, fresh_start=fresh_start)) if start else whole


def _added(whole: Scores, start: Scores) -> Scores:
    lengths = {name: max(0.0, bits - start.lengths[name]) for name, bits in whole.lengths.items()}
    totals, cells = whole.totals.less(start.totals), whole.cells.less(start.cells)
    return Scores(whole.order, totals, cells, lengths, whole.floor_bits - start.floor_bits)


def _scores(order: int, m: int, state: State, tally: Tally) -> Scores:
    totals, cells, distinct = map(tally.histogram, (TOTALS, CELLS, DISTINCT))
    normalisers = math.log2(state["normalisers"]) + RESCALE_BITS * state["normaliser_scales"]
    dropped_escapes = math.log2(state["escapes"]) + RESCALE_BITS * state["escape_scales"]
    lengths = {
        "snml": normalisers + state["lone"] * math.log2(m) - total(phi, cells),
        "kt": counts.dirichlet_bits("kt", totals, cells, m),
        "plugin": counts.escaping_bits(totals, cells, distinct, m) - dropped_escapes,
        "laplace": counts.dirichlet_bits("laplace", totals, cells, m),
    }
    if m == 1:  # each is 0 but for rounding
        lengths = dict.fromkeys(lengths, 0.0)
    return Scores(order, totals, cells, lengths, int(cells.frequency.sum()) * math.log2(m))


@cache
def _excess_rises() -> Floats:
    return np.diff(weights("snml").snml_weights) - math.e
