"""One model's length for a sequence, in all or symbol by symbol, for choosing models without a whole report."""

import math
import operator
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Final, NamedTuple, cast

import numpy as np

from nmlzip.api.arguments import choose_resources
from nmlzip.container.blocks import for_worker
from nmlzip.exact.alphabets import choose_alphabet
from nmlzip.exact.ctw import model as ctw
from nmlzip.models import registry
from nmlzip.models.options import Options
from nmlzip.reporting import formulas
from nmlzip.reporting.entry import settle_lists, with_coins
from nmlzip.reporting.given.codes import Pair, as_bytes, require_memory, takes_reference
from nmlzip.reporting.given.planning import Planned, plan_alike, with_reference
from nmlzip.reporting.inputs.alike import Alike, given_reference, join_given
from nmlzip.reporting.inputs.reading import Reading, Stream, read, read_unstated
from nmlzip.reporting.inputs.symbols import Symbols
from nmlzip.reporting.measure import blocks
from nmlzip.reporting.plan import SEARCH, plan, plan_symbols
from nmlzip.theory import sequences
from nmlzip.theory.regret import ESTIMATORS
from nmlzip.theory.special import Floats

_USUAL_MODEL: Final = "snml"
_ONE_BLOCK: Final = (*sequences.MODELS, SEARCH, "ctw")
_FREE_OF_FILES: Final = (*ESTIMATORS, SEARCH, "ctw")  # they take orders or alphabets that no file can name


class Request(NamedTuple):
    """One code, as the caller named it."""

    model: str
    order: int | None
    reading: Reading
    options: dict[str, Any]

    @classmethod
    def of(
        cls, model: str | None, order: int | None, reading: Reading, options: dict[str, Any], usual: str = _USUAL_MODEL
    ) -> "Request":
        options = settle_lists({name: value for name, value in options.items() if value is not None})
        reading = with_coins(reading, options)
        usual = "lm" if "lm" in options else usual
        model = model or ("own" if "predictor" in options else "nml" if reading.has_coins else usual)
        registry.model(model)
        if order is not None and order < 0:
            raise ValueError(f"the order must be 0 or more, not {order}")
        return cls(model, order, reading, options)

    @property
    def orders(self) -> list[int]:
        return [0] * (self.model in _ONE_BLOCK) if self.order is None else [self.order]

    def for_bytes(self, data: object = None) -> Options:
        if self.model in _FREE_OF_FILES and not self.options:
            return Options(self.model, order=operator.index(self.order or 0), alphabet=self.reading.alphabet)
        return plan([self.model], self.orders, data, alphabet=self.reading.alphabet, **self.options)[0]

    def for_sequences(self, alike: Alike) -> list[Planned]:
        if self.model in _ONE_BLOCK and not self.options:
            _check_symbols(alike.joined, alike.parts)
        return next(plan_alike([self.model], self.orders, alike, **self.options))


def code_length(
    symbols: Any,
    *,
    model: str | None = None,
    order: int | None = None,
    alphabet: str | Iterable[Hashable] | None = None,
    alphabet_size: int | None = None,
    given: Any = None,
    **options: Any,
) -> float:
    """The ideal length in bits of bytes, or of a sequence of integers or labels. The model is `snml` unless given.

    Bytes have an alphabet of 256. A sequence's alphabet is the symbols that occur in it, taken as known, so renaming
    them changes nothing. To state another, list it as `alphabet`, or give `alphabet_size` for the integers below that.
    `order` is 0 unless given; for `ctw` it is the depth, for `mdl` the highest tried, and `ar` chooses its own.
    The other options are those of `report`, such as `coins` and `predictor`.

    With `given`, it is the length for a decoder that already has that data, and is never negative. For bytes, give
    bytes, a file or its path; a string is always a path. For a sequence, give another of the same sort.
    """
    reading = Reading(alphabet=alphabet, alphabet_size=alphabet_size)
    return float(np.sum(_bits(symbols, given, Request.of(model, order, reading, options))))


