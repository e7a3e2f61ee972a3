"""A Dask cluster as an executor."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import contextmanager, suppress
from typing import Any, Final

from nmlzip.api.turns import inherited
from nmlzip.container import host

try:
    import dask
    import distributed
except ImportError as error:
    raise ImportError("a Dask cluster needs the distributed package; run: pip install distributed") from error

_CONNECT_SECONDS: Final = 3
_PATIENCE_SECONDS: Final = 30
_POLL_SECONDS: Final = 0.5
_SETTINGS: Final = {
    # A block travels inside its task, so that the scheduler can send it again if a worker dies.
    "distributed.admin.large-graph-warning-threshold": "1 TiB",
    # A client that has lost its scheduler tries again for this long, and its tasks are gone anyway.
    "distributed.comm.timeouts.connect": f"{_CONNECT_SECONDS}s",
}


class _ClusterExecutor(Executor):
    """Unlike `Client.get_executor()`, it tells its size, and reports a failed cluster as an `OSError`."""

    def __init__(self, client: distributed.Client, address: str, patience: float) -> None:
        self._client, self._address, self._patience = client, address, patience
        self._max_workers = sum(client.nthreads().values()) or host.cpu_count()
        self._unfinished: set[Future[Any]] = set()
        self._closed = threading.Event()
        self._process = os.getpid()
        threading.Thread(target=self._watch_workers, daemon=True).start()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        if self._process != os.getpid():
            raise inherited()
        if self._client.status != "running":
            raise self._lost()
        local: Future[Any] = Future()
        self._unfinished.add(local)
        local.add_done_callback(self._unfinished.discard)
        remote = self._client.submit(function, *arguments, pure=False, **keywords)
        remote.add_done_callback(lambda done: self._deliver(done, local))
        local.add_done_callback(lambda _: remote.release())
        return local

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closed.set()

    def _watch_workers(self) -> None:
        """Dask would hold a task for ever. Some waiting is right, since a cluster may start workers on demand."""
        last_sound = time.monotonic()
        while not self._closed.wait(_POLL_SECONDS):
            with suppress(Exception):  # a lost scheduler fails the tasks by itself
                if not self._unfinished or self._client.nthreads():
                    last_sound = time.monotonic()
                elif time.monotonic() - last_sound >= self._patience:
                    self._fail_unfinished()

    def _fail_unfinished(self) -> None:
        problem = f"the Dask cluster at {self._address} has had no workers for {self._patience:g} seconds; start some"
        for local in list(self._unfinished):
            with suppress(InvalidStateError):
                local.set_exception(ConnectionError(problem))

    def _deliver(self, remote: distributed.Future, local: Future[Any]) -> None:
        with suppress(InvalidStateError):  # the caller has cancelled it
            try:
                local.set_result(remote.result())
            except distributed.KilledWorker:
                local.set_exception(ConnectionError(f"workers of {self._address} keep dying; check their memory"))
            except Exception as error:
                local.set_exception(error if remote.status == "error" else self._lost())

    def _lost(self) -> ConnectionError:
        return ConnectionError(f"the connection to the Dask scheduler at {self._address} was lost")


@contextmanager
def cluster(address: str, patience: float = _PATIENCE_SECONDS) -> Iterator[Executor]:
    """Connect to a scheduler, whose workers must have this version of nmlzip. Raises `OSError` if none answers.

    So does a task, once the cluster has been without workers for `patience` seconds.
    """
    with dask.config.set(_SETTINGS), _quiet():
        try:
            client = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ConnectionError(f"no Dask scheduler answers at {address}; check the address") from error
        with client, _ClusterExecutor(client, address, patience) as executor:
            yield executor


@contextmanager
def _quiet() -> Iterator[None]:
    """Failures reach the caller as exceptions, so Dask's logged tracebacks would only repeat them."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
