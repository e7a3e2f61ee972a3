"""Run the job of every input. A large file has all the threads; small files get a thread or process each."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from functools import partial
from itertools import chain, groupby
from typing import Final, TypeVar

from nmlzip.api.arguments import DecodingOptions, choose_resources
from nmlzip.cli import signals
from nmlzip.cli.ahead import compiling_ahead
from nmlzip.cli.conversion import Conversion, Outcome
from nmlzip.cli.operands import Operand, expand
from nmlzip.cli.outcomes import Teller
from nmlzip.cli.progress import Progress, showing
from nmlzip.cli.settings import Action, Settings
from nmlzip.cli.streams import STDERR, STDIN, STDOUT, is_terminal
from nmlzip.errors import LimitError
from nmlzip.kernels import address_space

_SMALL_FILE: Final = 1 << 24  # a block or two, which cannot keep many threads busy
_BYTES_PER_THREAD: Final = 1 << 12  # coding these takes as long as a file's set-up, which holds the GIL
_SPACE_PER_THREAD: Final = 1 << 30  # of what a `ulimit` leaves: about what the highest level takes
_TINY_FILE: Final = 1 << 14
_FILES_PER_PROCESS: Final = 500  # these take a little longer than a process does to start
_MEMORY_PER_PROCESS: Final = 1 << 28
_LOT: Final = 32  # files that are handed out together

Task = TypeVar("Task")
Result = TypeVar("Result")


def run_batch(paths: Iterable[str], settings: Settings, threads: int, memory: int | None, scheduler: str | None) -> int:
    signals.die_on_termination()
    operands = list(expand(paths, settings))
    progress, teller = Progress(_total_work(operands, settings)), Teller(settings)
    resources = DecodingOptions(threads=threads, memlimit=memory, progress=progress, given=settings.reference)
    resources["lm"] = settings.coding.get("lm")
    with ExitStack() as stack:
        if settings.compressing and threads != 1 and not scheduler:
            stack.enter_context(compiling_ahead(progress, settings, operands))
        if scheduler and settings.action is not Action.LIST:
            from nmlzip.integrations.dask import cluster

            resources["executor"] = stack.enter_context(cluster(scheduler))
        if _shows_progress(operands, settings):
            stack.enter_context(showing(progress))
        batch = _Batch(settings, resources, progress, teller)
        for is_independent, group in groupby(operands, _Independence(settings)):
            (batch.run_together if is_independent else batch.run_in_turn)(list(group))
    teller.finish()
    return teller.status


def _total_work(operands: list[Operand], settings: Settings) -> int | None:
    statuses = [operand.status for operand in operands if not operand.problem]
    passes = 2 if settings.remove and settings.compressing and settings.output != "-" else 1  # the second verifies
    return passes * sum(status.st_size for status in statuses if status) if all(statuses) else None


def _shows_progress(operands: list[Operand], settings: Settings) -> bool:
    """Not where the bar would mix with other text on the terminal."""
    reads_stdin = any(operand.path == "-" for operand in operands)
    writes_stdout = settings.writes and (settings.output == "-" or (reads_stdin and not settings.output))
    is_shared = (reads_stdin and is_terminal(STDIN)) or (writes_stdout and is_terminal(STDOUT))
    return is_terminal(STDERR) and not (settings.quiet or is_shared or settings.action is Action.LIST)


class _Independence:
    """Whether an input may be done at the same time as its neighbours: none of them is another's input or output."""

    def __init__(self, settings: Settings) -> None:
        self._is_possible = settings.output is None and settings.action is not Action.LIST
        self._settings = settings
        self._seen: set[tuple[int, int]] = set()

    def __call__(self, operand: Operand) -> bool:
        if not self._is_possible or (status := operand.status) is None or status.st_size > _SMALL_FILE:
            return False
        identity = status.st_dev, status.st_ino
        is_new = identity not in self._seen
        self._seen.add(identity)
        settings = self._settings
        plain_name = (None if settings.compressing else settings.without_suffix(operand.path)) or operand.path
        return is_new and not plain_name.lower().endswith(tuple(suffix.lower() for suffix in settings.suffixes))


