"""The default model's ordered stage: where each block ends, and what it can copy from those before it."""

from typing import TYPE_CHECKING, Final, cast

import numpy as np

from nmlzip.methods.base import Bytes, Copies
from nmlzip.mix.findings import Findings, Member
from nmlzip.mix.levels import LEVELS
from nmlzip.models.cutting import HEAD_SIZE, Block, Cutter
from nmlzip.models.options import Options

if TYPE_CHECKING:
    from nmlzip.detect.copies.finder import Finder, Search
    from nmlzip.detect.packed.tracker import Tracker

SMALL_ROOM: Final = 1 << 20  # for unpacking, however small the block
_SMALLEST_TRACKED: Final = 1 << 12  # a smaller block cannot unpack to much
_LOOK_AHEAD: Final = 1 << 12
_SMALLEST_BUDGET: Final = 1 << 17
_NESTING: Final = 3  # what was unpacked may hold more that is packed, so it gets so many times the room
_SOURCE_SHARE: Final = 1 << 12  # a block depends on another only if it copies one part in so many from it
_LEAST_FROM_SOURCE: Final = 128
_SHORTEST_SHARE: Final = 4  # an rsyncable block has at least one part in so many of the block size
_CUT_MULTIPLIERS: Final = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


def search_for(options: Options) -> "Search":
    from nmlzip.detect.copies.finder import Search

    if options.given is not None:  # versions differ in many places, so their copies are short
        return Search(spacing_bits=3, key_words=2, shortest_far=96, shortest_binary=24, binary_patch_cost=3)
    return Search(shortest_far=LEVELS[options.level].planning.shortest_far)


def least_growth(size: int) -> int:
    """What unpacking may add to a block, whether or not a tracker has foreseen it."""
    return min(256 * size, SMALL_ROOM)


def content_defined_end(data: Bytes) -> int:
    """Where the next 16 bytes have the least hash. Inserting bytes elsewhere moves that place with its content."""
    first, best = len(data) // _SHORTEST_SHARE, []
    for start in range(first, first + 8):
        words = data[start:][: (len(data) - start) & -8].view("<u8")
        hashes = (words[:-1] * _CUT_MULTIPLIERS[0] + words[1:] + np.uint64(1)) * _CUT_MULTIPLIERS[1]
        best.append((hashes.min(), start + 8 * int(hashes.argmin())))
    return min(best)[1]


