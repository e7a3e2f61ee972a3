"""Samples as bytes, and as numbers: int64s in the samples' own order, from which every bit can be restored."""

from collections.abc import Iterator
from math import gcd
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nmlzip.methods.base import Bytes
from nmlzip.methods.shared.geometry import SampleType

Numbers: TypeAlias = NDArray[np.int64]

BATCH_SAMPLES: Final = 1 << 16  # samples in hand at a time; part of the format, since no run crosses a piece's end


def _flip_negatives(bits: Numbers, width: int) -> Numbers:
    """Between a float's sign and magnitude and its place among all floats, in either direction. -0.0 is -1."""
    return bits ^ (bits >> 63 & (1 << 8 * width - 1) - 1)


def _integer_dtype(sample: SampleType, width: int) -> str:
    return f"{'>' if sample.is_big_endian else '<'}{'u' if sample.kind == 'u' else 'i'}{width}"


def to_numbers(data: Bytes, sample: SampleType) -> Numbers:
    width = sample.width
    if width & width - 1:
        padded = np.zeros((len(data) // width, 8), np.uint8)
        padded[:, slice(width) if sample.is_big_endian else slice(-width, None)] = data.reshape(-1, width)
        return (padded.view(_integer_dtype(sample, 8)).ravel() >> 64 - 8 * width).astype(np.int64)
    numbers = data.view(_integer_dtype(sample, width)).astype(np.int64)
    return _flip_negatives(numbers, width) if sample.kind == "f" else numbers


def to_bytes(numbers: Numbers, sample: SampleType) -> Bytes:
    width = sample.width
    if width & width - 1:
        padded = numbers.astype(_integer_dtype(sample, 8)).view(np.uint8).reshape(-1, 8)
        return padded[:, slice(-width, None) if sample.is_big_endian else slice(width)].ravel()
    bits = _flip_negatives(numbers, width) if sample.kind == "f" else numbers
    return bits.astype(_integer_dtype(sample, width)).view(np.uint8)


def float_values(numbers: Numbers, width: int) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):  # signalling NaNs
        return to_bytes(numbers, SampleType("f", width)).view(f"<f{width}").astype(np.float64)


def float_numbers(values: NDArray[Any], width: int) -> Numbers:
    with np.errstate(over="ignore"):
        return to_numbers(values.astype(f"<f{width}").view(np.uint8), SampleType("f", width))


class Samples:
    """The whole samples of some bytes, a piece at a time, so that memory does not grow eightfold."""

    def __init__(self, data: Bytes, sample: SampleType) -> None:
        self.type = sample
        self.count = len(data) // sample.width
        self._table = data[: self.count * sample.width].reshape(-1, sample.width)

    def __iter__(self) -> Iterator[Numbers]:
        return (self.at(slice(start, start + BATCH_SAMPLES)) for start in range(0, self.count, BATCH_SAMPLES))

    def at(self, index: slice | NDArray[np.intp]) -> Numbers:
        return to_numbers(self._table[index].ravel(), self.type)

    def write(self, start: int, numbers: Numbers) -> None:
        self._table[start : start + len(numbers)] = to_bytes(numbers, self.type).reshape(-1, self.type.width)

    def scattered(self, count: int) -> Numbers:
        """About `count` samples from all over, with a step that favours no channel."""
        step = max(self.count // count, 1)
        while gcd(step, 2 * 3 * 5 * 7) > 1:
            step -= 1
        return self.at(slice(None, None, step))
