"""How a byte is spelled as choices among 16 or 32: frequent bytes take one step, most others two, rare ones three."""

import string
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.fields import Reader
from nmlzip.errors import DamagedError
from nmlzip.methods.base import Bytes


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


# A node of the byte tree has 16 children: a byte, or INNER plus the number of another node.
INNER: Final = 256
MAX_NODES: Final = 33
SYMBOL_ROW: Final = 512  # room for every byte and NO_GUESS


@cache
def signs(ways: int = 16) -> NDArray[np.float32]:
    """For each symbol and lane: 1 or -1 where the symbol's path decides for 1 or 0, and 0 off the path."""
    table = np.zeros((ways, ways), np.float32)
    for symbol in range(ways):
        for height in range(ways.bit_length() - 1):
            table[symbol, ways + symbol >> height + 1] = 1 if symbol >> height & 1 else -1
    return table
