"""Decide which bytes of a block are copies and tar headers, and which coder gets each of the others. Then code them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Final

import numpy as np

from nmlzip.coding.meter import Meter, meter_like
from nmlzip.detect.content import Content, Kind, examine
from nmlzip.detect.copies.finder import find_near
from nmlzip.detect.copies.ranges import covered
from nmlzip.detect.groups import group_by_kind
from nmlzip.detect.noise import find_noise
from nmlzip.detect.records.glance import may_be_records, records_memory
from nmlzip.detect.samples.encoding import samples_memory
from nmlzip.detect.tar import find_members
from nmlzip.methods.base import Bytes, Numbers
from nmlzip.methods.layout.method import encode_layout, layout_memory, part_data
from nmlzip.methods.layout.table import COPY, Layout
from nmlzip.methods.layout.tar import Rest
from nmlzip.methods.shared.branches import Filter
from nmlzip.methods.shared.part import Part, or_stored, stored_part
from nmlzip.mix.coders import Coder, Dna, Mixed, Packed, Range, Records, Region, Samples, Stored
from nmlzip.mix.cutting import SMALL_ROOM, least_growth, search_for
from nmlzip.mix.findings import Findings
from nmlzip.mix.general import mixed_memory, mixed_part
from nmlzip.mix.levels import LEVELS, Level, shallow
from nmlzip.mix.pieces import far_or_huge, lay_out
from nmlzip.mix.sample_recipes import encode_range
from nmlzip.mix.special import Search
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options

if TYPE_CHECKING:
    from nmlzip.detect.packed.unpacking import Unpacked

_SMALLEST_RUN: Final = 1 << 19  # of one kind, to be searched for DNA and samples by itself
_SCRAPS: Final = 32  # a block counts as noise if less than one part in this many is modelled
_MOST_SAMPLE_PARTS: Final = 1 << 11
_NOWHERE: Final = np.zeros(0, np.int64)


def unpacking_room(size: int, growth: int) -> int:
    return size + size // 2 + max(growth, least_growth(size))


def _without_headers(data: Bytes, content: Content) -> Content:
    """The zeros of tar headers make text pass for binary, so look again once they are out."""
    if content.filter or content.kind.is_text:
        return content
    found = examine(data)
    return found if found.kind.is_text or found.kind is Kind.DATABASE else content


class Plan:
    """For a block, or for what was unpacked from one, whose files and photos are then known."""

    def __init__(
        self,
        block: Block,
        options: Options,
        *,
        may_unpack: bool = True,
        files: Numbers = _NOWHERE,
        known: Sequence[Region] = (),
    ) -> None:
        self._block, self._options, self._level = block, options, LEVELS[options.level]
        self._findings: Findings = block.findings or Findings()
        data, findings = block.data, self._findings
        self._copies = find_near(data, search_for(options)) if findings.copies is None else findings.copies
        self._noise = find_noise(data)
        members = find_members(data[:0] if options.dtype else data)
        self._files = members.contents(len(data))
        if findings.member and len(members.places):
            self._files[1][0] = min(self._files[1][0], findings.member.size - findings.member.offset)
        special = list(known[:_MOST_SAMPLE_PARTS])
        if may_unpack and self._level.planning.unpacks and options.dtype is None:
            from nmlzip.mix.packed import packed_regions

            special, self._copies = packed_regions(data, self._files, findings.streams, self._copies)
        if len(files):
            cuts = np.unique(np.concatenate([*self._files, files.ravel()]))
            self._files = cuts[:-1], cuts[1:]
        origins = self._files[0].copy()
        origins[0] -= findings.member.offset if findings.member else block.offset
        self.layout, self.coders = lay_out(
            data, self._regions(special), self._noise, self._copies, members, origins, self._level.planning.long_repeat
        )

    def _regions(self, special: list[Region]) -> list[Region]:
        size, (starts, stops) = len(self._block.data), self._files
        search = Search(self._block.data, self._level, self._noise, self._copies)
        is_one_file = len(starts) == 1
        is_large = (stops - starts >= self._level.planning.smallest_member) | is_one_file
        files = list(zip(starts[is_large].tolist(), stops[is_large].tolist(), strict=True))
        special = self._searched(search, files, special)
        mixed = self._grouped(special, files)
        if is_one_file and not special and len(mixed) > 1:  # perhaps files end to end
            runs = [(start, stop) for start, stop, _ in mixed if size > stop - start >= _SMALLEST_RUN]
            if special := self._searched(search, runs, special):
                mixed = self._grouped(special, files)
        return sorted(special + mixed, key=lambda region: region.start)

    def _searched(self, search: Search, files: list[Range], taken: list[Region]) -> list[Region]:
        starts, stops = np.array([region[:2] for region in taken], np.int64).reshape(-1, 2).T
        block, member, found = self._block, self._findings.member, list(taken)
        for start, stop in sorted(files, key=lambda file: file[0] - file[1]):
            if covered(starts, stops, start, stop):
                continue
            file = Block(block.data[start:stop])
            if not start:
                file = (
                    file._replace(offset=member.offset, head=member.head) if member else block._replace(data=file.data)
                )
            if region := search.within(file, start, self._options):
                found.append(region)
        return sorted(found, key=lambda region: region.start)

    def _grouped(self, special: list[Region], files: list[Range]) -> list[Region]:
        data, noise = self._block.data, self._noise
        copies = far_or_huge(self._copies)

        def left_to_model(starts: Numbers, stops: Numbers) -> Numbers:
            skipped = np.maximum(noise.within(starts, stops), covered(copies.starts, copies.stops, starts, stops))
            return np.maximum(stops - starts - skipped, 0)

        starts, stops = [0, *(region.stop for region in special)], [*(region.start for region in special), len(data)]
        gaps = [(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop]
        is_primed = self._findings.primer is not None  # one mixer learns from the primer, which is not filtered
        runs = group_by_kind(data, gaps, files, self._level.planning.smallest_window, left_to_model, is_primed)
        return [Region(start, stop, Mixed(group, content)) for start, stop, group, content in runs]

    def is_noise(self) -> bool:
        """Whether the block is stored by the quick test, apart from copies and scraps such as headers."""
        modelled = [part for part, coder in enumerate(self.coders) if coder != Stored()]
        layout = self.layout
        return (
            Stored() in self.coders and _SCRAPS * layout.lengths[np.isin(layout.sources, modelled)].sum() < layout.size
        )

    def encode(self, meter: Meter | None) -> Part:
        data, layout, findings = self._block.data, self.layout, self._findings
        rest, tables = Rest(layout.headers, layout.size), shallow(self._level)
        if findings.primer is not None:
            from nmlzip.mix.given import level_for_delta

            modelled = len(findings.primer.data) + int(layout.lengths[layout.sources != COPY].sum())
            tables = self._level = level_for_delta(self._level, modelled, layout.size)
        parts = [self._encode_part(layout, rest, part, coder, meter) for part, coder in enumerate(self.coders)]
        is_primed = findings.primer is not None and any(isinstance(coder, Mixed) for coder in self.coders)
        is_bare = layout.filters == (Filter.NONE,) and layout.lengths[0] == layout.size and layout.sources[0] == 0
        if is_bare and not is_primed:
            return parts[0]
        firsts = (layout.copies.starts - layout.copies.distances)[layout.copies.is_far]
        firsts.sort()
        sources = [each for each in findings.sources if np.ptp(np.searchsorted(firsts, each))]
        primer = list(findings.primer_ranges) if is_primed else []
        return or_stored(
            encode_layout(data, layout, parts, sources, primer, lambda own: mixed_part(own, tables, meter)), data
        )

    def _encode_part(self, layout: Layout, rest: Rest, part: int, coder: Coder, meter: Meter | None) -> Part:
        data, level, primer = part_data(self._block.data, layout, rest, part), self._level, self._findings.primer
        match coder:
            case Mixed(_, content) if primer is not None and not part:
                from nmlzip.mix.given import primed_part

                return primed_part(data, primer, content, level, meter)
            case Mixed() | Records() if len(data) >= level.planning.smallest_table and may_be_records(data):
                from nmlzip.mix.records import records_or_mixed

                return records_or_mixed(data, level, meter)
            case Records():
                return mixed_part(data, level, meter)
            case Mixed(_, content):
                return mixed_part(
                    data, level, meter, _without_headers(data, content) if rest.size < layout.size else content
                )
            case Dna():
                from nmlzip.mix.dna import encode_dna

                coded = encode_dna(data, level, meter)
                return or_stored(coded, data) if coded else mixed_part(data, level, meter)
            case Samples(located, _, mixer_rate):
                own = meter_like(meter, len(data))
                coded = or_stored(Part(len(data), encode_range(data, located, level.sampling, own), own), data)
                if coded.coded.size <= mixer_rate * len(data):
                    return coded
                return min(coded, mixed_part(data, level, meter), key=lambda each: each.coded.size)
            case Packed():
                return self._encode_packed(data, *layout.part_ranges(rest, part), meter)
        return stored_part(data, meter)

    def _encode_packed(self, data: Bytes, starts: Numbers, lengths: Numbers, meter: Meter | None) -> Part:
        from nmlzip.mix.packed import moved_streams, packed_part, photos

        def code_unpacked(unpacked: "Unpacked") -> Part:
            plain, known = Block(unpacked.streams.plain), photos(unpacked.images)
            images = np.array([image[:2] for image in unpacked.images], np.int64).reshape(-1, 2)
            files = np.concatenate([unpacked.members, images])
            files = files[files[:, 1] - files[:, 0] >= self._level.planning.smallest_member]
            return Plan(plain, self._options, may_unpack=False, files=files, known=known).encode(meter)

        def code_as_is() -> Part:
            return Plan(Block(data), self._options, may_unpack=False).encode(meter)

        found, room = (
            moved_streams(self._findings.streams, starts, lengths),
            unpacking_room(len(data), self._block.growth),
        )
        return packed_part(data, found, room, self._level, meter, code_unpacked, code_as_is)


def planned_memory(level: Level, size: int) -> int:
    """The most that planning a block and coding its parts allocates. What unpacking adds must be in `size`."""
    from nmlzip.mix.dna import dna_memory

    coding = max(mixed_memory(level, size), dna_memory(level, size), samples_memory(size))
    coding = max(coding, records_memory(size) * (size >= level.planning.smallest_table))
    return max(layout_memory(size), 2 * size + coding) + 8 * SMALL_ROOM * level.planning.unpacks
