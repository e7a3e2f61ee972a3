"""Note what a small record changes in a primed mixer, and undo that. Copying the tables would take far longer."""

from nmlzip.kernels.jit import Record, inline
from nmlzip.kernels.lanes import load_wide, store
from nmlzip.methods.mixer.state import WAYS


@inline
def note_slots(m: Record, contexts: int) -> None:
    """Those that the present step is about to write."""
    for index in range(contexts):
        m.journal_places[m.slots_noted] = m.slots[index]
        store(m.journal_slots, m.slots_noted * WAYS, load_wide(m.table, m.slots[index]))
        m.slots_noted += 1


@inline
def note_token(m: Record, c: Record) -> None:
    """The bucket and the trust cell that a shallow network is about to write."""
    at, cell = m.entries_noted, c.cells[1]
    m.journal_entries[at] = 2 * c.bucket << 32 | m.buckets[c.bucket]
    m.journal_entries[at + 1] = (2 * cell + 1) << 32 | m.trust[cell] & 0xFFFF
    m.entries_noted = at + 2


@inline
def undo(m: Record) -> int:
    for at in range(m.slots_noted - 1, -1, -1):
        store(m.table, m.journal_places[at], load_wide(m.journal_slots, at * WAYS))
    for at in range(m.entries_noted - 1, -1, -1):
        entry = m.journal_entries[at]
        if entry >> 32 & 1:
            m.trust[entry >> 33] = entry
        else:
            m.buckets[entry >> 33] = entry
    return 0