class MixCutter(Cutter):
    """What it needs for more than one block, or for a reference, it loads and builds only then."""

    def __init__(self, options: Options) -> None:
        super().__init__(cast(int, options.block_size))
        self._options = options
        self._finder: Finder | None = None
        self._tracker: Tracker | None = None
        self._member: tuple[int, int, bytes] | None = None  # where the open one starts, its size and its first bytes
        self._kept: list[tuple[int, int]] = []  # the blocks within the window
        self._unpacks = LEVELS[options.level].planning.unpacks and options.dtype is None
        self._tracks = self._unpacks and not options.rsyncable and self.block_size >= _SMALLEST_BUDGET
        self._wanted += _LOOK_AHEAD * self._tracks

    def take(self) -> Bytes:
        if self._tracker is not None:
            self._tracker.restart()
        return super().take()

    def memory(self, block: Block) -> int:
        return (
            0 if self._finder is None else self._finder.memory(block.offset, 0 if block.is_whole else len(block.data))
        )

    def _examine(self, block: Block, is_end: bool) -> Block:
        findings = Findings()
        if self._options.rsyncable and not is_end and len(block.data) == self.block_size:
            block = block._replace(data=block.data[: content_defined_end(block.data)])
        elif self._tracks and (len(block.data) >= _SMALLEST_TRACKED or self._tracker is not None):
            if self._tracker is None:
                from nmlzip.detect.packed.tracker import Tracker

                self._tracker = Tracker(self.block_size)
            waiting = len(block.data)
            data, streams, growth = self._tracker.cut(block.data)
            block = block._replace(data=data, growth=min(_NESTING * growth, growth + self.block_size))
            findings, is_end = findings._replace(streams=streams), is_end and len(data) == waiting
        if (member := self._member) and block.offset < member[0] + member[1]:
            start, size, head = member
            head += block.data[: HEAD_SIZE - len(head)].tobytes() * (start + len(head) == block.offset)
            self._member, findings = (
                (start, size, head),
                findings._replace(member=Member(block.offset - start, size, head)),
            )
        if self._options.given is not None or (self._options.window and (block.offset or not is_end)):
            findings = self._with_copies(block, findings)
        return block._replace(findings=findings, growth=self._growth(block, findings))

    def _growth(self, block: Block, findings: Findings) -> int:
        """A small block that holds anything packed may need the tables of a much larger one."""
        is_record = findings.primer is not None and not findings.primer_ranges
        if not self._unpacks or is_record or len(block.data) + block.growth >= SMALL_ROOM:
            return block.growth
        from nmlzip.detect.packed.marks import find_marks

        is_packed = block.growth or len(find_marks(block.data))
        return max(block.growth, least_growth(len(block.data))) if is_packed else 0

    def _keep(self, block: Block) -> None:
        from nmlzip.detect.tar import last_member

        stop = block.offset + len(block.data)
        if self._finder is not None and self._options.window:
            self._finder.keep(block.data, block.offset)
            self._kept = [kept for kept in self._kept if kept[1] > stop - self._options.window] + [(block.offset, stop)]
        if (self._member is None or sum(self._member[:2]) <= stop) and (member := last_member(block.data)):
            start, size = member
            self._member = block.offset + start, size, block.data[start : start + HEAD_SIZE].tobytes()

    def _with_copies(self, block: Block, findings: Findings) -> Findings:
        from nmlzip.mix import given

        reference = self._options.given
        if reference is not None and given.is_record(len(block.data), len(reference.data)) and not block.offset:
            return findings._replace(primer=reference.primer([(-len(reference.data), 0)]))
        if self._finder is None:
            from nmlzip.detect.copies.finder import Finder
            from nmlzip.methods.shared.window import Window

            window = Window(self._options.window or 0, reference and reference.data)
            self._finder = Finder(window, search_for(self._options))
        copies, sources = self._worth_depending(self._finder.find(block.data, block.offset), block)
        findings = findings._replace(copies=copies, sources=sources)
        if reference is None or not (
            ranges := given.choose_primer(copies, block.offset, len(block.data), len(reference.data))
        ):
            return findings
        return findings._replace(primer_ranges=ranges, primer=reference.primer(ranges)._replace(key=None))

    def _worth_depending(self, copies: Copies, block: Block) -> tuple[Copies, list[tuple[int, int]]]:
        """The copies without those from blocks that give too little, and the range that each other block gives."""
        from nmlzip.detect.copies.ranges import covered, only
        from nmlzip.methods.layout.method import MOST_RANGES

        starts, stops = np.array([(-(1 << 62), 0), *self._kept]).T  # the reference comes first
        firsts = block.offset + copies.starts - copies.distances
        lasts, is_far = firsts + copies.lengths, copies.is_far
        owner = np.searchsorted(starts, firsts, "right") - 1
        gives = np.bincount(owner[is_far], copies.lengths[is_far], len(starts))
        is_worth = gives >= max(len(block.data) // _SOURCE_SHARE, _LEAST_FROM_SOURCE)
        is_worth[0] = True
        is_kept = is_far & is_worth[owner] & (covered(starts, stops, firsts, lasts) == copies.lengths)
        is_kept &= np.isin(owner, np.flatnonzero(is_worth & (gives > 0))[-MOST_RANGES:])
        lowest, highest = np.full(len(starts), 1 << 62), np.full(len(starts), -(1 << 62))
        np.minimum.at(lowest, owner[is_kept], firsts[is_kept])
        np.maximum.at(highest, owner[is_kept], lasts[is_kept])
        sources: list[tuple[int, int]] = []
        for start, stop in (np.column_stack([lowest, highest])[lowest < highest] - block.offset).tolist():
            if sources and start <= sources[-1][1]:
                start, stop = sources[-1][0], max(stop, sources.pop()[1])
            sources.append((start, stop))
        return only(copies, is_kept | ~is_far), sources
