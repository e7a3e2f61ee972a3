"""The blocks that a reader has left, for when it comes back to them."""

from collections import OrderedDict
from typing import Final

_MOST_BLOCKS: Final = 4


class RecentBlocks:
    """Decoded blocks by their offsets. The one that was left longest ago goes first."""

    def __init__(self) -> None:
        self._blocks: OrderedDict[int, memoryview] = OrderedDict()

    def keep(self, start: int, block: memoryview, room: int) -> None:
        """`room` is the memory that all of them may take."""
        if block:
            self._blocks[start] = block
        while self._blocks and (len(self._blocks) > _MOST_BLOCKS or sum(map(len, self._blocks.values())) > room):
            self._blocks.popitem(last=False)

    def take(self, offset: int) -> tuple[int, memoryview] | None:
        """The block that holds this offset, with its start."""
        for start, block in self._blocks.items():
            if start <= offset < start + len(block):
                return start, self._blocks.pop(start)
        return None
