"""Guess the type of numbers that have no header: the right one makes neighbouring samples nearly equal."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.portable import entropy_bits
from nmlzip.models.base import Bytes
from nmlzip.models.signals.encoding import trial_size
from nmlzip.models.signals.layout import Grid, SampleType
from nmlzip.models.signals.probes import bit_lengths, probe_places
from nmlzip.models.signals.samples import Numbers, Samples, to_numbers

SMALLEST_GUESS: Final = 1 << 13
_FRAME: Final = 24  # every width divides it
_WINDOW: Final = 16 * _FRAME
_WINDOWS: Final = 24
_CHANNELS: Final = (1, 2, 3, 4)
_WORTHLESS: Final = 7.8  # bits a byte
_MISALIGNED: Final = 1.01  # the handicap of samples that begin at an odd place
_NEARLY: Final = 1.05  # the rough score may be this much worse than that of the bytes in any order
_FINALISTS: Final = 3
_TRIAL_WINDOWS: Final = 3
_TRIAL_WINDOW: Final = 256 * _FRAME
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


def _windows(data: Bytes, count: int, size: int) -> Bytes:
    """Stretches that begin on a frame, each with one frame to spare."""
    starts = probe_places(0, (len(data) - size) // _FRAME - 1, count) * _FRAME
    return data[starts[:, None] + np.arange(size + _FRAME)]


def _score_guesses(probe: Bytes) -> dict[Guess, float]:
    """Rough bits per byte."""
    changes = bit_lengths((probe[:, _FRAME:] - probe[:, :-_FRAME]).view(np.int8))
    restlessness = changes.reshape(-1, _FRAME).sum(axis=0)
    scores = {}
    for sample in _TYPES:
        for start in _likely_starts(restlessness, sample):
            numbers = to_numbers(probe[:, start : start + _WINDOW].ravel(), sample).reshape(_WINDOWS, -1)
            cost, channels = _cheapest_channels(numbers)
            scores[Guess(sample, start, channels)] = cost / sample.width * _handicap(start)
    return scores


def _handicap(start: int) -> float:
    return _MISALIGNED if start % 4 else 1


def guess_type(data: Bytes) -> Guess | None:
    """A rough score picks a few finalists, if any, and the real coder chooses among them."""
    if len(data) < SMALLEST_GUESS or _is_text(probe := _windows(data, _WINDOWS, _WINDOW)):
        return None
    scores = _score_guesses(probe)
    limit = min(_symbol_bits(probe.astype(np.int32)) / probe.size * _NEARLY, _WORTHLESS)
    ranked = sorted(scores, key=scores.__getitem__)
    if scores[ranked[0]] >= limit:
        return None
    # Floats with few digits pass for integers, so the best kind of float always has a place.
    finalists = list(dict.fromkeys([*ranked[:_FINALISTS], next(guess for guess in ranked if guess.type.kind == "f")]))
    stretches = _windows(data, min(_TRIAL_WINDOWS, len(data) // _TRIAL_WINDOW), _TRIAL_WINDOW)

    def trial(guess: Guess) -> float:
        joined = stretches[:, guess.start : guess.start + _TRIAL_WINDOW].ravel()
        # A short trial cannot see what a palette would save, so near ties go to floats, and then to the rough score.
        doubt = (1.04 if guess.type.kind != "f" and guess.type.width >= 4 else 1) + finalists.index(guess) / 200
        return trial_size(joined, guess.type, Grid(guess.channels)) * _handicap(guess.start) * doubt

    return min(finalists, key=trial)


def guess_channels(samples: Samples) -> int:
    length = min(samples.count, _WINDOW)
    if length <= 4 * _CHANNELS[-1]:
        return 1
    places = probe_places(0, samples.count - length, _WINDOWS)[:, None] + np.arange(length)
    numbers = samples.at(places.ravel()).reshape(places.shape)
    return _cheapest_channels(numbers)[1]
