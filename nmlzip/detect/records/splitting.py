"""Split a text into cells. Surveys of a sample give each column its rule, from the outermost fields inwards."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import watch
from nmlzip.detect.records import state as s
from nmlzip.detect.records.dialect import WINDOW, WINDOWS, Dialect
from nmlzip.detect.records.glance import windows_of
from nmlzip.detect.records.rules import Survey, choose_rules
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import State
from nmlzip.methods.base import Bytes, Numbers
from nmlzip.methods.records import columns as c
from nmlzip.methods.records.method import Source
from nmlzip.methods.records.start import attach_printer, most_heap

_SPLIT: Final = Kernel("nmlzip.detect.records.kernel.splitting", "split_chunk")
_SURVEYS: Final = 3
_BREAKS: Final = b" \t\r\n[](){},;:=<>\"'|"
_JSON_BREAKS: Final = b" \t\r\n[]{},:"


class Rules(NamedTuple):
    keys: Numbers = np.zeros(0, np.int64)
    rules: Numbers = np.zeros((0, s.RULE), np.int64)


class Split(NamedTuple):
    source: Source
    cell_columns: NDArray[np.uint16]
    columns: Numbers  # the splitter's row for each
    strings: NDArray[np.int32]  # for each: its place in the heap and among the links, its column, its number there
    first_cells: NDArray[np.int32]  # where each string first comes


def free_marks(data: Bytes) -> tuple[int, int] | None:
    """Two bytes that the text does not use."""
    text = data.tobytes()
    free = (byte for byte in (*range(1, 9), *range(14, 32), *range(255, 244, -1)) if byte not in text)
    end_mark, link_mark = next(free, None), next(free, None)
    return None if end_mark is None or link_mark is None else (end_mark, link_mark)


def _classes(dialect: Dialect) -> Bytes:
    classes = np.zeros(256, np.uint8)
    first = {pattern.spelling[0] & 3 for pattern in dialect.patterns}
    for flag, members in {
        s.DIGIT: b"0123456789",
        s.LOWER_HEX: b"abcdef",
        s.UPPER_HEX: b"ABCDEF",
        s.LETTER: bytes([*range(65, 91), *range(97, 123), *range(128, 256)]),
        s.BREAK: _JSON_BREAKS if dialect.dialect == s.JSON else _BREAKS,
        s.VARIES: b"0123456789/@",
        s.STARTS_PATTERN: b"0123456789" + b"ADFJMNOSTW" * (c.NAME in first),
        s.ENDS_FIELD: bytes([dialect.line_end, dialect.separator % 256]) + b")" * (dialect.dialect == s.SQL),
    }.items():
        classes[list(members)] |= flag
    return classes


def _capacities(size: int, is_survey: bool) -> tuple[int, int]:
    """The most cells and strings. Text with more is not worth splitting."""
    return (size if is_survey else size * 5 // 8) + 16, size // (2 if is_survey else 8) + 256


def _run(data: Bytes, dialect: Dialect, marks: tuple[int, int], rules: Rules, is_survey: bool) -> State | None:
    size, patterns = len(data), dialect.patterns
    cells, strings = _capacities(size, is_survey)
    index_bits = (strings + strings // 2).bit_length()
    settings = dialect._asdict()
    del settings["patterns"]
    splitter = State(
        s.SPLITTER,
        **settings,
        data=np.concatenate([data, np.zeros(s.PADDING, np.uint8)]),
        size=size,
        is_survey=is_survey,
        classes=_classes(dialect),
        pattern_count=len(patterns),
        pattern_is_time=sum(pattern.is_time << 1 + number for number, pattern in enumerate(patterns)),
        end_mark=marks[0],
        link_mark=marks[1],
        text=1 << 10,
        columns=np.zeros(min(c.MOST_COLUMNS, size + 2) * s.ROW, np.int64),
        column_count=1,
        map_keys=1 << s.MAP_BITS,
        map_rules=1 << s.MAP_BITS,
        map_columns=1 << s.MAP_BITS,
        rules=rules.rules.ravel(),
        rule_keys=rules.keys,
        fields=4 * (s.DEEPEST + 1) * (min(s.MOST_LINKS, size) + 2),
        heap=np.empty(most_heap(size) + s.PADDING - 1, np.uint8),
        links=np.empty(cells + 8, np.uint16),
        strings=np.zeros(4 * strings, np.int32),
        first_cells=np.empty(strings, np.int32),
        index=np.zeros(1 << index_bits, np.int32),
        index_shift=64 - index_bits,
        spellings=strings * s.SPELLING * is_survey,
        uses=strings * is_survey,
        cells=np.empty(cells, np.int64),
        cell_columns=np.empty(cells, np.uint16),
    )
    attach_printer(splitter, tuple(pattern.spelling for pattern in patterns))
    splitter["pattern_decimals"][: len(patterns)] = [pattern.decimals for pattern in patterns]
    splitter["columns"][s.KIND] = s.WHOLE
    split_chunk = _SPLIT.bind(splitter)
    while split_chunk():
        watch.current().check()
    return None if splitter["is_full"] else splitter


def _result(splitter: State) -> Split:
    cells, strings = splitter["cell_count"], splitter["string_count"]
    return Split(
        Source(
            splitter["cells"][:cells],
            splitter["heap"][: splitter["heap_used"]],
            splitter["links"][: splitter["links_used"]],
        ),
        splitter["cell_columns"][:cells],
        splitter["columns"].reshape(-1, s.ROW)[: splitter["column_count"]].copy(),
        splitter["strings"].reshape(-1, 4)[: strings + 1],
        splitter["first_cells"][:strings],
    )


def split(data: Bytes, dialect: Dialect, marks: tuple[int, int], rules: Rules) -> Split | None:
    """None if it makes too many cells or strings. A column that has no rule gets one from its first field."""
    splitter = _run(data, dialect, marks, rules, False)
    return None if splitter is None else _result(splitter)


def survey(data: Bytes, dialect: Dialect, marks: tuple[int, int]) -> Rules:
    """A rule for each column of a sample. A JSON document can be read only from its start."""
    sample, rules = data[: WINDOWS * WINDOW], Rules()
    if len(data) > len(sample) and dialect.dialect != s.JSON:
        sample = np.frombuffer(b"".join(windows_of(data, WINDOWS, WINDOW)), np.uint8)
    for _ in range(_SURVEYS):
        if (splitter := _run(sample, dialect, marks, rules, True)) is None:
            break
        (_, heap, _), _, columns, strings, _ = _result(splitter)
        count = len(strings) - 1
        spellings = splitter["spellings"].reshape(-1, s.SPELLING)[:count]
        keys, chosen = choose_rules(Survey(heap, columns, strings, splitter["uses"][:count], spellings), dialect)
        rules = Rules(np.append(rules.keys, keys), np.vstack([rules.rules, chosen]))
        if not (chosen[:, s.KIND] >= s.TOKENS).any():
            break
    return rules
