"""The codes that are measured against all Markov sources of an order, given earlier symbols.

The fit is `ml_bits(yx) - ml_bits(y)`, so a regret is that of `yx` less that of `y`. At a context's `t`-th visit, sNML,
KT and Laplace add at most `W(t) - W(t - 1)` to their regret, whatever came before. So their bounds can be subtracted
in the same way. The plug-in's cannot: it pays most for a new symbol that comes late.
"""

import math
from functools import partial
from typing import Final

import numpy as np

from nmlzip.coding.meter import Meter
from nmlzip.exact import mdl
from nmlzip.exact.alphabets import BYTES, Alphabet
from nmlzip.exact.counting.orders import Scores
from nmlzip.exact.estimators.model import Code
from nmlzip.exact.estimators.weights import NAMES
from nmlzip.models.options import Options
from nmlzip.reporting import formulas
from nmlzip.reporting.given.continuation import Continuation, Length
from nmlzip.theory import counts, sequences
from nmlzip.theory.conditional import complexity_given, counts_bits_given
from nmlzip.theory.special import Floats

_STEPWISE: Final = "the regret is at most what the input's visits add to the model's proven worst case in each context"
BY_DEFINITION: Final = "its regret is the conditional log C by definition, so there is nothing to check"
NO_BOUND: Final = "nothing is proven of the regret after given data, so there is nothing to check"
_QUICKLY_CODED: Final = 16  # bits of context


def estimator(continuation: Continuation, options: Options) -> Length:
    for scores in continuation.scores(min(options.order or 0, len(continuation.symbols))):
        if scores.is_saturated:
            break
    return _estimated(continuation, options.model, scores._replace(order=options.order or 0))


def _estimated(continuation: Continuation, name: str, scores: Scores) -> Length:
    bits, fit_bits = scores.lengths[name], counts.ml_bits(scores.totals, scores.cells)
    costs = partial(_costs, continuation, name, scores.order)
    if name == "plugin":
        return Length(bits, costs, NO_BOUND, True, {"order": scores.order}, fit_bits)
    bound_bits = counts.bound_bits(name, scores.totals, continuation.alphabet_size)
    scale = len(continuation.symbols)  # these are differences, whose rounding grows with all the symbols
    is_kept = counts.within(scale + bits, scale + fit_bits + bound_bits)
    return Length(bits, costs, _STEPWISE, is_kept, {"order": scores.order}, fit_bits, bound_bits)


def _costs(continuation: Continuation, name: str, order: int) -> Floats:
    symbols, m, fresh_start = continuation.symbols, continuation.alphabet_size, continuation.fresh_start
    alphabet = Alphabet("used", m, bytes(range(min(m, BYTES.size))), fresh_start)
    if m <= BYTES.size and order * alphabet.symbol_bits <= _QUICKLY_CODED:  # the coder needs no sorting
        Code(name, order, alphabet).encode(symbols.astype(np.uint8), Meter(costs := np.zeros(len(symbols))))
    else:
        costs = sequences.symbol_bits(name, symbols, m, order, fresh_start=fresh_start)
    return costs[continuation.start :]


def selection(continuation: Continuation, options: Options) -> Length:
    """It names its choice among all the codes that it might have scored, since the search ends where the input says."""
    m, highest, always = continuation.alphabet_size, options.order, options.order or 0
    if highest is None:
        deepest = Alphabet("used", m).deepest_context if m <= BYTES.size else mdl.HIGHEST_SEARCHED
        highest = min(deepest, mdl.HIGHEST_SEARCHED)
    choice_bits = math.log2(len(NAMES) * (highest + 1))
    found = list(mdl.while_they_can_win(continuation.scores(highest), m, always=always))
    uniform_bits = mdl.uniform_bits(len(continuation), m) if options.order is None else None
    code, details = formulas.choose(found, uniform_bits, choice_bits + continuation.naming_bits)
    length = _estimated(continuation, code.name, found[code.order]).paying(choice_bits)
    return length._replace(details=length.details | details | {"chosen": str(code)})


def counted(continuation: Continuation, options: Options) -> Length:
    """`nml` and `two-part` send the input's counts first, and the given symbols make the likely counts cheap."""
    (seen, more), n = continuation.counts, len(continuation)
    fit_bits = max(0.0, counts.ml_bits(seen.sum() + n, seen + more) - counts.ml_bits(seen.sum(), seen))
    if options.model == "nml":
        regret_bits = complexity_given(seen, n, continuation.alphabet_size)
        bits, guarantee = fit_bits + regret_bits, BY_DEFINITION
    else:
        regret_bits, guarantee = None, NO_BOUND
        bits = counts_bits_given(seen, more, continuation.alphabet_size) + counts.ml_bits(n, more)
    costs = partial(costs_after_counts, continuation, options.model, bits)
    return Length(bits, costs, guarantee, True, {"order": 0}, fit_bits, regret_bits, regret_bits)


def costs_after_counts(continuation: Continuation, model: str, bits: float) -> Floats:
    """Once the counts are known, the given symbols add nothing. The first symbol pays for the counts."""
    costs = sequences.symbol_bits(model, continuation.data, continuation.alphabet_size)
    costs[0] = max(0.0, bits - costs[1:].sum())
    return costs
