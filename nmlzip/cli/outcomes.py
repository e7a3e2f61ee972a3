"""Tell the user how each input went: messages on stderr, and the table of -l on stdout."""

import math
import os
from contextlib import closing
from typing import Final

from nmlzip import api
from nmlzip.api import Listing
from nmlzip.cli import messages
from nmlzip.cli.conversion import Outcome
from nmlzip.cli.messages import OK, WARNING, Skip
from nmlzip.cli.output import STDOUT_NAME, open_stream
from nmlzip.cli.settings import Action, Settings
from nmlzip.cli.streams import write_text
from nmlzip.container.breakdown import Breakdown
from nmlzip.container.parser import describe_gap
from nmlzip.errors import DamagedError, LimitError, OutOfMemoryError, TrailingDataError, WrongReferenceError
from nmlzip.rendering.escaping import printable

_ROW: Final = "{:>7} {:>13} {:>13} {:>7} {:>9}  {:<12} {}\n"
_SHARE: Final = "{:>21} {:>13} {:>7}            {}\n"
_HEADING: Final = _ROW.format("streams", "compressed", "uncompressed", "ratio", "memory", "model", "name")
_MODELS_SHOWN: Final = 3


class Teller:
    def __init__(self, settings: Settings) -> None:
        self.status = OK
        self._settings = settings
        self._listings: list[Listing] = []

    def tell(self, outcome: Outcome) -> None:
        """Raises a failure of stdout or of the cluster, which ends the run."""
        name = outcome.operand.name
        if outcome.problem:
            self._tell_problem(name, outcome.problem)
            return
        if listing := outcome.listing:
            _print(("" if self._listings else _HEADING) + _row(listing, name))
            self._listings.append(listing)
        if outcome.breakdown:
            _print(_breakdown_rows(outcome.breakdown))
        if (sizes := outcome.sizes) and self._settings.verbose:
            before, after = sizes if self._settings.compressing else reversed(sizes)
            result = f"written to {outcome.output}" if outcome.output else "ok"
            ratio = _ratio(sizes.compressed, sizes.uncompressed)
            messages.note(name, f"{before:,} -> {after:,} bytes, ratio {ratio}, {result}")
        if outcome.copied and self._settings.verbose:
            messages.note(name, "is not .nml data, copied as it is")
        for lost in outcome.lost:
            if isinstance(lost, api.Unchecked):
                self._error(name, f"{lost} are unchecked; they were decoded from a block that is cut short")
            else:
                self._error(name, f"lost {lost}" + ("" if lost.size is None else "; filled with zeros"))
        for zeros in outcome.gaps:
            self._warn(name, f"{describe_gap(zeros)}; the other streams were read, and this file is kept")
        if outcome.changed:
            self._warn(name, "changed while it was read, and is kept; the result covers only the bytes that were read")

    def finish(self) -> None:
        if len(self._listings) > 1:
            *counts, models, memory = zip(*self._listings, strict=True)
            names = tuple(dict.fromkeys(name for each in models for name in each))
            _print(_row(Listing._make([*map(sum, counts), names, max(memory)]), "(total)"))

    def _tell_problem(self, name: str, problem: Exception) -> None:
        if isinstance(problem, OSError):
            # The system raises only subclasses of ConnectionError; the class itself comes from the cluster.
            if type(problem) in (BrokenPipeError, ConnectionError) or problem.filename == STDOUT_NAME:
                raise problem
            name = problem.filename if isinstance(problem.filename, str) else name
        tell = self._warn if isinstance(problem, Skip) else self._error
        tell(name, messages.describe(problem) + self._remedy(problem))

    def _remedy(self, problem: Exception) -> str:
        match problem:
            case OutOfMemoryError(__cause__=MemoryError()):
                return "; try fewer threads, or a system with more memory"
            case OutOfMemoryError():
                return "; raise that limit, or use a system with more memory"
            case LimitError():
                return "; allow more with --memory"
            case WrongReferenceError():
                return "; name it with --given"
            case TrailingDataError():
                return "; use -dc to get the valid data before it"
            case DamagedError() if self._settings.action is not Action.RECOVER:
                return "; -d --recover saves what is left"
        return ""

    def _error(self, name: str, text: str) -> None:
        self.status = messages.error(name, text)

    def _warn(self, name: str, text: str) -> None:
        if not self._settings.quiet:
            messages.warn(name, text)
        self.status = messages.worst([self.status, WARNING])


def _ratio(compressed: int, uncompressed: int) -> str:
    return f"{compressed / uncompressed:.3f}" if uncompressed else "-"


def _row(listing: Listing, name: str) -> str:
    models = ",".join(listing.models[:_MODELS_SHOWN]) + ",..." * (len(listing.models) > _MODELS_SHOWN)
    return _ROW.format(
        listing.streams,
        listing.compressed,
        listing.uncompressed,
        _ratio(listing.compressed, listing.uncompressed),
        f"{math.ceil(listing.memory / 2**20)}MiB",
        models or "-",
        printable(name),
    )


def _breakdown_rows(breakdown: Breakdown) -> str:
    rows = [_SHARE.format(coded, size, _ratio(coded, size), kind) for kind, size, coded in breakdown.shares]
    return "".join(rows) + f"{'':8}with a window of {_exact_size(breakdown.window)}\n" * bool(breakdown.window)


def _exact_size(size: int) -> str:
    """As --window takes it."""
    units = (30, "GiB"), (20, "MiB"), (10, "KiB"), (0, "B")
    return next(f"{size >> bits}{unit}" for bits, unit in units if size % (1 << bits) == 0)


def _print(text: str) -> None:
    with closing(open_stream("-")) as sink:
        write_text(sink, os.fsencode(text))
