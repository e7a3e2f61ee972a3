"""Find the rows and planes of an array from its samples: a row repeats the bends of the one before."""

from math import isqrt
from typing import Final

import numpy as np

from nmlzip.detect.samples.encoding import trial_size
from nmlzip.detect.samples.grids import usable_grid
from nmlzip.detect.samples.probes import probe_places
from nmlzip.methods.base import Bytes
from nmlzip.methods.shared.geometry import MAX_PLANE, Grid, SampleType
from nmlzip.methods.shared.samples import Numbers, Samples

_SHORTEST_ROW: Final = 5
_LONGEST_ROW: Final = 1 << 14  # in columns; half as many with three channels or more
_MOST_ROWS: Final = 1 << 11
_WINDOWS: Final = 3
_PEAKS: Final = 2
_TRIAL_SAMPLES: Final = 1 << 14
_TRIAL_ROWS: Final = 10
_SHORT_ROW: Final = 64


def _bends(numbers: Numbers, step: int) -> Numbers:
    """The sign of each second difference along the rows of `numbers`."""
    slopes = numbers[:, step:] - numbers[:, :-step]
    return np.sign(slopes[:, step:] - slopes[:, :-step])


def _echoes(bends: Numbers, longest: int) -> Numbers:
    """For each lag, how much more often than not bends agree. The transform's error is far below a half."""
    spectra = np.fft.rfft(bends, 3 << ((bends.shape[1] + longest + 1) // 3).bit_length())
    return np.rint(np.fft.irfft((spectra * spectra.conj()).sum(axis=0))[: longest + 2]).astype(np.int64)


def _clear_peaks(echoes: Numbers) -> list[int]:
    """The lags whose echo tops its neighbours' and is too loud for chance, loudest first."""
    lags = np.arange(_SHORTEST_ROW, len(echoes) - 1)
    is_peak = (echoes[lags] > echoes[lags - 1]) & (echoes[lags] >= echoes[lags + 1])
    lags = lags[is_peak & (echoes[lags] > 5 * isqrt(echoes[0]))]
    return lags[np.argsort(-echoes[lags], kind="stable")].tolist()


def _likely_rows(echoes: Numbers) -> set[int]:
    """A peak may be several rows or a whole plane, so each gives way to a divisor that is nearly as loud."""
    peaks = _clear_peaks(echoes)
    return {
        next((part for part in peaks if part < lag and lag % part == 0 and 4 * echoes[part] > echoes[lag]), lag)
        for lag in peaks[:_PEAKS]
    }


def _rows_in_plane(samples: Samples, grid: Grid) -> int:
    total = samples.count // grid.row
    most, count = min(total // 2, _MOST_ROWS, MAX_PLANE // grid.row), min(total, 2 * _MOST_ROWS)
    places = probe_places(grid.channels, grid.row, 16)[:, None] + (np.arange(count) + (total - count) // 2) * grid.row
    # Slopes along the rows, since the samples of one row tend to bend together, and would echo by chance.
    slopes = samples.at(places.ravel()) - samples.at(places.ravel() - grid.channels)
    echoes = _echoes(_bends(slopes.reshape(places.shape), 1), most)
    return next((lag for lag in _clear_peaks(echoes) if 10 * echoes[lag] > echoes[0]), 0)


def _handicap(grid: Grid) -> float:
    """A trial is unfair to long rows, since the first has none above it; short ones are often only a wave's pitch."""
    return 1 if not grid.columns else 1.03 if grid.columns < _SHORT_ROW else 0.99


def find_grid(data: Bytes, sample: SampleType, channels: int) -> Grid:
    samples = Samples(data, sample)
    longest = min(samples.count // 4, _LONGEST_ROW * min(channels, 2))
    if longest < 16 * _SHORTEST_ROW * channels:
        return Grid(channels)
    size = 2 * longest - 4
    starts = [(samples.count - size) * (window + 1) // (_WINDOWS + 1) for window in range(_WINDOWS)]
    bends = _bends(np.array([samples.at(slice(start, start + size)) for start in starts]), channels)
    grids = [Grid(channels, columns) for columns in sorted(_likely_rows(_echoes(bends, longest)[::channels]))]
    if not grids:
        return Grid(channels)
    count = min(max(min(_TRIAL_SAMPLES, 2 * longest), _TRIAL_ROWS * grids[-1].row), samples.count)
    liveliest = min(starts[np.count_nonzero(bends, axis=1).argmax()], samples.count - count)
    excerpt = data[liveliest * sample.width :][: count * sample.width]
    grid = min([Grid(channels), *grids], key=lambda grid: trial_size(excerpt, sample, grid) * _handicap(grid))
    return usable_grid(channels, grid.columns, _rows_in_plane(samples, grid)) if grid.columns else grid
