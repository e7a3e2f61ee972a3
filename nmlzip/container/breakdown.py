"""Where the bytes of a file went, added up over its blocks."""

from collections.abc import Sequence
from typing import Final

from nmlzip.methods.base import Share

_FRAMING: Final = "framing"  # headers, and whatever else belongs to no part


class Breakdown:
    def __init__(self) -> None:
        self.window = 0
        self._totals: dict[str, Share] = {}

    def add(self, shares: Sequence[Share], length: int) -> None:
        """The shares of a frame of this length."""
        for share in [*shares, Share(_FRAMING, 0, length - sum(share.coded_size for share in shares))]:
            kind, size, coded_size = self._totals.get(share.kind, Share(share.kind, 0, 0))
            self._totals[kind] = Share(kind, size + share.size, coded_size + share.coded_size)

    @property
    def shares(self) -> list[Share]:
        """The costliest first."""
        return sorted(self._totals.values(), key=lambda share: -share.coded_size)
