"""The coding of deflate streams. A span may begin or end in the middle of its stream."""

from collections.abc import Callable
from typing import Final, NamedTuple

import numpy as np

from nmlzip.errors import DamagedError
from nmlzip.methods.base import Bytes
from nmlzip.methods.packed.deflate import state as s
from nmlzip.methods.packed.deflate.checks import NO_CHECK, ZIP64_DESCRIPTOR, ZIP_HEADER, header_sums, mask_checks
from nmlzip.methods.packed.deflate.running import Parsed, padded, read_streams, write_notes, write_streams
from nmlzip.methods.packed.spans import Coding, Layer, Numbers, Opened, Output, Ranges, lengths_of, resized

CHECK, HISTORY, UNWRITTEN, MATCHER = range(4)  # the parameters; the rest are those of a `Matcher`
MOST_UNWRITTEN: Final = (1 << 13) - 1  # bits; a dynamic header has fewer than 4600


class Opening(NamedTuple):
    """What it takes to read a stream from its middle.

    `prefix` is put before the data. Its last `bits` are the header of the open block, and then the bits of the stream
    that lie before the data but have not been read. So the span looks like a whole stream with a preset dictionary.
    """

    prefix: bytes = b""
    bits: int = 0
    history: bytes = b""


class Guide(NamedTuple):
    """`choose` gives a row of matcher settings for each stream, once they are parsed, to replace those of the layer."""

    sizes: dict[int, int]  # of the contents, by where their span starts
    opening: Opening = Opening()  # for a span that starts the data, if its parameters call for one
    choose: Callable[[Parsed, Layer], Numbers] | None = None


def _coder_jobs(ranges: Ranges, parameters: Numbers) -> Numbers:
    jobs = np.zeros((len(ranges), s.CODER_COLUMNS), np.int64)
    jobs[:, s.FLOOR], jobs[:, s.STOP] = ranges.T
    jobs[:, s.START] = ranges[:, 0] + parameters[:, HISTORY]
    jobs[:, s.LEAD_BITS], jobs[:, s.MATCHER :] = -parameters[:, UNWRITTEN] % 8, parameters[:, MATCHER:]
    return jobs


def _parse(data: Bytes, layer: Layer, ranges: Ranges) -> Parsed:
    """Inflate each span to its range, and leave the gaps between them unfilled."""
    opening, spans, parameters = layer.guide.opening, layer.ranges, layer.parameters
    source = padded(np.frombuffer(opening.prefix, np.uint8), data)
    plain = np.zeros(len(data) + ranges[-1, 1] - spans[-1, 1] + s.OVERRUN, np.uint8)
    if parameters[0, HISTORY]:
        plain[: len(opening.history)] = np.frombuffer(opening.history, np.uint8)
    reading = np.zeros((len(spans), s.READER_COLUMNS), np.int64)
    reading[:, s.FIRST_BIT] = 8 * (spans[:, 0] + len(opening.prefix)) - parameters[:, UNWRITTEN]
    reading[:, s.INPUT_STOP], reading[:, s.HISTORY] = spans[:, 1] + len(opening.prefix), parameters[:, HISTORY]
    reading[:, s.PLACE], reading[:, s.OUTPUT_STOP] = ranges.T
    if (reading[:, s.FIRST_BIT] < 0).any() or (reading[:, s.HISTORY] > lengths_of(ranges)).any():
        raise ValueError("a deflate stream starts before its opening")
    reader = read_streams(source, reading, plain, int(lengths_of(spans).sum()))
    jobs, stop_bits = _coder_jobs(ranges, parameters), reading[:, s.STOP_BIT]
    jobs[:, s.WORD], jobs[:, s.LAST_WORD] = reading[:, s.FIRST_WORD], [*reading[1:, s.FIRST_WORD], reader["used"]]
    jobs[:, s.PADDING] = (source[stop_bits >> 3] >> (stop_bits & 7)) * (stop_bits & 7 > 0)
    if (reading[:, s.SIZE] != lengths_of(ranges)).any() or (jobs[:, s.WORD] == jobs[:, s.LAST_WORD]).any():
        raise ValueError("a deflate stream is not of the stated size")
    return Parsed(plain, reader["script"], jobs)


class Deflate(Coding):
    """The contents are the history, if any, and then the inflated bytes."""

    usual = (NO_CHECK, 0, 0, *s.Matcher())
    largest = (ZIP64_DESCRIPTOR, s.WINDOW, MOST_UNWRITTEN, *s.LARGEST_MATCHER)

    def split(self, data: Bytes, layer: Layer) -> Opened:
        spans, parameters = layer.ranges, layer.parameters.copy()
        ranges = resized(spans, np.array([layer.guide.sizes[start] for start in spans[:, 0].tolist()], np.int64))
        parsed = _parse(data, layer, ranges)
        if layer.guide.choose:
            parsed.jobs[:, s.MATCHER :] = parameters[:, MATCHER:] = layer.guide.choose(parsed, layer)
        notes, _ = write_notes(parsed)
        plain = parsed.plain[: -s.OVERRUN]
        gaps = zip(
            [0, *ranges[:, 1].tolist()], [0, *spans[:, 1].tolist()], [*spans[:, 0].tolist(), len(data)], strict=True
        )
        for place, start, stop in gaps:
            plain[place : place + stop - start] = data[start:stop]
        mask_checks(plain, ranges, parameters[:, CHECK].tolist(), plain, ranges, spans)
        return Opened(plain, ranges, parameters, notes)

    def join(self, opened: Opened, size: int) -> Bytes:
        plain, ranges, parameters, notes = opened
        dropped = -(-parameters[:, UNWRITTEN] // 8)
        if (parameters[:, HISTORY] > lengths_of(ranges)).any() or dropped[1:].any():
            raise DamagedError("a deflate stream has an impossible opening")
        packed, stops = write_streams(plain, _coder_jobs(ranges, parameters), memoryview(notes), size + int(dropped[0]))
        whole, bounds = len(stops), [int(dropped[0]), *stops.tolist(), len(packed)]
        if bounds[0] > bounds[1] and whole:
            raise DamagedError("a deflate stream ends before it begins")
        data, spans = Output(size).replace(
            plain, ranges[: whole + 1], lambda at, *_: [packed.data[bounds[at] : bounds[at + 1]]], whole < len(ranges)
        )
        checks = parameters[:, CHECK].tolist()
        mask_checks(data, spans, checks, plain, ranges, spans[:whole])
        if whole < len(ranges) and checks[whole] == ZIP_HEADER:  # its sums stay unknown
            gap_start = int(spans[whole - 1, 1]) if whole else 0
            gap = int(ranges[whole, 0] - (ranges[whole - 1, 1] if whole else 0))
            return data[: header_sums(data, gap_start, gap_start + gap)]
        return data
