"""Pull frames, or decoded blocks, from a file object."""

from collections.abc import Generator, Iterator
from typing import Final

from nmlzip.api.transport import Source, has_input, read_some, skip
from nmlzip.container.decoding import StreamDecoder
from nmlzip.container.parser import Frame, Parser, cut_short

_POLL_SECONDS: Final = 0.01


def walk_frames(source: Source, parser: Parser) -> Iterator[Frame]:
    """Each frame's header. Its body is skipped when the next is asked for."""
    while True:
        if (frame := parser.frame()) is not None:
            yield frame
            if not skip(source, parser.skip(frame)):
                raise cut_short()
        elif data := read_some(source, parser.wanted):
            parser.feed(data)
        else:
            parser.finish()
            return


def read_frames(source: Source, parser: Parser) -> Iterator[tuple[Frame, bytes]]:
    """Each frame with its body."""
    while True:
        if (frame := parser.frame()) is not None and (body := parser.body(frame)) is not None:
            yield frame, body
        elif data := read_some(source, parser.wanted):
            parser.feed(data)
        else:
            parser.finish()
            return


def read_blocks(source: Source, parser: Parser, decoder: StreamDecoder) -> Generator[memoryview, None, None]:
    """Each block, checked. One that is decoded does not wait for later input."""
    try:
        while True:
            if not decoder.advance():
                if not decoder.pending:
                    return
                yield decoder.take()
            elif decoder.pending and decoder.ready:
                yield decoder.take()
            elif not decoder.pending or has_input(source, _POLL_SECONDS):
                if data := read_some(source, parser.wanted):
                    parser.feed(data)
                else:
                    decoder.end_input()
    finally:
        decoder.stop()
