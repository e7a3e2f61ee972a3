"""Code a table or a log field by field, where that is shorter than the mixer."""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding.meter import Meter, meter_like
from nmlzip.detect.records.choosing import Effort, choose_models
from nmlzip.detect.records.dialect import Dialect, find_dialect
from nmlzip.detect.records.splitting import Split, free_marks, split, survey
from nmlzip.detect.trees import fit_tree
from nmlzip.errors import DamagedError
from nmlzip.methods.base import Bytes
from nmlzip.methods.records.method import encode_cells, length_of_start, records_part
from nmlzip.methods.records.schema import PLAIN_TREE, Schema
from nmlzip.methods.records.start import LEAST_TABLE_BITS
from nmlzip.methods.records.state import WAYS
from nmlzip.methods.shared.part import Part
from nmlzip.mix.general import mixed_part
from nmlzip.mix.levels import Level, shallow

_SMALLEST_SAMPLE: Final = 60_000  # cells
_LARGEST_SAMPLE: Final = 1 << 19
_CELLS_PER_COLUMN: Final = 384  # in a sample, at least
_BYTES_PER_SEARCH: Final = 1 << 14  # a column's search takes about as long as coding so many
_SMALLEST_FOR_A_TREE: Final = 1 << 13
_TRIAL_SHARE: Final = 48
_SHORTEST_TRIAL: Final = 48 << 10


class _Care(NamedTuple):
    bytes_per_sample: int  # the sample has a cell for so many
    longest: int  # of one column in the sample
    contexts: int
    spares: int
    table_bits: int  # at most, if there is little to spell
    doubt: int
    most_spelled: float  # the share of the text that may be new strings
    # Of the mixer's length in a trial. Between the two, only coding all of it both ways can tell.
    clear_win: float
    clear_loss: float


_USUAL: Final = _Care(48, 8_500, 3, 1, 17, 4, 0.6, 1.0, 1.2)
_GREAT: Final = _Care(8, 32_000, 6, 4, 20, 9, 2.0, 0.85, 1.3)
_WORDY_WIN: Final = 0.92  # spelling is slower than the mixer, so text that is a third new strings must gain more


class Table(NamedTuple):
    dialect: Dialect
    split: Split
    schema: Schema
    table_bits: int


def _care(level: Level) -> _Care:
    return _USUAL if shallow(level) is level else _GREAT


def find_table(data: Bytes, level: Level) -> Table | None:
    """None if it is past a limit."""
    if (marks := free_marks(data)) is None:
        return None
    dialect, care = find_dialect(data), _care(level)
    found = split(data, dialect, marks, survey(data, dialect, marks))
    if found is None or len(found.source.heap) > care.most_spelled * len(data):
        return None
    cells, heap, _ = found.source
    sample = max(len(data) // care.bytes_per_sample, _SMALLEST_SAMPLE, _CELLS_PER_COLUMN * len(found.columns))
    searches = 32 + min(len(data) // _BYTES_PER_SEARCH, 1024)
    columns = choose_models(
        found, Effort(min(sample, _LARGEST_SAMPLE), care.longest, searches, care.contexts, care.spares)
    )
    tree = fit_tree(heap, WAYS) if len(heap) >= _SMALLEST_FOR_A_TREE else PLAIN_TREE
    schema = Schema(columns, tuple(each.spelling for each in dialect.patterns), tree, *marks, care.doubt)
    try:  # the encoder's proof must use the schema as a decoder will read it
        schema = Schema.unpack(schema.pack(), len(columns))
    except DamagedError:
        return None
    most_bits = care.table_bits + (len(heap) > 1 << 17) + (len(heap) > 1 << 19)
    return Table(
        dialect, found, schema, min(max((len(cells) + 4 * len(heap)).bit_length(), LEAST_TABLE_BITS), most_bits)
    )


def table_part(data: Bytes, table: Table, packed_schema: Part, meter: Meter | None) -> Part | None:
    dialect, (source, _, found, *_), schema, table_bits = table
    own = meter_like(meter, len(data))
    payload, text = encode_cells(schema, source, table_bits, len(data), own)
    if not np.array_equal(text, data):  # a fault in the splitter must cost only size
        return None
    if own is not None:
        from nmlzip.detect.records.explaining import explain

        bits = np.zeros(len(found))
        encode_cells(schema, source, table_bits, len(data), Meter(bits), by_column=True)
        own.fields = explain(data.tobytes(), dialect, found, schema.columns, bits)
    return records_part(len(data), source.sizes(schema, table_bits), len(source.cells), packed_schema, payload, own)


def _trial(data: Bytes, table: Table, schema_size: int, level: Level) -> float | None:
    """The length of the start as records, over its length from the mixer. A short text gets no trial."""
    wanted = max(len(data) // _TRIAL_SHARE, _SHORTEST_TRIAL)
    if 3 * wanted > len(data):
        return None
    table_bits = max(table.table_bits - 1, LEAST_TABLE_BITS)
    size, length = length_of_start(table.schema, table.split.source, table_bits, len(data), wanted)
    as_for_all = level._replace(small_below=level.small_below * size // len(data))
    return (length + schema_size * size // len(data)) / mixed_part(data[: max(size, 1)], as_for_all, None).coded.size


def _as_records(data: Bytes, level: Level, meter: Meter | None) -> tuple[Part | None, bool]:
    """The part, unless the mixer would clearly be better, and whether it would clearly be worse."""
    if (table := find_table(data, level)) is None:
        return None, False
    packed_schema, care = mixed_part(table.schema.pack(), shallow(level), meter), _care(level)
    ratio = _trial(data, table, packed_schema.coded.size, level)
    is_wordy = care is _USUAL and 3 * len(table.split.source.heap) > len(data)
    if ratio is not None and ratio > (_WORDY_WIN if is_wordy else care.clear_loss):
        return None, False
    return table_part(data, table, packed_schema, meter), ratio is not None and ratio < care.clear_win


def records_or_mixed(data: Bytes, level: Level, meter: Meter | None) -> Part:
    part, is_clear = _as_records(data, level, meter)
    if part and is_clear and part.coded.size < len(data):
        return part
    # Lines that are this regular follow from the line before, which a cursor that jumps ahead lacks.
    mixed = mixed_part(data, level._replace(mixing=level.mixing._replace(has_cursors=False)), meter)
    return part if part and part.coded.size < mixed.coded.size else mixed