class _Batch:
    def __init__(self, settings: Settings, resources: DecodingOptions, progress: Progress, teller: Teller) -> None:
        self._settings, self._resources, self._progress, self._teller = settings, resources, progress, teller

    def run_in_turn(self, operands: list[Operand]) -> None:
        for operand in operands:
            self._teller.tell(self._run(operand, self._resources))

    def run_together(self, operands: list[Operand]) -> None:
        """Each thread has a share of the memory. A file that needs more is done afterwards, alone."""
        whole = choose_resources(threads=self._resources["threads"], memlimit=self._resources["memlimit"])
        mean_size = sum(operand.status.st_size for operand in operands if operand.status) // len(operands)
        processes = self._processes_for(len(operands), mean_size, whole.threads, whole.memlimit)
        count = processes if processes > 1 else min(whole.threads, len(operands), 2 + mean_size // _BYTES_PER_THREAD)
        count = min(count, address_space.left_for_blocks() // _SPACE_PER_THREAD)
        if count <= 1 or "executor" in self._resources:
            self.run_in_turn(operands)
            return
        share = self._resources | DecodingOptions(threads=whole.threads // count, memlimit=whole.memlimit // count)
        starved = []
        for outcome in (self._in_processes if processes > 1 else self._on_threads)(operands, share, count):
            if isinstance(outcome.problem, LimitError | MemoryError):
                starved.append(outcome.operand)
            else:
                self._teller.tell(outcome)
        self.run_in_turn(starved)

    def _processes_for(self, files: int, mean_size: int, threads: int, memory: int) -> int:
        """A tiny file takes mostly Python's time, which threads cannot share. Each process is sent the reference."""
        reference = self._settings.reference
        if mean_size > _TINY_FILE or (reference and len(reference.data) > _SMALL_FILE):
            return 1
        return min(threads, files // _FILES_PER_PROCESS, memory // _MEMORY_PER_PROCESS)

    def _on_threads(self, operands: list[Operand], share: DecodingOptions, count: int) -> Iterator[Outcome]:
        run = partial(self._run, resources=share)
        return _map_on_threads(run, operands, [partial(nullcontext, run)] * (count - 1))

    def _in_processes(self, operands: list[Operand], share: DecodingOptions, count: int) -> Iterator[Outcome]:
        from nmlzip.cli.assistants import assistant

        def run(some: list[Operand]) -> list[Outcome]:
            return [self._run(operand, share) for operand in some]

        yield from run(operands[:1])  # or else each process would compile the same kernels
        lots = [operands[start : start + _LOT] for start in range(1, len(operands), _LOT)]
        start_one = partial(assistant, self._settings, share, self._progress)
        yield from chain.from_iterable(_map_on_threads(run, lots, [start_one] * (count - 1)))

    def _run(self, operand: Operand, resources: DecodingOptions) -> Outcome:
        self._progress.name = operand.name
        return Conversion(operand, self._settings, resources).run()


def _map_on_threads(
    function: Callable[[Task], Result],
    tasks: list[Task],
    others: Sequence[Callable[[], AbstractContextManager[Callable[[Task], Result] | None]]],
) -> Iterator[Result]:
    """In order. The caller's thread works too, so all gets done even if no other can start.

    Each of the `others` has a thread, and provides it with a function like this one, or with None.
    """
    waiting = enumerate(tasks)
    finished: dict[int, Result] = {}

    def work(number: int) -> None:
        with others[number]() as its_function:
            while its_function and (taken := next(waiting, None)):
                finished[taken[0]] = its_function(taken[1])

    helpers = []
    with suppress(RuntimeError):
        for number in range(len(others)):
            (helper := threading.Thread(target=work, args=[number])).start()
            helpers.append(helper)
    told = 0
    for index, task in waiting:
        finished[index] = function(task)
        while told in finished:
            yield finished.pop(told)
            told += 1
    for helper in helpers:
        helper.join()
    yield from (finished[index] for index in sorted(finished))
