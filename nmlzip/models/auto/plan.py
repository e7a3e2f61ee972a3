"""Decide which bytes of a block are repeats, and which coder gets each of the others."""

from collections.abc import Iterator
from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding import watch
from nmlzip.coding.meter import Meter
from nmlzip.models import sections
from nmlzip.models.auto.coders import Coder, Mixed, Noise, Stretch
from nmlzip.models.auto.kinds import group_by_kind
from nmlzip.models.auto.parts import REPEAT, Pieces, encode_parts, parts_memory
from nmlzip.models.auto.scan import Scan, scan
from nmlzip.models.auto.special import find_special
from nmlzip.models.auto.tar import large_members
from nmlzip.models.base import Block, Bytes
from nmlzip.models.options import Options
from nmlzip.models.sections import Section

_SMALLEST_MEMBER: Final = 1 << 15
SHORTEST = dict.fromkeys(range(1, 10), 512)


class Plan(NamedTuple):
    pieces: Pieces
    coders: list[Coder]  # one for each part

    def is_noise(self) -> bool:
        """Whether the block is stored by the quick test, apart from repeats and scraps such as headers."""
        if Noise() not in self.coders:
            return False
        is_modelled = ~np.isin(self.pieces.sources, [REPEAT, self.coders.index(Noise())])
        return bool(32 * self.pieces.lengths[is_modelled].sum() < self.pieces.lengths.sum())

    def encode(self, data: Bytes, level: int, meter: Meter | None) -> Section:
        if len(self.pieces.sources) == 1:
            return self.coders[0].encode(data, level, meter)
        parts = [coder.encode(self.pieces.gather(data, part), level, meter) for part, coder in enumerate(self.coders)]
        return sections.or_stored(encode_parts(self.pieces, parts, level), data)


def plan_block(block: Block, options: Options) -> Plan:
    found = scan(block.data, SHORTEST[options.level])
    members = large_members(block, _SMALLEST_MEMBER) if options.dtype is None else None
    special = list(_special_stretches(block, members, options, found))
    mixed = group_by_kind(block.data, _gaps(special, len(block.data)), members or [], found)
    return _cut(sorted(special + mixed, key=lambda stretch: stretch.start), found)


def _special_stretches(
    block: Block, members: list[tuple[int, int]] | None, options: Options, found: Scan
) -> Iterator[Stretch]:
    searched = [(0, block)] if members is None else [(start, Block(block.data[start:stop])) for start, stop in members]
    for start, member in searched:
        watch.current().check()
        if stretch := find_special(member, start, options, found):
            yield stretch


def _gaps(stretches: list[Stretch], size: int) -> list[tuple[int, int]]:
    starts, stops = [0, *(stretch.stop for stretch in stretches)], [*(stretch.start for stretch in stretches), size]
    return [(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop]


def _cut(stretches: list[Stretch], found: Scan) -> Plan:
    """Lay the noise, and then the repeats, over the mixer's stretches. The other coders need their data whole."""
    repeats, size = found.repeats, stretches[-1].stop
    if len(stretches) == 1 and not len(repeats.starts) and not found.noise.any():
        return Plan(Pieces(np.array([0]), np.array([size]), np.zeros(0, np.int64)), [stretches[0].coder])
    numbers = {coder: number for number, coder in enumerate(dict.fromkeys([Noise(), *(s.coder for s in stretches)]))}
    coders, starts = list(numbers), [stretch.start for stretch in stretches]
    cuts = np.sort(np.concatenate([starts, found.noise_edges(), repeats.starts, repeats.stops]))
    cuts = cuts[np.diff(cuts, append=size) > 0]

    sources = np.array([numbers[stretch.coder] for stretch in stretches])[np.searchsorted(starts, cuts, "right") - 1]
    is_mixed = np.array([isinstance(coder, Mixed) for coder in coders])[sources]
    sources[is_mixed & found.is_noise_at(cuts)] = numbers[Noise()]
    distances = repeats.distances_at(cuts) * is_mixed
    sources[distances > 0] = REPEAT

    is_new = (np.diff(sources, prepend=REPEAT) != 0) | (np.diff(distances, prepend=0) != 0)
    cuts, sources, distances = cuts[is_new], sources[is_new], distances[is_new]
    used = np.flatnonzero(np.bincount(sources[sources != REPEAT]))
    sources = np.where(sources == REPEAT, REPEAT, np.searchsorted(used, sources))
    pieces = Pieces(sources, np.diff(cuts, append=size), distances[sources == REPEAT])
    return Plan(pieces, [coders[number] for number in used])


def planned_memory(level: int, size: int) -> int:
    """The most that planning a block and coding its parts allocates."""
    from nmlzip.models.dna.method import dna_memory
    from nmlzip.models.signals import signal_memory

    return parts_memory(size) + max(dna_memory(level, size), signal_memory(size))
