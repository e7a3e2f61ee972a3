"""`--compile`: fill the kernel cache for every user, by coding a made-up file of each kind."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nmlzip.api.arguments import choose_resources
from nmlzip.cli import messages, signals
from nmlzip.cli.ahead import compiling_threads
from nmlzip.cli.exercises import exercises
from nmlzip.cli.messages import OK, Refusal
from nmlzip.kernels import cache, calling, target


def run_compiling(threads: int, memory: int | None, quiet: bool) -> int:
    signals.die_on_termination()
    folder = _open_folder()
    # An image is seldom run on the CPU that built it.
    os.environ["NMLZIP_CPU"] = os.environ.get("NMLZIP_CPU") or target.PORTABLE
    os.environ["NMLZIP_CACHE_DIR"] = str(folder)
    resources = choose_resources(threads=threads, memlimit=memory)
    pool = ThreadPoolExecutor(compiling_threads(resources.threads, resources.memlimit))
    try:
        for done in [pool.submit(exercise.run) for exercise in exercises()]:
            done.result()
    finally:
        pool.shutdown(cancel_futures=True)
    kernels = calling.loaded()
    if not all(map(calling.cached, kernels)):
        raise Refusal(f"{folder}: the kernels could not be saved; make room, or set NMLZIP_CACHE_DIR to another folder")
    if not quiet:
        messages.note(str(folder), f"holds {len(kernels)} kernels for the CPU {target.processor()[0]}")
    return OK


def _open_folder() -> Path:
    """The shared one. A user who may not write to the installation gets their own."""
    try:
        cache.open_to_all(folder := cache.shared_folder())
    except OSError as problem:
        if problem.errno is None or os.environ.get("NMLZIP_CACHE_DIR"):
            raise
        cache.open_to_all(folder := cache.folder())
    return folder
