"""The sizes of a coder's tables, and its state before the first cell."""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding.coder import UNITS
from nmlzip.coding.fields import Reader, varint
from nmlzip.errors import DamagedError
from nmlzip.kernels.state import State
from nmlzip.methods.records import columns as c
from nmlzip.methods.records import state as s
from nmlzip.methods.records.schema import Schema
from nmlzip.methods.shared.tree import signs

LEAST_TABLE_BITS, MOST_TABLE_BITS = 8, 22
HEAP_START: Final = 32  # after so many end marks, so that looking back needs no check
_LINK_GUESSES: Final = 1 << 16
_BYTES_PER_COLUMN: Final = 8 * (c.ROW + c.REGISTERS) + 4 * (s.TRUSTS + s.STAGES * s.WEIGHTS)


class Sizes(NamedTuple):
    table_bits: int
    columns: int
    heap: int  # the bytes of all strings, with their marks
    pieces: int  # the marks

    def pack(self) -> bytes:
        return b"".join(map(varint, self))

    @classmethod
    def read(cls, recipe: Reader, size: int) -> "Sizes":
        """Twelve bytes at most."""
        table_bits, columns = recipe.varint(MOST_TABLE_BITS), recipe.varint(c.MOST_COLUMNS)
        heap = recipe.varint(most_heap(size))
        if table_bits < LEAST_TABLE_BITS or not columns:
            raise DamagedError("a block's records have no columns, or too small a table")
        return cls(table_bits, columns, heap, recipe.varint(heap))

    def memory(self, size: int) -> int:
        """A slot has 64 bytes, half a guess 8 and a place in the heap 4. A piece may have an entry too."""
        tables = (76 << self.table_bits) + _BYTES_PER_COLUMN * (self.columns + 1) + 2 * _LINK_GUESSES
        return tables + size + self.heap + 10 * self.pieces + (1 << 16)


def most_heap(size: int) -> int:
    return size + size // 2 + 16


def most_cells(size: int) -> int:
    return size + 16


def attach_printer(state: State, patterns: tuple[bytes, ...]) -> None:
    state["names"], state["powers"] = np.frombuffer(c.NAMES, np.uint8), 10 ** np.arange(19)
    joined = b"".join(pattern.ljust(c.PATTERN_ROOM, b"\0") for pattern in patterns)
    state["patterns"][: len(joined)] = np.frombuffer(joined, np.uint8)


def new_model(schema: Schema, sizes: Sizes, size: int, cell_count: int) -> State:
    table = np.zeros((sizes.columns, c.ROW), np.int64)
    table[:, : c.FIELDS] = schema.columns
    table[:, c.FIRST_ENTRY] = table[:, c.ENTRIES].cumsum() - table[:, c.ENTRIES]
    if (entries := int(table[:, c.ENTRIES].sum())) > sizes.pieces:
        raise DamagedError("a block's dictionaries hold more than its strings")
    paths = np.vstack([signs(s.WAYS), np.zeros(s.WAYS, np.float32)])
    heights = np.array([6 - lane.bit_length() for lane in range(s.WAYS)])
    children, symbols = schema.tree.tables()
    model = State(
        s.MODEL,
        columns=table.ravel(),
        text=size + 2 * s.OVERRUN,
        size=size,
        cell_count=cell_count,
        width=UNITS,
        heap=HEAP_START + sizes.heap + s.OVERRUN,
        heap_used=HEAP_START,
        heap_size=HEAP_START + sizes.heap,
        starts=sizes.pieces + 1,
        links=sizes.pieces,
        entries=entries,
        end_mark=schema.end_mark,
        link_mark=schema.link_mark,
        column_count=sizes.columns,
        registers=c.REGISTERS * (sizes.columns + 1),
        guesses=1 << sizes.table_bits,
        guess_shift=65 - sizes.table_bits,
        trusts=s.TRUSTS * sizes.columns,
        sure=s.CERTAIN - (s.CERTAIN >> schema.doubt),
        seen=1 << sizes.table_bits,
        seen_shift=64 - sizes.table_bits,
        link_guesses=_LINK_GUESSES,
        children=children,
        symbols=symbols,
        table=s.WAYS << sizes.table_bits,
        table_shift=64 - sizes.table_bits,
        weights=s.STAGES * s.WEIGHTS * (sizes.columns + 1),
        signs=paths.ravel(),
        increments=((paths < 0) + 256 * (paths > 0)).astype(np.uint16).ravel(),
        right_leaves=((2 * np.arange(s.WAYS) + 1) << heights - 1) - s.WAYS,
        depths=(3 - heights) / 2,
    )
    attach_printer(model, schema.patterns)
    model["heap"][:HEAP_START], model["starts"][0], model["edges"][s.WAYS] = schema.end_mark, HEAP_START, 1 << 15
    shared = model["weights"][: s.STAGES * s.WEIGHTS].reshape(s.STAGES, -1)
    shared[:, : s.VOTES : 2], shared[:, : 2 * s.STATES : 2], shared[:, 1 : s.VOTES : 2] = 0.625, 0.875, 0.125
    shared[:, s.VOTES : s.VOTES + 4 * s.RUNS : 2] = 0.5
    return model
