"""Lay noise, copies and tar headers over the regions, which gives the block's layout."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.detect.copies.ranges import covered, only, patches_within, reduced, without
from nmlzip.detect.noise import WINDOW, Noise
from nmlzip.detect.tar import Members, choose_headers
from nmlzip.methods.base import Bytes, Copies, Numbers
from nmlzip.methods.layout.table import COPY, PAGE, Layout, most_pieces
from nmlzip.methods.layout.tar import RECORD, Rest
from nmlzip.methods.shared.branches import Filter
from nmlzip.mix.coders import Coder, Dna, Mixed, Region, Samples, Stored, step_of

_HUGE_COPY: Final = 1 << 16  # always cut out, even of DNA and samples
_STORED: Final = 0  # its number among the coders
_SHARE: Final = 8  # long repeats are cut out only if they make up one part in this many
_SHORTEST_COPY: Final = 24
_MOST_HEADER_PATCHES: Final = 6  # a tar header that a copy gives with no more is left to it


def far_or_huge(copies: Copies) -> Copies:
    """The copies that the planner counts on before it has a layout, so it need not examine their bytes."""
    return only(copies, copies.is_far | (copies.lengths >= _HUGE_COPY))


class _Map:
    """Which coder a position goes to, if it is not copied."""

    def __init__(self, regions: list[Region], noise: Noise) -> None:
        self.coders: list[Coder] = list(dict.fromkeys([Stored(), *(region.coder for region in regions)]))
        self.starts = np.array([region.start for region in regions])
        numbers = {coder: number for number, coder in enumerate(self.coders)}
        self._numbers = np.array([numbers[region.coder] for region in regions])
        self._steps = np.array([step_of(coder) for coder in self.coders])[self._numbers]
        self.is_special = np.array([isinstance(coder, Dna | Samples) for coder in self.coders])
        self._is_mixed = np.array([isinstance(coder, Mixed) for coder in self.coders])
        self._noise = noise.windows

    def _regions_at(self, positions: Numbers) -> Numbers:
        return np.searchsorted(self.starts, positions, "right") - 1

    def at(self, positions: Numbers) -> Numbers:
        numbers = self._numbers[self._regions_at(positions)]
        return np.where(self._noise[positions // WINDOW] & self._is_mixed[numbers], _STORED, numbers)

    def in_step(self, copies: Copies) -> Copies:
        """Shorten each copy that ends among samples or instructions, so that those after it keep their places."""
        last = self._regions_at(copies.stops - 1)
        stops = copies.stops - (copies.stops - np.maximum(copies.starts, self.starts[last])) % self._steps[last]
        return reduced(copies, copies.starts, stops, _SHORTEST_COPY)


def _worthwhile(copies: Copies, owners: _Map, size: int, long_repeat: int) -> Copies:
    """The mixer codes a repeat that it can see in fewer bits than a piece takes, so cutting it out only saves time.

    Short runs are worth cutting out only where they make up most of the block.
    """
    starts, lengths, distances, *_ = copies
    stops, is_far = copies.stops, copies.is_far
    middles = starts + lengths // 2
    owner, sources = owners.at(middles), np.maximum(middles - distances, 0)
    is_source_copied = covered(starts[is_far], stops[is_far], sources, sources + 1) > 0
    is_unseen = is_far | is_source_copied | (owner == _STORED) | (owner != owners.at(sources))
    clean = lengths // (1 + patches_within(copies, starts, stops))  # between two patches
    is_run = 2 * distances < clean
    is_long = (clean >= long_repeat) | is_run & (2 * lengths[is_run].sum() > size)
    is_long &= lengths[is_long].sum() > max(size // _SHARE, _HUGE_COPY)
    is_plain = ~owners.is_special[owners.at(starts)] & ~owners.is_special[owners.at(stops - 1)]
    is_huge = clean >= np.where(is_far, _HUGE_COPY // 16, _HUGE_COPY)
    return only(copies, is_huge | is_plain & (is_unseen | is_long))


def _odd_bytes(cuts: Numbers, size: int, is_code: NDArray[np.bool_], addresses: Numbers) -> tuple[Numbers, Numbers]:
    """The ends to take off pieces of ARM64 code, so that every instruction starts at a multiple of 4 in their part."""
    starts, stops, phases = cuts[is_code], np.append(cuts[1:], size)[is_code], addresses[is_code] & 3
    last_phases = (phases + stops - starts) & 3
    is_break = phases != np.append(0, last_phases)[:-1]  # with the piece before
    firsts = np.minimum(starts + is_break * (-phases & 3), stops)
    lasts = np.maximum(stops - np.append(is_break, False)[1:] * last_phases, firsts)
    starts, stops = np.append(starts, lasts), np.append(firsts, stops)
    return starts[starts < stops], stops[starts < stops]


def lay_out(
    data: Bytes,
    regions: list[Region],
    noise: Noise,
    copies: Copies,
    members: Members,
    origins: Numbers,
    long_repeat: int,
) -> tuple[Layout, list[Coder]]:
    """The layout, and a coder for each of its parts. The regions cover the block in order; files start at `origins`."""
    size, owners = len(data), _Map(regions, noise)
    copies = _worthwhile(copies, owners, size, long_repeat)
    edges = members.places, members.places + RECORD
    is_copied = (covered(copies.starts, copies.stops, *edges) == RECORD) & (
        patches_within(copies, *edges) <= _MOST_HEADER_PATCHES
    )
    headers = choose_headers(data, members, ~is_copied)
    copies = owners.in_step(without(copies, headers.starts, headers.stops, _SHORTEST_COPY))
    copies = only(copies, np.arange(len(copies.starts)) < most_pieces(size) // 3)
    rest = Rest(headers, size)

    cuts = np.unique(rest.counted(np.concatenate([owners.starts, noise.edges(), copies.starts, copies.stops])))
    cuts = cuts[cuts < rest.size]
    places = rest.placed(cuts)
    sources = np.where(covered(copies.starts, copies.stops, places, places + 1) > 0, COPY, owners.at(places))
    filters = np.array([coder.content.filter if isinstance(coder, Mixed) else Filter.NONE for coder in owners.coders])
    # ARM64 counts in pages from the start of its file.
    biases = -origins[np.searchsorted(origins, places, "right") - 1] % PAGE
    is_code = (sources != COPY) & (filters[sources] >= Filter.ARM64)
    biases *= is_code
    is_new = (
        (np.diff(sources, prepend=COPY - 1) != 0) | (np.diff(biases, prepend=0) != 0) | np.isin(places, copies.starts)
    )
    is_new |= is_code & np.isin(places, origins)
    cuts, sources, biases, is_code = cuts[is_new], sources[is_new], biases[is_new], is_code[is_new]
    odd_starts, odd_stops = _odd_bytes(cuts, rest.size, is_code, rest.placed(cuts) + biases)
    if 0 < 2 * len(odd_starts) <= most_pieces(size) - len(cuts):
        finer = np.union1d(cuts, np.append(odd_starts, odd_stops[odd_stops < rest.size]))
        pieces, is_odd = np.searchsorted(cuts, finer, "right") - 1, np.isin(finer, odd_starts)
        cuts, sources, biases = finer, np.where(is_odd, _STORED, sources[pieces]), biases[pieces] * ~is_odd

    used = np.unique(sources[sources != COPY])
    used = used[np.argsort([not isinstance(owners.coders[number], Mixed) for number in used], kind="stable")]
    parts = np.full(len(owners.coders) + 1, COPY)
    parts[used] = np.arange(len(used))
    layout = Layout(
        size,
        headers,
        parts[sources],
        np.diff(cuts, append=rest.size),
        copies,
        tuple(map(Filter, filters[used])),
        biases,
    )
    return layout, [owners.coders[number] for number in used]
