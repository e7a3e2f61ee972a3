"""The memory of context-tree weighting, and the certificate that is read from it.

A node stands for one context and one *prefix*: a 1, followed by the bits of a symbol so far. It is made on its second
visit, which in noise few ever get. So a *link* to it is 0 at first, then `~position` of the symbol that visited it, and
then its number.
"""

from collections.abc import Iterator
from itertools import accumulate
from typing import Final

import numpy as np

from nmlzip.coding import watch
from nmlzip.exact import common
from nmlzip.kernels.state import Pointer, State, Struct, aligned_zeros
from nmlzip.methods.base import Bytes
from nmlzip.theory import worst_case_regret
from nmlzip.theory.special import phi

HIGHEST_DEPTH: Final = 8

# These index a node's eight int32s. Node 0 is none.
NODE: Final = 8
BETA: Final = 0  # a double; with EPOCH, the node's own probability so far over the product of its children's
COUNTS: Final = 2  # of zeros, then ones
NEXT: Final = 4  # links to the same context's nodes for the prefix with one more 0 or 1
EPOCH: Final = 6
PARENT: Final = 7  # the same prefix in the context that is one symbol shorter
SLOT: Final = 2  # words: a context, and a link to its node for the empty prefix

# The contexts of this depth are too many for the cache, yet visited often enough to grow deep trees. Each keeps its
# nodes for the first half of a byte side by side, so that they can be fetched at once and not link by link.
CLUSTERED_DEPTH: Final = 2
CLUSTER: Final = 15

_BATCH: Final = 1 << 18
_DEPTHS: Final = HIGHEST_DEPTH + 1
_TREES: Final = Struct(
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
    reach="i8",  # how many depths of the path have a node
    cluster="i8",  # the first node of the current one
    own=("f8", 2 * _DEPTHS),  # each depth's KT probabilities of 0 and 1
    deeper=("f8", 2 * _DEPTHS),  # and the weighted ones of the depth below it
)


class Sizes:
    """Room for the most contexts and nodes that `n` symbols can visit, depth by depth."""

    def __init__(self, n: int, depth: int, symbol_bits: int = 8) -> None:
        contexts = [min(n, 1 << symbol_bits * length) for length in range(depth + 1)]
        nodes = [sum(min(n // 2, count << bit) for bit in range(symbol_bits)) for count in contexts]
        if depth >= CLUSTERED_DEPTH:
            nodes[CLUSTERED_DEPTH] += CLUSTER * min(n // 2, contexts[CLUSTERED_DEPTH])
        self.first_node = list(accumulate(nodes, initial=1))
        self.first_slot = list(accumulate((1 + 3 * count // 2 for count in contexts), initial=0))
        self.size = 4 * NODE * self.first_node[-1] + 8 * SLOT * self.first_slot[-1]


class Trees:
    def __init__(self, symbols: Bytes, depth: int, symbol_bits: int = 8) -> None:
        sizes_for = Sizes(len(symbols), depth, symbol_bits)
        self._first_node = sizes_for.first_node[:-1]
        nodes = aligned_zeros(NODE * sizes_for.first_node[-1], np.int32)
        self.state = State(
            _TREES,
            symbols=symbols,
            depth=depth,
            symbol_bits=symbol_bits,
            hash_factor=common.random_hash_factor(),
            nodes=nodes,
            betas=nodes.view(np.float64),
            slots=np.zeros(SLOT * sizes_for.first_slot[-1], np.int64),
        )
        self.state["first_slot"][: depth + 2] = sizes_for.first_slot
        self.state["free_node"][: depth + 1] = self._first_node

    def certificate(self) -> tuple[float, float]:
        """The best pruned tree's maximum-likelihood length, and the cost that bounds the ideal length.

        This uses the trees up: once coding is over, two fields of each node hold its children's sums.
        """
        nodes = self.state["nodes"].reshape(-1, NODE)
        costs, fits = (nodes.view(np.float64)[:, field // 2] for field in (BETA, NEXT))
        deepest = self.state["depth"]
        # A subtree with one visit has no nodes. It fits perfectly, and costs KT's 1 bit, and 1 more if it could split.
        # So each visit is first charged as such a subtree, and then refunded by the child that holds it, if any.
        lone_costs = [2] * deepest + [1]
        costs[0] = lone_costs[0] * self.state["position"] * self.state["symbol_bits"]
        for depth, batch in self._batches(range(deepest)):
            costs[batch], fits[batch] = lone_costs[depth + 1] * (nodes[batch, COUNTS] + nodes[batch, COUNTS + 1]), 0
        for depth, batch in self._batches(range(deepest, -1, -1)):
            zeros, ones = nodes[batch, COUNTS], nodes[batch, COUNTS + 1]
            visits = zeros + ones  # 0 in the unused places of a cluster
            fit = phi(visits) - phi(zeros) - phi(ones)
            cost = fit + worst_case_regret("kt", visits, 2)
            if depth < deepest:
                fit = np.where(cost <= costs[batch], fit, fits[batch])
                cost = (visits > 0) + np.minimum(cost, costs[batch])
            parents = nodes[batch, PARENT].copy()  # node 0 gathers the roots
            np.add.at(costs, parents, cost - lone_costs[depth] * visits)
            np.add.at(fits, parents, fit)
        return float(fits[0]), float(costs[0])

    def _batches(self, depths: range) -> Iterator[tuple[int, slice]]:
        for depth in depths:
            stop = int(self.state["free_node"][depth])
            for first in range(self._first_node[depth], stop, _BATCH):
                watch.current().check()
                yield depth, slice(first, min(first + _BATCH, stop))
