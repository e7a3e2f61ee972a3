"""A report's findings in plain words."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Final

from nmlzip.exact import mdl
from nmlzip.models.options import DEFAULT_MODEL
from nmlzip.rendering.document import Answer, number, plural, signed
from nmlzip.reporting import findings
from nmlzip.reporting.findings import Score
from nmlzip.reporting.rows import Row, Subject

_NOTABLE: Final = 100  # bits; a smaller figure keeps a decimal, and needs no explaining
_TIE: Final = 0.05  # bits; a smaller lead would print as 0.0
_HIGHEST_TRIED: Final = "That is the highest order tried, so a higher one may be shorter still."
_ALPHABETS: Final = {
    "used": " on the byte values that occur",
    "bytes": " on all 256 byte values",
    "bits": " on bits",
    None: ", both on all 256 byte values and on those that occur",
}
_KNOWS_NO_ALPHABET: Final = (DEFAULT_MODEL, "ar")


def answers(rows: Sequence[Row], size: int, subject: Subject) -> Iterator[Answer]:
    if not size or subject.symbols == 0:
        yield Answer("Which model is shortest?", _empty(rows))
        return
    for question, answer in _QUESTIONS.items():
        if text := " ".join(answer(rows, size, subject)):
            yield Answer(question, text)


def _empty(rows: Sequence[Row]) -> str:
    framing = min((row.file_bytes for row in rows if row.file_bytes), default=None)
    return "The input is empty" + (f", so each file is framing alone: {plural(framing, 'byte')}." if framing else ".")


def _bits(value: float) -> str:
    return f"{number(value, int(abs(value) < _NOTABLE and not isinstance(value, int)))} bits"


def _reading(rows: Sequence[Row], size: int, subject: Subject) -> Iterator[str]:
    if subject.words:
        yield subject.words
    if subject.given is not None:
        yield f"Every length is for a decoder that already has the {plural(subject.given, subject.noun)} given."
        if subject.symbols is not None:
            yield "The two share one alphabet."
        if any(row.payload_bits is None for row in rows):
            yield "An exact code reads those first, for nothing, and goes on with what it has learned."
    if row := next((row for row in rows if "step" in row.details), None):
        how = "counts the numbers exactly, in" if row.details["is_exact"] else "rounds the numbers to"
        yield f"The {row.model} model {how} steps of {row.details['step']:.3g}."


def _shortest(rows: Sequence[Row], size: int, subject: Subject) -> Iterator[str]:
    best, *others = findings.by_length(rows, subject)
    others = [row for row in others if not _repeats(row, best)] or others
    name = best.label + ", the only one run" * (len(rows) == 1)
    if subject.is_ranked_by_file and best.file_bytes is not None:
        yield (
            f"{name}: {plural(best.file_bytes, 'byte')}, "
            f"which is {best.file_bytes / size:.1%} of the original, or {best.bits_per_byte:.3f} bits a byte."
        )
        if others:
            lead = (others[0].file_bytes or 0) - best.file_bytes
            yield f"Next is {others[0].label}, {plural(lead, 'byte') + ' longer' if lead else 'at the same size'}."
        if best.file_bytes >= size:
            yield "Nothing that was run makes this input smaller."
        return
    rate = f", or {best.bits_per_symbol:.3f} bits a {subject.noun}" if best.bits_per_symbol is not None else ""
    yield f"{name}: an ideal length of {_bits(best.ideal_bits)}{rate}."
    if others:
        gap = others[0].ideal_bits - best.ideal_bits
        yield f"Next is {others[0].label}, {_bits(gap) + ' longer' if gap >= _TIE else 'at the same length'}."
    if subject.symbols is None:
        yield from (
            f"The file of {row.label} takes {plural(row.file_bytes or 0, 'byte')}." for row in findings.by_size(rows)
        )
        return
    unaware = dict.fromkeys(row.model for row in others if row.model in _KNOWS_NO_ALPHABET)
    if unaware and best.model not in _KNOWS_NO_ALPHABET:
        yield f"Unlike {best.model}, {' and '.join(unaware)} must also learn which values occur."


def _repeats(row: Row, other: Row) -> bool:
    """Whether it only chose the other's code."""
    return "candidates" in row.details and abs(row.ideal_bits - other.ideal_bits) < _TIE


def _order(rows: Sequence[Row], size: int, subject: Subject) -> Iterator[str]:
    markov, signal = list(_markov_order(rows, size, subject)), list(_signal_order(rows))
    row, scores = findings.signal_row(rows), findings.best_at_each_order(rows)
    if markov and row is not None and row.ideal_bits < scores[0].bits:
        yield from [*signal, "The Markov codes, which ignore the numbers' sizes, are longer. Their choice:", *markov]
    else:
        yield from markov + signal


def _markov_order(rows: Sequence[Row], size: int, subject: Subject) -> Iterator[str]:
    scores, selector = findings.best_at_each_order(rows), findings.selecting_row(rows)
    if len(scores) < 2 and not selector:
        return
    best, *others = scores
    if others:
        yield (
            f"Order {best.order}, {_margin(others[0].bits - best.bits)}: {best.label} needs {_bits(best.bits)}, "
            f"and the best at another order, {others[0].label}, needs {_bits(others[0].bits)}."
        )
    else:
        yield f"Order {best.order}: {best.label} needs {_bits(best.bits)}."
    plain_bits = _plain_bits(rows, size, subject)
    if best.bits > plain_bits - _TIE and (best.fit_bits > 0 or best.order > 0):
        plain = _bits(round(plain_bits))
        plain = f"input's own {plain}" if plain_bits == 8 * size else f"{plain} of equally likely symbols"
        yield f"But no order beats the {plain}, so none has found any structure."
    if subject.symbols and subject.alphabet_size and subject.symbols + (subject.given or 0) < 2 * subject.alphabet_size:
        yield "Most kinds of symbol occur only once or twice, which says little about any order."
    yield from _searched(selector, best) if selector else _tried(scores)


