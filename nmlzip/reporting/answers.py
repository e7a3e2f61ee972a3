"""A report's findings in plain words."""

from collections.abc import Iterator, Sequence
from typing import Final

from nmlzip.rendering.document import Answer, number, plural, signed
from nmlzip.reporting import findings
from nmlzip.reporting.rows import Row

_NOTABLE: Final = 100  # bits; a smaller figure keeps a decimal, and needs no explaining
_TIE: Final = 0.05  # bits; a smaller lead would print as 0.0
_HIGHEST_TRIED: Final = "That is the highest order tried, so a higher one may be shorter still."


def answers(rows: Sequence[Row], size: int) -> Iterator[Answer]:
    if not size:
        framing = plural(findings.by_size(rows)[0].file_bytes, "byte")
        yield Answer("Which model is shortest?", f"The input is empty, so each file is framing alone: {framing}.")
        return
    questions = {
        "Which model is shortest?": [_shortest(rows, size)],
        "Which order does MDL pick?": [*_markov_order(rows, size), *_signal_order(rows)],
        "How much is information, and how much is noise?": [*_information(rows, size)],
        "Where did the remaining bits go?": [_budget(findings.budgeted(rows))],
        "Do the bounds hold?": [_verdict(rows)],
    }
    yield from (Answer(question, " ".join(sentences)) for question, sentences in questions.items() if sentences)


def _bits(value: float) -> str:
    return f"{number(value, int(abs(value) < _NOTABLE and not isinstance(value, int)))} bits"


def _shortest(rows: Sequence[Row], size: int) -> str:
    best, *others = findings.by_size(rows)
    text = (
        f"{best.label}{'' if others else ', the only one run'}: {plural(best.file_bytes, 'byte')}, "
        f"which is {best.file_bytes / size:.1%} of the original, or {best.bits_per_byte:.3f} bits a byte."
    )
    if others:
        lead = others[0].file_bytes - best.file_bytes
        text += f" Next is {others[0].label}, {plural(lead, 'byte') + ' longer' if lead else 'at the same size'}."
    return text + " Nothing that was run makes this input smaller." * (best.file_bytes >= size)


def _markov_order(rows: Sequence[Row], size: int) -> Iterator[str]:
    scores = findings.best_at_each_order(rows)
    if len(scores) > 1:
        best, second = scores[:2]
        is_tie = second.bits - best.bits < _TIE
        yield (
            f"Order {best.order}, {_margin(second.bits - best.bits)}: {best.label} needs {_bits(best.bits)}, "
            f"and the best at another order, {second.label}, needs {_bits(second.bits)}."
        )
        if not _saves(best.bits, size):
            yield f"But no order beats the input's own {_bits(8 * size)}, so none has found any structure."
        elif best.order == max(score.order for score in scores):
            yield _HIGHEST_TRIED
        elif not is_tie:
            yield "The higher orders cost more to learn than their closer fit saves."
    if row := findings.selecting_row(rows):
        yield f"Of {plural(len(row.details['candidates']), 'candidate')}, the {row.model} model wrote {row.chosen}."


def _margin(lead: float) -> str:
    return "in a tie" if lead < _TIE else f"by {_bits(lead)}"


def _saves(bits: float, size: int) -> bool:
    return bits < 8 * size - _TIE


def _signal_order(rows: Sequence[Row]) -> Iterator[str]:
    if row := findings.signal_row(rows):
        (order, bits), *others = findings.ranked(row.details["density_bits_by_order"])
        margin = f", {_margin(others[0][1] - bits)}; next is order {others[0][0]}" if others else ""
        yield f"For autoregression, order {order}{margin}."
        if order == len(others):
            yield _HIGHEST_TRIED
        yield f"The {row.model} model wrote {row.chosen}, at {row.bits_per_sample:.3f} bits a sample."


def _information(rows: Sequence[Row], size: int) -> Iterator[str]:
    scored = [row for row in findings.with_class(rows) if row.minimax_bits is not None]
    if memoryless := next((row for row in scored if row.order == 0), None):
        yield f"At order 0, in the class of {memoryless.label}, the stochastic complexity is {_split(memoryless)}."
    best = min(scored, key=lambda row: row.ideal_bits, default=None)
    # On noise a high order sees each context once, and its score would call nearly every bit information.
    if best and best.order != 0 and _saves(best.ideal_bits, size):
        where = f"At order {best.order}" if best.order else f"At the orders that {best.label} chose,"
        yield f"{where} NML has no practical code; its factorised score is {_split(best)}."
    elif not memoryless:
        return
    yield "The information is log C, what the class can learn; the noise is what its best source leaves."


def _split(row: Row) -> str:
    noise, information = row.ml_bits or 0.0, row.minimax_bits or 0.0
    summed = f", summed over {plural(row.blocks, 'block')}" * (row.blocks > 1)
    return f"{_bits(noise + information)}{summed}: {_bits(information)} of information and {_bits(noise)} of noise"


def _budget(row: Row) -> str:
    start = (
        f"The ideal length of {row.label} is {_bits(row.ideal_bits)}."
        if row.ml_bits is None
        else f"For {row.label}, the best fit in hindsight is {_bits(row.ml_bits)}."
    )
    steps = ", ".join(f"{name} {signed(bits)}" for name, bits in findings.budget(row).items())
    saving = " Quantisation saved bits, as it caps the cost of very unlikely symbols." * (
        row.quantisation_bits < -_NOTABLE
    )
    return f"{start} Then come {steps}, for a file of {_bits(8 * row.file_bytes)}.{saving}"


def _verdict(rows: Sequence[Row]) -> str:
    if failed := [row.label for row in rows if not row.within_bound]:
        return f"NO: {', '.join(failed)} broke a proven bound. That is a bug in nmlzip; please report it."
    return "Yes. Every code was really written, and each block kept the guarantee that is listed below."
