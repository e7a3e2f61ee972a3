"""Where an estimator keeps its counts. None of this shapes the bitstream.

A table of running totals is quick to code from, but takes 2 KiB, and a decoder waits for each one that is not in the
CPU's cache. So a context starts in a smaller form, and is given a table only once it outgrows that. Until then its
counts are written out in table 0, the scratch table, on each visit.

- If a block is long for its number of contexts, a directory gives each one a *pack*, which holds counts below 16.
- Otherwise contexts go in a hash table, whose *slots* list the few symbols that their context has seen.

Two symbols need no table. A word holds both counts, and is found by its context directly or in a slot of its own kind.
"""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.exact.alphabets import Alphabet
from nmlzip.exact.common import random_hash_factor
from nmlzip.exact.estimators.weights import weights
from nmlzip.kernels.state import Pointer, State, Struct, aligned_zeros
from nmlzip.methods.base import Bytes

BINARY_SLOT_WORDS: Final = 2  # the context, and its counts
SCRATCH: Final = 0
PACK_BITS: Final = 4  # of each count
PACK_WORDS: Final = PACK_BITS * 256 // 16
_MOST_UNUSED: Final = 4  # indexing by context pays until there are this many times more contexts than symbols
_SMALL_DIRECTORY: Final = 1 << 16  # a longer one must be used well, or its packs could take too much memory

# A slot, in bytes: the context (8), how many symbols are listed (1), and the list or the number of a table.
SLOT: Final = 32
LISTED: Final = 8
LIST: Final = 9
HAS_TABLE: Final = 255
_LONGEST_LIST: Final = SLOT - LIST
_SHORTEST_LIST: Final = 6  # replaying a list this long takes about as long as touching a new table
_TABLE_BUDGET: Final = 160 << 20  # lists grow longer when tables would pass this

ESTIMATOR: Final = Struct(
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
    rests=Pointer("i4"),
    snml_weights=Pointer("f8"),
    tables=Pointer("i4"),
    table_length="i8",
    starts=("i4", 64),
    tables_given="i8",
    snml_gains=Pointer("f8"),  # unrounded total weights less an empty context's; by word, directory entry or table
    directory=Pointer("i4"),  # for each context, the number of its table or minus its pack
    packs=Pointer("u2"),
    packs_given="i8",
    slot_bytes=Pointer("u1"),
    slot_words=Pointer("i8"),
    list_length="i8",
    binary_slots="i8",
    hash_factor="i8",
    likelihood="f8",  # while measuring, the sequence's probability so far is likelihood / 2^halvings
    halvings="i8",
)


class Sizes(NamedTuple):
    gains: int
    tables: int = 0
    table_length: int = 0
    directory: int = 0
    packs: int = 0
    slot_words: int = 0
    list_length: int = 0
    binary_slots: int = 0

    @property
    def size(self) -> int:
        counts = 4 * self.table_length * self.tables + 2 * PACK_WORDS * self.packs + 8 * self.slot_words
        return counts + 4 * self.directory + 8 * self.gains


def sizes_for(symbols: int, alphabet: Alphabet, order: int, visited: int | None = None) -> Sizes:
    """An encoder that has counted the contexts that the symbols visit can make do with room for those."""
    contexts = 1 << order * alphabet.symbol_bits
    visited = visited or min(contexts, symbols)
    slots = 1 + 3 * visited // 2
    if alphabet.size == 2:
        if contexts <= _MOST_UNUSED * symbols:
            return Sizes(contexts, slot_words=contexts)
        return Sizes(BINARY_SLOT_WORDS * slots, slot_words=BINARY_SLOT_WORDS * slots, binary_slots=slots)
    table_length = 32 * (1 + -(-alphabet.size // 16))  # in int32s, as `cumulative.py` lays it out
    if contexts <= max(symbols // _LONGEST_LIST, min(_MOST_UNUSED * symbols, _SMALL_DIRECTORY)):
        tables = 1 + min(visited, symbols >> PACK_BITS)
        return Sizes(contexts, tables, table_length, directory=contexts, packs=1 + visited)
    list_length = min(max(symbols * 4 * table_length // _TABLE_BUDGET, _SHORTEST_LIST), _LONGEST_LIST)
    tables = 1 + min(visited, symbols // (list_length + 1))
    return Sizes(tables, tables, table_length, slot_words=slots * SLOT // 8, list_length=list_length)


def new_state(symbols: Bytes, name: str, alphabet: Alphabet, order: int, visited: int | None = None) -> State:
    layout = sizes_for(len(symbols), alphabet, order, visited)
    slot_words = aligned_zeros(layout.slot_words, np.int64)
    context_bits = order * alphabet.symbol_bits
    return State(
        ESTIMATOR,
        symbols=symbols,
        shift=alphabet.shift,
        alphabet_size=alphabet.size,
        symbol_bits=alphabet.symbol_bits,
        context_mask=(1 << context_bits) - 1 if context_bits < 64 else -1,
        tables=aligned_zeros(layout.tables * layout.table_length, np.int32),
        table_length=layout.table_length,
        snml_gains=np.zeros(layout.gains),
        directory=np.zeros(layout.directory, np.int32),
        packs=aligned_zeros(layout.packs * PACK_WORDS, np.uint16),
        slot_bytes=slot_words.view(np.uint8),
        slot_words=slot_words,
        binary_slots=layout.binary_slots,
        list_length=layout.list_length,
        hash_factor=random_hash_factor(),
        likelihood=1.0,
        **weights(name)._asdict(),
    )
