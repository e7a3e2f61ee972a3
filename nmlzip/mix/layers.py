"""Lay noise, and then repeats, over the regions, which gives the block's pieces."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.detect.scan import HUGE_REPEAT, WINDOW, Numbers, Repeats, Scan
from nmlzip.methods.parts import REPEAT, Pieces
from nmlzip.mix.coders import Coder, Mixed, Noise, Region, Samples

_NOISE: Final = 0  # its number among the coders
_SHARE: Final = 8  # long repeats are cut out only if they make up one part in this many


class _Map:
    """Which coder a position goes to, if it is not cut out as a repeat."""

    def __init__(self, regions: list[Region], noise: NDArray[np.bool_]) -> None:
        self.coders: list[Coder] = list(dict.fromkeys([Noise(), *(region.coder for region in regions)]))
        self.starts = np.array([region.start for region in regions])
        numbers = {coder: number for number, coder in enumerate(self.coders)}
        self._numbers = np.array([numbers[region.coder] for region in regions])
        self._steps = np.array([s.coder.step if isinstance(s.coder, Samples) else 1 for s in regions])
        self.is_special = np.array([not isinstance(coder, Mixed | Noise) for coder in self.coders])
        self._noise = noise

    def _regions_at(self, positions: Numbers) -> Numbers:
        return np.searchsorted(self.starts, positions, "right") - 1

    def at(self, positions: Numbers) -> Numbers:
        numbers = self._numbers[self._regions_at(positions)]
        return np.where(self._noise[positions // WINDOW] & ~self.is_special[numbers], _NOISE, numbers)

    def in_step(self, repeats: Repeats) -> Repeats:
        """Shorten each repeat that ends among samples, so that those after it keep their places in the grid."""
        last = self._regions_at(repeats.stops - 1)
        stops = repeats.stops - (repeats.stops - np.maximum(repeats.starts, self.starts[last])) % self._steps[last]
        return repeats._replace(stops=stops).where(stops > repeats.starts)


def _worthwhile(repeats: Repeats, owners: _Map, size: int, long_repeat: int) -> Repeats:
    """The mixer codes a repeat that it can see in fewer bits than a piece takes, so cutting it out only saves time.

    Short runs are worth cutting out only where they make up most of the block.
    """
    starts, stops, distances = repeats
    lengths, middles = stops - starts, (starts + stops) // 2
    owner = owners.at(middles)
    is_unseen = (owner == _NOISE) | (owner != owners.at(middles - distances))
    is_run = 2 * distances < lengths
    is_long = (lengths >= long_repeat) | is_run & (2 * lengths[is_run].sum() > size)
    is_long &= lengths[is_long].sum() > max(size // _SHARE, HUGE_REPEAT)
    is_plain = ~owners.is_special[owners.at(starts)] & ~owners.is_special[owners.at(stops - 1)]
    return owners.in_step(repeats.where((lengths >= HUGE_REPEAT) | is_plain & (is_unseen | is_long)))


def cut_pieces(regions: list[Region], scan: Scan, long_repeat: int) -> tuple[Pieces, list[Coder]]:
    """The pieces, and a coder for each of their parts. The regions are in order, and cover the block."""
    size = regions[-1].stop
    if len(regions) == 1 and not len(scan.repeats.starts) and not scan.noise.any():
        return Pieces(np.array([0]), np.array([size]), np.zeros(0, np.int64)), [regions[0].coder]
    owners = _Map(regions, scan.noise)
    repeats = _worthwhile(scan.repeats, owners, size, long_repeat)
    cuts = np.sort(np.concatenate([owners.starts, scan.noise_edges(), repeats.starts, repeats.stops]))
    cuts = cuts[np.diff(cuts, append=size) > 0]
    sources, distances = owners.at(cuts), repeats.distances_at(cuts)
    sources[distances > 0] = REPEAT

    is_new = (np.diff(sources, prepend=REPEAT) != 0) | (np.diff(distances, prepend=0) != 0)
    cuts, sources, distances = cuts[is_new], sources[is_new], distances[is_new]
    used = np.flatnonzero(np.bincount(sources[sources != REPEAT]))
    sources = np.where(sources == REPEAT, REPEAT, np.searchsorted(used, sources))
    return Pieces(sources, np.diff(cuts, append=size), distances[sources == REPEAT]), [owners.coders[n] for n in used]
