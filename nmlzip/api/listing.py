"""What a file's headers say about it."""

from typing import NamedTuple

from nmlzip.api.reading import walk_frames
from nmlzip.api.transport import Source
from nmlzip.container.blocks import decoding_memory, describe
from nmlzip.container.parser import Mark, Parser


class Listing(NamedTuple):
    streams: int
    blocks: int
    compressed: int
    uncompressed: int
    models: tuple[str, ...]  # each named once, in order of first use
    memory: int  # the least `memlimit` that decodes it


def inspect(source: Source) -> Listing:
    """Check the framing of the rest of `source` and sum it up, without decoding. Seeks over the bodies if it can."""
    return list_frames(source, Parser(Mark()))


def list_frames(source: Source, parser: Parser) -> Listing:
    streams = blocks = memory = 0
    models: dict[str, None] = {}
    for frame in walk_frames(source, parser):
        streams += frame.header.type.opens
        if frame.header.size:
            blocks += 1
            memory = max(memory, decoding_memory(frame.header, frame.recipe))
            models[describe(frame.header, frame.recipe)] = None
    return Listing(streams, blocks, parser.mark.position, parser.mark.decoded, tuple(models), memory)
