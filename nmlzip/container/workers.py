"""Run jobs inline, on threads or on an executor, within a memory limit, and hand back their results in order."""

import math
import os
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from nmlzip.coding import watch
from nmlzip.container import host
from nmlzip.errors import LimitError, OutOfMemoryError
from nmlzip.kernels import address_space

if TYPE_CHECKING:  # importing it takes longer than coding a small file
    from concurrent.futures import Executor, Future

Result = TypeVar("Result")


class Resources(NamedTuple):
    """What the coding may use, and who follows it. None of this changes the bytes."""

    threads: int
    executor: "Executor | None"
    memlimit: int
    progress: watch.Watcher


class Job(NamedTuple):
    function: Callable[..., Any]  # an executor may pickle it, and its arguments
    arguments: tuple[Any, ...]
    memory: int
    size: int  # of the uncompressed block
    weight: int  # the progress that the whole job stands for


class _Abandoned(Exception):
    """Unwinds a thread whose result nobody waits for."""


class _JobWatcher(watch.Watcher):
    """Scales a block's progress to its job's weight, and never passes it."""

    def __init__(self, job: Job, progress: watch.Watcher) -> None:
        self.abandoned = False
        self._size, self._weight, self._progress = job.size, job.weight, progress
        self._done = self._reported = 0

    def check(self) -> None:
        if self.abandoned:
            raise _Abandoned
        self._progress.check()

    def advance(self, count: int) -> None:
        self._done = min(self._done + count, self._size)
        before, self._reported = self._reported, self._done * self._weight // self._size
        self._progress.advance(self._reported - before)

    def compiling(self) -> None:
        self._progress.compiling()

    def complete(self) -> None:
        self.advance(self._size)


def _run(job: Job, watcher: _JobWatcher) -> Any:
    with watch.watching(watcher):
        return job.function(*job.arguments)


class _Pending(NamedTuple):
    job: Job
    watcher: _JobWatcher
    future: "Future[Any] | None"  # None runs inline, when its result is taken


class Workers(Generic[Result]):
    """A bounded queue of jobs. Dropping it stops them."""

    def __init__(self, resources: Resources) -> None:
        self._pending: deque[_Pending] = deque()
        self._pool: Executor | None = None
        self._resources = resources
        self._process = os.getpid()
        self._memory = 0  # of the jobs
        self._reserved = 0  # beside them, and for good
        self.peak_memory = 0
        self._budget = resources.memlimit  # for jobs that run together
        threads, executor = resources.threads, resources.executor
        if executor is not None and threads == 1:
            threads = getattr(executor, "_max_workers", None) or host.cpu_count()
        # A spare job keeps every thread busy while the oldest job holds up the queue.
        self._depth = 1 if threads == 1 and executor is None else threads + 1

    def __len__(self) -> int:
        return len(self._pending)

    def require(self, memory: int, reserved: int = 0, *, usual: int | None = None) -> None:
        """Refuse a job that would not fit even alone, beside what its stream keeps outside the jobs.

        A limit that the user has set must hold in the worst case. The machine's need only allow what is `usual`.
        """
        if usual is not None and self._resources.memlimit == host.memory_limit():
            memory = usual
        self._reserved = max(self._reserved, reserved)
        if (memory := memory + reserved) > self._resources.memlimit:
            need = f"a block{' with its window' * bool(reserved)} needs {math.ceil(memory / 2**20)} MiB of memory"
            if memory > host.memory_limit():
                raise OutOfMemoryError(f"{need}, and this machine or container has {host.memory_limit() >> 20} MiB")
            raise LimitError(f"{need}, and the limit is {round(self._resources.memlimit / 2**20, 3):g} MiB")

    def has_room(self, memory: int = 0) -> bool:
        fits = self._reserved + self._memory + memory <= self._budget
        return not self._pending or (len(self._pending) < self._depth and fits)

    def submit(self, job: Job, *, worth_a_thread: bool = True) -> None:
        watcher, future = _JobWatcher(job, self._resources.progress), None
        if self._resources.executor is not None:
            future = self._resources.executor.submit(job.function, *job.arguments)
        elif worth_a_thread and self._depth > 1:
            try:
                if pool := self._own_pool(job):
                    future = pool.submit(_run, job, watcher)
            except RuntimeError:  # no thread can start: past the process limit, or as Python exits
                self._depth = 1  # the pool keeps each job that it refuses, so it gets no more
        self._enqueue(_Pending(job, watcher, future))

    def submit_inline(self, job: Job) -> None:
        """For a job that needs what the one before has left in this process."""
        self._enqueue(_Pending(job, _JobWatcher(job, self._resources.progress), None))

    def _enqueue(self, pending: _Pending) -> None:
        self._pending.append(pending)
        self._memory += pending.job.memory
        self.peak_memory = max(self.peak_memory, self._reserved + self._memory)

    @property
    def ready(self) -> bool:
        """Whether `take` has a job that it need not wait for another thread to finish."""
        return bool(self._pending) and ((future := self._pending[0].future) is None or future.done())

    def take(self) -> Result:
        """The result of the oldest job."""
        job, watcher, future = self._pending[0]
        try:
            result: Result = _run(job, watcher) if future is None else future.result()
        except MemoryError as error:
            need = f"a block needs {math.ceil(job.memory / 2**20)} MiB"
            raise OutOfMemoryError(f"{need}, which the system refused") from error
        finally:
            self._drop_oldest()
        watcher.complete()
        return result

    def stop(self, *, wait: bool = True) -> None:
        """Abandon every job, and let the threads end. They start again with the next job."""
        if self._process != os.getpid():  # a fork copies no threads, and their locks as they were
            return
        while self._pending:
            self._drop_oldest()
        if (pool := self._pool) is not None:
            self._pool = None
            pool.shutdown(wait)

    def __del__(self) -> None:
        self.stop(wait=False)  # the collector may be running on one of the pool's own threads

    def _drop_oldest(self) -> None:
        job, watcher, future = self._pending.popleft()
        self._memory -= job.memory
        watcher.abandoned = True
        if future is not None:
            future.cancel()

    def _own_pool(self, first: Job) -> "Executor | None":
        """As many threads as a `ulimit` has room for. It refuses no job, which may need less than its figure."""
        if self._pool is None:
            space = address_space.left_for_blocks()
            threads = min(self._resources.threads, space // (first.memory + address_space.THREAD_SIZE))
            if threads < 2:
                self._depth = 1
                return None
            from concurrent.futures import ThreadPoolExecutor

            self._budget = min(self._resources.memlimit, space - threads * address_space.THREAD_SIZE)
            self._pool = ThreadPoolExecutor(threads, "nmlzip")
        return self._pool
