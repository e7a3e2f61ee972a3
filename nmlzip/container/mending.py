"""Complete the blocks of a damaged stream. A copy is lost only where its source is."""

import numpy as np

from nmlzip.container.blocks import Supplies, checked
from nmlzip.container.header import Header
from nmlzip.container.past import Past
from nmlzip.methods.base import Bytes, Copies, Draft, Numbers, Salvaged
from nmlzip.methods.layout.moving import make_copies, packed_starts


def _copied_from(lost: Numbers, copies: Copies, offset: int, size: int) -> Bytes:
    """A 1 for each byte of the block that is copied straight from one of the lost ranges before it."""
    firsts = offset + copies.starts - copies.distances
    lasts = firsts + copies.lengths
    lowest = np.searchsorted(lost[:, 1], firsts, "right")
    counts = np.maximum(np.searchsorted(lost[:, 0], lasts) - lowest, 0)
    copy = np.repeat(np.arange(len(counts)), counts)
    source = lost[np.arange(len(copy)) + (lowest - packed_starts(counts))[copy]]
    shift, steps = copies.distances[copy] - offset, np.zeros(size + 1, np.int8)
    steps[np.maximum(source[:, 0], firsts[copy]) + shift] += 1
    steps[np.minimum(source[:, 1], lasts[copy]) + shift] -= 1
    return np.cumsum(steps[:-1], dtype=np.int8).view(np.uint8)


class Mender:
    """Takes what could be decoded of one stream, in order."""

    def __init__(self, supplies: Supplies) -> None:
        self._supplies = supplies
        self._past: Past | None = None
        self._lost = np.zeros((0, 2), np.int64)
        self._end = 0  # of the last block that it took

    def distrust(self) -> None:
        """The blocks before this one may belong to another stream."""
        self._lost, self._end = self._lost[:0], 0

    def complete(self, header: Header, decoded: Bytes | Draft | Salvaged) -> tuple[Bytes | Salvaged, bool]:
        """Also tells whether what is known of the block has passed a check. Raises if the block is damaged."""
        offset = header.place.offset
        if header.is_live:
            assert not isinstance(decoded, Draft)
            return decoded, True
        if self._past is None or not self._past.serves(0, header):
            self._past = Past(0, header, self._supplies)
            self.distrust()
        lost = np.append(self._lost, [[self._end, offset]], axis=0) if self._end < offset else self._lost
        is_checked = decoded.known is None if isinstance(decoded, Draft) else not isinstance(decoded, Salvaged)
        if isinstance(decoded, Draft):
            mask = _copied_from(lost, decoded.copies, offset, header.size)
            if decoded.known is not None:
                mask |= ~decoded.known
            make_copies(decoded.data, decoded.copies, self._past.window, offset)
            make_copies(mask, decoded.copies, self._past.window, offset, is_mask=True)
            decoded = Salvaged(decoded.data, mask == 0) if mask.any() else checked(header, decoded.data)
        if is_checked:
            if isinstance(decoded, Salvaged):
                edges = np.flatnonzero(np.diff(decoded.known, prepend=True, append=True))
                lost = np.append(lost, offset + edges.reshape(-1, 2), axis=0)
            self._past.keep(header, decoded.data if isinstance(decoded, Salvaged) else decoded)
            self._end = offset + header.size
            self._lost = lost[lost[:, 1] > self._end - header.extras.window]
        return decoded, is_checked