def symbol_costs(
    symbols: Any,
    *,
    model: str | None = None,
    order: int | None = None,
    alphabet: str | Iterable[Hashable] | None = None,
    alphabet_size: int | None = None,
    given: Any = None,
    **options: Any,
) -> Floats:
    """Each symbol's ideal length in bits. It takes what `code_length` takes, and adds up to it.

    Where a code sends something first, such as the counts or the name of a coin, the first symbol pays for that.
    """
    reading = Reading(alphabet=alphabet, alphabet_size=alphabet_size)
    return cast(Floats, _bits(symbols, given, Request.of(model, order, reading, options), each=True))


def _bits(data: Any, given: Any, request: Request, *, each: bool = False) -> float | Floats:
    if given is not None:
        return _bits_given(data, given, request, each)
    model, order, reading, options = request
    takes, found, orders = registry.model(model).takes, read(data, reading)[0], [] if order is None else [order]
    if isinstance(found, Stream):
        content = np.frombuffer(b"".join(found.pieces), np.uint8)
        if "dtype" in takes or (model == "own" and reading.alphabet != "bits"):
            (run,) = plan([model], orders, data, alphabet=reading.alphabet, **options)
            return coded_bits(run, content, each)
        found = _byte_symbols(content, "bits" if reading.has_coins else reading.alphabet)
    if model not in _ONE_BLOCK or options:
        ((run, samples),) = plan_symbols([model], request.orders, found, **options)
        if samples is None:
            raise ValueError(f"no coder takes these symbols at this order, so leave out {', '.join(options)}")
        return coded_bits(run, samples, each)
    _check_symbols(found, [found])
    return _exact_bits(model, order or 0, found, each) if len(found) else np.zeros(0)


def _check_symbols(joined: Symbols, parts: Sequence[Symbols]) -> None:
    if joined.has_fractions and not joined.is_stated:
        raise ValueError("a symbol must be a whole number or a label; for measurements, use model='ar'")
    if any(part.numbers is not None and part.numbers.ndim != 1 for part in parts):
        raise ValueError("the symbols must be a flat sequence; flatten the array, or give each row as a tuple")


def _bits_given(data: Any, given: Any, request: Request, each: bool) -> float | Floats:
    found = read_unstated(data, request.reading)[0]
    if isinstance(found, Stream):
        options, given = request.for_bytes(data), given_reference(given)
        planned = Planned(options, np.frombuffer(b"".join(found.pieces), np.uint8))
        given = given if takes_reference(options) else given.data
    else:
        (_, given), planned = request.for_sequences(join_given(found, data, given, request.reading))
    options, data = planned
    if takes_reference(options):
        return coded_bits(with_reference(options, given), data, each)
    require_memory(options, data, given, choose_resources().memlimit, each=each)
    length = Pair(data, given).length(options)
    return length.costs() if each else length.bits


def _byte_symbols(content: np.ndarray, name: str | None) -> Symbols:
    alphabet = choose_alphabet(name if len(content) else None, content)
    return Symbols(alphabet.symbols(content).astype(np.int64), alphabet.size, is_stated=True)


def _exact_bits(model: str, order: int, symbols: Symbols, each: bool) -> float | Floats:
    """As one block, whatever its length."""
    m, naming_bits = symbols.alphabet_size, 0.0
    if model == "ctw":
        return ctw.symbol_bits(symbols.indexes, m, order)
    if model == SEARCH:
        (model, order), details = formulas.search(symbols, order)
        naming_bits = math.log2(len(details["candidates"]))
    if not each:
        return naming_bits + sequences.ideal_bits(model, symbols.indexes, m, order, fresh_start=symbols.fresh_start)
    costs = sequences.symbol_bits(model, symbols.indexes, m, order, fresh_start=symbols.fresh_start)
    costs[0] += naming_bits
    return costs


def coded_bits(options: Options, symbols: np.ndarray, each: bool) -> float | Floats:
    """Through the real coder, in its usual blocks."""
    content, width = as_bytes(symbols), symbols.itemsize
    costs, total = np.zeros(len(content) * each), 0.0
    for block, *_ in blocks([content.data], [options]):
        own = costs[block.offset : block.offset + len(block.data)] if each else None
        total += registry.model(options.model).account(block, for_worker(options), own).meter.ideal_bits
    if options.given is not None:
        options.given.check()
    return costs.reshape(-1, width).sum(axis=1) if each else total
