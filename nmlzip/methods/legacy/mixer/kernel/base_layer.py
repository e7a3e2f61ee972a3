"""The first layer: one logit for each of the 15 decisions, from every context and the match.

Each context adds its counters' logit, weighted by its history and by the first selector, and a learned row for its
state. The match adds a vote for the symbol that it expects.
"""

from typing import Final

from nmlzip.kernels.jit import Record, inline
from nmlzip.kernels.lanes import LANES, Lanes, load, store
from nmlzip.methods.legacy.mixer.kernel.logistic import add_to, stretch
from nmlzip.methods.legacy.mixer.kernel.slots import lesson, look_up, selection, update
from nmlzip.methods.legacy.mixer.state import STATES

# Where a situation's weights lie in `by_match`.
VOTE, VOTE_PER_TRUST, BIAS, PER_SITUATION = range(0, 4 * LANES, LANES)
# A row's number without its last symbol is also where its history's weights lie, since there are LANES symbols.
HISTORY: Final = -LANES


@inline
def predict(m: Record, c: Record) -> Lanes:
    contexts, is_inner = m.contexts, c.node > 0
    m.situation, m.trusted = c.grade * 2 + is_inner, c.trust
    # A selected set has a weight for each context, one for the vote, and a bias.
    m.selected[0] = selected = selection(m, c, 0, m.selector_bits) * (contexts + 2) * LANES
    by_match, of_vote = m.situation * PER_SITUATION, selected + contexts * LANES
    vote = load(m.signs, c.expected * LANES)
    store(m.inputs, contexts * LANES, vote)
    strength = load(m.by_match, by_match + VOTE) + load(m.by_match, by_match + VOTE_PER_TRUST) * c.trust
    weighted = vote * (strength + load(m.by_selector, of_vote))
    offsets = load(m.by_match, by_match + BIAS) + load(m.by_selector, of_vote + LANES)
    rows = is_inner * STATES
    for index in range(contexts):
        state, counters = look_up(m, c.keys[index], index)
        logit = stretch(counters)
        m.rows[index] = row = rows + state
        store(m.inputs, index * LANES, logit)
        weighted += logit * (load(m.by_history, row & HISTORY) + load(m.by_selector, selected + index * LANES))
        offsets += load(m.by_state, row * LANES)
        rows += 2 * STATES
    return weighted + offsets


@inline
def learn(m: Record, symbol: int, error: Lanes) -> None:
    """One step down the gradient; `error` already holds the learning rate."""
    contexts, selected = m.contexts, m.selected[0]
    by_match, of_vote = m.situation * PER_SITUATION, selected + contexts * LANES
    agreement = load(m.inputs, contexts * LANES) * error
    add_to(m.by_match, by_match + VOTE, agreement * m.match_rate)
    add_to(m.by_match, by_match + VOTE_PER_TRUST, agreement * m.trusted)
    add_to(m.by_match, by_match + BIAS, error)
    add_to(m.by_selector, of_vote, agreement * m.match_rate)
    add_to(m.by_selector, of_vote + LANES, error * m.bias_rate)
    taught, row_change = lesson(m, symbol), error * m.row_rate
    for index in range(contexts):
        row, change = m.rows[index], load(m.inputs, index * LANES) * error
        add_to(m.by_history, row & HISTORY, change)
        add_to(m.by_selector, selected + index * LANES, change)
        add_to(m.by_state, row * LANES, row_change)
        update(m, index, row & STATES - 1, symbol, taught)
