"""Which rows the words and the plots are about."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final, NamedTuple, TypeAlias

from nmlzip.exact import mdl
from nmlzip.models.options import DEFAULT_MODEL
from nmlzip.reporting.rows import Row, Subject

Details: TypeAlias = Mapping[str, Any]

_TIE_DECIMALS: Final = 6  # lengths that agree this far differ only by rounding


class Score(NamedTuple):
    label: str
    order: int
    fit_bits: float
    bits: float


def by_size(rows: Iterable[Row]) -> list[Row]:
    """The rows that stand for a file, shortest first. Files grow in whole words, so the ideal length settles ties."""
    return sorted((row for row in rows if row.file_bytes is not None), key=lambda row: (row.file_bytes, row.ideal_bits))


def by_length(rows: Iterable[Row], subject: Subject) -> list[Row]:
    """Shortest first: by the file where every code has one, and otherwise by the ideal length.

    A code of rounded samples has less to say than the others, so it is ranked only among its like.
    """
    rows = list(rows)
    rows = [row for row in rows if not is_lossy(row)] or rows
    files = by_size(rows) if subject.is_ranked_by_file else []
    return files or sorted(rows, key=lambda row: round(row.ideal_bits, _TIE_DECIMALS))


def is_lossy(row: Row) -> bool:
    return "step" in row.details and not row.details["is_exact"]


def with_class(rows: Iterable[Row]) -> list[Row]:
    """The rows that have a class of sources of their own, so that their length splits into a fit and a regret."""
    return [row for row in rows if row.ml_bits is not None and row.model != DEFAULT_MODEL]


def best_at_each_order(rows: Sequence[Row]) -> list[Score]:
    """Shortest first, and of equals the lowest order, so MDL's choice leads."""
    best: dict[int, Score] = {}
    for score in _scores(rows):
        best.setdefault(score.order, score)
    return list(best.values())


def _scores(rows: Sequence[Row]) -> list[Score]:
    """Of codes whose orders compare: the `mdl` model's candidates, or else Markov sources, or else context trees."""
    if selector := selecting_row(rows):
        return candidate_scores(selector.details)
    fitted = [row for row in with_class(rows) if row.order is not None]
    comparable = [row for row in fitted if row.model != "ctw"] or fitted
    return _ranked(Score(row.label, row.order or 0, row.ml_bits or 0.0, row.ideal_bits) for row in comparable)


def candidate_scores(details: Details) -> list[Score]:
    """Shortest first."""
    lengths, fits = mdl.contenders(details), details["fits"]
    return _ranked(Score(label, mdl.order_of(label), fits[label], bits) for label, bits in lengths.items())


def _ranked(scores: Iterable[Score]) -> list[Score]:
    return sorted(scores, key=lambda score: (round(score.bits, _TIE_DECIMALS), score.order))


def selecting_row(rows: Iterable[Row]) -> Row | None:
    """The row that ranked the most candidates."""
    selectors = [row for row in rows if row.details.get("candidates")]
    return max(selectors, key=lambda row: len(row.details["candidates"]), default=None)


def search_details(rows: Iterable[Row]) -> Details:
    """Of the search over all orders that can still win, or empty if no row made one."""
    return next((row.details for row in rows if "uniform_bits" in row.details), {})


def budgeted(rows: Sequence[Row], subject: Subject) -> list[Row]:
    """The rows whose bits are traced to the file: the shortest exact code, and `mix`."""
    files = by_length(by_size(rows), subject)
    others = [row for row in files if row.model != DEFAULT_MODEL]
    return [*(with_class(others) or others)[:1], *(row for row in files if row.model == DEFAULT_MODEL)]


def budget(row: Row) -> dict[str, float]:
    """The steps from `ml_bits`, or else `ideal_bits`, to the file's size."""
    names = "regret", "quantisation", "range coder", "framing"
    steps = row.regret_bits, row.quantisation_bits, row.coder_bits, row.framing_bits
    return {name: bits for name, bits in zip(names, steps, strict=True) if bits is not None}


def signal_row(rows: Iterable[Row]) -> Row | None:
    """The shortest of the rows that scored every autoregressive order."""
    scored = (row for row in rows if row.details.get("density_bits_by_order"))
    return min(scored, key=lambda row: row.ideal_bits, default=None)


def ranked(lengths: Iterable[float]) -> list[tuple[int, float]]:
    """Orders with their lengths, shortest first."""
    return sorted(enumerate(lengths), key=lambda pair: round(pair[1], _TIE_DECIMALS))


def penalty_name(rows: Iterable[Row]) -> str:
    """`minimax_bits` is a worst case only at order 0. Above it, it is a sum over the contexts that the input visits."""
    return "log C" if all(row.order == 0 for row in rows if row.minimax_bits is not None) else "fNML penalty"


def bound_name(rows: Iterable[Row]) -> str:
    """Whether `bound_bits` is the worst case over all inputs of this length, or holds for inputs like this one."""
    return "bound" if all(row.is_worst_case for row in rows if row.bound_bits is not None) else "bound here"
