"""Run several codes over one input, which is read once and never held whole."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Final, Protocol, cast

from nmlzip.api.arguments import choose_resources
from nmlzip.container.blocks import Cutter
from nmlzip.container.workers import Job, Resources, Workers
from nmlzip.models.base import Block
from nmlzip.models.options import Options
from nmlzip.reporting.ledger import Ledger
from nmlzip.reporting.result import Report

_WORTH_A_THREAD: Final = 1 << 16


class Tally(Protocol):
    """Makes a job of each block, and takes the results in order."""

    options: Options

    def job(self, block: Block) -> Job: ...

    def add(self, result: Any) -> None: ...


def measure(pieces: Iterable[bytes | memoryview], runs: Sequence[Options]) -> Report:
    """A row for each of the settled options, and nothing else."""
    ledgers = [Ledger(options) for options in runs]
    size = feed(pieces, ledgers, choose_resources())
    return Report(None, size, tuple(ledger.row() for ledger in ledgers))


def feed(pieces: Iterable[bytes | memoryview], tallies: Sequence[Tally], resources: Resources) -> int:
    """Give every tally all of the input. Returns its size."""
    workers: Workers[Any] = Workers(resources)
    waiting: deque[Tally] = deque()
    size = 0
    try:
        for block_size, block in blocks(pieces, {cast(int, tally.options.block_size) for tally in tallies}):
            size = max(size, block.offset + len(block.data))
            block = block._replace(counted={})
            for tally in (tally for tally in tallies if tally.options.block_size == block_size):
                job = tally.job(block)._replace(weight=len(block.data) // len(tallies))
                workers.require(job.memory)
                while not workers.has_room(job.memory):
                    waiting.popleft().add(workers.take())
                workers.submit(job, worth_a_thread=job.size >= _WORTH_A_THREAD)
                waiting.append(tally)
        while waiting:
            waiting.popleft().add(workers.take())
    finally:
        workers.stop()
    return size


def blocks(pieces: Iterable[bytes | memoryview], block_sizes: set[int]) -> Iterator[tuple[int, Block]]:
    """The input, cut once for each block size."""
    cutters = {block_size: Cutter(block_size) for block_size in sorted(block_sizes, reverse=True)}
    for piece in pieces:
        for block_size, cutter in cutters.items():
            yield from ((block_size, block) for block in cutter.feed(piece))
    for block_size, cutter in cutters.items():
        yield from ((block_size, block) for block in cutter.finish())
