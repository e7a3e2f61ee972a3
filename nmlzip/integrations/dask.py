"""A Dask cluster as an executor."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import contextmanager, suppress
from typing import Any, Final

from nmlzip.container import machine

try:
    import dask
    import distributed
except ImportError as error:
    raise ImportError("a Dask cluster needs an extra: pip install 'nmlzip[dask]'") from error

_CONNECT_SECONDS: Final = 3
_SETTINGS: Final = {
    # A block travels inside its task, so that the scheduler can send it again if a worker dies.
    "distributed.admin.large-graph-warning-threshold": "1 TiB",
    # A client that has lost its scheduler tries again for this long, and its tasks are gone anyway.
    "distributed.comm.timeouts.connect": f"{_CONNECT_SECONDS}s",
}


class _ClusterExecutor(Executor):
    """Unlike `Client.get_executor()`, it tells its size, and reports a failed cluster as an `OSError`."""

    def __init__(self, client: distributed.Client, address: str) -> None:
        self._client, self._address = client, address
        self._max_workers = sum(client.nthreads().values()) or machine.cpu_count()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        if self._client.status != "running":
            raise self._lost()
        local: Future[Any] = Future()
        remote = self._client.submit(function, *arguments, pure=False, **keywords)
        remote.add_done_callback(lambda done: self._deliver(done, local))
        local.add_done_callback(lambda _: remote.release())
        return local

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
def cluster(address: str) -> Iterator[Executor]:
    """Connect to a scheduler, whose workers must have this version of nmlzip. Raises `OSError` if none answers."""
    with dask.config.set(_SETTINGS), _quiet():
        try:
            client = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ConnectionError(f"no Dask scheduler answers at {address}; check the address") from error
        with client:
            yield _ClusterExecutor(client, address)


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
