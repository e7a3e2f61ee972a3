"""The memory of context-tree weighting, and the certificate that is read from it."""

from itertools import accumulate
from typing import Final

import numpy as np

from nmlzip.coding import watch
from nmlzip.coding.state import Layout, Pointer, State, aligned_zeros
from nmlzip.models import exact
from nmlzip.models.base import Bytes
from nmlzip.theory import worst_case_regret
from nmlzip.theory.special import phi

HIGHEST_DEPTH: Final = 8

# A node stands for one context and one prefix of a symbol's bits. Node 0 is none. These index its eight int32s.
NODE: Final = 8
BETA: Final = 0  # a double; with LEVEL, the node's own probability so far over the product of its children's
COUNTS: Final = 2  # of zeros, then ones
NEXT: Final = 4  # the same context's nodes for the prefix with one more 0 or 1
LEVEL: Final = 6
PARENT: Final = 7  # the same prefix in the context that is one symbol shorter
SLOT: Final = 2  # words: a context, and its node for the empty prefix

_BATCH: Final = 1 << 18
_DEPTHS: Final = HIGHEST_DEPTH + 1
_TREES: Final = Layout(
    symbols=Pointer("u1"),
    position="i8",
    history="i8",
    depth="i8",
    symbol_bits="i8",
    hash_factor="i8",
    nodes=Pointer("i4"),
    betas=Pointer("f8"),
    slots=Pointer("i8"),
    first_slot=("i8", _DEPTHS + 1),
    free_node=("i8", _DEPTHS),
    path=("i8", _DEPTHS),
    own=("f8", 2 * _DEPTHS),  # each depth's KT probabilities of 0 and 1
    deeper=("f8", 2 * _DEPTHS),  # and the weighted ones of the depth below it
)


class Plan:
    """Room for the most contexts and nodes that `n` symbols can visit, depth by depth."""

    def __init__(self, n: int, depth: int, symbol_bits: int = 8) -> None:
        contexts = [min(n, 1 << symbol_bits * length) for length in range(depth + 1)]
        nodes = (sum(min(n, count << bit) for bit in range(symbol_bits)) for count in contexts)
        self.first_node = list(accumulate(nodes, initial=1))
        self.first_slot = list(accumulate((1 + 3 * count // 2 for count in contexts), initial=0))
        self.size = 4 * NODE * self.first_node[-1] + 8 * SLOT * self.first_slot[-1]


class Trees:
    def __init__(self, symbols: Bytes, depth: int, symbol_bits: int = 8) -> None:
        plan = Plan(len(symbols), depth, symbol_bits)
        self._first_node = plan.first_node[:-1]
        nodes = aligned_zeros(NODE * plan.first_node[-1], np.int32)
        self.state = State(
            _TREES,
            symbols=symbols,
            depth=depth,
            symbol_bits=symbol_bits,
            hash_factor=exact.random_hash_factor(),
            nodes=nodes,
            betas=nodes.view(np.float64),
            slots=np.zeros(SLOT * plan.first_slot[-1], np.int64),
        )
        self.state["first_slot"][: depth + 2] = plan.first_slot
        self.state["free_node"][: depth + 1] = self._first_node

    def certificate(self) -> tuple[float, float]:
        """The best pruned tree's maximum-likelihood length, and the cost that bounds the ideal length.

        This uses the trees up: once coding is over, two fields of each node hold its children's sums.
        """
        nodes = self.state["nodes"].reshape(-1, NODE)
        costs, fits = (nodes.view(np.float64)[:, field // 2] for field in (BETA, NEXT))
        spans = list(zip(self._first_node, self.state["free_node"].tolist(), strict=False))
        for start, stop in spans[:-1]:
            costs[start:stop] = fits[start:stop] = 0
        for start, stop in reversed(spans):
            for first in range(start, stop, _BATCH):
                watch.current().check()
                batch = slice(first, min(first + _BATCH, stop))
                zeros, ones = nodes[batch, COUNTS], nodes[batch, COUNTS + 1]
                fit = phi(zeros + ones) - phi(zeros) - phi(ones)
                cost = fit + worst_case_regret("kt", zeros + ones, 2)
                if start != spans[-1][0]:
                    fit = np.where(cost <= costs[batch], fit, fits[batch])
                    cost = 1 + np.minimum(cost, costs[batch])
                parents = nodes[batch, PARENT].copy()  # node 0 gathers the roots
                np.add.at(costs, parents, cost)
                np.add.at(fits, parents, fit)
        return float(fits[0]), float(costs[0])
