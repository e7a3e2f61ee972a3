"""`nmlzip.report`: read the input, plan the codes, run them, and set `mix` against the best Markov source."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nmlzip.api.arguments import byte_view, choose_resources, with_threads
from nmlzip.container.workers import Resources
from nmlzip.models.options import DEFAULT_MODEL
from nmlzip.reporting import findings, formulas
from nmlzip.reporting.given import rows as given_rows
from nmlzip.reporting.inputs.alike import given_reference, join_given
from nmlzip.reporting.inputs.reading import Reading, Stream, read, read_unstated
from nmlzip.reporting.inputs.symbols import Symbols
from nmlzip.reporting.ledger import Ledger, Survey
from nmlzip.reporting.measure import feed
from nmlzip.reporting.plan import is_search, plan, plan_symbols, search_options, within_memory
from nmlzip.reporting.result import Report
from nmlzip.reporting.rows import Row, Subject


def report(
    data: Any,
    *,
    model: str | Iterable[str] | None = None,
    order: int | Iterable[int] | None = None,
    column: str | None = None,
    symbols: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    alphabet: str | Iterable[Hashable] | None = None,
    alphabet_size: int | None = None,
    given: Any = None,
    name: str | None = None,
    plots: bool = False,
    threads: int = 1,
    memlimit: int | None = None,
    **options: Any,
) -> Report:
    """Encode `data` with each model at each order, and set the result beside the theory.

    `data` is bytes, a binary file, or a sequence of integers or labels, which the exact codes take as symbols. Unless
    `alphabet` lists the symbols or `alphabet_size` counts them, the alphabet is those that occur, taken as known.
    `column` reads one column of a CSV or TSV file, and `symbols` reads text as "chars", "words", "lines" or "tosses".
    With `given`, every length is conditional on that data: bytes, a file or its path, or a sequence like the input.

    By default the codes are sNML, KT and the plug-in at orders 0 to 2, NML, the winner of a search over all orders, and
    `mix`. The other options are those of `compress`, and each goes to the models that take it;
    `predictor=` adds a row for your own model. With `plots`, the report also follows each code along the input.
    """
    reading = Reading(column, symbols, encoding, decimal, alphabet, alphabet_size)
    resources = choose_resources(threads=threads, memlimit=memlimit)
    options["given"] = given
    return make_report(data, _several(model), _several(order), reading, options, name, resources, traced=plots)


def make_report(
    data: Any,
    models: Sequence[str],
    orders: Sequence[int],
    reading: Reading,
    options: dict[str, Any],
    name: str | None,
    resources: Resources,
    *,
    traced: bool,
) -> Report:
    options = settle_lists(options)
    if (given := options.pop("given", None)) is not None:
        return _report_given(
            data, given, models, orders, with_coins(reading, options), options, name, resources, traced
        )
    found, size = read(data, with_coins(reading, options))
    if isinstance(found, Stream):
        rows, size = _stream_rows(
            found, models, orders, data, options | {"alphabet": reading.alphabet}, resources, traced
        )
        return Report(name, size, tuple(rows), Subject(found.remark))
    size = found.size if size is None else size
    rows = _symbol_rows(found, models, orders, options, resources, traced)
    subject = Subject(found.describe(), len(found), found.alphabet_size, found.noun)
    return Report(name, size, tuple(_per_symbol(row, size, len(found)) for row in rows), subject)


def _report_given(
    data: Any,
    given: Any,
    models: Sequence[str],
    orders: Sequence[int],
    reading: Reading,
    options: dict[str, Any],
    name: str | None,
    resources: Resources,
    traced: bool,
) -> Report:
    found, size = read_unstated(data, reading)
    if isinstance(found, Stream):
        runs, reference = plan(models, orders, data, alphabet=reading.alphabet, **options), given_reference(given)
        rows, size = given_rows.stream_rows(found.pieces, reference, runs, resources, traced)
        rows = [replace(row, bits_per_symbol=row.ideal_bits / size if size else None) for row in rows]
        subject = Subject(found.remark, given=len(reference.data))
    else:
        alike, size = join_given(found, data, given, reading), found.size if size is None else size
        made = given_rows.symbol_rows(alike, models, orders, options, resources, traced)
        rows, start = [_per_symbol(row, size, len(found)) for row in made], len(alike.parts[0])
        own = replace(alike.joined, indexes=alike.joined.indexes[start:], remarks=found.remarks)
        subject = Subject(own.describe(), len(own), own.alphabet_size, own.noun, start)
    search = findings.search_details(rows)
    return Report(name, size, tuple(_against_markov(row, search) for row in rows), subject)


def check_request(models: Sequence[str], orders: Sequence[int], reading: Reading, options: dict[str, Any]) -> None:
    """Raise now what every input would raise."""
    reading = with_coins(reading, options)
    reading.check()
    options = options | {"given": None}  # every model has a use for it, though not every coder
    if reading.is_text:
        tosses = np.arange(2)
        plan_symbols(models, orders, Symbols(tosses, 2, (), tosses), **options)
    else:
        plan(models, orders, alphabet=reading.alphabet, **options)


def settle_lists(options: dict[str, Any]) -> dict[str, Any]:
    """Several models read these, so an iterator would run dry."""
    return options | {name: tuple(options[name]) for name in ("coins", "prior") if options.get(name) is not None}


def with_coins(reading: Reading, options: dict[str, Any]) -> Reading:
    return reading._replace(has_coins=any(options.get(name) is not None for name in ("coins", "grid")))


def _stream_rows(
    stream: Stream,
    models: Sequence[str],
    orders: Sequence[int],
    data: object,
    options: dict[str, Any],
    resources: Resources,
    traced: bool,
) -> tuple[list[Row], int]:
    runs = [with_threads(run, resources) for run in plan(models, orders, data, **options)]
    ledgers = [Ledger(within_memory(run, resources.memlimit), traced=traced) for run in runs]
    needs_survey = any(run.model == DEFAULT_MODEL for run in runs) and not any(map(is_search, runs))
    surveys = [Survey(search_options(options["alphabet"], options.get("block_size")))] if needs_survey else []
    size = feed(stream.pieces, [*ledgers, *surveys], resources)
    rows = [ledger.row() for ledger in ledgers]
    search = surveys[0].details if surveys else findings.search_details(rows)
    return [_against_markov(row, search) for row in rows], size


def _symbol_rows(
    symbols: Symbols,
    models: Sequence[str],
    orders: Sequence[int],
    options: dict[str, Any],
    resources: Resources,
    traced: bool,
) -> list[Row]:
    runs = plan_symbols(models, orders, symbols, **options)
    ledgers = {
        place: Ledger(within_memory(run.options, resources.memlimit), traced=traced, width=run.data.itemsize)
        for place, run in enumerate(runs)
        if run.data is not None
    }
    for data in {id(run.data): run.data for run in runs if run.data is not None}.values():
        feed([byte_view(data)], [ledger for place, ledger in ledgers.items() if runs[place].data is data], resources)
    rows = [
        ledgers[place].row() if place in ledgers else formulas.row(run.options, symbols, traced=traced)
        for place, run in enumerate(runs)
    ]
    search = findings.search_details(rows)
    has_markov_source = len(symbols) and not symbols.are_measurements
    if not search and has_markov_source and any(row.model == DEFAULT_MODEL for row in rows):
        search = formulas.search(symbols, None)[1]
    return [_against_markov(row, search) for row in rows]


def _against_markov(row: Row, search: findings.Details) -> Row:
    """`mix` has no class of sources, so it is measured against the one that MDL picks."""
    if row.model != DEFAULT_MODEL or not search:
        return row
    best = findings.candidate_scores(search)[0]
    details = {**row.details, "reference_order": best.order}
    return replace(row, ml_bits=best.fit_bits, regret_bits=row.ideal_bits - best.fit_bits, details=details)


def _per_symbol(row: Row, size: int, count: int) -> Row:
    return replace(
        row,
        alphabet=row.alphabet and "symbols",
        bits_per_byte=8 * row.file_bytes / size if row.file_bytes and size else None,
        bits_per_symbol=row.ideal_bits / count if count else None,
    )


def _several(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
