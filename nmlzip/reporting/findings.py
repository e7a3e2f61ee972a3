"""Which rows the words and the plots are about."""

from collections.abc import Iterable, Sequence
from typing import Final

from nmlzip.reporting.rows import Row

# Their `ml_bits`, if they have one, is a yardstick from outside and not the best of their own class.
_WITHOUT_CLASS: Final = ("mix", "own")


def by_size(rows: Iterable[Row]) -> list[Row]:
    """Shortest first. Files grow in whole words, so the ideal length settles ties."""
    return sorted(rows, key=lambda row: (row.file_bytes, row.ideal_bits))


def with_class(rows: Iterable[Row]) -> list[Row]:
    """The rows whose length splits into a fit and a regret."""
    return [row for row in rows if row.ml_bits is not None and row.model not in _WITHOUT_CLASS]


def best_at_each_order(rows: Sequence[Row]) -> list[Row]:
    """Shortest first, so MDL's choice leads. Orders count symbols, so only rows on its alphabet are compared."""
    fixed = [row for row in with_class(rows) if row.order is not None and "candidates" not in row.details]
    best: dict[int | None, Row] = {}
    for row in sorted(fixed, key=lambda row: row.ideal_bits):
        if not best or (row.alphabet == "bits") == (next(iter(best.values())).alphabet == "bits"):
            best.setdefault(row.order, row)
    return list(best.values())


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
    return sorted(enumerate(lengths), key=lambda pair: pair[1])
