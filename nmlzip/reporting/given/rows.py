"""A report's rows for an input that is coded given other data."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nmlzip.container.workers import Resources
from nmlzip.methods.base import Bytes
from nmlzip.models.options import Options
from nmlzip.models.reference import Reference
from nmlzip.reporting import tracing
from nmlzip.reporting.given.codes import Pair, as_bytes, require_memory, takes_reference
from nmlzip.reporting.given.planning import plan_alike, with_reference
from nmlzip.reporting.inputs.alike import Alike
from nmlzip.reporting.ledger import Ledger
from nmlzip.reporting.measure import feed
from nmlzip.reporting.plan import SEARCH
from nmlzip.reporting.rows import Row


def stream_rows(
    pieces: Iterable[bytes | memoryview], given: Reference, runs: Sequence[Options], resources: Resources, traced: bool
) -> tuple[list[Row], int]:
    """With the input's size. Only the exact codes need it whole."""
    ledgers = {
        place: Ledger(with_reference(run, given), traced=traced)
        for place, run in enumerate(runs)
        if takes_reference(run)
    }
    exact = {place: _on_bytes(run) for place, run in enumerate(runs) if place not in ledgers}
    rows, size = {}, 0
    if exact:
        content = _gathered(pieces, list(exact.values()), given.data, resources.memlimit, traced)
        pieces, size, pair = [content.data], len(content), Pair(content, given.data)
        rows = {place: _row(pair, run, traced, is_bytes=True) for place, run in exact.items()}
        del pair
    if ledgers:
        size = feed(pieces, list(ledgers.values()), resources)
    given.check()
    return [rows[place] if place in rows else ledgers[place].row() for place in range(len(runs))], size


def _on_bytes(options: Options) -> Options:
    """Naming the new values costs a few bits, so `mdl` need not also try all 256."""
    return replace(options, alphabet=options.alphabet or "used") if options.model == SEARCH else options


def _gathered(
    pieces: Iterable[bytes | memoryview], runs: Sequence[Options], given: Bytes, limit: int, traced: bool
) -> Bytes:
    content = bytearray()
    for piece in pieces:
        content += piece
        for run in runs:
            require_memory(run, np.frombuffer(content, np.uint8), given, limit, each=traced)
    return np.frombuffer(content, np.uint8)


def symbol_rows(
    alike: Alike,
    models: Sequence[str],
    orders: Sequence[int],
    options: dict[str, Any],
    resources: Resources,
    traced: bool,
) -> Iterator[Row]:
    """Of the second of two sequences, given the first."""
    pair = None
    for (_, given), (run, data) in plan_alike(models, orders, alike, **options):
        if takes_reference(run):
            ledger = Ledger(with_reference(run, given), traced=traced, width=data.itemsize)
            feed([as_bytes(data).data], [ledger], resources)
            yield ledger.row()
            continue
        require_memory(run, data, given, resources.memlimit, each=traced)
        if pair is None or not (_is_same(pair.data, data) and _is_same(pair.given, given)):
            pair = Pair(data, given)
        yield _row(pair, run, traced, is_bytes=False)


def _is_same(first: np.ndarray, second: np.ndarray) -> bool:
    return first.dtype == second.dtype and np.array_equal(first, second)


def _row(pair: Pair, options: Options, traced: bool, *, is_bytes: bool) -> Row:
    length, size = pair.length(options), pair.data.size
    order, samples = length.details.get("order", options.order), length.details.get("samples")
    trace = None
    if traced and size:
        costs = length.costs().reshape(size, -1).sum(axis=1)  # a byte may hold eight symbols
        trace = tracing.trace_costs(costs, pair.data if is_bytes else None)
    return Row(
        model=options.model,
        order=order,
        ml_bits=length.fit_bits,
        ideal_bits=length.bits,
        regret_bits=None if length.fit_bits is None else length.bits - length.fit_bits,
        bound_bits=length.bound_bits,
        minimax_bits=length.minimax_bits,
        within_bound=length.is_kept,
        guarantee=length.guarantee,
        bits_per_sample=length.bits / samples if samples else None,
        alphabet=options.alphabet,
        blocks=min(size, 1),
        chosen=length.details.get("chosen") or (options.model if order is None else f"{options.model}:{order}"),
        details={name: value for name, value in length.details.items() if name not in ("order", "chosen")},
        trace=trace,
    )
