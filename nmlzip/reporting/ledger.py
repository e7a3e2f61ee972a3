"""Account for one block, and add up the blocks of one code."""

from collections import Counter
from typing import Any, Final, NamedTuple

import numpy as np

from nmlzip import theory
from nmlzip.coding.fields import Reader
from nmlzip.container.blocks import encoding_memory, for_worker
from nmlzip.container.breakdown import Breakdown
from nmlzip.container.encoding import StreamSize
from nmlzip.container.workers import Job
from nmlzip.errors import NMLZipError
from nmlzip.exact import mdl
from nmlzip.methods import registry as methods
from nmlzip.methods.base import RECIPE_PREFIX, Coded, Share
from nmlzip.models import registry
from nmlzip.models.base import Account, Details
from nmlzip.models.cutting import Block
from nmlzip.models.options import DEFAULT_MODEL, Options
from nmlzip.rendering.document import plural
from nmlzip.reporting import tracing
from nmlzip.reporting.columns import ColumnSums
from nmlzip.reporting.rows import Row, Trace, add_figures

# The entries of `Account.details` that add up over blocks.
_DETAILS: Final = (
    "candidates",
    "fits",
    "floor_bits_by_order",
    "uniform_bits",
    "member_bits",
    "certificate_bits",
    "density_bits_by_order",
    "reference_bits_by_order",
    "samples",
)
# And how the others combine.
_FACTS: Final[dict[str, Any]] = {"step": max, "is_exact": min, "has_prior": max, "member_names": max}
_MOST_CHOICES_NAMED: Final = 4
_COST_BYTES: Final = 8


class Entry(NamedTuple):
    size: int
    account: Account
    trace: Trace | None
    is_whole: bool


def account_block(block: Block, options: Options, traced: bool) -> Entry:
    costs = np.zeros(len(block.data)) if traced else None
    account = registry.model(options.model).account(block, options, costs)
    trace = None if costs is None else tracing.trace_block(block, options, account, costs)
    account.meter.costs = None  # eight bytes a byte need not wait in the queue
    return Entry(len(block.data), account, trace, block.is_whole)


class Ledger:
    """Takes a code's entries in the order of their blocks."""

    def __init__(self, options: Options, *, traced: bool = False, width: int | None = None) -> None:
        """If the input is a sequence, each of its symbols takes `width` bytes."""
        self.options, self._is_traced, self._width = options, traced, width
        self._facts: dict[str, Any] = {}
        self._stream = StreamSize(options)
        self._breakdown, self._broken_down = Breakdown(), 0
        self._columns = ColumnSums()
        self._sums: dict[str, Any] = {}
        self._within_bound = True
        self._guarantees: Counter[str] = Counter()
        self._choices: Counter[str] = Counter()
        self._orders: set[int | None] = set()
        self._trace: Trace | None = None

    def job(self, block: Block) -> Job:
        size = len(block.data)
        memory = encoding_memory(self.options, size, block.growth) + self._is_traced * _COST_BYTES * size
        return Job(account_block, (block, for_worker(self.options), self._is_traced), memory, size, size)

    def add(self, entry: Entry) -> None:
        size, account, trace, is_whole = entry
        coded, figures = account.coded, _figures(size, account)
        self._stream.add(size, coded, is_whole)
        if self.options.model == DEFAULT_MODEL:
            self._breakdown.add(_shares(coded, size), self._stream.file_bytes - self._broken_down)
            self._broken_down = self._stream.file_bytes
        self._sums = add_figures(self._sums, figures) if self._sums else figures
        self._columns.add(account.meter.fields)
        self._within_bound &= bool(account.within_bound)
        self._guarantees[account.guarantee] += 1
        self._choices[account.details.get("chosen") or _describe(coded)] += 1
        for name, combine in _FACTS.items():
            if (value := account.details.get(name)) is not None:
                self._facts[name] = combine(value, self._facts.get(name, value))
        self._orders.add(account.details.get("order", self.options.order))
        if trace is not None:
            self._trace = tracing.join(self._trace or Trace(), trace)

    def row(self) -> Row:
        sums, file_bytes = self._sums or self._empty_sums(), self._stream.file_bytes
        ml_bits, ideal_bits, payload_bits = sums["ml"], sums["ideal"], sums["payload"]
        samples = sums["details"].get("samples")
        order, *other_orders = self._orders or {self.options.order}
        is_rounded = "step" in self._facts  # no file holds what was rounded
        return Row(
            model=self.options.model,
            order=None if other_orders else order,
            ml_bits=ml_bits,
            ideal_bits=ideal_bits,
            payload_bits=payload_bits,
            file_bytes=None if is_rounded else file_bytes,
            regret_bits=None if ml_bits is None else ideal_bits - ml_bits,
            bound_bits=sums["bound"],
            minimax_bits=sums["minimax"],
            within_bound=self._within_bound,
            guarantee=_summary(self._guarantees, "; ") or "there is nothing to code",
            quantisation_bits=sums["quantised"] - ideal_bits,
            coder_bits=payload_bits - sums["quantised"],
            framing_bits=None if is_rounded else 8 * file_bytes - payload_bits,
            overhead_bound_bits=sums["overhead_bound"],
            bits_per_byte=8 * file_bytes / sums["size"] if sums["size"] and not is_rounded else None,
            bits_per_sample=payload_bits / samples if samples else None,
            alphabet=self.options.alphabet,
            blocks=self._choices.total(),
            chosen=_summary(self._choices, ", "),
            details=sums["details"] | self._facts | self._share_details() | self._columns.details,
            trace=self._trace and (self._trace if self._width is None else tracing.by_symbol(self._trace, self._width)),
        )

    def _share_details(self) -> dict[str, Any]:
        shares = [{"kind": kind, "bytes": size, "file_bytes": coded} for kind, size, coded in self._breakdown.shares]
        return {"shares": shares} if shares else {}

    def _empty_sums(self) -> dict[str, Any]:
        """Zeros. Only an account can tell which figures mean nothing for the model, so a tiny block is tried."""
        try:
            account = account_block(Block(np.zeros(2, np.uint8)), self.options, traced=False).account
        except NMLZipError:  # a class that holds only the coin 1
            account = account_block(Block(np.full(2, 1 if self._width else 255, np.uint8)), self.options, False).account
        figures = _figures(0, account)
        del figures["details"]
        return {name: value and type(value)(0) for name, value in figures.items()} | {"details": {}}


