"""What a file's headers say about it."""

from collections.abc import Iterator
from typing import NamedTuple

from nmlzip.api.reading import read_frames, walk_frames
from nmlzip.api.transport import Source
from nmlzip.container.blocks import decoding_memory, describe, shares
from nmlzip.container.breakdown import Breakdown
from nmlzip.container.parser import Frame, Mark, Parser
from nmlzip.container.past import past_memory


class Listing(NamedTuple):
    streams: int
    blocks: int
    compressed: int
    uncompressed: int
    models: tuple[
        str, ...
    ]  # each named once, in order of first use; a reference as `given:` and the start of its SHA-256
    memory: int  # the least `memlimit` that decodes it


def inspect(source: Source) -> Listing:
    """Check the framing of the rest of `source` and sum it up, without decoding. Seeks over the bodies if it can."""
    return list_frames(source, Parser(Mark()))


def list_frames(source: Source, parser: Parser, breakdown: Breakdown | None = None) -> Listing:
    """To fill a `breakdown`, it reads the bodies too."""
    streams = blocks = memory = 0
    models: dict[str, None] = {}
    for frame in walk_frames(source, parser) if breakdown is None else _adding_up(source, parser, breakdown):
        header = frame.header
        streams += header.type.opens
        if header.size and not header.is_light:
            blocks += 1
            memory = max(memory, decoding_memory(header, frame.recipe) + past_memory(header))
            models[describe(header, frame.recipe)] = None
            if header.extras.reference is not None:
                models[f"given:{header.extras.reference:08x}"] = None
        elif header.is_light:
            memory = max(memory, decoding_memory(header, frame.recipe))
    return Listing(streams, blocks, parser.mark.position, parser.mark.decoded, tuple(models), memory)


def _adding_up(source: Source, parser: Parser, breakdown: Breakdown) -> Iterator[Frame]:
    for frame, body in read_frames(source, parser):
        breakdown.window = max(breakdown.window, frame.header.extras.window)
        breakdown.add(shares(frame.header, body) if frame.header.size else [], frame.length)
        yield frame
