"""Decide which bytes of a block are repeats, and which coder gets each of the others."""

from itertools import starmap
from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding.meter import Meter
from nmlzip.models import sections
from nmlzip.models.auto.coders import Coder, Noise, Range, Stretch
from nmlzip.models.auto.effort import effort_at
from nmlzip.models.auto.kinds import group_by_kind
from nmlzip.models.auto.layers import cut_pieces
from nmlzip.models.auto.parts import REPEAT, Pieces, encode_parts, parts_memory
from nmlzip.models.auto.scan import Scan, scan
from nmlzip.models.auto.special import Search
from nmlzip.models.auto.tar import large_members
from nmlzip.models.base import Block, Bytes
from nmlzip.models.options import Options
from nmlzip.models.sections import Section
from nmlzip.models.signals.encoding import signal_memory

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

    def encode(self, data: Bytes, level: int, meter: Meter | None) -> Section:
        if len(self.pieces.sources) == 1:
            return self.coders[0].encode(data, level, meter)
        parts = [coder.encode(self.pieces.gather(data, part), level, meter) for part, coder in enumerate(self.coders)]
        return sections.or_stored(encode_parts(self.pieces, parts, level), data)


def plan_block(block: Block, options: Options) -> Plan:
    found = scan(block.data)
    stretches = [Stretch(0, len(block.data), Noise())] if found.noise.all() else _stretches(block, options, found)
    return Plan(*cut_pieces(stretches, found, effort_at(options.level).long_repeat))


def _stretches(block: Block, options: Options, found: Scan) -> list[Stretch]:
    size, effort, search = len(block.data), effort_at(options.level), Search(block, options, found)
    members = large_members(block, effort.smallest_member) if options.dtype is None else None
    special = _search(search, [(0, size)] if members is None else members)
    edges = [edge for member in members or [] for edge in member]
    mixed = group_by_kind(block.data, found, _gaps(special, size), edges, effort.smallest_window)
    if members is None and not special and len(mixed) > 1:  # perhaps files end to end
        runs = [(start, stop) for start, stop, _ in mixed if stop - start >= _SMALLEST_RUN]
        if special := _search(search, runs):
            mixed = group_by_kind(block.data, found, _gaps(special, size), edges, effort.smallest_window)
    return sorted(special + mixed)


def _search(search: Search, ranges: list[Range]) -> list[Stretch]:
    longest_first = sorted(ranges, key=lambda pair: pair[0] - pair[1])
    return sorted(filter(None, starmap(search.within, longest_first)))


def _gaps(stretches: list[Stretch], size: int) -> list[Range]:
    starts, stops = [0, *(stretch.stop for stretch in stretches)], [*(stretch.start for stretch in stretches), size]
    return [(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop]


def planned_memory(level: int, size: int) -> int:
    """The most that planning a block and coding its parts allocates."""
    from nmlzip.models.dna.method import dna_memory

    return size + max(parts_memory(size), dna_memory(level, size), signal_memory(size))
