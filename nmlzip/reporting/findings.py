"""Which rows the words and the plots are about."""

import re
from collections.abc import Iterable, Sequence
from typing import Final, NamedTuple

from nmlzip.reporting.rows import Row

_TIE_DECIMALS: Final = 6  # lengths that agree this far differ only by rounding


class Score(NamedTuple):
    label: str
    order: int
    fit_bits: float
    bits: float


def by_size(rows: Iterable[Row]) -> list[Row]:
    """Shortest first. Files grow in whole words, so the ideal length settles ties."""
    return sorted(rows, key=lambda row: (row.file_bytes, row.ideal_bits))


def with_class(rows: Iterable[Row]) -> list[Row]:
    """The rows whose length splits into a fit and a regret."""
    return [row for row in rows if row.ml_bits is not None]


def best_at_each_order(rows: Sequence[Row]) -> list[Score]:
    """Shortest first, and of equals the lowest order, so MDL's choice leads."""
    best: dict[int, Score] = {}
    for score in sorted(_scores(rows), key=lambda score: (round(score.bits, _TIE_DECIMALS), score.order)):
        best.setdefault(score.order, score)
    return list(best.values())


def _scores(rows: Sequence[Row]) -> list[Score]:
    """Of codes whose orders compare: the `mdl` model's candidates, or else Markov sources, or else context trees."""
    if selector := selecting_row(rows):
        lengths, fits = selector.details["candidates"], selector.details["fits"]
        return [Score(label, int(re.split("[: ]", label)[1]), fits[label], bits) for label, bits in lengths.items()]
    fitted = with_class(rows)
    comparable = [row for row in fitted if row.minimax_bits is not None] or fitted
    return [Score(row.label, row.order or 0, row.ml_bits or 0.0, row.ideal_bits) for row in comparable]


def selecting_row(rows: Iterable[Row]) -> Row | None:
    """The row that ranked the most candidates."""
    selectors = [row for row in rows if row.details.get("candidates")]
    return max(selectors, key=lambda row: len(row.details["candidates"]), default=None)


def budgeted(rows: Sequence[Row]) -> Row:
    """The row whose bits are traced from the best fit to the file."""
    return by_size(with_class(rows) or rows)[0]


def budget(row: Row) -> dict[str, float]:
    """The steps from `ml_bits`, or else `ideal_bits`, to the file's size."""
    regret = {} if row.regret_bits is None else {"regret": row.regret_bits}
    return regret | {"quantisation": row.quantisation_bits, "range coder": row.coder_bits, "framing": row.framing_bits}


def signal_row(rows: Iterable[Row]) -> Row | None:
    """The shortest of the rows that scored every autoregressive order."""
    return next((row for row in by_size(rows) if row.details.get("density_bits_by_order")), None)


def ranked(lengths: Iterable[float]) -> list[tuple[int, float]]:
    """Orders with their lengths, shortest first."""
    return sorted(enumerate(lengths), key=lambda pair: round(pair[1], _TIE_DECIMALS))
