"""Compress or decompress all of a buffer, or all of a file object, in one call."""

import io
from collections.abc import Iterable
from contextlib import closing
from typing import NamedTuple, Unpack

from nmlzip.api.arguments import Data, DecodingOptions, EncodingOptions, byte_view, count, for_decoding, for_encoding
from nmlzip.api.keywords import shows_decoding_options, shows_encoding_options
from nmlzip.api.reading import read_blocks
from nmlzip.api.transport import Sink, Source, read_pieces, write_all
from nmlzip.api.writing import write_pieces
from nmlzip.container.decoding import StreamDecoder
from nmlzip.container.encoding import StreamEncoder
from nmlzip.container.parser import Mark, Parser


class Sizes(NamedTuple):
    uncompressed: int
    compressed: int


@shows_encoding_options
def compress(data: Data, **options: Unpack[EncodingOptions]) -> bytes:
    """Compress a bytes-like object or an array into one `.nml` stream."""
    output = io.BytesIO()
    with byte_view(data) as view:
        _encode([view], output, StreamEncoder(*for_encoding(options, data)))
    return output.getvalue()


@shows_decoding_options
def decompress(data: Data, *, max_output: int | None = None, **options: Unpack[DecodingOptions]) -> bytes:
    """Decompress every stream in `data`. Raises `NMLZipError` if it is damaged, or gives over `max_output` bytes."""
    output = io.BytesIO()
    source = io.BytesIO(data if isinstance(data, bytes) else byte_view(data))
    decompress_stream(source, output, max_output=max_output, **options)
    return output.getvalue()


@shows_encoding_options
def compress_stream(source: Source, sink: Sink, **options: Unpack[EncodingOptions]) -> Sizes:
    """Compress the rest of `source` to `sink`, in memory that does not grow. Neither is flushed or closed."""
    return _encode(read_pieces(source), sink, StreamEncoder(*for_encoding(options)))


@shows_decoding_options
def decompress_stream(
    source: Source, sink: Sink | None, *, max_output: int | None = None, **options: Unpack[DecodingOptions]
) -> Sizes:
    """Decompress the rest of `source` to `sink`, or with None only check it. No unchecked byte is written."""
    limit = None if max_output is None else count("max_output", max_output)
    return decode_frames(source, sink, Parser(Mark()), options, limit)


def decode_frames(
    source: Source, sink: Sink | None, parser: Parser, options: DecodingOptions, limit: int | None = None
) -> Sizes:
    decoder = StreamDecoder(parser, *for_decoding(options), max_output=limit)
    with closing(read_blocks(source, parser, decoder)) as blocks:
        for block in blocks:
            if sink is not None:
                write_all(sink, block)
            del block  # or it would stay in memory beside the next
    return Sizes(parser.mark.decoded, parser.mark.position)


def _encode(pieces: Iterable[bytes | memoryview], sink: Sink, encoder: StreamEncoder) -> Sizes:
    read = written = 0
    try:
        for piece in pieces:
            read += len(piece)
            written += write_pieces(sink, encoder.feed(piece))
        return Sizes(read, written + write_pieces(sink, encoder.finish()))
    finally:
        encoder.stop()