def _plain_bits(rows: Sequence[Row], size: int, subject: Subject) -> float:
    """With every symbol equally likely."""
    if subject.symbols is None:
        return min(8 * size, findings.search_details(rows).get("uniform_bits", math.inf))
    return mdl.uniform_bits(subject.symbols, subject.alphabet_size or 1)


def _searched(row: Row, best: Score) -> Iterator[str]:
    highest = len(row.details["floor_bits_by_order"]) - 1
    orders = f"orders 0 to {highest}" if highest else "order 0"
    yield f"The search scored sNML, KT, the plug-in and Laplace at {orders}{_ALPHABETS.get(row.alphabet, '')}."
    if not mdl.higher_order_can_win(row.details):
        yield "No higher order can win."
    else:
        yield _HIGHEST_TRIED if best.order == highest else "Higher orders were not tried."
    verb = "chose" if row.payload_bits is None else "wrote"
    yield f"Of {plural(len(row.details['candidates']), 'candidate')}, the {row.model} model {verb} {row.chosen}."


def _tried(scores: Sequence[Score]) -> Iterator[str]:
    *lower, highest = sorted(score.order for score in scores)
    yield f"Only orders {', '.join(map(str, lower))} and {highest} were tried, and another may be shorter."
    yield "With no model or order named, the report searches them all."


def _margin(lead: float) -> str:
    return "in a tie" if lead < _TIE else f"by {_bits(lead)}"


def _signal_order(rows: Sequence[Row]) -> Iterator[str]:
    if row := findings.signal_row(rows):
        (order, bits), *others = findings.ranked(row.details["density_bits_by_order"])
        margin = f", {_margin(others[0][1] - bits)}; next is order {others[0][0]}" if others else ""
        yield f"For autoregression, order {order}{margin}."
        yield _HIGHEST_TRIED if order == len(others) else f"Orders 0 to {len(others)} were scored."
        verb = "chose" if row.payload_bits is None else "wrote"
        yield f"The {row.model} model {verb} {row.chosen}, at {row.bits_per_sample:.3f} bits a sample."


def _information(rows: Sequence[Row], size: int, subject: Subject) -> Iterator[str]:
    scored = [row for row in findings.with_class(rows) if row.minimax_bits is not None]
    best = min(scored, key=lambda row: row.ideal_bits, default=None)
    if memoryless := min((row for row in scored if row.order == 0), key=lambda row: row.ideal_bits, default=None):
        yield f"At order 0, in the class of {memoryless.label}, the stochastic complexity is {_split(memoryless)}."
        yield "The information is log C, what the class can learn; the noise is what its best source leaves."
    # On noise a high order sees each context once, and its score would call nearly every bit information.
    if best and best.order != 0 and best.ideal_bits < _plain_bits(rows, size, subject) - _TIE:
        where = f"At order {best.order}" if best.order else f"At the orders that {best.label} chose,"
        yield f"{where} the factorised score, fNML, is {_split(best)}."
        yield "That information adds up log C over the contexts that this input visits, so it depends on the data."


def _split(row: Row) -> str:
    noise, information = row.ml_bits or 0.0, row.minimax_bits or 0.0
    summed = f", summed over {plural(row.blocks, 'block')}" * (row.blocks > 1)
    return f"{_bits(noise + information)}{summed}: {_bits(information)} of information and {_bits(noise)} of noise"


def _budgets(rows: Sequence[Row], size: int, subject: Subject) -> Iterator[str]:
    for row in findings.budgeted(rows, subject):
        if row.ml_bits is None:
            yield f"The ideal length of {row.label} is {_bits(row.ideal_bits)}."
        elif (order := row.details.get("reference_order")) is not None:
            yield f"For {row.label}, start from the best Markov source at MDL's order {order}: {_bits(row.ml_bits)}."
        else:
            yield f"For {row.label}, the best fit in hindsight is {_bits(row.ml_bits)}."
        steps = ", ".join(f"{name} {signed(bits)}" for name, bits in findings.budget(row).items())
        yield f"Then come {steps}, for a file of {_bits(8 * (row.file_bytes or 0))}."
        if row.model == DEFAULT_MODEL and (row.regret_bits or 0) < -_TIE:
            yield "The regret is negative because mix finds more than that source can."
        if (row.quantisation_bits or 0) < -_NOTABLE:
            yield "Quantisation saved bits, as it caps the cost of very unlikely symbols."


def _verdict(rows: Sequence[Row], size: int, subject: Subject) -> Iterator[str]:
    unwritten = [row.label for row in rows if row.payload_bits is None]
    if failed := [row.label for row in rows if not row.within_bound]:
        yield f"NO: {', '.join(failed)} broke a proven bound. That is a bug in nmlzip; please report it."
    elif unwritten and subject.given is not None:
        yield "Yes, where there is one. What was checked for each row is listed below."
        yield "No file holds an exact code that is given other data, so those rows have no payload."
    elif unwritten:
        yield "Yes. Each row kept the guarantee that is listed below."
        yield "The coders take up to 256 symbols and order 8, so the rows with no payload come from exact formulas."
    else:
        yield "Yes. Every code was really written, and each block kept the guarantee that is listed below."


_QUESTIONS: Final[dict[str, Callable[[Sequence[Row], int, Subject], Iterator[str]]]] = {
    "How was the input read?": _reading,
    "Which model is shortest?": _shortest,
    "Which order does MDL pick?": _order,
    "How much is information, and how much is noise?": _information,
    "Where did the remaining bits go?": _budgets,
    "Do the bounds hold?": _verdict,
}
