"""Choose estimator, order and alphabet by the shortest code. The block is then an ordinary one of that estimator."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
from nmlzip.models.base import Account, Details, Model
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options
from nmlzip.theory import counts

DEFAULT_HIGHEST_ORDER: Final = 3
ALWAYS_SEARCHED: Final = 8  # in every block, so that the blocks' lengths can be added up order by order
HIGHEST_SEARCHED: Final = 32
_LUCK_BITS: Final = 12  # on noise, a code saves this much once in 4,096 inputs at most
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
    symbols: NDArray[Any], m: int, highest: int, *, fresh_start: bool, always: int = 0, ceiling: float = math.inf
) -> Iterator[Scores]:
    """Orders from 0 to `always`, and on to `highest` until none above can beat both the best so far and `ceiling`."""
    return while_they_can_win(score_orders(symbols, m, highest, fresh_start=fresh_start), m, always, ceiling)


def while_they_can_win(by_order: Iterable[Scores], m: int, always: int, ceiling: float = math.inf) -> Iterator[Scores]:
    for scores in by_order:
        yield scores
        ceiling = min(ceiling, *scores.lengths.values())
        if scores.order >= always and (scores.floor_bits > ceiling + 2 * _CLOSE_CALL or scores.is_saturated or m == 1):
            return


def candidates_on(
    alphabet: Alphabet, data: Bytes, highest: int, *, always: int = 0, ceiling: float = math.inf
) -> list[Candidate]:
    found = orders_that_can_win(
        alphabet.symbols(data), alphabet.size, highest, fresh_start=alphabet.fresh_start, always=always, ceiling=ceiling
    )
    naming_bits = alphabet.naming_bits
    return [Candidate(Code(name, scores.order, alphabet), scores, naming_bits) for scores in found for name in NAMES]


def list_candidates(data: Bytes, options: Options, *, complete: bool = True) -> list[Candidate]:
    """Unless `complete`, orders that cannot win are left out."""
    candidates = []
    for name in [options.alphabet] if options.alphabet else ["bytes", "used"]:
        alphabet = alphabets.alphabet_for(replace(options, alphabet=name), data)
        if options.order is None:
            highest, always = min(alphabet.deepest_context, HIGHEST_SEARCHED), ALWAYS_SEARCHED
        else:
            highest, always = options.order, options.order * complete
        candidates += candidates_on(alphabet, data, highest, always=always)
    return [each._replace(naming_bits=0) for each in candidates] if alphabets.is_known(options) else candidates


def shortest(candidates: Sequence[Candidate], data: Bytes) -> Candidate:
    """Of equals, the first. A close call is settled by running the codes, whose arithmetic is the same everywhere."""
    best = min(candidate.bits for candidate in candidates)
    close = [candidate for candidate in candidates if candidate.bits <= best + _CLOSE_CALL]
    saturated = [candidate for candidate in close if candidate.scores.is_saturated]  # these are all the same code
    close = [each for each in close if not each.scores.is_saturated or each is saturated[0]]
    return close[0] if len(close) == 1 else max(close, key=lambda candidate: candidate.probability(data))


def ranking(entries: Sequence[tuple[str, str, Scores, float]]) -> Details:
    """What a report shows of a search, from each code's label, estimator, scores and bits for naming its alphabet."""
    fits, floors = {}, np.full(1 + max(scores.order for _, _, scores, _ in entries), np.inf)
    for _, name, scores, naming_bits in entries:
        if name == NAMES[0]:
            fits[id(scores)] = counts.ml_bits(scores.totals, scores.cells)
            floors[scores.order] = min(floors[scores.order], scores.floor_bits + naming_bits)
    return {
        "candidates": {label: scores.lengths[name] + naming_bits for label, name, scores, naming_bits in entries},
        "fits": {label: fits[id(scores)] for label, _, scores, _ in entries},
        "floor_bits_by_order": floors.tolist(),
    }


def uniform_bits(n: int, m: int) -> float:
    return n * math.log2(m)


def order_of(label: str) -> int:
    return int(label.partition(":")[2].partition(" ")[0])


def contenders(details: Mapping[str, Any]) -> dict[str, float]:
    """The candidates of a ranking. Where it has `uniform_bits`, those that learn nothing are left out.

    At a very high order nearly every symbol is new to its context, and costs `log m`. On noise that beats order 0,
    which pays to learn that the symbols are equally likely. Such an order counts only if it saves more than luck would.
    """
    lengths, uniform = details["candidates"], details.get("uniform_bits")
    if uniform is None:
        return dict(lengths)
    is_sparse = [order > 0 and floor > uniform / 2 for order, floor in enumerate(details["floor_bits_by_order"])]
    return {
        label: bits for label, bits in lengths.items() if not is_sparse[order_of(label)] or bits < uniform - _LUCK_BITS
    }


def higher_order_can_win(details: Mapping[str, Any]) -> bool:
    to_beat, floor = min(contenders(details).values()), details["floor_bits_by_order"][-1]
    if floor > details.get("uniform_bits", math.inf) / 2:
        to_beat = min(to_beat, details["uniform_bits"] - _LUCK_BITS)
    return bool(floor < to_beat - _CLOSE_CALL)


def search_memory(options: Options, size: int) -> int:
    """With the symbols, and the copy that they were translated from."""
    return (SEARCH_BYTES + 2) * size << alphabets.largest_alphabet(options.alphabet).shift


def survey(data: Bytes, options: Options) -> tuple[list[Candidate], Details]:
    """The candidates that may be chosen, and the ranking of all."""
    candidates = list_candidates(data, options)
    details = ranking(
        [(_label(each.code, options), each.code.name, each.scores, each.naming_bits) for each in candidates]
    )
    if options.order is None:
        code, _, naming_bits = candidates[0]
        details["uniform_bits"] = uniform_bits(len(data) << code.alphabet.shift, code.alphabet.size) + naming_bits
    allowed = contenders(details)
    return [each for each in candidates if _label(each.code, options) in allowed], details


def _label(code: Code, options: Options) -> str:
    return f"{code.name}:{code.order}" if alphabets.is_known(options) else str(code)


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
        return max(coding, search_memory(options, size))

    def encode(self, block: Block, options: Options) -> Coded:
        return shortest(list_candidates(block.data, options, complete=False), block.data).encode(block.data)

    def account(self, block: Block, options: Options, costs: NDArray[np.float64] | None = None) -> Account:
        (candidates, details), meter = survey(block.data, options), Meter(costs)
        best = shortest(candidates, block.data)
        name, order, alphabet = best.code
        coded, (_, totals, cells, *_) = best.encode(block.data, meter), best.scores
        account = common.counted_account(coded, meter, name, totals, cells, alphabet.size, order)
        account.details |= details
        account.details["chosen"] = _label(best.code, options)
        account.within_bound &= counts.within(meter.ideal_bits + best.naming_bits, min(c.bits for c in candidates))
        account.guarantee = "no candidate is shorter than the one chosen, whose regret is at most its proven bound"
        return account


MODEL = Selection()
