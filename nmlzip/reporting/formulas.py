"""Rows from formulas alone, for alphabets and orders that no coder takes. Nothing is written."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from nmlzip.exact import common, mdl
from nmlzip.exact.counting.orders import Scores
from nmlzip.exact.estimators.weights import NAMES
from nmlzip.models.base import Details
from nmlzip.models.options import Options
from nmlzip.reporting import tracing
from nmlzip.reporting.inputs.symbols import Symbols
from nmlzip.reporting.plan import SEARCH
from nmlzip.reporting.rows import Checkpoint, Row
from nmlzip.theory import counts, sequences
from nmlzip.theory.lengths import tally


class Code(NamedTuple):
    name: str
    order: int

    def __str__(self) -> str:
        return f"{self.name}:{self.order}"


def search(symbols: Symbols, highest: int | None) -> tuple[Code, Details]:
    """MDL's choice among the estimators up to that order, or with None among all that can still win."""
    n, m = len(symbols), symbols.alphabet_size
    last, always = (mdl.HIGHEST_SEARCHED, 0) if highest is None else (highest, highest)
    found = mdl.orders_that_can_win(symbols.compact_indexes, m, last, fresh_start=symbols.fresh_start, always=always)
    return choose(found, mdl.uniform_bits(n, m) if highest is None else None)


def choose(found: Iterable[Scores], uniform_bits: float | None, naming_bits: float = 0) -> tuple[Code, Details]:
    """The shortest estimator at any of these orders. Only a search over all orders has `uniform_bits`."""
    codes = {Code(name, scores.order): scores for scores in found for name in NAMES}
    details = mdl.ranking([(str(code), code.name, scores, naming_bits) for code, scores in codes.items()])
    if uniform_bits is not None:
        details["uniform_bits"] = uniform_bits + naming_bits
    lengths = mdl.contenders(details)
    return min((code for code in codes if str(code) in lengths), key=lambda code: round(lengths[str(code)], 6)), details


def row(options: Options, symbols: Symbols, *, traced: bool) -> Row:
    code, m = Code(options.model, options.order or 0), symbols.alphabet_size
    details: Details = {}
    if options.model == SEARCH and len(symbols):
        code, details = search(symbols, options.order)
    elif options.model == SEARCH:
        code = Code(NAMES[0], 0)
    ideal_bits, ml_bits, bound_bits, minimax_bits = _figures(code, symbols, len(symbols))
    made = Row(
        model=options.model,
        order=code.order,
        ml_bits=ml_bits,
        ideal_bits=ideal_bits,
        regret_bits=ideal_bits - ml_bits,
        bound_bits=bound_bits,
        minimax_bits=minimax_bits,
        within_bound=counts.within(ideal_bits, ml_bits + bound_bits),
        guarantee=common.MARKOV_GUARANTEE,
        alphabet=options.alphabet,
        blocks=min(len(symbols), 1),
        chosen=str(code),
        details=details,
    )
    if not traced or not len(symbols):
        return made
    costs = sequences.symbol_bits(code.name, symbols.indexes, m, code.order, fresh_start=symbols.fresh_start)
    return replace(made, trace=tracing.trace_symbols(costs, partial(_checkpoint, code, symbols)))


def _figures(code: Code, symbols: Symbols, length: int) -> tuple[float, float, float, float]:
    """Of the first `length` symbols."""
    indexes, m, fresh_start = symbols.indexes[:length], symbols.alphabet_size, symbols.fresh_start
    totals, cells = map(tally, sequences.count(indexes, m, code.order, fresh_start=fresh_start))
    ideal_bits = sequences.ideal_bits(code.name, indexes, m, code.order, fresh_start=fresh_start)
    return (
        ideal_bits,
        counts.ml_bits(totals, cells),
        counts.bound_bits(code.name, totals, m),
        counts.minimax_bits(totals, m),
    )


def _checkpoint(code: Code, symbols: Symbols, length: int) -> Checkpoint:
    ideal_bits, ml_bits, bound_bits, minimax_bits = _figures(code, symbols, length)
    return Checkpoint(length, ideal_bits - ml_bits, bound_bits, minimax_bits)
