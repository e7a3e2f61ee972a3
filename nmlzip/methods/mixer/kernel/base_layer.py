"""The first layer: a logit for each of the 31 decisions, from every context, the match and the node.

A slot is one cache line. Lane 0 is its header, a tag above its state, and every other lane is a logit. A context adds
those logits times a gate, which goes by the slot's history, and a learned row for its whole state. A deep network
also gives the slot's last symbol a vote by its history alone, which learns 32 times as fast as those rows; and it
counts each logit's updates in its lowest bits, so that a decision that is new in an old slot is learned quickly.
"""

from nmlzip.kernels.jit import Record, inline, pick
from nmlzip.kernels.lanes import Lanes, load_wide, minimum, rounded_product, saturating_sum, store
from nmlzip.methods.mixer.kernel.arithmetic import (
    GATE,
    NODE,
    STATE,
    VOTE,
    add_to,
    descend_gradient,
    refined,
    scaled,
    squash,
)
from nmlzip.methods.mixer.state import COUNT_MASK, HISTORIES, PATH_BITS, STATES, TAG_BITS, WAYS


@inline
def symbol_of(path: int) -> int:
    """The first symbol of a path, or NO_SYMBOL for an empty one."""
    return (path & (2 * WAYS - 1)) ^ WAYS


@inline
def look_up(m: Record, key: int, index: int, is_tenured: int, deep: bool) -> tuple[int, Lanes]:
    """The state and logits of a context, zeros if it is new.

    Two spare slots save branches: the first stays empty, and the second takes what must not evict a slot in use.
    """
    slot = ((key >> TAG_BITS) + 2) * WAYS
    header = (m.table[slot] ^ key * STATES) & 0xFFFF
    if deep:  # either slot of a pair will do; histories are numbered by rising use, so a new key takes the lesser
        other = (m.table[slot ^ WAYS] ^ key * STATES) & 0xFFFF
        is_better = (header >= STATES) & ((other < STATES) | (other & (STATES - 1) < header & (STATES - 1)))
        slot, header = pick(is_better, slot ^ WAYS, slot), pick(is_better, other, header)
    is_known = header < STATES
    m.slots[index], m.tags[index] = pick(is_known, slot, pick(header & is_tenured != 0, WAYS, slot)), key * STATES
    return pick(is_known, header, 0), load_wide(m.table, pick(is_known, slot, 0))


@inline
def predict(m: Record, c: Record, contexts: int, deep: bool) -> Lanes:
    """In 1/256 of a bit."""
    is_inner = c.node > 0
    m.situation = situation = c.grade * 4 + is_inner * 2 + (c.expected >> PATH_BITS != 0)
    of_match = load_wide(m.signs, symbol_of(c.expected) * WAYS) * load_wide(m.match_votes, situation * WAYS)
    if deep:
        store(m.inputs, contexts * WAYS, of_match)
    total = saturating_sum(of_match, load_wide(m.by_node, c.node * WAYS)) >> 3
    rows, is_tenured = is_inner * STATES, pick(m.steps & m.tenure != 0, STATES - 2 * WAYS, 0)
    for index in range(contexts):
        state, logits = look_up(m, c.keys[index], index, is_tenured, deep)
        m.rows[index] = row = rows + state
        of_state = load_wide(m.by_state, row * WAYS)
        store(m.logits, index * WAYS, logits)
        if deep:
            vote = load_wide(m.signs, (row & (WAYS - 1)) * WAYS) * load_wide(m.votes, row & -WAYS)
            of_state = saturating_sum(of_state, vote)
        share = rounded_product(logits, load_wide(m.gates, row & -WAYS)) + (of_state >> 3)
        if deep:
            store(m.inputs, index * WAYS, saturating_sum(refined(share * 4), logits >> 1))
        total += share
        rows += 2 * STATES
    return total


@inline
def learn(
    m: Record, node: int, expected: int, symbol: int, error: Lanes, dither: int, contexts: int, deep: bool
) -> None:
    """A slot's logits follow the network's error, and also their own, so that each context can stand alone."""
    of_vote, of_state = scaled(error, m.rates[VOTE], dither), scaled(error, m.rates[STATE], dither)
    add_to(m.match_votes, m.situation * WAYS, of_vote * load_wide(m.signs, expected * WAYS))
    add_to(m.by_node, node * WAYS, scaled(error, m.rates[NODE], dither))
    of_gate, shared = rounded_product(error, m.rates[GATE]), rounded_product(error, m.slot_rate)
    target, on_path = load_wide(m.targets, symbol * WAYS), load_wide(m.on_path, symbol * WAYS)
    own_rate = on_path & m.own_rate
    for index in range(contexts):
        row, slot, logits = m.rows[index], m.slots[index], load_wide(m.logits, index * WAYS)
        descend_gradient(m.gates, row & -WAYS, logits, of_gate, dither)
        add_to(m.by_state, row * WAYS, of_state)
        push = saturating_sum(shared, rounded_product(target - squash(logits), own_rate))
        if deep:
            add_to(m.votes, row & -WAYS, of_vote * load_wide(m.signs, (row & (WAYS - 1)) * WAYS))
            counts, floor = logits & COUNT_MASK, m.paces[index * 2 * HISTORIES + HISTORIES - 1]
            change = saturating_sum(rounded_product(push, m.youth) >> counts, rounded_product(push, floor))
            moved = saturating_sum(logits - counts + (dither >> 1), change)
            store(m.table, slot, (moved & ~COUNT_MASK) | minimum(counts - on_path, COUNT_MASK))
        else:
            store(m.table, slot, saturating_sum(logits, rounded_product(push, m.paces[row >> 5])))
        m.table[slot] = m.tags[index] + m.successors[(row & (STATES - 1)) * WAYS + symbol]
