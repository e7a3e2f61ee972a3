"""How the kernel spells tokens: the tree as tables, and what the parsers see of each token."""

from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.errors import DamagedError
from nmlzip.methods.base import Bytes
from nmlzip.methods.mixer.state import INNER, IS_LETTER, PATH_BITS, WAYS
from nmlzip.methods.shared import tree as byte_trees
from nmlzip.methods.shared.features import LETTERS, Letter
from nmlzip.methods.shared.tree import Tree

DEEPEST: Final = 5  # steps of a path
Numbers = NDArray[np.int64]


class Spelling(NamedTuple):
    """The mixer's fields of the same names."""

    children: NDArray[np.uint16]
    paths: NDArray[np.uint32]
    traits: NDArray[np.uint32]
    by_node: NDArray[np.int16]  # as it starts


def letter_classes() -> Bytes:
    letters = np.zeros(256, np.uint8)
    for letter, members in LETTERS.items():
        letters[list(members)] = letter
    return letters


def tree_tables(children: Numbers, tokens: int) -> tuple[NDArray[np.uint16], NDArray[np.uint32], NDArray[np.int16]]:
    """`children` has a row for each node, with -1 for a branch that leads nowhere. A node comes after its parent."""
    paths, prefixes, nodes = np.zeros(tokens, np.uint32), np.zeros(1, np.int64), np.zeros(1, np.int64)
    for depth in range(DEEPEST):
        below, extended = children[nodes], prefixes[:, None] | (WAYS + np.arange(WAYS)) << PATH_BITS * depth
        is_token, is_inner = (below >= 0) & (below < INNER), below >= INNER
        paths[below[is_token]] = extended[is_token]
        nodes, prefixes = below[is_inner] - INNER, extended[is_inner]
    if len(nodes):
        raise DamagedError("a block's tree is too deep")
    return np.maximum(children, 0).astype(np.uint16).ravel(), paths, _first_logits(children >= 0)


def _first_logits(is_used: NDArray[np.bool_]) -> NDArray[np.int16]:
    """Branches fill a node from the left, so a decision is sure to be 0 if nothing lies to its right."""
    logits = np.zeros(is_used.shape, np.int16)
    for lane in range(1, WAYS):
        span = WAYS >> lane.bit_length()
        logits[~is_used[:, (2 * lane + 1) * span - WAYS], lane] = -24000
    return logits.ravel()


@lru_cache(8)
def spell_bytes(tree: Tree) -> Spelling:
    nodes = tree.nodes()
    children = np.full((len(nodes), WAYS), -1)
    for row, node in zip(children, nodes, strict=True):
        row[: len(node)] = [child if child < byte_trees.INNER else child - byte_trees.INNER + INNER for child in node]
    flat, paths, by_node = tree_tables(children, 256)
    return Spelling(flat, paths, byte_traits(), by_node)


def byte_traits() -> NDArray[np.uint32]:
    byte, is_letter = np.arange(256), letter_classes() == Letter.LETTER
    return (np.where(is_letter & (byte < 128), byte | 32, byte) << 10 | is_letter * IS_LETTER | byte).astype(np.uint32)
