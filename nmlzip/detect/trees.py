"""Fit a byte tree to the data."""

from typing import Final

import numpy as np

from nmlzip.methods.base import Bytes
from nmlzip.methods.shared.tree import Tree

_SAMPLE: Final = 1 << 16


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
