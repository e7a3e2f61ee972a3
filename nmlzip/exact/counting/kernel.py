"""Count orders 0 to 2 by sorting the symbols by context, which needs no table of all 2^24 cells."""

from typing import Final

from nmlzip.exact.counting import KINDS
from nmlzip.kernels.jit import Span, inline

# `work` starts with one entry for each context of order 2.
_HISTOGRAM: Final = 1 << 16
_VALUES: Final = _HISTOGRAM + 256


@inline
def record(common: Span, limit: int, rare: Span, kind: int, count: int) -> None:
    if count < limit:
        common[kind * limit + count] += 1
    else:
        rare[0] += 1
        rare[rare[0]] = count * KINDS + kind


@inline
def tally_counts(symbols: Span, grouped: Span, work: Span, common: Span, limit: int, rare: Span) -> int:
    """Fill `common` and `rare[1:]`, and return the length of the latter. Counts of 0 are recorded too."""
    last = 0
    for position in range(len(symbols)):
        work[last] += 1
        last = (last << 8 | symbols[position]) & 0xFFFF
        work[_HISTOGRAM + (last & 255)] += 1

    record(common, limit, rare, 0, len(symbols))
    used = 0
    for value in range(256):
        record(common, limit, rare, 1, work[_HISTOGRAM + value])
        work[_VALUES + used] = value
        used += (work[_HISTOGRAM + value] > 0) | (value == 0)  # the history before the start is 0
        work[_HISTOGRAM + value] = 0

    # A context of order 2 is a cell of order 1, but for the first and last. Its count becomes its group's start.
    start = 0
    for first in range(used):
        total = 0
        for second in range(used):
            context = work[_VALUES + first] << 8 | work[_VALUES + second]
            size = work[context]
            if (size > 0) | (context == last):
                cell = size + (context == last) - (context == 0)
                record(common, limit, rare, 3, cell)
                total += cell
                work[context] = start
                start += size
        record(common, limit, rare, 2, total)

    context = 0
    for position in range(len(symbols)):
        grouped[work[context]] = symbols[position]
        work[context] += 1
        context = (context << 8 | symbols[position]) & 0xFFFF
    _tally_groups(grouped, work, used, common, limit, rare)
    return rare[0]


@inline
def _tally_groups(grouped: Span, work: Span, used: int, common: Span, limit: int, rare: Span) -> None:
    """Order 2, once each visited context's entry is the end of its group."""
    start = 0
    for first in range(used):
        for second in range(used):
            size = work[work[_VALUES + first] << 8 | work[_VALUES + second]] - start
            if size > 0:
                record(common, limit, rare, 4, size)
                for at in range(size):
                    work[_HISTOGRAM + grouped[start + at]] += 1
                for at in range(min(size, used)):
                    value = grouped[start + at] if size < used else work[_VALUES + at]
                    record(common, limit, rare, 5, work[_HISTOGRAM + value])
                    work[_HISTOGRAM + value] = 0
                start += size
