"""Guess the type of numbers that have no header: the right one makes neighbouring samples nearly equal."""

from typing import Final, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from nmlzip.coding.portable import entropy_bits
from nmlzip.detect.samples.encoding import trial_size
from nmlzip.detect.samples.probes import bit_lengths, probe_places
from nmlzip.methods.base import Bytes
from nmlzip.methods.shared.geometry import Grid, SampleType
from nmlzip.methods.shared.samples import Numbers, Samples, to_numbers

SMALLEST_GUESS: Final = 1 << 13
_FRAME: Final = 24  # every width divides it
_WINDOW: Final = 16 * _FRAME
_WINDOWS: Final = 24
_SURPLUS: Final = 6  # windows looked at for each that is kept
_FEWEST_WINDOWS: Final = 5
_CHANNELS: Final = (1, 2, 3, 4)
_LENGTHS: Final = 65
_HISTOGRAM_STARTS: Final = np.arange(2 * len(_CHANNELS)).reshape(-1, 2, 1) * _LENGTHS
_WORTHLESS: Final = 7.8  # bits a byte
_MISALIGNED: Final = 1.01  # the handicap of samples that begin at an odd place
_NEARLY: Final = 1.05  # the rough score may be this much worse than that of the bytes in any order
_FLOAT_FAVOUR: Final = 0.96  # a short trial cannot see what a palette would save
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


def _difference_counts(numbers: Numbers) -> NDArray[np.intp]:
    """For each number of channels, histograms of how many zeros end a difference, and of how many bits remain."""
    most = len(_CHANNELS)
    differences = np.stack([numbers[:, most:] - numbers[:, most - lag : -lag] for lag in _CHANNELS]).reshape(most, -1)
    zeros = bit_lengths(np.bitwise_and(differences, -differences))
    symbols = np.stack([zeros, bit_lengths(differences) - zeros], axis=1) + _HISTOGRAM_STARTS
    return np.bincount(symbols.ravel(), minlength=most * 2 * _LENGTHS).reshape(most, 2, _LENGTHS)


def _difference_costs(counts: NDArray[np.intp]) -> NDArray[np.float64]:
    """Bits for each difference, were it coded as those two lengths and then its bits. Fewer channels win ties."""
    lengths, entropies = counts[..., 1, :], entropy_bits(counts)
    bits = entropies[..., 0] + entropies[..., 1] + lengths @ np.arange(_LENGTHS)
    return bits / lengths.sum(axis=-1) * (1 + np.array(_CHANNELS) / 100)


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
    """Excerpts that begin on a frame, each with one frame to spare. Backgrounds fit any type, so they are avoided."""
    starts = probe_places(0, (len(data) - size) // _FRAME - 1, _SURPLUS * count) * _FRAME
    windows = sliding_window_view(data, size + _FRAME)[starts]
    changes = np.count_nonzero(windows[:, _FRAME:] != windows[:, :-_FRAME], axis=1)
    typical = np.sort(changes)[-1 - np.count_nonzero(changes) // 2]  # of those that change at all
    lively = np.flatnonzero(2 * changes >= typical)
    return windows[lively[:: -(-len(lively) // count)]]


def _score_guesses(probe: Bytes) -> dict[Guess, float]:
    """Rough bits per byte."""
    changes = bit_lengths((probe[:, _FRAME:] - probe[:, :-_FRAME]).view(np.int8))
    restlessness = changes.reshape(-1, _FRAME).sum(axis=0)
    layouts = [(sample, start) for sample in _TYPES for start in _likely_starts(restlessness, sample)]
    counts = [
        _difference_counts(to_numbers(probe[:, start : start + _WINDOW].ravel(), sample).reshape(len(probe), -1))
        for sample, start in layouts
    ]
    return {
        Guess(sample, start, _CHANNELS[costs.argmin()]): float(costs.min())
        / sample.width
        * (_MISALIGNED if start % 4 else 1)
        for (sample, start), costs in zip(layouts, _difference_costs(np.array(counts)), strict=True)
    }


def guess_type(data: Bytes) -> Guess | None:
    """A rough score picks a few finalists, if any. Neither it nor a short trial is sure, so their product decides."""
    count = min(_FEWEST_WINDOWS + (len(data) >> 15), _WINDOWS)
    if len(data) < SMALLEST_GUESS or _is_text(probe := _windows(data, count, _WINDOW)):
        return None
    scores = _score_guesses(probe)
    limit = min(float(entropy_bits(np.bincount(probe.ravel()))) / probe.size * _NEARLY, _WORTHLESS)
    ranked = sorted(scores, key=scores.__getitem__)
    if scores[ranked[0]] >= limit:
        return None
    # Floats pass for integers until their decimals are seen, so the best wide guesses are tried as floats too.
    finalists = {guess: scores[guess] for guess in ranked[:_FINALISTS]}
    for width in 4, 8:
        wide = next(guess for guess in ranked if guess.type.width == width)
        finalists[wide._replace(type=wide.type._replace(kind="f"))] = scores[wide] * _FLOAT_FAVOUR
    excerpts = _windows(data, min(1 + (len(data) >> 17), _TRIAL_WINDOWS), _TRIAL_WINDOW)

    def trial(guess: Guess) -> float:
        joined = excerpts[:, guess.start : guess.start + _TRIAL_WINDOW].ravel()
        return trial_size(joined, guess.type, Grid(guess.channels)) * finalists[guess]

    return min(finalists, key=trial)


def guess_channels(samples: Samples) -> int:
    length = min(samples.count, _WINDOW)
    if length <= 4 * _CHANNELS[-1]:
        return 1
    places = probe_places(0, samples.count - length, _WINDOWS)[:, None] + np.arange(length)
    numbers = samples.at(places.ravel()).reshape(places.shape)
    return _CHANNELS[_difference_costs(_difference_counts(numbers)).argmin()]
