"""Given symbols and an input's, end to end in one alphabet, with the counts that several codes share."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice, tee
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.exact import mdl
from nmlzip.exact.alphabets import BYTES, choose_alphabet
from nmlzip.exact.counting.orders import Scores, score_orders_after
from nmlzip.models.base import Details
from nmlzip.models.options import Options, ReportOptions
from nmlzip.theory.lengths import Integers
from nmlzip.theory.special import Floats


class Length(NamedTuple):
    """An input's conditional length under one code. None marks a figure for which nothing is proven."""

    bits: float
    costs: Callable[[], Floats]  # of each symbol; they add up to `bits`
    guarantee: str
    is_kept: bool
    details: Details
    fit_bits: float | None = None  # what the input adds to the best fit of the given symbols
    bound_bits: float | None = None  # on `bits - fit_bits`
    minimax_bits: float | None = None  # the conditional log C, where the code has had to work it out

    def paying(self, naming_bits: float) -> "Length":
        """With a choice named ahead of the input. The first symbol pays for that."""

        def costs() -> Floats:
            each = self.costs()
            each[0] += naming_bits
            return each

        bound_bits = None if self.bound_bits is None else self.bound_bits + naming_bits
        return self._replace(bits=self.bits + naming_bits, costs=costs, bound_bits=bound_bits)


class Continuation:
    def __init__(self, data: NDArray[Any], given: NDArray[Any], options: Options) -> None:
        """The arrays are a sequence's indexes if the options state an alphabet's size, and otherwise bytes."""
        self.symbols, self.start = np.concatenate([given, data]), len(given)
        self.fresh_start, self.naming_bits = False, 0.0
        if isinstance(options, ReportOptions) and options.alphabet_size is not None:
            self.alphabet_size, self.fresh_start = options.alphabet_size, bool(options.fresh_start)
        else:
            alphabet = choose_alphabet(options.alphabet, self.symbols)
            self.symbols, self.start = alphabet.symbols(self.symbols), self.start << alphabet.shift
            self.alphabet_size = alphabet.size
            if alphabet.name == "used":
                self.naming_bits = _new_values_bits(choose_alphabet("used", given).size, alphabet.size)
        self._highest, self._scores = -1, iter(list[Scores]())

    def __len__(self) -> int:
        return len(self.symbols) - self.start

    @property
    def data(self) -> NDArray[Any]:
        return self.symbols[self.start :]

    def scores(self, highest: int) -> Iterator[Scores]:
        """What the input adds to each order's figures, from order 0. Each order is counted once."""
        if highest > self._highest:
            self._highest = max(highest, mdl.HIGHEST_SEARCHED)
            self._scores = score_orders_after(
                self.symbols, self.start, self.alphabet_size, self._highest, fresh_start=self.fresh_start
            )
        self._scores, scores = tee(self._scores)
        return islice(scores, highest + 1)

    @cached_property
    def counts(self) -> tuple[Integers, Integers]:
        """Of each symbol among those given, and in the input."""
        seen, more = (np.zeros(int(self.symbols.max()) + 1, np.int64) for _ in range(2))
        np.add.at(seen, self.symbols[: self.start], 1)
        np.add.at(more, self.data, 1)
        return seen, more


def _new_values_bits(known: int, used: int) -> float:
    """To say how many byte values are new, where `j` has the chance `1 / ((j + 1) (j + 2))`, and then which."""
    new = used - known
    return math.log2((new + 1) * (new + 2) * math.comb(BYTES.size - known, new))
