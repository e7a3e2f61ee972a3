"""Take one input from opening to, if asked, removal."""

import os
import stat
from contextlib import closing
from dataclasses import dataclass, field
from io import FileIO
from typing import Any, Final

from nmlzip import api
from nmlzip.api import transport
from nmlzip.api.appending import Appender
from nmlzip.api.arguments import DecodingOptions
from nmlzip.api.listing import list_frames
from nmlzip.api.sharing import writes_at_end
from nmlzip.api.whole import decode_frames
from nmlzip.cli import checks
from nmlzip.cli.ahead import CountedInput
from nmlzip.cli.messages import Refusal, Skip
from nmlzip.cli.operands import Operand
from nmlzip.cli.output import already_exists, is_stream, new_file, open_stream
from nmlzip.cli.rights import Original
from nmlzip.cli.settings import Action, Settings
from nmlzip.cli.sparse import SparseSink
from nmlzip.cli.streams import Sink, descriptor_named
from nmlzip.coding.watch import Watcher
from nmlzip.container.breakdown import Breakdown
from nmlzip.container.parser import Mark, Parser
from nmlzip.errors import LimitError, NMLZipError, TrailingDataError

_FIRST_READ: Final = 1 << 14
_NO_SURPRISES: Final = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


@dataclass
class Outcome:
    operand: Operand
    problem: Exception | None = None
    output: str | None = None
    sizes: api.Sizes | None = None
    listing: api.Listing | None = None
    breakdown: Breakdown | None = None
    lost: "list[api.Lost]" = field(default_factory=list)
    gaps: list[range] = field(default_factory=list)  # zeros between streams that are no padding
    copied: bool = False  # as it is, by -dcf
    changed: bool = False  # the source, while it was read


