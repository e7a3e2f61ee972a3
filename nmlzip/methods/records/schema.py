"""Everything that the encoder chose, so that a decoder searches for nothing."""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding.fields import Reader, varint
from nmlzip.errors import DamagedError
from nmlzip.methods.base import Bytes, Numbers
from nmlzip.methods.records import columns as c
from nmlzip.methods.records.state import WAYS
from nmlzip.methods.shared.tree import Tree
from nmlzip.methods.shared.varints import fold, pack_numbers, unfold, unpack_numbers

LARGEST: Final = 10**18  # no number in a schema is larger, on either side of zero
PLAIN_TREE: Final = Tree(ways=WAYS)
MOST_DOUBT: Final = 16
_WIDEST: Final = 9  # bytes of a varint
_REFERENCES: Final = [*range(c.TERMS, c.GUESS, 2), c.LIKE]
_SIGNED: Final = [c.CONSTANT, *range(c.TERMS + 1, c.FEATURES, 2)]
_SETS: Final = [c.GUESS, c.KEY, *range(c.CONTEXTS, c.FIELDS)]
_NAMED: Final = [c.FIRST_DIRECTIVE + 4 * part + c.NAME for part in (c.MONTH, c.WEEKDAY, c.HALF_DAY)]
_PATTERN_BYTES: Final = bytes(
    [*range(1, c.FIRST_DIRECTIVE), *(c.FIRST_DIRECTIVE + at for at in range(4 * c.PARTS) if at & 3 != c.NAME), *_NAMED]
)
_HIGHEST: Final = np.full(c.FIELDS, 2 * LARGEST)
_HIGHEST[: c.ENTRIES] = c.FIRST_PATTERN + c.MOST_PATTERNS, 20, 18, 18, 255, 255, 64, 1
_HIGHEST[c.ENTRIES : c.CONSTANT] = 1 << 28, 1, LARGEST, LARGEST, LARGEST, 30, 29, 4, 62, 13
_HIGHEST[[c.PRECISION, c.GUESSES_VALUE]] = 32, 1
_HIGHEST[c.FEATURES + 1 : c.GUESS : 2], _HIGHEST[_SETS] = c.MAGNITUDE, (1 << c.MOST_FEATURES) - 1


class Schema(NamedTuple):
    columns: Numbers  # a row of FIELDS for each, with registers by their own numbers
    patterns: tuple[bytes, ...]
    tree: Tree
    end_mark: int  # the bytes that end a string, and that stand for a link
    link_mark: int
    doubt: int  # a guess is taken for sure while it misses less than once in 2**doubt times

    def pack(self) -> Bytes:
        """Registers are counted from their column's own, so that columns which are treated alike look alike."""
        table = self.columns.copy()
        references = table[:, _REFERENCES]
        table[:, _REFERENCES] = np.where(
            references < c.REGISTERS, references, c.REGISTERS + fold(references - _own_registers(len(table)))
        )
        table[:, _SIGNED] = fold(table[:, _SIGNED])
        table[:, c.UNIT] -= 1
        has_tree = self.tree != PLAIN_TREE
        head = bytes([self.end_mark, self.link_mark, self.doubt, has_tree]) + (self.tree.pack() if has_tree else b"")
        head += varint(len(self.patterns)) + b"".join(varint(len(pattern)) + pattern for pattern in self.patterns)
        return np.concatenate([np.frombuffer(head, np.uint8), pack_numbers(table.ravel())])

    @classmethod
    def unpack(cls, packed: Bytes, column_count: int) -> "Schema":
        reader = Reader(packed.data)
        end_mark, link_mark, doubt = reader.byte(), reader.byte(), reader.varint(MOST_DOUBT)
        tree = Tree.unpack(reader, WAYS) if reader.varint(1) else PLAIN_TREE
        patterns = tuple(
            bytes(reader.take(reader.varint(c.PATTERN_ROOM - 1))) for _ in range(reader.varint(c.MOST_PATTERNS))
        )
        fields = column_count * c.FIELDS
        numbers = unpack_numbers(np.frombuffer(reader.rest(), np.uint8), fields, _WIDEST)
        _require(len(numbers) == fields and not b"".join(patterns).translate(None, _PATTERN_BYTES))
        table = numbers.reshape(column_count, c.FIELDS)
        _require((table <= _HIGHEST).all())
        references = table[:, _REFERENCES]
        own = unfold(references - c.REGISTERS) + _own_registers(column_count)
        table[:, _REFERENCES] = references = np.where(references < c.REGISTERS, references, own)
        table[:, _SIGNED] = unfold(table[:, _SIGNED])
        table[:, c.UNIT] += 1
        _require(((references >= 0) & (references < c.REGISTERS * (column_count + 1))).all())
        _require((table[:, c.LIKE] % c.REGISTERS == c.CELL).all())
        _require((table[:, c.NOTATION] < c.FIRST_PATTERN + len(patterns)).all() and end_mark != link_mark)
        for unit, radix, places in table[table[:, c.MOST_PLACES] > 0][:, [c.UNIT, c.RADIX, c.MOST_PLACES]].tolist():
            _require(radix >= 2 and unit * radix**places <= LARGEST)
        return cls(table, patterns, tree, end_mark, link_mark, doubt)


def longest_schema(column_count: int) -> int:
    return 2048 + _WIDEST * column_count * c.FIELDS


def _own_registers(column_count: int) -> Numbers:
    return c.REGISTERS * np.arange(1, column_count + 1)[:, None]


def _require(condition: bool | np.bool_) -> None:
    if not condition:
        raise DamagedError("a block's schema is not valid")
