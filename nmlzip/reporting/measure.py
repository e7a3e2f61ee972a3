"""Run several codes over one input, which is read once and never held whole."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Final, NamedTuple, Protocol, cast

from nmlzip.api.arguments import choose_resources
from nmlzip.container.workers import Job, Resources, Workers
from nmlzip.models import registry
from nmlzip.models.cutting import Block, Cutter
from nmlzip.models.options import Options
from nmlzip.reporting.ledger import Ledger
from nmlzip.reporting.result import Report

_WORTH_A_THREAD: Final = 1 << 16


class Tally(Protocol):
    """Makes a job of each block, and takes the results in order."""

    options: Options

    def job(self, block: Block) -> Job: ...

    def add(self, result: Any) -> None: ...


class Cut(NamedTuple):
    block: Block
    takers: list[int]  # the numbers of the runs that take it
    held: int  # the memory of all the cutters, with their windows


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
        for block, takers, held in blocks(pieces, [tally.options for tally in tallies]):
            size = max(size, block.offset + len(block.data))
            block = block._replace(counted={})
            for tally in (tallies[number] for number in takers):
                job = tally.job(block)._replace(weight=len(block.data) // len(tallies))
                workers.require(job.memory, reserved=held)
                while not workers.has_room(job.memory):
                    waiting.popleft().add(workers.take())
                workers.submit(job, worth_a_thread=job.size >= _WORTH_A_THREAD)
                waiting.append(tally)
        while waiting:
            waiting.popleft().add(workers.take())
    finally:
        workers.stop()
    for tally in tallies:
        if tally.options.given is not None:
            tally.options.given.check()
    return size


def blocks(pieces: Iterable[bytes | memoryview], runs: Sequence[Options]) -> Iterator[Cut]:
    """The blocks of every run. Runs that cut alike share theirs."""
    groups: dict[object, tuple[Cutter, list[int]]] = {}
    for number, options in sorted(enumerate(runs), key=lambda run: -cast(int, run[1].block_size)):
        cutter = registry.model(options.model).cutter(options)
        groups.setdefault(cutter.block_size if type(cutter) is Cutter else cutter, (cutter, []))[1].append(number)
    held: dict[Cutter, int] = {}
    for piece in chain(pieces, [None]):
        for cutter, takers in groups.values():
            for block in cutter.drain(is_end=True) if piece is None else cutter.feed(piece):
                held[cutter] = cutter.memory(block)
                yield Cut(block, takers, sum(held.values()))
