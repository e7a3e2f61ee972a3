"""The first layer: one logit for each of the 15 decisions, from every context and the match.

Each context adds its counters' logit, weighted by its history and by the first selector, and a learned row for its
state. The match adds a vote for the symbol that it expects.
"""

from nmlzip.coding.jit import Record, inline
from nmlzip.coding.lanes import Lanes, load, store
from nmlzip.models.mixer.kernel.logistic import add_to, stretch
from nmlzip.models.mixer.kernel.slots import lesson, look_up, selection, update
from nmlzip.models.mixer.layout import STATES


@inline
def predict(m: Record, c: Record) -> Lanes:
    contexts, is_inner = m.contexts, c.node > 0
    m.situation, m.trusted = c.grade * 2 + is_inner, c.trust
    m.selected[0] = selected = selection(m, c, 0, m.selector_bits) * (contexts + 2) * 16
    by_match, after = m.situation * 48, selected + contexts * 16
    vote = load(m.signs, c.expected * 16)
    store(m.inputs, contexts * 16, vote)
    weighted = vote * (
        load(m.by_match, by_match) + load(m.by_match, by_match + 16) * c.trust + load(m.by_selector, after)
    )
    offsets = load(m.by_match, by_match + 32) + load(m.by_selector, after + 16)
    rows = is_inner * STATES
    for index in range(contexts):
        state, counters = look_up(m, c.keys[index], index)
        logit = stretch(counters)
        m.rows[index] = row = rows + state
        store(m.inputs, index * 16, logit)
        weighted += logit * (load(m.by_history, row & -16) + load(m.by_selector, selected + index * 16))
        offsets += load(m.by_state, row * 16)
        rows += 2 * STATES
    return weighted + offsets


@inline
def learn(m: Record, symbol: int, error: Lanes) -> None:
    """One step down the gradient; `error` already holds the learning rate."""
    contexts, selected = m.contexts, m.selected[0]
    by_match, after = m.situation * 48, selected + contexts * 16
    agreement = load(m.inputs, contexts * 16) * error
    add_to(m.by_match, by_match, agreement * m.match_rate)
    add_to(m.by_match, by_match + 16, agreement * m.trusted)
    add_to(m.by_match, by_match + 32, error)
    add_to(m.by_selector, after, agreement * m.match_rate)
    add_to(m.by_selector, after + 16, error * m.bias_rate)
    taught, row_change = lesson(m, symbol), error * m.row_rate
    for index in range(contexts):
        row, change = m.rows[index], load(m.inputs, index * 16) * error
        add_to(m.by_history, row & -16, change)
        add_to(m.by_selector, selected + index * 16, change)
        add_to(m.by_state, row * 16, row_change)
        update(m, index, row & STATES - 1, symbol, taught)
