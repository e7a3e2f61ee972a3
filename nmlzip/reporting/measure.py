"""Run several codes over one input, which is read once and never held whole."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from mmap import mmap
from typing import Any, Final, cast

from nmlzip.api.arguments import Data, byte_view, choose_resources
from nmlzip.api.transport import Source, read_pieces
from nmlzip.container.blocks import Cutter, encoding_memory
from nmlzip.container.workers import Job, Resources, Workers
from nmlzip.models.base import Block
from nmlzip.models.options import Options
from nmlzip.reporting.ledger import Entry, Ledger, account_block
from nmlzip.reporting.plan import plan
from nmlzip.reporting.result import Report

_COST_BYTES: Final = 8
_WORTH_A_THREAD: Final = 1 << 16


def report(
    data: "Data | Source",
    *,
    model: str | Iterable[str] | None = None,
    order: int | Iterable[int] | None = None,
    name: str | None = None,
    plots: bool = False,
    threads: int = 1,
    memlimit: int | None = None,
    **options: Any,
) -> Report:
    """Encode `data`, a buffer or a binary file, with each model at each order, and set the result beside the theory.

    By default that is sNML, KT and the plug-in at orders 0 to 2, NML and `mix`. The other options are those of
    `compress`, and each goes to the models that take it; `predictor=` adds a row for your own model. With `plots`,
    the report also follows each code along the input, which takes longer.
    """
    runs = plan(_several(model), _several(order), data, **options)
    is_file = hasattr(data, "read") and not isinstance(data, mmap)  # that is a buffer too, as `compress` takes it
    pieces = read_pieces(data) if is_file else [byte_view(cast(Data, data))]
    return measure(pieces, runs, name, choose_resources(threads=threads, memlimit=memlimit), traced=plots)


def measure(
    pieces: Iterable[bytes | memoryview],
    runs: Sequence[Options],
    name: str | None = None,
    resources: Resources | None = None,
    *,
    traced: bool = False,
) -> Report:
    """A row for each of the settled options."""
    ledgers = [Ledger(options) for options in runs]
    workers: Workers[Entry] = Workers(resources or choose_resources())
    waiting: deque[Ledger] = deque()
    size = 0
    try:
        for block_size, block in _blocks(pieces, {cast(int, options.block_size) for options in runs}):
            size = max(size, block.offset + len(block.data))
            for ledger in (ledger for ledger in ledgers if ledger.options.block_size == block_size):
                job = _job(block, ledger.options, traced, len(runs))
                workers.require(job.memory)
                while not workers.has_room(job.memory):
                    waiting.popleft().add(workers.take())
                workers.submit(job, worth_a_thread=job.size >= _WORTH_A_THREAD)
                waiting.append(ledger)
        while waiting:
            waiting.popleft().add(workers.take())
    finally:
        workers.stop()
    return Report(name, size, tuple(ledger.row() for ledger in ledgers))


def _blocks(pieces: Iterable[bytes | memoryview], block_sizes: set[int]) -> Iterator[tuple[int, Block]]:
    """The input, cut once for each block size."""
    cutters = {block_size: Cutter(block_size) for block_size in sorted(block_sizes, reverse=True)}
    for piece in pieces:
        for block_size, cutter in cutters.items():
            yield from ((block_size, block) for block in cutter.feed(piece))
    for block_size, cutter in cutters.items():
        yield from ((block_size, block) for block in cutter.finish())


def _job(block: Block, options: Options, traced: bool, runs: int) -> Job:
    size = len(block.data)
    memory = encoding_memory(options, size) + traced * _COST_BYTES * size
    return Job(account_block, (block, options, traced), memory, size, weight=size // runs)


def _several(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
