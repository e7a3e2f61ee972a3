"""How each coder's redundancy grows with length, on sources of known entropy."""

from collections.abc import Sequence
from math import log2
from typing import NamedTuple

from nmlzip.comparing.results import Row, Truth, grouped


class Curve(NamedTuple):
    coder: str
    bits: dict[int, float]  # redundancy, by length
    is_ideal: bool = False

    @property
    def label(self) -> str:
        return f"{self.coder}, ideal" if self.is_ideal else self.coder

    @property
    def bits_per_doubling(self) -> float | None:
        """From the shortest file to the longest. A code that is optimal for k parameters tends to k/2."""
        first, last = min(self.bits), max(self.bits)
        return (self.bits[last] - self.bits[first]) / log2(last / first) if last > first else None


class Growth(NamedTuple):
    truth: Truth
    entropy_rate: float
    reference: Curve
    curves: list[Curve]


def growths(rows: Sequence[Row]) -> list[Growth]:
    """One for each known source among the rows."""
    known = (row for row in rows if row.truth and row.verified)
    return [_growth(own) for own in grouped(known, lambda row: row.truth.source if row.truth else "").values()]


def _growth(rows: Sequence[Row]) -> Growth:
    longest = max(rows, key=lambda row: row.bytes)
    truth = longest.truth
    assert truth
    reference = {length: truth.parameters / 2 * log2(length) for length in sorted({row.bytes for row in rows})}
    curves = []
    for coder, own in grouped(rows, lambda row: row.coder).items():
        real = {row.bytes: bits for row in own if (bits := row.redundancy_bits) is not None}
        ideal = {row.bytes: bits for row in own if (bits := row.ideal_redundancy_bits) is not None}
        curves += [curve for curve in (Curve(coder, real), Curve(coder, ideal, is_ideal=True)) if curve.bits]
    return Growth(truth, truth.entropy_bits / longest.bytes, Curve("(k/2) log n", reference), curves)
