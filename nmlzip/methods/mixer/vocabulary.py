"""The strings that tokens stand for, and the list that tells a decoder of them.

The list holds them as the tree's leaves: those of one step first, then those of two, and so on. Within a depth the
encoder sorts them, so an entry is a marker that says how many bytes it shares with the one before, and then its others.
"""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.fields import Reader, varint
from nmlzip.errors import DamagedError
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import Pointer, State, Struct
from nmlzip.methods.base import Bytes, Numbers
from nmlzip.methods.mixer.spelling import DEEPEST, Spelling, byte_traits, tree_tables
from nmlzip.methods.mixer.state import INNER, IS_WORD, WAYS

LONGEST: Final = 32  # bytes of a token
FIRST_MARKER: Final = 0xF5  # no byte from here up occurs in UTF-8. An entry's first own byte may still be one.
MOST_SHARED: Final = 0xFF - FIRST_MARKER
MOST_TOKENS: Final = INNER

VOCABULARY: Final = Struct(
    is_spaced="i8",
    listing=Pointer("u1"),
    strings=Pointer("u1"),  # LONGEST bytes for each token
    lengths=Pointer("u1"),
    traits=Pointer("u4"),
    byte_traits=Pointer("u4"),
)
_KERNEL: Final = Kernel("nmlzip.methods.mixer.kernel.strings", "read_or_join")


class Outline(NamedTuple):
    """What the recipe says of a vocabulary."""

    tokens: int  # in the data
    list_size: int  # in bytes
    is_spaced: bool  # a space is implied between two words
    leaves: tuple[int, ...]  # how many strings take one step, two steps, and so on

    def pack(self) -> bytes:
        return b"".join(map(varint, (self.tokens, self.list_size, self.is_spaced, *self.leaves)))

    @classmethod
    def unpack(cls, recipe: Reader, size: int) -> "Outline":
        tokens, list_size, is_spaced = (
            recipe.varint(size),
            recipe.varint(longest_list(size)),
            recipe.choice(2, "spacing"),
        )
        leaves = tuple(recipe.varint(MOST_TOKENS) for _ in range(DEEPEST))
        if not (tokens and list_size and 0 < sum(leaves) <= min(MOST_TOKENS, list_size)):
            raise DamagedError("a block's vocabulary is empty or too large")
        return cls(tokens, list_size, bool(is_spaced), leaves)

    def children(self) -> NDArray[np.int64]:
        """At each depth the leaves come first, and then as few nodes as can hold the next depth."""
        nodes = [0] * (DEEPEST + 1)
        for depth in reversed(range(DEEPEST)):
            nodes[depth] = -(-(self.leaves[depth] + nodes[depth + 1]) // WAYS)
        if nodes[0] > 1:
            raise DamagedError("a block's tree has too many branches")
        rows: list[Numbers] = []
        token, node = 0, 1
        for depth, count in enumerate(self.leaves):
            unused = np.full(-(count + nodes[depth + 1]) % WAYS, -1)
            rows += token + np.arange(count), INNER + node + np.arange(nodes[depth + 1]), unused
            token, node = token + count, node + nodes[depth + 1]
        return np.concatenate(rows).reshape(-1, WAYS)


def longest_list(size: int) -> int:
    return min(size, 1 << 19) + 512


class Vocabulary:
    """Made from a list that may be damaged. A token that the list lacks stands for nothing."""

    def __init__(self, outline: Outline, listing: Bytes) -> None:
        room = 1 << (sum(outline.leaves) - 1).bit_length()
        self._state = State(
            VOCABULARY,
            is_spaced=outline.is_spaced,
            listing=listing,
            strings=room * LONGEST,
            lengths=room,
            traits=np.zeros(room, np.uint32),
            byte_traits=byte_traits(),
        )
        _KERNEL(self._state, listing[:0], listing[:0])
        children, paths, by_node = tree_tables(outline.children(), room)
        self.spelling = Spelling(children, paths, self._state["traits"], by_node)

    def join(self, tokens: Bytes, size: int) -> Bytes:
        """The first `size` bytes that the tokens stand for, or all if they are fewer. A token is two bytes."""
        data = np.empty(size + LONGEST + 1, np.uint8)
        return data[: min(_KERNEL(self._state, tokens, data), size)]

    def starts(self, tokens: Bytes) -> NDArray[np.int64]:
        """Where each token begins in the data."""
        numbers = tokens.view(">u2")
        is_word = (self._state["traits"][numbers] & IS_WORD != 0) & bool(self._state["is_spaced"])
        lengths = self._state["lengths"][numbers].astype(np.int64)
        lengths[:-1] += is_word[:-1] & is_word[1:]
        return np.asarray(np.cumsum(lengths) - lengths)
