"""Run every coder on every file, a few jobs at a time."""

import platform
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.util import find_spec
from itertools import islice
from typing import Final

import nmlzip
from nmlzip.comparing.bench import Bench, Trial, cpu_name, measure_alone
from nmlzip.comparing.coders import Coder
from nmlzip.comparing.inputs import Input, problem_with
from nmlzip.comparing.results import Comparison, Problem, Row

PACKAGES: Final = ("numpy", "numba", "llvmlite", "constriction")
_WAKING_SECONDS: Final = 0.2  # on Windows, Ctrl-C does not end a wait


def new_comparison(coders: Sequence[Coder], problems: list[Problem]) -> Comparison:
    """No rows yet, but a record of what is about to run, and where."""
    machine = {
        "cpu": cpu_name(),
        "system": f"{platform.system()} {platform.machine()}",
        "versions": {"nmlzip": nmlzip.__version__, "Python": platform.python_version()}
        | {package: version(package) for package in PACKAGES if find_spec(package)},
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    described = [{"name": coder.name, "version": coder.version(), "options": coder.options()} for coder in coders]
    return Comparison(described, machine, problems)


def run(
    comparison: Comparison,
    inputs: Sequence[Input],
    coders: Sequence[Coder],
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
    timeout: float | None = None,
    on_row: Callable[[Row], None] = lambda row: None,
) -> None:
    """Add the rows to `comparison`, in order. Those that are finished are added also when an exception ends the run."""
    jobs = comparison.machine["jobs"] = jobs or getattr(executor, "_max_workers", 1)
    waiting = enumerate(_jobs(inputs, coders, timeout, comparison.problems))
    running: dict[Future[Row], int] = {}
    finished: dict[int, Row] = {}
    try:
        with ExitStack() as stack:
            measure: Callable[[Trial], Row] = measure_alone
            if executor is None:
                executor = stack.enter_context(ThreadPoolExecutor(jobs))
                measure = stack.enter_context(Bench()).measure  # closed first, which frees the threads
            while True:
                for place, job in islice(waiting, jobs - len(running)):
                    running[executor.submit(measure, job)] = place
                if not running:
                    break
                for future in wait(running, _WAKING_SECONDS, FIRST_COMPLETED).done:
                    finished[running.pop(future)] = row = future.result()
                    on_row(row)
    finally:
        comparison.rows += [finished[place] for place in sorted(finished)]
        for future in running:
            future.cancel()


def _jobs(
    inputs: Sequence[Input], coders: Sequence[Coder], timeout: float | None, problems: list[Problem]
) -> Iterator[Trial]:
    """File by file: a change in the machine's load then touches all coders alike, and few files are in memory."""
    for file in inputs:
        try:
            data = file.path.read_bytes()
        except OSError as error:
            problems.append(problem_with(file.name, error))
            continue
        for coder in coders:
            yield Trial(Row(file.name, coder.name, file.corpus, len(data), truth=file.truth), coder, data, timeout)
