"""Follow the marked deflate streams to their ends, within limits, and keep none of their output."""

import zlib
from typing import Final, NamedTuple

import numpy as np

from nmlzip.detect.packed.marks import CHECK, COLUMNS, DOUBTFUL_STREAM, KIND, START, STOP, STREAM
from nmlzip.kernels.state import State
from nmlzip.methods.base import Bytes
from nmlzip.methods.packed.deflate import state as s
from nmlzip.methods.packed.deflate.checks import NO_CHECK
from nmlzip.methods.packed.deflate.coding import Opening
from nmlzip.methods.packed.deflate.running import padded, read_streams
from nmlzip.methods.packed.spans import LARGEST, Numbers

SIZE, OUTCOME = COLUMNS - 2, COLUMNS - 1  # the columns that a survey adds to the mark of a stream
_FREE_WORDS: Final = 1 << 16
_HEADER_BYTES: Final = 512
_SHORTEST_STREAM: Final = 24


class Limits(NamedTuple):
    """Whatever lies past a limit is left packed."""

    room: int = LARGEST  # the most bytes of `plain`, at any layer
    ratio: int = 256  # streams may inflate to so many times the input passed so far, and
    grace: int = 8 << 20  # to so many bytes more
    depth: int = 4  # of containers within containers


DEFAULTS: Final = Limits()


class Found(NamedTuple):
    """The deflate streams of a block, from a survey that need not be repeated."""

    marks: Numbers
    opening: Opening | None = None  # of the first, if it goes on from the block before


class Survey(NamedTuple):
    marks: Numbers  # of the streams, with their true stops; also those that were refused, or cut off at once
    credit: int  # what is left of the grace, not counting what the data has earned
    after: Opening | None = None  # how to go on with the last stream, if it was cut off


def _starts_well(data: Bytes, start: int) -> bool:
    try:
        zlib.decompressobj(-15).decompress(data.data[start : start + _HEADER_BYTES], 1)
    except zlib.error:
        return False
    return True


def stream_marks(data: Bytes, marks: Numbers) -> Numbers:
    """Doubtful ones alone are not worth compiling the inflater for, unless one has a valid first header."""
    marks = marks[marks[:, KIND] <= DOUBTFUL_STREAM]
    doubts = marks[: 64 + len(data) // 4096, START].tolist()
    return marks if (marks[:, KIND] == STREAM).any() or any(_starts_well(data, at) for at in doubts) else marks[:0]


def _bits(source: Bytes, start: int, stop: int) -> int:
    return int.from_bytes(source[start // 8 : -(-stop // 8)].tobytes(), "little") >> start % 8 & (1 << stop - start) - 1


def _opening_after(reader: State) -> Opening:
    """For data that starts at the first whole byte after the place where the reader stopped."""
    source, bit, at = reader["source"], reader["bit"], reader["at"]
    header, count = 0, 0
    if reader["is_in_block"] and reader["kind"] == s.STORED:
        left = reader["stored_left"]
        header, count = reader["is_final"] | left << 8 | (left ^ 0xFFFF) << 24, 40
    elif reader["is_in_block"]:
        start, stop = reader["header_start"], reader["header_stop"]
        header, count = _bits(source, start, stop), stop - start
    value, count = header | _bits(source, bit, bit + -bit % 8) << count, count + -bit % 8
    history = reader["output"][max(at - s.WINDOW, 0) : at].tobytes()
    return Opening((value << -count % 8).to_bytes(-(-count // 8), "little"), count, history)


def survey(data: Bytes, marks: Numbers, limits: Limits, rooms: Numbers | int, opening: Opening | None = None) -> Survey:
    """`rooms` is how long the contents of each stream may be, if no stream before it adds to the data.

    With an opening, the first mark is that of the stream which goes on at the start of the data.
    """
    if not len(marks):
        return Survey(marks, limits.grace)
    prefix, bits, history = opening or Opening()
    jobs, output = np.zeros((len(marks), s.READER_COLUMNS), np.int64), np.empty(s.SCRATCH + s.OVERRUN, np.uint8)
    jobs[:, s.FIRST_BIT], jobs[:, s.INPUT_STOP] = 8 * (marks[:, START] + len(prefix)), marks[:, STOP] + len(prefix)
    jobs[0, s.FIRST_BIT] -= bits
    jobs[0, s.HISTORY], output[: len(history)] = len(history), np.frombuffer(history, np.uint8)
    jobs[:, s.OUTPUT_STOP], source = rooms, padded(np.frombuffer(prefix, np.uint8), data)
    policy = {"ratio": limits.ratio, "credit": limits.grace, "word_credit": _FREE_WORDS}
    reader = read_streams(source, jobs, output, is_survey=True, **policy)
    marks = marks.copy()
    marks[:, STOP] = np.maximum((jobs[:, s.STOP_BIT] + 7 >> 3) - len(prefix), marks[:, START])
    marks[:, SIZE], marks[:, OUTCOME] = jobs[:, s.SIZE], jobs[:, s.OUTCOME]
    marks[marks[:, OUTCOME] != s.ENDED, CHECK] = NO_CHECK
    marks = marks[~np.isin(marks[:, OUTCOME], (s.READING, s.SKIPPED))]
    is_cut_off = len(marks) and marks[-1, OUTCOME] in (s.FULL, s.STARVED)
    return Survey(marks, reader["credit"], _opening_after(reader) if is_cut_off else None)


def growths(marks: Numbers) -> Numbers:
    """How much each surveyed stream adds to the data."""
    return np.maximum(marks[:, SIZE] - (marks[:, STOP] - marks[:, START]), 0) * (marks[:, OUTCOME] != s.REFUSED)


def worth_opening(marks: Numbers) -> Numbers:
    return marks[(marks[:, OUTCOME] != s.REFUSED) & (marks[:, STOP] - marks[:, START] >= _SHORTEST_STREAM)]
