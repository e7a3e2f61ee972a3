"""Guess the type of numbers that have no header: the right one makes neighbouring samples nearly equal."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.portable import entropy_bits
from nmlzip.models.base import Bytes
from nmlzip.models.signals.layout import SampleType
from nmlzip.models.signals.rows import bit_lengths, probe_places
from nmlzip.models.signals.samples import Numbers, Samples, to_numbers

SMALLEST_GUESS: Final = 1 << 13
_FRAME: Final = 24  # every width divides it
_WINDOW: Final = 16 * _FRAME
_WINDOWS: Final = 24
_CHANNELS: Final = (1, 2, 3, 4)
_WORTHLESS: Final = 7.8  # bits a byte
_MISALIGNED: Final = 1.04  # the handicap of samples that begin at an odd place
_CLEARLY_BETTER: Final = 0.99
# Plainer types come first, and a later one must be clearly better.
_TYPES: Final = [
    SampleType(kind, width, is_big_endian)
    for width, kinds in {1: "ui", 2: "iu", 4: "fi", 8: "fi", 3: "i"}.items()
    for kind in kinds
    for is_big_endian in ((False, True) if width > 1 else (False,))
]


class Guess(NamedTuple):
    type: SampleType
    start: int
    channels: int


def _symbol_bits(symbols: NDArray[np.int32]) -> float:
    return float(entropy_bits(np.bincount(symbols.ravel())))


def _difference_cost(numbers: Numbers, lag: int) -> float:
    """Bits for each difference: how many zeros end it, how many bits lie above those, and then these bits."""
    differences = numbers[:, lag:] - numbers[:, :-lag]
    zeros = bit_lengths(differences & -differences)
    lengths = bit_lengths(differences) - zeros
    return (_symbol_bits(zeros) + _symbol_bits(lengths) + int(lengths.sum())) / lengths.size


def _cheapest_channels(numbers: Numbers) -> tuple[float, int]:
    return min((_difference_cost(numbers, channels) * (1 + channels / 100), channels) for channels in _CHANNELS)


def _likely_starts(restlessness: NDArray[np.int64], sample: SampleType) -> list[int]:
    """Where samples may begin: at the very start, or so that their top byte is the one that changes least."""
    top = int(restlessness.reshape(-1, sample.width).sum(axis=0).argmin())
    return sorted({0, 4 % sample.width, (top + (not sample.is_big_endian)) % sample.width})


def _is_text(probe: Bytes) -> bool:
    """Text is UTF-8 with separators but hardly any other control bytes; smooth bytes cannot skip those."""
    counts = np.bincount(probe.ravel(), minlength=256)
    has_gap = counts[:9].sum() + counts[14:32].sum() <= probe.size // 500 < counts[10] + counts[32] + counts[34]
    return bool(has_gap) and len(probe.tobytes().decode(errors="ignore").encode()) > 0.98 * probe.size


def guess_type(data: Bytes) -> Guess | None:
    if len(data) < SMALLEST_GUESS:
        return None
    starts = probe_places(0, (len(data) - _WINDOW) // _FRAME - 1, _WINDOWS) * _FRAME
    probe = data[starts[:, None] + np.arange(_WINDOW + _FRAME)]
    if _is_text(probe):
        return None
    changes = bit_lengths((probe[:, _FRAME:] - probe[:, :-_FRAME]).view(np.int8))
    restlessness = changes.reshape(-1, _FRAME).sum(axis=0)
    best, best_score = None, min(_symbol_bits(probe.astype(np.int32)) / probe.size, _WORTHLESS)
    for sample in _TYPES:
        for start in _likely_starts(restlessness, sample):
            numbers = to_numbers(probe[:, start : start + _WINDOW].ravel(), sample).reshape(_WINDOWS, -1)
            cost, channels = _cheapest_channels(numbers)
            score = cost / sample.width * (_MISALIGNED if start % 4 else 1)
            if score < best_score:
                best, best_score = Guess(sample, start, channels), score * _CLEARLY_BETTER
    return best


def guess_channels(samples: Samples) -> int:
    length = min(samples.count, _WINDOW)
    if length <= 4 * _CHANNELS[-1]:
        return 1
    places = probe_places(0, samples.count - length, _WINDOWS)[:, None] + np.arange(length)
    numbers = samples.at(places.ravel()).reshape(places.shape)
    return _cheapest_channels(numbers)[1]
