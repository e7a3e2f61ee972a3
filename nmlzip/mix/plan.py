"""Decide which bytes of a block are repeats, and which coder gets each of the others."""

from itertools import starmap
from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding.meter import Meter
from nmlzip.detect.groups import Range, group_by_kind
from nmlzip.detect.samples.encoding import samples_memory
from nmlzip.detect.scan import Scan, scan
from nmlzip.detect.tar import large_members
from nmlzip.methods.base import Bytes
from nmlzip.methods.parts import REPEAT, Pieces, encode_parts, parts_memory
from nmlzip.methods.shared.part import Part, or_stored
from nmlzip.mix.coders import Coder, Mixed, Noise, Region
from nmlzip.mix.general import mixed_part
from nmlzip.mix.layers import cut_pieces
from nmlzip.mix.levels import LEVELS, Level
from nmlzip.mix.special import Search
from nmlzip.models.base import Block
from nmlzip.models.options import Options

_SMALLEST_RUN: Final = 1 << 19  # of one kind, to be searched for DNA and samples by itself
_SCRAPS: Final = 32  # a block counts as noise if less than one part in this many is modelled


class Plan(NamedTuple):
    pieces: Pieces
    coders: list[Coder]  # one for each part

    def is_noise(self) -> bool:
        """Whether the block is stored by the quick test, apart from repeats and scraps such as headers."""
        if Noise() not in self.coders:
            return False
        is_modelled = ~np.isin(self.pieces.sources, [REPEAT, self.coders.index(Noise())])
        return bool(_SCRAPS * self.pieces.lengths[is_modelled].sum() < self.pieces.lengths.sum())

    def encode(self, data: Bytes, level: Level, meter: Meter | None) -> Part:
        if len(self.pieces.sources) == 1:
            return self.coders[0].encode(data, level, meter)
        parts = [coder.encode(self.pieces.gather(data, part), level, meter) for part, coder in enumerate(self.coders)]
        return or_stored(encode_parts(self.pieces, mixed_part(self.pieces.table(), level, meter), parts), data)


def plan_block(block: Block, options: Options) -> Plan:
    found = scan(block.data)
    regions = [Region(0, len(block.data), Noise())] if found.noise.all() else _regions(block, options, found)
    return Plan(*cut_pieces(regions, found, LEVELS[options.level].planning.long_repeat))


def _regions(block: Block, options: Options, found: Scan) -> list[Region]:
    size, effort, search = len(block.data), LEVELS[options.level].planning, Search(block, options, found)
    members = large_members(block, effort.smallest_member) if options.dtype is None else None
    special = _search(search, [(0, size)] if members is None else members)
    edges = [edge for member in members or [] for edge in member]

    def grouped() -> list[Region]:
        runs = group_by_kind(block.data, found, _gaps(special, size), edges, effort.smallest_window)
        return [Region(start, stop, Mixed(group)) for start, stop, group in runs]

    mixed = grouped()
    if members is None and not special and len(mixed) > 1:  # perhaps files end to end
        runs = [(start, stop) for start, stop, _ in mixed if stop - start >= _SMALLEST_RUN]
        if special := _search(search, runs):
            mixed = grouped()
    return sorted(special + mixed)


def _search(search: Search, ranges: list[Range]) -> list[Region]:
    longest_first = sorted(ranges, key=lambda pair: pair[0] - pair[1])
    return sorted(filter(None, starmap(search.within, longest_first)))


def _gaps(regions: list[Region], size: int) -> list[Range]:
    starts, stops = [0, *(region.stop for region in regions)], [*(region.start for region in regions), size]
    return [(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop]


def planned_memory(level: Level, size: int) -> int:
    """The most that planning a block and coding its parts allocates."""
    from nmlzip.mix.dna import dna_memory

    return size + max(parts_memory(size), dna_memory(level, size), samples_memory(size))
