"""The loop of context-tree weighting: each bit is predicted at every depth, from the deepest up."""

from nmlzip.coding.intervals import code_bit, has_room
from nmlzip.coding.jit import Record, inline, prefetch
from nmlzip.models.ctw.trees import BETA, COUNTS, LEVEL, NEXT, NODE, PARENT, SLOT
from nmlzip.models.steps import find_slot, rescale


@inline
def _new_node(trees: Record, depth: int) -> int:
    """The path must already hold the parent."""
    node = trees.free_node[depth]
    trees.free_node[depth] = node + 1
    trees.betas[(node * NODE + BETA) >> 1] = 1.0
    trees.nodes[node * NODE + PARENT] = trees.path[depth - 1] if depth else 0
    return node


@inline
def _start_symbol(trees: Record) -> None:
    mask = 0
    for depth in range(trees.depth + 1):
        first = trees.first_slot[depth]
        slots = trees.first_slot[depth + 1] - first
        slot = find_slot(trees.slots, SLOT * first, slots, SLOT, trees.history & mask, trees.hash_factor)
        if trees.slots[slot + 1] == 0:
            trees.slots[slot + 1] = _new_node(trees, depth)
        trees.path[depth] = trees.slots[slot + 1]
        mask = mask << 8 | 255


@inline
def _predict(trees: Record) -> tuple[float, float]:
    nodes = trees.nodes
    zero = one = 0.0
    for depth in range(trees.depth, -1, -1):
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
def _learn(trees: Record, bit: int, is_last: bool) -> None:
    """Count the bit along the path, and move the path on to the next bit's nodes."""
    nodes, betas = trees.nodes, trees.betas
    for depth in range(trees.depth + 1):
        at = trees.path[depth] * NODE
        nodes[at + COUNTS + bit] += 1
        if depth < trees.depth:
            beta = betas[(at + BETA) >> 1] * (trees.own[2 * depth + bit] / trees.deeper[2 * depth + bit])
            betas[(at + BETA) >> 1], nodes[at + LEVEL] = rescale(beta, nodes[at + LEVEL])
        if not is_last:
            if nodes[at + NEXT + bit] == 0:
                nodes[at + NEXT + bit] = _new_node(trees, depth)
            trees.path[depth] = nodes[at + NEXT + bit]


@inline
def code_chunk(coder: Record, decoding: bool, trees: Record) -> int:
    symbols, position = trees.symbols, trees.position
    while position < len(symbols) and has_room(coder):
        _start_symbol(trees)
        symbol = 0
        for place in range(trees.symbol_bits - 1, -1, -1):
            zero, one = _predict(trees)
            bit = code_bit(coder, decoding, symbols[position] >> place & 1, zero, one, position)
            _learn(trees, bit, place == 0)
            symbol = 2 * symbol + bit
        if decoding:
            symbols[position] = symbol
        trees.history = trees.history << 8 | symbol
        position += 1
    trees.position = position
    return position
