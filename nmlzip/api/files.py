"""`NMLZipFile`, which behaves as `lzma.LZMAFile` does, and what becomes of open files at a fork and at exit."""

import atexit
import builtins
import gc
import io
import os
import warnings
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, TYPE_CHECKING, Any, Final, TypeAlias, Unpack

from nmlzip.api.appending import Appender
from nmlzip.api.arguments import Data, DecodingOptions, EncodingOptions, for_decoding, for_encoding
from nmlzip.api.keywords import shows_encoding_options
from nmlzip.api.seeking import DecodedStream
from nmlzip.api.transport import Sink, Source
from nmlzip.api.turns import Unpicklable, inherited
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

    mode = "rb"
    _reader: io.BufferedReader | None = None
    _writer: Writer | None = None
    _appender: Appender | None = None
    _owned: IO[bytes] | None = None
    _is_keeping_house = False
    _is_inherited = False
    _orphaned = False  # data that was written before a fork, or refused after it, which this copy cannot save

    @shows_encoding_options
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
            sink = self._attach(filename, f"{mode[0]}b", "write")
            if mode[0] == "a":
                sink = self._appender = self._appending_to(sink)
            self._writer = Writer(encoder, sink)
        open_files.add(self)

    def _attach(self, filename: File, mode: str, method: str) -> Any:
        file: Any = filename
        if isinstance(filename, str | bytes | os.PathLike):
            # A forked child would write its copy of a buffer a second time.
            buffering = -1 if mode == "rb" else 0
            file = self._owned = builtins.open(filename, mode, buffering)  # noqa: SIM115 (`close` closes it)
        elif not hasattr(filename, method) or isinstance(filename, io.TextIOBase):
            raise TypeError(f"filename must be a path, or a binary file object with a {method} method")
        if hasattr(file, "name"):
            self.name = file.name
        return file

    def _appending_to(self, sink: Any) -> Appender:
        try:
            return Appender(sink, must_be_nml=sink is self._owned)
        except BaseException:
            self.close()
            raise

    def readable(self) -> bool:
        self._check_open()
        return self.mode == "rb"

    def writable(self) -> bool:
        return not self.readable()

    def seekable(self) -> bool:
        # A text wrapper writes a byte-order mark only if its file can seek, and is at 0.
        return self._reading().seekable() if self.readable() else self._is_wrappers_call()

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
        if self._writer is None:
            return self._reading().tell()
        if self._appender is not None and self._appender.follows_data and self._is_wrappers_call():
            return 1  # anything but the start
        return self._writer.position

    def write(self, data: Data) -> int:
        if self._writer is None:
            self._orphaned = self._is_inherited
            self._check_usable()
            raise io.UnsupportedOperation("the file is not open for writing")
        return self._writer.write(data)

    def flush(self) -> None:
        """Code all that was written, so that it can be read from the file. The stream goes on."""
        if self.writable() and not self._is_wrappers_call():
            self._check_usable()
            if self._writer is not None:
                self._writer.flush()

    def close(self) -> None:
        """Finish the stream, and close the file if it was opened by name."""
        with ExitStack() as afterwards:
            afterwards.callback(self._let_go)
            if self._appender is not None:
                afterwards.callback(self._appender.release)
            if self._reader is not None:
                self._reader.close()
            if self._writer is not None:
                self._writer.finish()
            if self._orphaned and self.mode == "wb":
                raise inherited()

    def _let_go(self) -> None:
        self._reader = self._writer = self._appender = None  # a file object that only this one holds now closes itself
        self._orphaned = False
        with self._housekeeping():
            super().close()
        if self._owned is not None:
            self._owned.close()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._orphaned &= kind is None  # a child that leaves by `sys.exit` does not mean to finish the file
        self.close()

    def __del__(self) -> None:
        is_forgotten = self._writer is not None and not self.closed
        self._orphaned = False
        self.close()
        if is_forgotten:
            warnings.warn(f"unclosed {self!r}", ResourceWarning, stacklevel=2, source=self)

    @contextmanager
    def _housekeeping(self) -> Iterator[None]:
        """While a wrapper sets itself up or closes. Its calls are not the user's, and must not change the bytes."""
        before, self._is_keeping_house = self._is_keeping_house, True
        try:
            yield
        finally:
            self._is_keeping_house = before

    def _is_wrappers_call(self) -> bool:
        return self._is_keeping_house

    def _disown(self) -> None:
        """In a forked child. Another thread may have held any lock, so this takes none."""
        if self._reader is not None:
            io.RawIOBase.close(self._reader.raw)  # type: ignore[arg-type]
        if self._writer is not None:
            self._orphaned = self._writer.holds_data
        if self._appender is not None:
            self._appender.drop()
        if self._owned is not None:
            getattr(self._owned, "raw", self._owned).close()
        _parents_objects.append((self._reader, self._writer))
        self._reader = self._writer = self._appender = self._owned = None
        self._is_inherited = True

    def _check_open(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")

    def _check_usable(self) -> None:
        self._check_open()
        if self._is_inherited:
            raise inherited()

    def _reading(self) -> io.BufferedReader:
        if self._reader is None:
            self._check_usable()
            raise io.UnsupportedOperation("the file is not open for reading")
        return self._reader


open_files: Final[weakref.WeakSet[Any]] = weakref.WeakSet()  # with their text wrappers; each has `_disown`
_parents_objects: Final[list[object]] = []  # kept, since dropping them might close the caller's file objects


def _disown_open_files() -> None:
    for file in list(open_files):
        file._disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_open_files)


@atexit.register
def _finish_open_writers() -> None:
    """Python collects them too late: by then the modules that code their last block cannot be imported."""
    for file in [file for file in open_files if isinstance(file, NMLZipFile) and file._writer is not None]:
        with file._housekeeping():
            _flush_wrappers(file)
        file.__del__()


def _flush_wrappers(file: io.IOBase) -> None:
    for wrapper in gc.get_referrers(file):
        if isinstance(wrapper, io.TextIOWrapper | io.BufferedWriter):
            _flush_wrappers(wrapper)
            wrapper.flush()
