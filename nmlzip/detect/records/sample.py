"""A sample of the cells, on which models are tried: what each register held at each cell, and what that predicts."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.portable import log2
from nmlzip.detect.records import search_state as s
from nmlzip.detect.records.splitting import Split
from nmlzip.detect.records.state import ENTRIES, OWNER
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import State
from nmlzip.methods.base import Numbers
from nmlzip.methods.records import columns as c

_SEARCH: Final = Kernel("nmlzip.detect.records.kernel.searching", "search")
_WINDOWS: Final = 3
_LOOK_BACK: Final = 1 << 9  # cells, for the columns that come before one
HEAD: Final = c.PLACES + 1  # beside the registers in a history: how a string begins
SHARED: Final = -1  # the column of the registers that belong to none
Costs = NDArray[np.float64]


class Feature(NamedTuple):
    column: int
    kind: int
    blur: int = 0

    @property
    def register(self) -> int:
        return c.register(self.column, self.kind)


NOTHING: Final = Feature(SHARED, c.NONE)
POSITION: Final = Feature(SHARED, c.POSITION)


class Growth(NamedTuple):
    bits: float
    chosen: list[int]  # places among the features
    scores: Costs  # for each round and feature, by how much it would have changed the length
    distinct: int


class Scorer:
    """The kernel, with room for so many cells at a time."""

    def __init__(self, longest: int) -> None:
        logs = log2(np.maximum(np.arange(longest + 2), 1))
        slots, room = 2 << longest.bit_length(), longest + 1
        self.state = State(
            s.SEARCH,
            **dict.fromkeys(("targets", "symbols", "costs", "sorted_costs", "contexts"), room),
            **dict.fromkeys(("order", "ordinals", "runs", "used"), room),
            values=max((c.MOST_TERMS + 1) * room, 2 * s.FIT_ROWS * s.MOST_CANDIDATES),
            keys=room * s.MOST_CANDIDATES,
            memories=2 * slots,
            firsts=slots,
            tallies=4 * slots,
            logs=logs,
            log_factorials=logs.cumsum(),
            gains=np.diff(np.arange(longest + 2) * logs, prepend=0),
        )
        self._call = _SEARCH.bind(self.state)
        self.symbols, self.values, self.costs = (self.state[name] for name in ("symbols", "values", "costs"))

    def run(self, task: int, **fields: float) -> int:
        for name, value in fields.items():
            self.state[name] = value
        self.state["task"] = task
        return self._call()

    def grow(self, symbols: Numbers, costs: Costs | float, features: int, rounds: int) -> Growth:
        """`costs` are those of the cells without a context. Their new ones are left in `self.costs`."""
        state, count = self.state, len(symbols)
        self.symbols[:count], self.costs[:count], state["scores"] = symbols, costs, np.inf
        found = self.run(s.GROW, count=count, feature_count=features, rounds=rounds)
        scores = state["scores"].reshape(s.MOST_ROUNDS, -1)[:, :features].copy()
        return Growth(state["bits"], state["chosen"][:found].tolist(), scores, state["distinct"])

    def keys(self, features: int, count: int) -> NDArray[np.int32]:
        keys: NDArray[np.int32] = self.state["keys"][: features * count].reshape(features, count)
        return keys

    def recall(self, symbols: Numbers, first: int, stop: int) -> tuple[Numbers, Numbers]:
        """For each of these keys: how often its last symbol comes again, and the bits of its errors.

        What the last key recalls is left in `self.values`.
        """
        self.symbols[: len(symbols)] = symbols
        self.run(s.RECALL, count=len(symbols), first_feature=first, feature_count=stop)
        return self.state["hits"][first:stop].copy(), self.state["distances"][first:stop].copy()


class Sample:
    """A few long runs of cells, sorted by column."""

    def __init__(self, split: Split, size: int, longest: int) -> None:
        cells, columns, count = split.source.cells, split.cell_columns, len(split.columns)
        origins = np.arange(min(size, len(cells)))  # each cell's place among all
        if size < len(cells):
            spacing, length = len(cells) // _WINDOWS, size // _WINDOWS
            origins = (spacing * np.arange(_WINDOWS)[:, None] + (spacing - length) // 2 + np.arange(length)).ravel()
            cells, columns = cells[origins], columns[origins]
        size, order = len(cells), np.argsort(columns, kind="stable")
        self.columns, self.share = columns, size / len(split.cell_columns)
        self.counts = np.bincount(columns, minlength=count)
        self._starts: list[int] = np.append(0, self.counts.cumsum()).tolist()
        self.places = order.astype(np.int32)
        self.history = np.zeros((HEAD + 1, size), np.int64)
        self._fill_history(cells[order], columns[order])
        self.is_new = self._note_strings(split, origins[order])
        self._owners = split.columns[:, OWNER]
        is_outermost = (self._owners == 0)[columns]
        so_far = is_outermost.cumsum()
        self._positions = so_far - np.maximum.accumulate(so_far * (columns == 0))
        self._longest = min(int(self.counts.max()), longest, s.LONGEST_SAMPLE)
        self.scorer = Scorer(self._longest)
        self.scorer.state["places"], self.scorer.state["history"] = self.places, self.history.ravel()

    def _fill_history(self, cells: Numbers, columns: NDArray[np.uint16]) -> None:
        history, is_first = self.history, np.append(True, columns[1:] != columns[:-1])
        history[c.CELL], history[c.EARLIER, 1:] = cells, cells[:-1]
        is_number = cells >= c.LOWEST
        latest = np.maximum.accumulate(np.arange(len(cells)) * (is_number | is_first))
        history[c.NUMBER] = numbers = (cells * is_number)[latest]
        history[c.STEP] = (np.diff(numbers, prepend=0) * ~is_first)[latest]
        is_change = (cells != history[c.EARLIER]) & ~is_first
        self.changes = np.bincount(columns[is_change], minlength=len(self.counts))

    def _note_strings(self, split: Split, origins: Numbers) -> NDArray[np.bool_]:
        """Note how each string begins, and return which cells are the first of their string."""
        cells, entries, heap = self.history[c.CELL], split.columns[:, ENTRIES], split.source.heap
        by_column = np.argsort(split.strings[:-1, 2].astype(np.uint16), kind="stable")
        strings = np.flatnonzero(cells < c.LOWEST)
        columns, numbers = cells[strings] - c.STRINGS >> 32, cells[strings] & 0xFFFFFFFF
        chosen = by_column[(entries.cumsum() - entries)[columns] + numbers]
        starts = split.strings[chosen, 0]
        self.history[HEAD, strings] = heap[starts] + 256 * heap[np.minimum(starts + 1, len(heap) - 1)].astype(np.int64)
        is_new = np.zeros(len(cells), np.bool_)
        is_new[strings] = split.first_cells[chosen] == origins[strings]
        return is_new

    def span(self, column: int) -> slice:
        """Of the cells of a column on which its models are tried."""
        start, stop = self._starts[column : column + 2]
        spare = max(stop - start - self._longest, 0)
        return slice(start + spare // 2, stop - spare + spare // 2)

    def neighbours(self, column: int) -> list[int]:
        """The columns that vary: the outermost, the one that links to this, and then the nearest before it."""
        places = self.places[self.span(column)]
        before = places[[len(places) // 4, len(places) // 2, -1]] - np.arange(1, _LOOK_BACK)[:, None]
        columns, firsts = np.unique(self.columns[np.maximum(before.ravel(), 0)], return_index=True)
        found = np.append([0, self._owners[column]], columns[np.argsort(firsts)])
        return list(dict.fromkeys(found[(found != column) & (self.changes[found] > 0)].tolist()))

    def gather(self, features: Sequence[Feature], places: NDArray[np.int32], task: int = s.GATHER) -> Numbers:
        """What the features' registers hold when the cells at these places, in rising order, are coded."""
        scorer, starts, size, count = self.scorer, self._starts, len(self.places), len(places)
        scorer.state["targets"][:count] = places
        scorer.state["features"][: 4 * len(features)] = [
            field
            for column, kind, blur in features
            for field in ((0, 0, 0, 0) if column == SHARED else (starts[column], starts[column + 1], kind * size, blur))
        ]
        scorer.run(task, count=count, feature_count=len(features))
        if task == s.GATHER_KEYS and POSITION in features:
            scorer.keys(len(features), count)[features.index(POSITION)] = self._positions[places]
        return np.asarray(scorer.values[: len(features) * count * (task == s.GATHER)].reshape(-1, count))