class Survey:
    """The search over orders by itself, with no winner encoded."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.details: dict[str, Any] = {}

    def job(self, block: Block) -> Job:
        size = len(block.data)
        return Job(_survey_block, (block, self.options), mdl.search_memory(self.options, size) + 3 * size, size, size)

    def add(self, details: Details) -> None:
        self.details = add_figures(self.details, details) if self.details else dict(details)


def _survey_block(block: Block, options: Options) -> Details:
    return mdl.survey(block.data, options)[1]


def _describe(coded: Coded) -> str:
    return methods.method(coded.method).describe(Reader(coded.recipe + coded.payload[:RECIPE_PREFIX]))


def _shares(coded: Coded, size: int) -> list[Share]:
    return methods.method(coded.method).shares(Reader(coded.recipe + coded.payload), size)


def _figures(size: int, account: Account) -> dict[str, Any]:
    meter, payload_bits = account.meter, 8 * len(account.coded.payload)
    details = {name: account.details[name] for name in _DETAILS if name in account.details}
    return {
        "size": size,
        "ml": account.ml_bits,
        "ideal": meter.ideal_bits,
        "quantised": meter.quantised_bits,
        "payload": payload_bits,
        "bound": account.bound_bits,
        "minimax": account.minimax_bits,
        "overhead_bound": meter.overhead_bound(payload_bits),
        "details": details | _approximations(account),
    }


def _approximations(account: Account) -> dict[str, float]:
    """Of `log C`, where the class is all memoryless sources."""
    n, m = account.details.get("symbols"), account.details.get("alphabet_size")
    if n is None or m is None or account.details.get("order") or account.minimax_bits is None:
        return {}
    return {
        "rissanen_bits": theory.rissanen_approximation(n, m),
        "szpankowski_bits": theory.szpankowski_approximation(n, m),
    }


def _summary(counts: Counter[str], separator: str) -> str:
    if len(counts) == 1:
        return next(iter(counts))
    named = [f"{text} ({plural(count, 'block')})" for text, count in counts.most_common(_MOST_CHOICES_NAMED)]
    return separator.join(named + ["others"] * (len(counts) > _MOST_CHOICES_NAMED))
