"""What a decoder keeps of a stream for the blocks that copy from it."""

from bisect import bisect_right
from typing import NamedTuple

from nmlzip.container.blocks import Supplies, checked
from nmlzip.container.header import Header
from nmlzip.methods.base import Bytes, Draft, Ranges
from nmlzip.methods.shared.window import Window, window_memory


class Held(NamedTuple):
    """The ranges of a stream that lie in its window. Only a reader that seeks leaves gaps."""

    ranges: tuple[tuple[int, int], ...] = ()

    def lacking(self, wanted: Ranges) -> Ranges:
        """Those that are not all there. What lies below 0 is the reference, which is never lacking."""
        return [(max(start, 0), stop) for start, stop in wanted if stop > 0 and not self._has(max(start, 0), stop)]

    def _has(self, start: int, stop: int) -> bool:
        index = bisect_right(self.ranges, (start, 1 << 63))
        return index > 0 and stop <= self.ranges[index - 1][1]

    def after(self, header: Header) -> "Held":
        """Once this block is kept. The window is a ring, so it replaces whatever lies a window's size away."""
        first, last, window = header.place.offset, header.place.offset + header.size, header.extras.window
        merged: Ranges = []
        for start, stop in sorted([*self.ranges, (first, last)]):
            start, stop = max(start, last - window), min(stop, max(first + window, last))
            if merged and start <= merged[-1][1]:
                start, stop = merged[-1][0], max(stop, merged.pop()[1])
            if start < stop:
                merged.append((start, stop))
        return Held(tuple(merged))


def past_memory(header: Header) -> int:
    return window_memory(header.extras.window, header.place.offset + header.size)


class Past:
    """Takes blocks in the order of their decoding, which is that of the stream unless a reader seeks."""

    def __init__(self, stream_start: int, header: Header, supplies: Supplies) -> None:
        self._key = stream_start, header.extras
        self.held = Held()
        reference = supplies.reference_for(header)
        self.window = Window(header.extras.window, reference.data if reference else None)

    def serves(self, stream_start: int, header: Header) -> bool:
        return self._key == (stream_start, header.extras)

    def complete(self, header: Header, decoded: Bytes | Draft) -> Bytes:
        """The checked block. Its sources must be held."""
        if isinstance(decoded, Draft):
            from nmlzip.methods.layout.moving import make_copies

            make_copies(decoded.data, decoded.copies, self.window, header.place.offset)
            decoded = checked(header, decoded.data)
        self.keep(header, decoded)
        return decoded

    def keep(self, header: Header, data: Bytes) -> None:
        if self.window.size:
            self.window.keep(header.place.offset, data)
            self.held = self.held.after(header)
