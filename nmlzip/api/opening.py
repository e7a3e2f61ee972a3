"""`open`, which behaves as `lzma`'s does, and its text mode."""

import io
from contextlib import suppress
from typing import Any, Final, Literal, Unpack, overload

from nmlzip.api.arguments import EncodingOptions
from nmlzip.api.files import File, NMLZipFile, open_files
from nmlzip.api.keywords import shows_encoding_options
from nmlzip.errors import NMLZipError

# Held from here, so that the collector cannot close a file before the wrapper has passed its last text on.
_under_text: Final[set[NMLZipFile]] = set()


class _TextWriter(io.TextIOWrapper):
    """Text mode for writing. Only the caller's own `flush` ends a block."""

    def __init__(self, file: Any, encoding: str, errors: str | None, newline: str | None) -> None:
        self._file: NMLZipFile | None = file
        with file._housekeeping():
            super().__init__(file, encoding, errors, newline)
        _under_text.add(file)
        open_files.add(self)

    def seekable(self) -> bool:
        return self.buffer.seekable()

    def tell(self) -> int:
        self._pass_text_on()
        return self._attached().tell()

    def detach(self) -> Any:
        with self._attached()._housekeeping():
            file = super().detach()
        _under_text.discard(self._attached())
        open_files.discard(self)
        self._file = None
        return file

    def close(self) -> None:
        _under_text.discard(file := self._attached())
        with file._housekeeping():
            super().close()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._attached()._orphaned &= kind is None
        self.close()

    def __del__(self) -> None:
        if (file := self._file) is not None:
            _under_text.discard(file)
            if not file.closed:
                self._pass_text_on()
                file.__del__()

    def _attached(self) -> NMLZipFile:
        if self._file is None:
            raise ValueError("underlying buffer has been detached")
        return self._file

    def _pass_text_on(self) -> None:
        with self._attached()._housekeeping():
            self.flush()

    def _disown(self) -> None:
        """Drop the parent's text, and gather no more, so that the child's first write raises."""
        (file := self._attached())._disown()
        if not file.closed:
            with suppress(NMLZipError):
                self._pass_text_on()
            with file._housekeeping():
                self.reconfigure(write_through=True)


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
@shows_encoding_options
def open(
    filename: File,
    mode: str = "rb",
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    **options: Any,
) -> NMLZipFile | io.TextIOWrapper:
    """Open a `.nml` file: as an `NMLZipFile`, or with "t" in `mode` as text.

    `filename` is a path or a binary file object, and `mode` is "r", "w", "x" or "a". Text takes `encoding`, `errors`
    and `newline`, as the built-in `open` does. Reading takes only the options of `Decompressor`.
    """
    if "t" not in mode:
        if (encoding, errors, newline) != (None, None, None):
            raise ValueError("encoding, errors and newline are only for text mode")
        return NMLZipFile(filename, mode, **options)
    if "b" in mode:
        raise ValueError(f"invalid mode: {mode!r}")
    encoding = io.text_encoding(encoding)
    io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)  # raises before the file is created or emptied
    file: Any = NMLZipFile(filename, mode.replace("t", "", 1), **options)
    return (_TextWriter if file.writable() else io.TextIOWrapper)(file, encoding, errors, newline)
