"""Where the bits of a bitstream went, gathered while it is written."""

import math
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

_PRECISION: Final = 24
_TOTAL_UNITS: Final = 1 << _PRECISION
FLUSH_BITS: Final = 64


class FieldCost(NamedTuple):
    """Of a column of a table, or a field of a log."""

    name: str
    position: int  # in a row, from 1; or 0 where fields have no fixed places
    type: str
    form: str
    predictors: list[str]
    cells: int
    bits: float


@dataclass
class Meter:
    """Give one to an encoder. If `costs` is an array as long as the data, it receives each byte's ideal bits."""

    costs: NDArray[np.float64] | None = None
    ideal_bits: float = 0.0
    quantised_bits: float = 0.0  # the length that the integer widths stand for
    quantisation_bound: float = 0.0  # Q: the most that quantised_bits can exceed ideal_bits
    intervals: int = 0
    fields: list[FieldCost] = field(default_factory=list)  # of the records that it holds

    def add(
        self, widths: NDArray[Any], positions: NDArray[Any], probabilities: NDArray[Any], reserved: NDArray[Any]
    ) -> None:
        logarithms = np.log2(probabilities)
        self.ideal_bits -= float(logarithms.sum())
        self.quantised_bits += _PRECISION * len(widths) - float(np.log2(widths, dtype=np.float64).sum())
        repeats = 1
        if len(reserved) and reserved.min() == reserved.max():  # as in most codes, and a logarithm is dear
            repeats, reserved = len(reserved), reserved[:1]
        self.quantisation_bound -= repeats * float(np.log1p(reserved / -_TOTAL_UNITS).sum()) / math.log(2)
        self.intervals += len(widths)
        if self.costs is not None:
            np.add.at(self.costs, positions, -logarithms)

    def overhead_bound(self, payload_bits: int) -> float:
        """`Q + R + 64`: the most by which one bitstream's payload can exceed its ideal length."""
        words = payload_bits // 32
        truncation = words * math.log2(1 + self.intervals / (256 * words)) if words else 0.0
        return self.quantisation_bound + truncation + FLUSH_BITS


def meter_like(meter: Meter | None, size: int) -> Meter | None:
    """A new meter for `size` bytes that records what `meter` does."""
    return meter and Meter(None if meter.costs is None else np.zeros(size))


def add_totals(meter: Meter, inner: Meter) -> None:
    """Count one more bitstream in `meter`. Its flush goes into Q, since `overhead_bound` allows for only one."""
    meter.ideal_bits += inner.ideal_bits
    meter.quantised_bits += inner.quantised_bits
    meter.quantisation_bound += inner.quantisation_bound + FLUSH_BITS * bool(meter.intervals and inner.intervals)
    meter.intervals += inner.intervals
    meter.fields += inner.fields
