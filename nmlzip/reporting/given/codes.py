"""Each exact code's conditional length, and the memory that it takes. Both inputs are held whole, as one block."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.api.arguments import byte_view
from nmlzip.errors import LimitError
from nmlzip.exact.alphabets import known_size, largest_alphabet
from nmlzip.exact.ar.continuing import continue_samples
from nmlzip.exact.counting.orders import SEARCH_BYTES
from nmlzip.exact.ctw import model as ctw
from nmlzip.exact.ctw.trees import Sizes
from nmlzip.models import registry
from nmlzip.models.base import Details
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options, for_report
from nmlzip.reporting.given import markov
from nmlzip.reporting.given.coins import coin_code
from nmlzip.reporting.given.continuation import Continuation, Length
from nmlzip.theory import conditional
from nmlzip.theory.regret import ESTIMATORS

_TOGETHER: Final = "the given data and the input, coded as one block, keep the model's guarantee"
_COPIES: Final = 4  # of the symbols: as they came, end to end, and renumbered
_SORTING_BYTES: Final = 96  # a symbol, to work out each one's cost by formulas
_COST_BYTES: Final = 8
_SAMPLES_BYTES: Final = 40  # for each byte: costs, and the doubles of rounding


def as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return np.frombuffer(byte_view(array), np.uint8)


def _through_coder(continuation: Continuation, options: Options) -> Length:
    """For `ctw` and `own`, which predict each symbol from those before it, and whose best fit is no sum of counts."""
    symbols = continuation.symbols
    if options.model == "ctw":
        ctw.check_limits(continuation.alphabet_size, options.order or 0)
        options, symbols = for_report(options, alphabet_size=continuation.alphabet_size), symbols.astype(np.uint8)
    spent = np.zeros(symbols.nbytes)
    account = registry.model(options.model).account(Block(as_bytes(symbols)), replace(options, alphabet=None), spent)
    costs = spent.reshape(len(symbols), -1)[continuation.start :].sum(axis=1)
    details = Details() if options.order is None else Details(order=options.order)
    return Length(float(costs.sum()), costs.copy, _TOGETHER, bool(account.within_bound), details)


def _memoryless(continuation: Continuation, options: Options) -> Length:
    return (coin_code if options.coins or options.grid else markov.counted)(continuation, options)


_CODES: Final[dict[str, Callable[[Continuation, Options], Length]]] = {
    **dict.fromkeys(ESTIMATORS, markov.estimator),
    **dict.fromkeys(("nml", "two-part", "bayes"), _memoryless),
    **dict.fromkeys(("ctw", "own"), _through_coder),
    "mdl": markov.selection,
}


def takes_reference(options: Options) -> bool:
    """Whether the model's real coder takes what is given. Raises if it has no conditional code of either sort."""
    if "given" in registry.model(options.model).takes:
        return True
    if options.model not in (*_CODES, "ar"):
        raise ValueError(f"model {options.model} has no code given other data; use mix")
    return False


class Pair:
    """An input and what it is coded given. Codes that read them alike, one after the other, share their counts."""

    def __init__(self, data: NDArray[Any], given: NDArray[Any]) -> None:
        self.data, self.given = data, given
        self._latest: tuple[object, Continuation] | None = None

    def _continuation(self, options: Options) -> Continuation:
        alphabet = options.alphabet, known_size(options)
        if self._latest is None or self._latest[0] != alphabet:
            self._latest = None  # its memory goes first
            self._latest = alphabet, Continuation(self.data, self.given, options)
        return self._latest[1]

    def length(self, options: Options) -> Length:
        if not self.data.size:
            return Length(0.0, lambda: np.zeros(0), "there is nothing to code", True, Details())
        if options.model == "ar":
            spent, details, is_kept = continue_samples(as_bytes(self.data), as_bytes(self.given), options)
            costs = spent.reshape(self.data.size, -1).sum(axis=1)
            return Length(float(costs.sum()), costs.copy, _TOGETHER, is_kept, details)
        continuation = self._continuation(options)
        return _CODES[options.model](continuation, options).paying(continuation.naming_bits)


def memory(options: Options, data: NDArray[Any], given: NDArray[Any], *, each: bool) -> int:
    """The most that `Pair.length` takes, and with `each` its costs too."""
    shift = 0 if known_size(options) else largest_alphabet(options.alphabet).shift
    m, count = known_size(options) or largest_alphabet(options.alphabet).size, data.size + given.size << shift
    width = 1 if m <= 256 else 8
    if options.model == "ar":
        return _SAMPLES_BYTES * (data.nbytes + given.nbytes)
    if options.model == "ctw":
        return Sizes(count, options.order or 0, (min(m, 256) - 1).bit_length()).size + (_COPIES + _COST_BYTES) * count
    if options.model == "own":
        return 2 * (_COPIES + _COST_BYTES) * count
    counting = (SEARCH_BYTES + width) * (count + (given.size << shift))
    if options.model == "nml" and not options.coins:
        counting = conditional.working_memory(given.size << shift, data.size << shift, m)
    return _COPIES * width * count + max(counting, each * _SORTING_BYTES * count)


def require_memory(options: Options, data: NDArray[Any], given: NDArray[Any], limit: int, *, each: bool) -> None:
    if (needed := memory(options, data, given, each=each)) > limit:
        raise LimitError(
            f"{options.model} holds the input and the given data whole, which needs at least "
            f"{math.ceil(needed / 2**20):,} MiB of memory, and the limit is {limit / 2**20:,.0f} MiB; use mix alone"
        )
