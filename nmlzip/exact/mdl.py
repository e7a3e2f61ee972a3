"""Choose estimator, order and alphabet by the shortest code. The block is then an ordinary one of that estimator."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import watch
from nmlzip.exact import alphabets
from nmlzip.exact.alphabets import BYTES
from nmlzip.exact.counting import count
from nmlzip.exact.estimators import model as estimators
from nmlzip.exact.estimators.model import Code
from nmlzip.exact.estimators.weights import NAMES
from nmlzip.methods.base import Bytes, Coded
from nmlzip.models.base import Account, Block, Model
from nmlzip.models.options import Options
from nmlzip.theory import counts
from nmlzip.theory.lengths import Histogram, tally, total
from nmlzip.theory.regret import PSEUDOCOUNTS
from nmlzip.theory.special import log_gamma, log_rising, phi

DEFAULT_HIGHEST_ORDER: Final = 3
_CLOSE_CALL: Final = 0.01  # bits; far more than library logarithms can differ between machines
_COUNTING_BYTES: Final = 64  # a symbol, for the sorts that count orders above 2


@dataclass
class Candidate:
    """Its lengths include what the recipe pays to name the alphabet."""

    code: Code
    run: Callable[[Code], tuple[int, float]]  # `Code.probability` of the block, remembered
    ml_bits: float
    least_bits: float  # from the counts: the length itself for KT and Laplace, and otherwise a proven lower bound

    @property
    def probability(self) -> tuple[int, float]:
        alphabet = self.code.alphabet
        exponent, mantissa = self.run(self.code._replace(alphabet=BYTES) if alphabet.size == BYTES.size else self.code)
        return exponent - alphabet.naming_bits, mantissa

    @property
    def bits(self) -> float:
        if self.code.name in PSEUDOCOUNTS:
            return self.least_bits
        exponent, mantissa = self.probability
        return -exponent - math.log2(mantissa)


def list_candidates(data: Bytes, options: Options) -> list[Candidate]:
    run = cache(partial(Code.probability, data=data))
    candidates = []
    by_order: list[tuple[Histogram, Histogram]] = []
    for alphabet_name in [options.alphabet] if options.alphabet else ["bytes", "used"]:
        alphabet = alphabets.choose_alphabet(alphabet_name, data)
        # Renaming the symbols changes no count, unless it changes what symbol 0 before the start stands for.
        if not by_order or alphabet.values[0] != 0:
            symbols = alphabet.symbols(data)
            by_order = [_histograms(symbols, order) for order in range((options.order or 0) + 1)]
        for order, (totals, cells) in enumerate(by_order):
            fit = counts.ml_bits(totals, cells)
            for name in NAMES:
                least = _least_bits(name, totals, cells, alphabet.size) + alphabet.naming_bits
                candidates.append(Candidate(Code(name, order, alphabet), run, fit, least))
    return candidates


def _histograms(symbols: Bytes, order: int) -> tuple[Histogram, Histogram]:
    watch.current().check()
    totals, cells = count(symbols, order)
    return tally(totals), tally(cells)


def shortest(candidates: list[Candidate]) -> Candidate:
    """Of equals, the first. A candidate is run only if its counts leave it a chance."""
    best = math.inf
    for candidate in sorted(candidates, key=lambda candidate: candidate.least_bits):
        if candidate.least_bits < best:
            best = min(best, candidate.bits)
    close = [each for each in candidates if each.least_bits <= best + _CLOSE_CALL and each.bits <= best + _CLOSE_CALL]
    return close[0] if len(close) == 1 else max(close, key=lambda candidate: candidate.probability)


def _least_bits(name: str, totals: Histogram, cells: Histogram, m: int) -> float:
    if m == 1:
        return 0.0
    if name in PSEUDOCOUNTS:
        return counts.dirichlet_bits(name, totals, cells, m)
    return _least_snml_bits(totals, cells, m) if name == "snml" else _least_plugin_bits(totals, cells, m)


def _least_snml_bits(totals: Histogram, cells: Histogram, m: int) -> float:
    """A context's normaliser is `m` at first and `m + 3` after one symbol. Each further symbol adds at least `e`."""
    later_visits = total(lambda n: (n - 1) * math.log2(math.e) + log_rising((m + 3) / math.e, n - 1), totals)
    return int(totals.frequency.sum()) * math.log2(m) + later_visits - total(phi, cells)


def _least_plugin_bits(totals: Histogram, cells: Histogram, m: int) -> float:
    """Each new symbol costs less than the last, and the escape is dropped after `m` visits at the soonest."""
    most_later = max(min(int(totals.distinct[-1]), m) - 1, 1)  # new symbols in one context, after its first
    least_mean_bits = float(log_rising(m - most_later, most_later)) / most_later
    contexts = int(totals.frequency.sum())
    new_symbols = contexts * math.log2(m) + (int(cells.frequency.sum()) - contexts) * least_mean_bits
    visits = total(lambda n: log_gamma(n + 1) + np.log2(np.minimum(m / n, 1)), totals)
    return visits - total(log_gamma, cells) + new_symbols


class Selection(Model):
    """`order` is the highest one tried, and `alphabet` the only one."""

    takes = ("order", "alphabet")

    def settle(self, options: Options) -> Options:
        order = DEFAULT_HIGHEST_ORDER if options.order is None else options.order
        return replace(estimators.MODEL.settle(replace(options, order=order)), alphabet=options.alphabet)

    def encoding_memory(self, options: Options, size: int) -> int:
        symbols = size << alphabets.largest_alphabet(options.alphabet).shift
        sorting = _COUNTING_BYTES * symbols if (options.order or 0) > 2 else 0
        return max(estimators.MODEL.encoding_memory(options, size), sorting) + 2 * symbols

    def encode(self, block: Block, options: Options) -> Coded:
        return shortest(list_candidates(block.data, options)).code.encode(block.data)

    def account(self, block: Block, options: Options, costs: NDArray[np.float64] | None = None) -> Account:
        candidates = list_candidates(block.data, options)
        code = shortest(candidates).code
        account = code.account(block.data, costs)
        lengths = {str(candidate.code): candidate.bits for candidate in candidates}
        fits = {str(candidate.code): candidate.ml_bits for candidate in candidates}
        account.details |= {"chosen": str(code), "candidates": lengths, "fits": fits}
        account.within_bound &= counts.within(
            account.meter.ideal_bits + code.alphabet.naming_bits, min(lengths.values())
        )
        account.guarantee = "no candidate is shorter than the one chosen, whose regret is at most its proven worst case"
        return account


MODEL = Selection()
