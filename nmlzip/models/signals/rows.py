"""Find the rows and planes of an array from its samples. All sums are of integers, so every machine agrees."""

from functools import cache
from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.models.signals.layout import MAX_PLANE, Grid, usable_grid
from nmlzip.models.signals.samples import Numbers, Samples

_SHORTEST_ROW: Final = 5
_LONGEST_ROW: Final = 1 << 14  # in samples of one channel
_WINDOWS: Final = 3
_PEAKS: Final = 4
_PROBES: Final = 1 << 12
_ORDERS: Final = 3
_LEAST_GAIN: Final = 1 / 16  # bits a sample
_MOST_ROWS: Final = 1 << 11


def bit_lengths(differences: Numbers) -> NDArray[np.int32]:
    """Roughly the cost of each difference."""
    return np.frexp(differences.astype(np.float64))[1]


def probe_places(first: int, stop: int, count: int) -> NDArray[np.intp]:
    """Places in order, spread evenly and in step with no row length."""
    return np.sort(first + ((np.arange(count) * 0x9E3779B9 & 0xFFFFFFFF) * (stop - first) >> 32))


def _self_correlation(signs: Numbers, longest: int) -> Numbers:
    """Summed over the rows of `signs`. The true sums are integers, and the transform's error is far below a half."""
    spectra = np.fft.rfft(signs, 3 << ((signs.shape[1] + longest + 1) // 3).bit_length())
    return np.rint(np.fft.irfft((spectra * spectra.conj()).sum(axis=0))[: longest + 2]).astype(np.int64)


def _echoes(samples: Samples, channels: int, longest: int) -> Numbers:
    """For each lag, how much more often than not the signal bends the way it did that many samples before."""
    size = 2 * longest - 4
    starts = [(samples.count - size) * (window + 1) // (_WINDOWS + 1) for window in range(_WINDOWS)]
    numbers = np.array([samples.at(slice(start, start + size)) for start in starts])
    slopes = numbers[:, channels:] - numbers[:, :-channels]
    return _self_correlation(np.sign(slopes[:, channels:] - slopes[:, :-channels]), longest)


def _candidate_rows(samples: Samples, channels: int, longest: int) -> list[int]:
    echoes = _echoes(samples, channels, longest)[::channels]
    is_peak = (echoes[1:-1] > echoes[:-2]) & (echoes[1:-1] >= echoes[2:])
    peaks = np.flatnonzero(is_peak[_SHORTEST_ROW - 1 :]) + _SHORTEST_ROW
    best = peaks[np.argsort(-echoes[peaks], kind="stable")[:_PEAKS]].tolist()
    # A slanted texture moves a peak by a column.
    return sorted({*best, *(peak + move for peak in best[:1] for move in (-1, 1))})


def _stretches(samples: Samples, places: NDArray[np.intp], channels: int) -> Numbers:
    """Each place's sample and the few before it in its channel, as rows."""
    return samples.at((places - channels * np.arange(_ORDERS + 1)[:, None]).ravel()).reshape(_ORDERS + 1, -1)


def _cost(here: Numbers, above: Numbers) -> int:
    """The cost of the stretches `here` under the best of a few simple predictors that may look at those `above`."""
    errors = [here[0] - (here[1] >> 1) - (above[0] >> 1) - (here[1] & 1)]
    for _ in range(_ORDERS):
        here, above = np.diff(here, axis=0), np.diff(above, axis=0)
        errors += here[0], here[0] - above[0], here[0] - (above[0] >> 1)
    return int(bit_lengths(np.array(errors)).sum(axis=1).min())


def _rows_in_plane(samples: Samples, grid: Grid) -> int:
    """The lag in rows at which the bends from row to row clearly echo, or 0."""
    total = samples.count // grid.row
    most = min(total // 2, _MOST_ROWS, MAX_PLANE // grid.row)
    if most <= _SHORTEST_ROW:
        return 0
    count = min(total, 2 * _MOST_ROWS)
    places = probe_places(0, grid.row, 16)[:, None] + (np.arange(count) + (total - count) // 2) * grid.row
    echoes = _self_correlation(np.sign(np.diff(samples.at(places.ravel()).reshape(places.shape), 2)), most)
    lag = _SHORTEST_ROW + int(echoes[_SHORTEST_ROW : most + 1].argmax())
    return lag if 8 * echoes[lag] > echoes[0] + 16 * np.sqrt(echoes[0]) else 0


def find_grid(samples: Samples, channels: int) -> Grid:
    longest = min(samples.count // 4, _LONGEST_ROW * min(channels, 2))
    if longest < 16 * _SHORTEST_ROW * channels:
        return Grid(channels)
    places = probe_places(longest + 2 * _ORDERS * channels, samples.count, min(_PROBES, longest))
    here = _stretches(samples, places, channels)

    @cache
    def cost(columns: int) -> int:
        return _cost(here, _stretches(samples, places - columns * channels, channels))

    alone = min(cost(1), cost(2))
    columns = min(_candidate_rows(samples, channels, longest), key=cost, default=1)
    if alone - cost(columns) <= np.count_nonzero(here[0] != here[1]) * _LEAST_GAIN:
        return Grid(channels)
    # The best lag may be a whole plane, and then one of its divisors is the row.
    lengths = np.arange(_SHORTEST_ROW, columns // _SHORTEST_ROW + 1)
    row = min(lengths[columns % lengths == 0].tolist(), key=cost, default=0)
    if row and min(alone, cost(row - 2), cost(row + 2)) - cost(row) > len(places) * _LEAST_GAIN:
        return usable_grid(channels, row, columns // row)
    return usable_grid(channels, columns, _rows_in_plane(samples, Grid(channels, columns)))


def first_column(samples: Samples, grid: Grid) -> int:
    """The column of the first sample. Rows are taken to begin where samples differ most from those before."""
    rows = samples.count // grid.row - 1 if grid.columns else 0
    if rows < 2:
        return 0
    starts = probe_places(1, rows + 1, min(rows, 4 + (1 << 15) // grid.columns)) * grid.row
    places = (starts[:, None] + np.arange(grid.columns) * grid.channels).ravel()
    jumps = bit_lengths(samples.at(places) - samples.at(places - grid.channels)).reshape(-1, grid.columns).sum(axis=0)
    return -int(jumps.argmax()) % grid.columns if 8 * jumps.max() > 9 * jumps[0] else 0
