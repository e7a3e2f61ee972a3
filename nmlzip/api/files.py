"""`open` and `NMLZipFile`, which behave as `lzma`'s do."""

import atexit
import builtins
import gc
import io
import os
import warnings
import weakref
from typing import IO, TYPE_CHECKING, Any, Final, Literal, TypeAlias, Unpack, overload

from nmlzip.api.arguments import Data, DecodingOptions, EncodingOptions, for_decoding, for_encoding
from nmlzip.api.seeking import DecodedStream
from nmlzip.api.transport import Sink, Source
from nmlzip.api.turns import Unpicklable
from nmlzip.api.writing import Writer
from nmlzip.container.encoding import StreamEncoder

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

File: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes] | Source | Sink

_MODES: Final = ("r", "w", "x", "a", "rb", "wb", "xb", "ab")
_READ_BUFFER: Final = 1 << 16


class NMLZipFile(Unpicklable, io.BufferedIOBase):
    """A `.nml` file as a binary file object.

    `filename` is a path, or a file object that is used from its position and left open. `mode` is "r", "w", "x" or
    "a", with or without "b". Writing takes the options of `compress`, and reading those of `Decompressor`.
    """

    _reader: io.BufferedReader | None = None
    _writer: Writer | None = None
    _owned: IO[bytes] | None = None

    def __init__(self, filename: File, mode: str = "r", **options: Unpack[EncodingOptions]) -> None:
        if mode not in _MODES:
            raise ValueError(f"invalid mode: {mode!r}")
        self.mode = "rb" if mode[0] == "r" else "wb"
        if mode[0] == "r":
            if extra := sorted(options.keys() & EncodingOptions.__optional_keys__ - DecodingOptions.__optional_keys__):
                raise ValueError(f"{extra[0]} is only for writing; a file names its own model")
            resources, side = for_decoding(options)
            source = self._attach(filename, "rb", "read")
            self._reader = io.BufferedReader(DecodedStream(source, resources, side), _READ_BUFFER)
        else:
            encoder = StreamEncoder(*for_encoding(options))  # bad options must not cost an existing file
            self._writer = Writer(encoder, self._attach(filename, f"{mode[0]}b", "write"))
            _open_writers.add(self)

    def _attach(self, filename: File, mode: str, method: str) -> Any:
        file: Any = filename
        if isinstance(filename, str | bytes | os.PathLike):
            file = self._owned = builtins.open(filename, mode)  # noqa: SIM115 (`close` closes it)
        elif not hasattr(filename, method) or isinstance(filename, io.TextIOBase):
            raise TypeError(f"filename must be a path, or a binary file object with a {method} method")
        if hasattr(file, "name"):
            self.name = file.name
        return file

    def readable(self) -> bool:
        self._check_open()
        return self._reader is not None

    def writable(self) -> bool:
        self._check_open()
        return self._writer is not None

    def seekable(self) -> bool:
        return self.readable() and self._reading().seekable()

    def read(self, size: int | None = -1) -> bytes:
        return self._reading().read(-1 if size is None or size < 0 else size)

    def read1(self, size: int = -1) -> bytes:
        return self._reading().read1(size)

    def readinto(self, buffer: "WriteableBuffer") -> int:
        return self._reading().readinto(buffer)

    def readline(self, size: int | None = -1) -> bytes:
        return (self._reader or self._reading()).readline(size)

    def peek(self, size: int = 0) -> bytes:
        """Some of the next bytes, at least one unless at the end, without moving on."""
        return self._reading().peek(size)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Move to an uncompressed offset. The blocks on the way are skipped by their headers."""
        return self._reading().seek(offset, whence)

    def tell(self) -> int:
        self._check_open()
        return self._reading().tell() if self._writer is None else self._writer.position

    def write(self, data: Data) -> int:
        if self._writer is None:
            self._check_open()
            raise io.UnsupportedOperation("the file is not open for writing")
        return self._writer.write(data)

    def flush(self) -> None:
        """Flush the finished blocks to the file. The current block goes on, so the bytes do not depend on flushes."""
        self._check_open()
        if self._writer is not None:
            self._writer.flush()

    def close(self) -> None:
        """Finish the stream, and close the file if it was opened by name."""
        try:
            if self._reader is not None:
                self._reader.close()
            if self._writer is not None:
                self._writer.finish()
        finally:
            self._reader = self._writer = None  # a file object that only this one holds now closes itself
            super().close()
            if self._owned is not None:
                self._owned.close()

    def __del__(self) -> None:
        is_forgotten = self._writer is not None and not self.closed
        self.close()
        if is_forgotten:
            warnings.warn(f"unclosed {self!r}", ResourceWarning, stacklevel=2, source=self)

    def _check_open(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")

    def _reading(self) -> io.BufferedReader:
        if self._reader is None:
            self._check_open()
            raise io.UnsupportedOperation("the file is not open for reading")
        return self._reader


_open_writers: Final[weakref.WeakSet[NMLZipFile]] = weakref.WeakSet()


@atexit.register
def _finish_open_writers() -> None:
    """Python collects them too late: by then the modules that code their last block cannot be imported."""
    for file in [file for file in _open_writers if not file.closed]:
        _flush_wrappers(file)
        file.__del__()


def _flush_wrappers(file: io.IOBase) -> None:
    for wrapper in gc.get_referrers(file):
        if isinstance(wrapper, io.TextIOWrapper | io.BufferedWriter):
            _flush_wrappers(wrapper)
            wrapper.flush()


@overload
def open(
    filename: File,
    mode: Literal["r", "w", "x", "a", "rb", "wb", "xb", "ab"] = "rb",
    **options: Unpack[EncodingOptions],
) -> NMLZipFile: ...
@overload
def open(
    filename: File,
    mode: Literal["rt", "wt", "xt", "at"],
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    **options: Unpack[EncodingOptions],
) -> io.TextIOWrapper: ...
@overload
def open(filename: File, mode: str, **options: Any) -> NMLZipFile | io.TextIOWrapper: ...
def open(
    filename: File,
    mode: str = "rb",
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    **options: Any,
) -> NMLZipFile | io.TextIOWrapper:
    """Open a `.nml` file: as an `NMLZipFile`, or with "t" in `mode` as text."""
    if "t" not in mode:
        if (encoding, errors, newline) != (None, None, None):
            raise ValueError("encoding, errors and newline are only for text mode")
        return NMLZipFile(filename, mode, **options)
    if "b" in mode:
        raise ValueError(f"invalid mode: {mode!r}")
    encoding = io.text_encoding(encoding)
    io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)  # raises before the file is created or emptied
    file: Any = NMLZipFile(filename, mode.replace("t", "", 1), **options)
    return io.TextIOWrapper(file, encoding, errors, newline)