class Conversion:
    def __init__(self, operand: Operand, settings: Settings, resources: DecodingOptions) -> None:
        self._path, self._walked = operand.path, operand.walked
        self._settings, self._resources = settings, resources
        self._outcome = Outcome(operand, operand.problem)

    def run(self) -> Outcome:
        if self._outcome.problem is None:
            try:
                self._run()
            except Exception as problem:
                self._outcome.problem = problem
        return self._outcome

    def _run(self) -> None:
        path, settings = self._path, self._settings
        output = self._choose_output()
        with self._open() as source:
            status = os.fstat(source.fileno())
            is_named_file = checks.is_named_file(path, status)
            if not settings.compressing and not settings.force:
                checks.check_not_terminal(source.fileno())
            removes = False
            if output is None:
                self._examine(source)
            elif output == "-" or (output == settings.output and is_stream(output)):
                self._write_stream(source, status, output)
            else:
                removes = settings.remove and is_named_file and settings.action is not Action.RECOVER
                self._write_file(source, status, output, removes)
        self._outcome.changed |= is_named_file and checks.has_changed(path, status)
        if removes and not (self._outcome.changed or self._outcome.gaps):
            self._remove()

    def _choose_output(self) -> str | None:
        if not self._settings.writes:
            return None
        if self._settings.output or self._path == "-":
            return self._settings.output or "-"
        return checks.name_beside(self._path, os.stat(self._path), self._settings)

    def _open(self) -> FileIO:
        if self._path == "-":
            return CountedInput()
        # What -r found to be a regular file may have been swapped for a link or a pipe since.
        extra = _NO_SURPRISES if self._walked else 0
        return FileIO(self._path, opener=lambda path, flags: os.open(path, flags | extra))

    def _examine(self, source: FileIO) -> None:
        outcome = self._outcome
        if self._settings.action is Action.LIST:
            outcome.breakdown = Breakdown() if self._settings.verbose else None
            outcome.listing = list_frames(source, Parser(Mark(), outcome.gaps), outcome.breakdown)
        else:
            self._code(source, None)

    def _write_stream(self, source: FileIO, status: os.stat_result, output: str) -> None:
        force = self._settings.force
        if not force and output != "-" and descriptor_named(output) is None and stat.S_ISBLK(os.stat(output).st_mode):
            raise already_exists(output)
        with closing(open_stream(output)) as sink:
            target = os.fstat(sink.descriptor)
            if self._walked and os.path.samestat(status, target):
                return  # -r has come upon its own output
            checks.check_distinct(status, target)
            checks.check_not_reference(target, self._settings)
            if self._settings.compressing and not force:
                checks.check_not_terminal(sink.descriptor)
            self._outcome.output = sink.name
            try:
                if self._settings.compressing and writes_at_end(sink.descriptor):
                    self._append(source, sink)
                elif self._settings.action is Action.DECOMPRESS and force and self._settings.output == "-":
                    self._decode_or_copy(source, sink)
                else:
                    self._code(source, sink)
            except TrailingDataError as problem:
                raise Refusal(f"{problem}; all the valid data before it was written") from None

    def _append(self, source: FileIO, sink: Sink) -> None:
        """For `>>`."""
        try:
            appender = Appender(sink, must_be_nml=False)
        except NMLZipError as problem:
            raise Refusal(f"{sink.name}: {problem}; write to another file") from None
        try:
            self._code(source, appender)
        finally:
            appender.release()

    def _decode_or_copy(self, source: FileIO, sink: Sink) -> None:
        from nmlzip.cli.foreign import Peeked, is_foreign

        peeked = Peeked(source)
        self._outcome.copied = not self._path.endswith(self._settings.suffixes) and is_foreign(peeked.start)
        if not self._outcome.copied:
            self._code(peeked, sink)
            return
        for piece in transport.read_pieces(peeked):
            (self._resources["progress"] or Watcher()).advance(sink.write(piece))

    def _write_file(self, source: FileIO, status: os.stat_result, output: str, removes: bool) -> None:
        force = self._settings.force
        if removes and self._settings.is_reference(status):
            raise Skip("is the reference, skipped with --rm")
        if self._settings.reference and not self._settings.may_update_reference and os.path.exists(output):
            checks.check_not_reference(os.stat(output), self._settings)
        if removes and not force:
            checks.check_removable(self._path, status)
            checks.check_no_writer(source.fileno(), status)
        checks.check_free(output, status, force)
        like = Original(status, source.fileno()) if checks.is_named_file(self._path, status) else None
        with new_file(output, replace=force, like=like, durable=removes) as sink:
            self._outcome.output = sink.name
            self._code(source, sink if self._settings.compressing else SparseSink(sink))
            if removes and self._settings.compressing:
                self._verify(source, status, sink)

    def _code(self, source: transport.Source, sink: transport.Sink | None) -> None:
        outcome = self._outcome
        if sink and self._settings.compressing:
            outcome.sizes = api.compress_stream(source, sink, **{**self._settings.coding, **self._resources})
        elif sink and self._settings.action is Action.RECOVER:
            outcome.lost = api.recover(source, sink, **self._resources)
        else:
            parser = Parser(Mark(), outcome.gaps)
            if outcome.operand.status:  # a regular file: spare the parser reading its header bit by bit
                parser.feed(transport.read_some(source, _FIRST_READ))
            outcome.sizes = decode_frames(source, sink, parser, self._resources)

    def _verify(self, source: FileIO, status: os.stat_result, written: Sink) -> None:
        """Decode what was written, and compare it with a second reading of the source."""
        source.seek(0)
        try:
            with FileIO(written.descriptor, closefd=False) as archive:
                archive.seek(0)
                comparer = _Comparer(source, self._resources["progress"] or Watcher())
                api.decompress_stream(archive, comparer, **self._resources | DecodingOptions(progress=None))
            if source.read(1):
                raise NMLZipError("it is too short")
        except LimitError:
            raise  # says nothing about the output, and more memory may be found
        except NMLZipError as problem:
            self._outcome.changed = checks.has_changed(self._path, status)
            if not self._outcome.changed:
                raise Refusal(
                    f"the output failed verification ({problem}); it was dropped and the source kept"
                ) from None

    def _remove(self) -> None:
        try:
            os.unlink(self._path)
        except OSError as problem:
            raise Refusal(f"cannot be removed ({problem.strerror}); {self._outcome.output} is complete") from None


class _Comparer:
    """A sink that takes only the bytes of a regular file, in order."""

    _STEP: Final = 1 << 20

    def __init__(self, original: FileIO, progress: Watcher) -> None:
        self._original, self._progress = original, progress

    def write(self, data: Any) -> int:
        expected = self._original.read(min(len(data), self._STEP))
        if not expected or bytes(data[: len(expected)]) != expected:
            raise NMLZipError("it decodes to other bytes")
        self._progress.advance(len(expected))
        return len(expected)
