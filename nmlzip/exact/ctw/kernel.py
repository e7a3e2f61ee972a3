"""The loop of context-tree weighting: each bit is predicted at every depth, from the deepest up."""

from typing import Final

from nmlzip.coding.intervals import code_bit, has_room
from nmlzip.exact.ctw.trees import (
    BETA,
    CLUSTER,
    CLUSTERED_DEPTH,
    COUNTS,
    EPOCH,
    HIGHEST_DEPTH,
    NEXT,
    NODE,
    PARENT,
    SLOT,
)
from nmlzip.exact.kernel_steps import find_slot, home_slot, rescale
from nmlzip.kernels.jit import Record, bit_length, inline, prefetch

_FIRST_UNCACHED: Final = 2  # the slots of shorter contexts stay in the cache


@inline
def _allocate(trees: Record, depth: int, prefix: int) -> int:
    is_clustered = depth == CLUSTERED_DEPTH and prefix <= CLUSTER
    if is_clustered and prefix > 1:
        return trees.cluster + prefix - 1
    node = trees.free_node[depth]
    trees.free_node[depth] = node + (CLUSTER if is_clustered else 1)
    return node


@inline
def _new_node(trees: Record, link: int, depth: int, prefix: int) -> int:
    """The node as its one visit so far left it. The path must already hold the parent."""
    node = _allocate(trees, depth, prefix)
    at, bit = node * NODE, trees.symbols[~link] >> trees.symbol_bits - bit_length(prefix) & 1
    trees.betas[(at + BETA) >> 1] = 1.0
    trees.nodes[at + COUNTS + bit] = 1
    trees.nodes[at + NEXT + bit] = link
    trees.nodes[at + PARENT] = trees.path[depth - 1] if depth else 0
    return node


@inline
def _follow(trees: Record, link: int, depth: int, prefix: int) -> int:
    """Move the path along the link, and return what the link becomes."""
    if link == 0:
        trees.reach = min(trees.reach, depth)
        return ~trees.position
    trees.path[depth] = link if link > 0 else _new_node(trees, link, depth, prefix)
    return trees.path[depth]


@inline
def _slots_of(trees: Record, depth: int, history: int) -> tuple[int, int, int]:
    """Where the depth's slots start, how many there are, and its context."""
    first = trees.first_slot[depth]
    context = history if depth == HIGHEST_DEPTH else history & (1 << 8 * depth) - 1
    return SLOT * first, trees.first_slot[depth + 1] - first, context


@inline
def _fetch_slots(trees: Record, symbol: int) -> None:
    """Those that will be needed next, if this symbol comes."""
    for depth in range(_FIRST_UNCACHED, trees.depth + 1):
        first, slots, context = _slots_of(trees, depth, trees.history << 8 | symbol)
        prefetch(trees.slots, first + SLOT * home_slot(slots, context, trees.hash_factor))


@inline
def _start_symbol(trees: Record) -> None:
    trees.reach = trees.depth + 1
    for depth in range(trees.depth + 1):
        first, slots, context = _slots_of(trees, depth, trees.history)
        slot = find_slot(trees.slots, first, slots, SLOT, context, trees.hash_factor)
        trees.slots[slot + 1] = _follow(trees, trees.slots[slot + 1], depth, 1)
        if depth == CLUSTERED_DEPTH:
            trees.cluster = trees.path[depth]
            for node in range(0, CLUSTER, 2):  # two to a cache line
                prefetch(trees.nodes, (trees.cluster + node) * NODE)


@inline
def _predict(trees: Record) -> tuple[float, float]:
    nodes = trees.nodes
    zero = one = 0.5  # exactly what the nodes on their first visit would give
    for depth in range(trees.reach - 1, -1, -1):
        at = trees.path[depth] * NODE
        prefetch(nodes, nodes[at + NEXT] * NODE)
        prefetch(nodes, nodes[at + NEXT + 1] * NODE)
        share = 1 / (nodes[at + COUNTS] + nodes[at + COUNTS + 1] + 1)
        own_zero, own_one = (nodes[at + COUNTS] + 0.5) * share, (nodes[at + COUNTS + 1] + 0.5) * share
        trees.own[2 * depth], trees.own[2 * depth + 1] = own_zero, own_one
        trees.deeper[2 * depth], trees.deeper[2 * depth + 1] = zero, one
        if depth == trees.depth:
            zero, one = own_zero, own_one
        else:
            beta = trees.betas[(at + BETA) >> 1]
            share = 1 / (beta + 1)
            zero, one = (beta * own_zero + zero) * share, (beta * own_one + one) * share
    return zero, one


@inline
def _learn(trees: Record, prefix: int, is_last: bool) -> None:
    """Count the prefix's last bit along the path, and move the path on to the next bit's nodes."""
    nodes, betas, bit = trees.nodes, trees.betas, prefix & 1
    for depth in range(trees.reach):
        at = trees.path[depth] * NODE
        nodes[at + COUNTS + bit] += 1
        if depth < trees.depth:
            beta = betas[(at + BETA) >> 1] * (trees.own[2 * depth + bit] / trees.deeper[2 * depth + bit])
            betas[(at + BETA) >> 1], nodes[at + EPOCH] = rescale(beta, nodes[at + EPOCH])
        if not is_last:
            nodes[at + NEXT + bit] = _follow(trees, nodes[at + NEXT + bit], depth, prefix)


@inline
def code_chunk(coder: Record, decoding: bool, trees: Record) -> int:
    symbols, marker = trees.symbols, 1 << trees.symbol_bits
    while trees.position < len(symbols) and has_room(coder):
        position, prefix = trees.position, 1
        if not decoding:
            _fetch_slots(trees, symbols[position])
        _start_symbol(trees)
        for place in range(trees.symbol_bits - 1, -1, -1):
            if decoding and place == 0:
                _fetch_slots(trees, 2 * prefix - marker)
                _fetch_slots(trees, 2 * prefix + 1 - marker)
            zero, one = _predict(trees)
            prefix = 2 * prefix + code_bit(coder, decoding, symbols[position] >> place & 1, zero, one, position)
            _learn(trees, prefix, place == 0)
        if decoding:
            symbols[position] = prefix - marker
        trees.history = trees.history << 8 | prefix - marker
        trees.position = position + 1
    return trees.position
