"""How a byte is spelled as choices among 16 or 32: frequent bytes take one step, most others two, rare ones three."""

import string
from dataclasses import dataclass
from functools import lru_cache
from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.fields import Reader
from nmlzip.errors import DamagedError
from nmlzip.models.base import Bytes
from nmlzip.models.mixer.layout import INNER, MAX_NODES, SYMBOL_ROW

_SAMPLE: Final = 1 << 16


@dataclass(frozen=True)
class Tree:
    """The default spells a byte as its two halves."""

    frequent: bytes = b""
    rare: frozenset[int] = frozenset()
    ways: int = 16

    def pack(self) -> bytes:
        return bytes([len(self.frequent)]) + self.frequent + sum(1 << byte for byte in self.rare).to_bytes(32, "little")

    @classmethod
    def unpack(cls, recipe: Reader, ways: int = 16) -> "Tree":
        frequent = bytes(recipe.take(recipe.byte()))
        bitmap = int.from_bytes(recipe.take(32), "little")
        tree = cls(frequent, frozenset(byte for byte in range(256) if bitmap >> byte & 1), ways)
        if len(tree.nodes()[0]) > ways:
            raise DamagedError("a block's byte tree has too many branches")
        return tree

    def nodes(self) -> list[list[int]]:
        """Each node's children, the root's first."""
        nodes = [list(self.frequent)]

        def branch(parent: list[int], children: list[int]) -> list[int]:
            parent.append(INNER + len(nodes))
            nodes.append(children)
            return children

        def group(parent: list[int], values: list[int]) -> None:
            for start in range(0, len(values), self.ways):
                branch(parent, values[start : start + self.ways])

        group(nodes[0], [byte for byte in range(256) if byte not in self.frequent and byte not in self.rare])
        if self.rare:
            group(branch(nodes[0], []), sorted(self.rare))
        return nodes

    @lru_cache(4)  # noqa: B019 - a tree is a small value
    def tables(self) -> tuple[NDArray[np.uint16], Bytes]:
        """Each node's children, and for each node and byte the child that leads there, or `ways`."""
        nodes = self.nodes()
        children = np.zeros((MAX_NODES, self.ways), np.uint16)
        symbols = np.full((MAX_NODES, SYMBOL_ROW), self.ways, np.uint8)
        for number, node in reversed(list(enumerate(nodes))):
            children[number, : len(node)] = node
            for symbol, child in enumerate(node):
                symbols[number, child if child < INNER else symbols[child - INNER] != self.ways] = symbol
        return children.ravel(), symbols.ravel()


HALVES: Final = Tree()
_USUAL_IN_TEXT: Final = f"\t\n \"'(),-./:;<=>_{string.digits}{string.ascii_letters}".encode().translate(None, b"JQXZ")
TEXT: Final = Tree(b"aeio hlnrst", frozenset(range(256)).difference(_USUAL_IN_TEXT))


def fit_tree(data: Bytes, ways: int = 16) -> Tree:
    """The tree that spells a sample of the data in the fewest steps."""
    counts = np.bincount(data[:: len(data) // _SAMPLE | 1], minlength=256)
    ranked = np.argsort(-counts, kind="stable").tolist()
    rarer_than = counts.sum() - np.cumsum([0, *counts[ranked]])

    def common_end(frequent: int) -> int:
        return min(frequent + ways * (ways - 1 - frequent), 256)

    frequent = min(range(1, ways), key=lambda count: rarer_than[count] + rarer_than[common_end(count)])
    # Neighbours in the tree share decisions, so alike bytes go together: vowels, then signs, then other letters.
    first = sorted(ranked[:frequent], key=lambda byte: (byte not in b"aeiouy", bytes([byte]).isalpha(), byte))
    return Tree(bytes(first), frozenset(ranked[common_end(frequent) :]), ways)
