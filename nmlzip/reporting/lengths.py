"""One model's length for a sequence, in all or symbol by symbol, for choosing models without a whole report."""

import math
from collections.abc import Hashable, Iterable
from typing import Any, Final, cast

import numpy as np

from nmlzip.api.arguments import byte_view
from nmlzip.container.blocks import for_worker
from nmlzip.exact.alphabets import choose_alphabet
from nmlzip.exact.ctw import model as ctw
from nmlzip.models import registry
from nmlzip.models.options import Options
from nmlzip.reporting import formulas
from nmlzip.reporting.entry import settle_lists, with_coins
from nmlzip.reporting.inputs.reading import Reading, Stream, read
from nmlzip.reporting.inputs.symbols import Symbols
from nmlzip.reporting.measure import blocks
from nmlzip.reporting.plan import SEARCH, plan, plan_symbols
from nmlzip.theory import sequences
from nmlzip.theory.special import Floats

_USUAL_MODEL: Final = "snml"
_ONE_BLOCK: Final = (*sequences.MODELS, SEARCH, "ctw")


def code_length(
    symbols: Any,
    *,
    model: str | None = None,
    order: int | None = None,
    alphabet: str | Iterable[Hashable] | None = None,
    alphabet_size: int | None = None,
    **options: Any,
) -> float:
    """The ideal length in bits of bytes, or of a sequence of integers or labels. The model is `snml` unless given.

    Bytes have an alphabet of 256. A sequence's alphabet is the symbols that occur in it, taken as known, so renaming
    them changes nothing. To state another, list it as `alphabet`, or give `alphabet_size` for the integers below that.
    `order` is 0 unless given; for `ctw` it is the depth, for `mdl` the highest tried, and `ar` chooses its own.
    The other options are those of `report`, such as `coins` and `predictor`.
    """
    return float(np.sum(_bits(symbols, model, order, Reading(alphabet=alphabet, alphabet_size=alphabet_size), options)))


def symbol_costs(
    symbols: Any,
    *,
    model: str | None = None,
    order: int | None = None,
    alphabet: str | Iterable[Hashable] | None = None,
    alphabet_size: int | None = None,
    **options: Any,
) -> Floats:
    """Each symbol's ideal length in bits. It takes what `code_length` takes, and adds up to it.

    Where a code sends something first, such as the counts or the name of a coin, the first symbol pays for that.
    """
    reading = Reading(alphabet=alphabet, alphabet_size=alphabet_size)
    return cast(Floats, _bits(symbols, model, order, reading, options, each=True))


def _bits(
    data: Any, model: str | None, order: int | None, reading: Reading, options: dict[str, Any], *, each: bool = False
) -> float | Floats:
    options = settle_lists({name: value for name, value in options.items() if value is not None})
    reading = with_coins(reading, options)
    model = model or ("own" if "predictor" in options else "nml" if reading.has_coins else _USUAL_MODEL)
    takes = registry.model(model).takes
    if order is not None and order < 0:
        raise ValueError(f"the order must be 0 or more, not {order}")
    found, orders = read(data, reading)[0], [] if order is None else [order]
    if isinstance(found, Stream):
        content = np.frombuffer(b"".join(found.pieces), np.uint8)
        if "dtype" in takes or (model == "own" and reading.alphabet != "bits"):
            (run,) = plan([model], orders, data, alphabet=reading.alphabet, **options)
            return _coded_bits(run, content, 1, each)
        found = _byte_symbols(content, "bits" if reading.has_coins else reading.alphabet)
    if model not in _ONE_BLOCK or options:
        ((run, samples),) = plan_symbols([model], orders or [0] * (model in _ONE_BLOCK), found, **options)
        if samples is None:
            raise ValueError(f"no coder takes these symbols at this order, so leave out {', '.join(options)}")
        return _coded_bits(run, np.frombuffer(byte_view(samples), np.uint8), samples.itemsize, each)
    if found.has_fractions and not found.is_stated:
        raise ValueError("a symbol must be a whole number or a label; for measurements, use model='ar'")
    if found.numbers is not None and found.numbers.ndim != 1:
        raise ValueError("the symbols must be a flat sequence; flatten the array, or give each row as a tuple")
    return _exact_bits(model, order or 0, found, each) if len(found) else np.zeros(0)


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


def _coded_bits(options: Options, content: np.ndarray, width: int, each: bool) -> float | Floats:
    """Through the real coder, in its usual blocks. A symbol takes `width` bytes."""
    costs, total = np.zeros(len(content) * each), 0.0
    for block, *_ in blocks([content.data], [options]):
        own = costs[block.offset : block.offset + len(block.data)] if each else None
        total += registry.model(options.model).account(block, for_worker(options), own).meter.ideal_bits
    return costs.reshape(-1, width).sum(axis=1) if each else total
