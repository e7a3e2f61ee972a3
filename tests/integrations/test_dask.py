"""Against a real cluster of processes on loopback."""

import io
import os
import signal
import socket
import subprocess
import sys
import time

import distributed
import pytest

import nmlzip
from nmlzip.api import compress_stream
from nmlzip.integrations.dask import cluster
from tests.cli.shell import put, run, wait_until
from tests.safety.forging import flipped
from tests.toy_model import text

OPTIONS = {"model": "kt", "order": 0, "block_size": 1024}
DATA = text(20_000)
LOOPBACK = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def stream():
    return nmlzip.compress(DATA, **OPTIONS)


@pytest.fixture(scope="module")
def local():
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **LOOPBACK) as local:
        yield local


def test_the_bytes_and_errors_equal_a_local_runs(local, stream):
    with cluster(local.scheduler_address) as executor:
        assert nmlzip.compress(DATA, executor=executor, **OPTIONS) == stream
        assert nmlzip.decompress(stream, executor=executor) == DATA
        with pytest.raises(nmlzip.NMLZipError, match="damaged at offset 0"):
            nmlzip.decompress(flipped(stream, 800), executor=executor)


def test_dasks_own_executor(local, stream):
    with distributed.Client(local, set_as_default=False) as client:
        assert nmlzip.decompress(stream, executor=client.get_executor()) == DATA


def test_the_command(local, stream):
    command = [sys.executable, "-m", "nmlzip", "-d", "--scheduler", local.scheduler_address]
    result = subprocess.run(command, input=stream, capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, DATA, b"")


def test_a_worker_killed_in_mid_run(local, stream):
    victims, before = [local.workers[0].pid], set(local.scheduler.workers)

    class KillsAfterFirstBlock(io.BytesIO):
        def write(self, data):
            while victims:
                os.kill(victims.pop(), signal.SIGKILL)
            return super().write(data)

    with cluster(local.scheduler_address) as executor:
        compress_stream(io.BytesIO(DATA), sink := KillsAfterFirstBlock(), executor=executor, **OPTIONS)
    assert sink.getvalue() == stream
    wait_until(lambda: set(local.scheduler.workers) - before)  # its replacement, which the other tests count on


def test_a_scheduler_that_goes_away_is_an_error():
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as idle, cluster(idle.scheduler_address) as executor:
        future = executor.submit(abs, -1)
        idle.close()
        with pytest.raises(ConnectionError, match="was lost"):
            future.result(60)


def test_a_cluster_without_workers_is_an_error():
    with (
        distributed.LocalCluster(n_workers=0, **LOOPBACK) as idle,
        cluster(idle.scheduler_address, patience=0.1) as executor,
        pytest.raises(ConnectionError, match="no workers"),
    ):
        executor.submit(abs, -1).result(60)


def test_a_slow_task_is_waited_for(local):
    with cluster(local.scheduler_address, patience=0.1) as executor:
        assert executor.submit(time.sleep, 1.2).result(60) is None


def test_a_failed_cluster_ends_the_commands_run(tmp_path):
    impatient = "from nmlzip.integrations import dask; dask.cluster.__wrapped__.__defaults__ = (0.1,)"
    sources = [put(tmp_path / name) for name in "ab"]
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as idle:
        result = run("--rm", "--scheduler", idle.scheduler_address, *sources, prelude=impatient)
    assert result.complains(1, "no workers")
    assert sorted(tmp_path.iterdir()) == sources


def test_an_unreachable_scheduler_is_an_error():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"no Dask scheduler answers at {address}"), cluster(address):
            pass
