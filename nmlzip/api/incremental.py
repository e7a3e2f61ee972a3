"""Compress and decompress data that comes in pieces, as `lzma`'s classes of the same names do."""

import operator
import sys
from typing import Unpack

from nmlzip.api.arguments import Data, DecodingOptions, EncodingOptions, byte_view, for_decoding, for_encoding
from nmlzip.api.keywords import shows_decoding_options, shows_encoding_options
from nmlzip.api.turns import Turns, Unpicklable
from nmlzip.container.decoding import StreamDecoder
from nmlzip.container.encoding import StreamEncoder
from nmlzip.container.parser import Mark, Parser


class Compressor(Unpicklable):
    """Writes one stream. Takes the options of `compress`, and gives the same bytes however the input is split."""

    @shows_encoding_options
    def __init__(self, **options: Unpack[EncodingOptions]) -> None:
        self._encoder = StreamEncoder(*for_encoding(options))
        self._turns = Turns(self._encoder.stop)
        self._flushed = False

    def compress(self, data: Data) -> bytes:
        """Take more input, and return the frames that are complete. Most calls return nothing."""
        with self._turns.own_lock(), byte_view(data) as view:
            self._check_open()
            return self._turns.run(b"".join, self._encoder.feed(view))

    def flush(self) -> bytes:
        """End the stream, and return the rest of it."""
        with self._turns.own_lock():
            self._check_open()
            rest = self._turns.run(b"".join, self._encoder.finish())
            self._flushed = True
            return rest

    def _check_open(self) -> None:
        if self._flushed:
            raise ValueError("the compressor has been flushed")


class Decompressor(Unpicklable):
    """Reads one stream. Takes the options of `decompress`, except `max_output`."""

    @shows_decoding_options
    def __init__(self, **options: Unpack[DecodingOptions]) -> None:
        self._parser = Parser(Mark())
        self._decoder = StreamDecoder(self._parser, *for_decoding(options), one_stream=True)
        self._turns = Turns(self._decoder.stop)
        self._block = memoryview(b"")  # what is left of it
        self._eof, self._needs_input, self._unused_data = False, True, b""

    @property
    def eof(self) -> bool:
        """Whether the whole stream has been checked and returned."""
        return self._eof

    @property
    def needs_input(self) -> bool:
        """False while `decompress(b"")` has more to give."""
        return self._needs_input

    @property
    def unused_data(self) -> bytes:
        """What followed the stream, once `eof` is true."""
        return self._unused_data

    def decompress(self, data: Data, max_length: int = -1) -> bytes:
        """Take more input, and return the checked bytes that it completes: at most `max_length`, unless negative."""
        room = operator.index(max_length)
        with self._turns.own_lock(), byte_view(data) as view:
            if self._eof:
                raise EOFError("the end of the stream has already been reached")
            return self._turns.run(self._decompress, view, sys.maxsize if room < 0 else room)

    def _decompress(self, data: memoryview, room: int) -> bytes:
        decoder, pieces = self._decoder, []
        self._parser.feed(data)
        while True:
            if not self._block:
                self._block = memoryview(b"")  # an empty slice would keep its block in memory
                decoder.advance()
            if not room or not (self._block or decoder.pending):
                break
            block = self._block or decoder.take()
            pieces.append(block[:room])
            self._block, room = block[room:], room - len(pieces[-1])
        is_drained = not (self._block or decoder.pending)
        self._needs_input = is_drained and not decoder.ended
        if is_drained and decoder.ended:
            decoder.stop()
            self._eof, self._unused_data = True, self._parser.unused
        return b"".join(pieces)
