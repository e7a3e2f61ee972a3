"""Cut input of any length into blocks that unpack alone, each to about a given size.

A deflate stream may go on from one block to the next. Only this sequential stage can follow it there, so it inflates
every stream once, keeping only the window, and hands each block what it found.
"""

from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

import numpy as np

from nmlzip.detect.packed import marks as m
from nmlzip.detect.packed.png import read_pngs
from nmlzip.detect.packed.streams import DEFAULTS, OUTCOME, SIZE, Found, Limits, growths, stream_marks, survey
from nmlzip.methods.base import Bytes
from nmlzip.methods.packed.deflate.checks import NO_CHECK
from nmlzip.methods.packed.deflate.coding import Opening
from nmlzip.methods.packed.deflate.state import FULL, STARVED
from nmlzip.methods.packed.spans import Numbers

SMALLEST_BUDGET: Final = 1 << 17  # well above the window, which a block repeats if it starts inside a stream
MARGIN: Final = 1 << 12  # past the budget, so that a header which starts within it is seen whole
_SMALL_SHARE: Final = 8  # a block may end this part of its budget early, to spare cutting a stream
_MOST_EXPANSION: Final = 1032  # of any deflate stream
_IMAGE_BUDGETS: Final = 2  # the most that a PNG file is granted, whatever size its header claims


class Cut(NamedTuple):
    data: Bytes
    found: Found  # for `unpack`
    growth: int  # what its outermost streams and images add to it


class _Item(NamedTuple):
    """A stream or a PNG file, from its header on."""

    start: int
    stop: int
    growth: int
    is_cut_off: bool = False  # by the budget
    is_large: bool = False
    is_image: bool = False


class Tracker:
    """Decides where each block ends. Its result depends only on the input, not on how that arrives.

    With its outermost streams inflated, a block is at most `budget` bytes long. The exception is a PNG file, which is
    never cut for the size of its rows: if they pass the budget, the block ends with it. Rows past twice the
    budget may stay packed.
    """

    def __init__(self, budget: int, limits: Limits = DEFAULTS) -> None:
        if not SMALLEST_BUDGET <= budget <= limits.room:
            raise ValueError(f"the budget of a block must be from {SMALLEST_BUDGET} bytes to the room")
        self._budget, self._limits = budget, limits  # the grace grows by what earlier blocks did not use
        self._opening: Opening | None = None
        self._hint = 0  # of the stream that goes on
        self.wanted = budget + MARGIN

    def _marks(self, data: Bytes) -> tuple[Numbers, Numbers]:
        marks = m.find_marks(data, has_text=False)
        marks = marks[marks[:, m.HEADER] < self._budget]
        streams = stream_marks(data, marks)
        if self._opening:
            going_on = np.zeros((1, m.COLUMNS), np.int64)
            going_on[0, [m.KIND, m.STOP, m.CHECK, m.HINT]] = m.STREAM, len(data), NO_CHECK, self._hint
            streams = np.concatenate([going_on, streams])
        streams[:, m.EDGES] = np.minimum(streams[:, m.EDGES], self._budget)
        return streams, marks

    def _items(self, data: Bytes, marks: Numbers, streams: Numbers) -> Iterator[_Item]:
        """The streams, and then the PNG files until those alone fill a block."""
        endings = (FULL, STARVED) if len(data) > self._budget else (FULL,)
        rows = np.column_stack([streams[:, [m.HEADER, m.STOP, SIZE, OUTCOME]], growths(streams)])
        for start, stop, size, outcome, growth in rows.tolist():
            yield _Item(start, stop, growth, outcome in endings, size * _SMALL_SHARE >= self._budget)
        total = 0
        for png in read_pngs(data, m.outside(marks, streams)):
            packed = png.stop - png.first_chunk
            rows_size = min(png.rows_size, _MOST_EXPANSION * packed)
            total += (growth := min(max(rows_size - packed, 0), _IMAGE_BUDGETS * self._budget))
            yield _Item(png.start, png.stop, growth, is_image=True)
            if total > self._budget:
                return

    def _end(self, size: int, items: Iterable[_Item]) -> int:
        """Before the first item that does not fit, or inside a stream that is large."""
        budget, grown = self._budget, 0
        for item in sorted(items):
            if item.start + grown >= budget:
                break
            fits = item.stop + grown + item.growth <= budget
            if item.is_image and not fits and item.start + grown < budget // _SMALL_SHARE:
                return min(item.stop, budget)
            if not fits or (item.is_cut_off and not item.is_large):
                return item.start or min(item.stop, budget) or budget  # a block is never empty
            if item.is_cut_off:
                return item.stop
            grown += item.growth
        return min(size, budget - grown)

    def restart(self) -> None:
        """The next data does not follow the last."""
        self._opening, self._hint = None, 0

    def cut(self, data: Bytes) -> Cut:
        """The next block. `data` starts after the last, and has at least `wanted` bytes unless the input ends."""
        data, opening = data[: self.wanted], self._opening
        streams, marks = self._marks(data)
        streams, credit, after = survey(data, streams, self._limits, self._budget - streams[:, m.START], opening)
        items = list(self._items(data, marks, streams))
        size = self._end(len(data), items)
        kept = streams[(streams[:, m.HEADER] < size) & (streams[:, m.STOP] <= size)]
        goes_on = after and len(kept) == len(streams) and kept[-1, m.STOP] == size
        self._opening, self._hint = (after, int(kept[-1, m.HINT])) if goes_on else (None, 0)
        credit += int(streams[len(kept) :, SIZE].sum())  # the next block inflates those again
        self._limits = self._limits._replace(grace=max(credit + self._limits.ratio * size, 0))
        return Cut(data[:size], Found(kept, opening), sum(item.growth for item in items if item.start < size))
