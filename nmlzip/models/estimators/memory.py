"""Where an estimator keeps its counts. None of this shapes the bitstream.

If a block is long for its number of contexts, a directory gives each one a table on its first visit. Otherwise contexts
go in a hash table of slots. A slot lists the few symbols that its context has seen, and is given a table only once that
list is full. Table 0 is scratch space, in which a list is replayed.
"""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding.state import Layout, Pointer, State, aligned_zeros
from nmlzip.models.alphabets import Alphabet
from nmlzip.models.base import Bytes
from nmlzip.models.estimators.weights import weights
from nmlzip.models.exact import random_hash_factor

# A slot, in bytes: the context (8), how many symbols are listed (1), and the list or the number of a table.
SLOT: Final = 32
LISTED: Final = 8
LIST: Final = 9
HAS_TABLE: Final = 255
_LONGEST_LIST: Final = SLOT - LIST
_SHORTEST_LIST: Final = 6  # replaying a list this long takes about as long as touching a new table
_TABLE_BUDGET: Final = 160 << 20  # lists grow longer when tables would pass this

ESTIMATOR: Final = Layout(
    symbols=Pointer("u1"),
    position="i8",
    shift="i8",
    alphabet_size="i8",
    context="i8",
    context_ahead="i8",
    symbol_bits="i8",
    context_mask="i8",
    slope="f8",
    unseen_rest="i8",
    rest_steps=Pointer("i4"),
    snml_weights=Pointer("f8"),
    tables=Pointer("i4"),
    table_length="i8",
    starts=("i4", 64),
    tables_given="i8",
    snml_gains=Pointer("f8"),  # for each table, the unrounded total weight less that of an empty one
    directory=Pointer("i4"),
    slot_bytes=Pointer("u1"),
    slot_words=Pointer("i8"),
    list_length="i8",
    hash_factor="i8",
    likelihood="f8",  # while measuring, the sequence's probability so far is likelihood / 2^halvings
    halvings="i8",
)


class Plan(NamedTuple):
    tables: int
    table_length: int
    directory: int = 0
    slots: int = 0
    list_length: int = 0

    @property
    def size(self) -> int:
        return self.tables * (4 * self.table_length + 8) + 4 * self.directory + self.slots * SLOT


def plan(symbols: int, alphabet: Alphabet, order: int) -> Plan:
    contexts = 1 << order * _symbol_bits(alphabet)
    table_length = 32 * (1 + -(-alphabet.size // 16))  # in int32s, as `cumulative.py` lays it out
    if contexts * _LONGEST_LIST <= symbols:
        return Plan(1 + contexts, table_length, directory=contexts)
    list_length = min(max(symbols * 4 * table_length // _TABLE_BUDGET, _SHORTEST_LIST), _LONGEST_LIST)
    tables = 1 + min(contexts, symbols // (list_length + 1))
    return Plan(tables, table_length, slots=1 + 3 * min(contexts, symbols) // 2, list_length=list_length)


def new_state(symbols: Bytes, name: str, alphabet: Alphabet, order: int) -> State:
    layout = plan(len(symbols), alphabet, order)
    slots = aligned_zeros(layout.slots * SLOT, np.uint8)
    context_bits = order * _symbol_bits(alphabet)
    return State(
        ESTIMATOR,
        symbols=symbols,
        shift=alphabet.shift,
        alphabet_size=alphabet.size,
        symbol_bits=_symbol_bits(alphabet),
        context_mask=(1 << context_bits) - 1 if context_bits < 64 else -1,
        tables=aligned_zeros(layout.tables * layout.table_length, np.int32),
        table_length=layout.table_length,
        snml_gains=np.zeros(layout.tables),
        directory=np.zeros(layout.directory, np.int32),
        slot_bytes=slots,
        slot_words=slots.view(np.int64),
        list_length=layout.list_length,
        hash_factor=random_hash_factor(),
        likelihood=1.0,
        **weights(name)._asdict(),
    )


def _symbol_bits(alphabet: Alphabet) -> int:
    return (alphabet.size - 1).bit_length()
