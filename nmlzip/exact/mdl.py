"""Choose estimator, order and alphabet by the shortest code. The block is then an ordinary one of that estimator."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.meter import Meter
from nmlzip.exact import alphabets, common
from nmlzip.exact.alphabets import Alphabet
from nmlzip.exact.counting.orders import SEARCH_BYTES, Scores, score_orders
from nmlzip.exact.estimators import model as estimators
from nmlzip.exact.estimators.model import Code
from nmlzip.exact.estimators.weights import NAMES
from nmlzip.methods.base import Bytes, Coded
from nmlzip.models.base import Account, Block, Details, Model
from nmlzip.models.options import Options
from nmlzip.theory import counts

DEFAULT_HIGHEST_ORDER: Final = 3
ALWAYS_SEARCHED: Final = 8  # in every block, so that the blocks' lengths can be added up order by order
HIGHEST_SEARCHED: Final = 32
_CLOSE_CALL: Final = 0.001  # bits; far more than library logarithms can differ between machines


class Candidate(NamedTuple):
    code: Code
    scores: Scores
    naming_bits: int  # what the recipe pays to name the alphabet

    @property
    def bits(self) -> float:
        return self.scores.lengths[self.code.name] + self.naming_bits

    @property
    def contexts(self) -> int:
        return int(self.scores.totals.frequency.sum())

    def encode(self, data: Bytes, meter: Meter | None = None) -> Coded:
        return self.code.encode(data, meter, self.contexts)

    def probability(self, data: Bytes) -> tuple[int, float]:
        exponent, mantissa = self.code.probability(data, self.contexts)
        return exponent - self.naming_bits, mantissa


def orders_that_can_win(
    symbols: NDArray[Any], m: int, highest: int, *, always: int = 0, ceiling: float = math.inf
) -> Iterator[Scores]:
    """Orders from 0 to `always`, and on to `highest` until none above can beat both the best so far and `ceiling`."""
    for scores in score_orders(symbols, m, highest):
        yield scores
        ceiling = min(ceiling, *scores.lengths.values())
        if scores.order >= always and (scores.floor_bits > ceiling + 2 * _CLOSE_CALL or scores.is_saturated or m == 1):
            return


def candidates_on(
    alphabet: Alphabet, data: Bytes, highest: int, *, always: int = 0, ceiling: float = math.inf
) -> list[Candidate]:
    found = orders_that_can_win(alphabet.symbols(data), alphabet.size, highest, always=always, ceiling=ceiling)
    naming_bits = alphabet.naming_bits
    return [Candidate(Code(name, scores.order, alphabet), scores, naming_bits) for scores in found for name in NAMES]


def list_candidates(data: Bytes, options: Options, *, complete: bool = True) -> list[Candidate]:
    """Unless `complete`, orders that cannot win are left out."""
    if options.order is None:
        alphabet = alphabets.alphabet_for(options, data)
        return candidates_on(alphabet, data, min(alphabet.deepest_context, HIGHEST_SEARCHED), always=ALWAYS_SEARCHED)
    tried = [options] if options.alphabet else [replace(options, alphabet=name) for name in ("bytes", "used")]
    return [
        candidate
        for each in tried
        for candidate in candidates_on(
            alphabets.alphabet_for(each, data), data, options.order, always=options.order * complete
        )
    ]


def shortest(candidates: Sequence[Candidate], data: Bytes) -> Candidate:
    """Of equals, the first. A close call is settled by running the codes, whose arithmetic is the same everywhere."""
    best = min(candidate.bits for candidate in candidates)
    close = [candidate for candidate in candidates if candidate.bits <= best + _CLOSE_CALL]
    saturated = [candidate for candidate in close if candidate.scores.is_saturated]  # these are all the same code
    close = [each for each in close if not each.scores.is_saturated or each is saturated[0]]
    return close[0] if len(close) == 1 else max(close, key=lambda candidate: candidate.probability(data))


def ranking(candidates: Sequence[Candidate]) -> Details:
    """What a report shows of the search."""
    fits = {
        id(each.scores): counts.ml_bits(each.scores.totals, each.scores.cells) for each in candidates[:: len(NAMES)]
    }
    floors = np.full(1 + max(each.code.order for each in candidates), np.inf)
    for each in candidates:
        floors[each.code.order] = min(floors[each.code.order], each.scores.floor_bits + each.naming_bits)
    return {
        "candidates": {str(each.code): each.bits for each in candidates},
        "fits": {str(each.code): fits[id(each.scores)] for each in candidates},
        "floor_bits_by_order": floors.tolist(),
    }


class Selection(Model):
    """`order` is the highest one tried, and `alphabet` the only one.

    A report may set `order` back to None once the options are settled, to search all orders that can still win.
    """

    takes = ("order", "alphabet")

    def settle(self, options: Options) -> Options:
        order = DEFAULT_HIGHEST_ORDER if options.order is None else options.order
        return replace(estimators.MODEL.settle(replace(options, order=order)), alphabet=options.alphabet)

    def encoding_memory(self, options: Options, size: int) -> int:
        alphabet = alphabets.largest_alphabet(options.alphabet)
        order = min(alphabet.deepest_context, HIGHEST_SEARCHED) if options.order is None else options.order
        coding = estimators.MODEL.encoding_memory(replace(options, order=order), size)
        return max(coding, (SEARCH_BYTES + 2) * size << alphabet.shift)

    def encode(self, block: Block, options: Options) -> Coded:
        return shortest(list_candidates(block.data, options, complete=False), block.data).encode(block.data)

    def account(self, block: Block, options: Options, costs: NDArray[np.float64] | None = None) -> Account:
        candidates, meter = list_candidates(block.data, options), Meter(costs)
        best = shortest(candidates, block.data)
        name, order, alphabet = best.code
        coded, (_, totals, cells, *_) = best.encode(block.data, meter), best.scores
        account = common.counted_account(coded, meter, name, totals, cells, alphabet.size, order)
        account.details |= ranking(candidates)
        account.details["chosen"] = str(best.code)
        account.within_bound &= counts.within(meter.ideal_bits + best.naming_bits, min(c.bits for c in candidates))
        account.guarantee = "no candidate is shorter than the one chosen, whose regret is at most its proven bound"
        return account


MODEL = Selection()
