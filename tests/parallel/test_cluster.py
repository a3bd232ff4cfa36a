import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from parallel_tasks import draw, draw_slowly

from semimix_cli.errors import InputError
from semimix_cli.parallel.runner import Runner

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")

LOOPBACK = "127.0.0.1"


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler in this process and two worker processes, listening on loopback only."""
    with distributed.LocalCluster(
        n_workers=0,
        host=LOOPBACK,
        protocol="tcp://",
        dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=50,
    ) as scheduler:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--host", LOOPBACK, "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address", f"{LOOPBACK}:0"]
        command += ["--local-directory", tmp_path_factory.mktemp("workers")]
        workers = [
            subprocess.Popen(command, cwd=Path(__file__).parent, stderr=subprocess.DEVNULL)
            for _ in range(2)
        ]
        try:
            scheduler.wait_for_workers(2, timeout=60)
            yield scheduler.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_losing_a_worker_mid_run_changes_nothing(cluster, tmp_path):
    address, workers = cluster
    matrix = np.random.default_rng(1).normal(size=(20, 20))
    counts, killed_after = [], []

    @contextmanager
    def kill_one_early(label, total):
        def advance(count):
            counts.append(count)
            if sum(counts) >= 10 and not killed_after:
                killed_after.append(sum(counts))
                workers[0].kill()

        yield advance

    with Runner(scheduler=address, progress=kill_one_early) as runner:
        draws = runner.map(draw_slowly, (tmp_path, matrix), range(80), "Draws")
    assert draws == [draw(matrix, seed) for seed in range(80)]
    assert sorted(os.listdir(tmp_path)) == sorted(str(worker.pid) for worker in workers)
    assert killed_after[0] < 40
    assert sum(counts) == 80


def test_a_run_ends_once_every_worker_has_gone(cluster, tmp_path, monkeypatch):
    address, workers = cluster
    monkeypatch.setattr("semimix_cli.parallel.cluster.DESERTED_SECONDS", 0.5)

    @contextmanager
    def kill_all(label, total):
        yield lambda count: count and [worker.kill() for worker in workers]

    with (
        pytest.raises(InputError, match="Every Dask worker has left"),
        Runner(scheduler=address, progress=kill_all) as runner,
    ):
        runner.map(draw_slowly, (tmp_path, np.eye(2)), range(80), "Draws")


def test_another_version_on_the_workers_is_named(cluster, monkeypatch):
    installed = distributed.versions.get_package_info
    monkeypatch.setattr(
        "distributed.versions.get_package_info",
        lambda names: {n: "9.9" if n == "semimix" else v for n, v in installed(names).items()},
    )
    with (
        pytest.raises(InputError, match="worker at .* of semimix, and this command has 9.9"),
        Runner(scheduler=cluster[0]) as runner,
    ):
        runner.map(draw, np.eye(2), range(4), "Draws")


def test_an_address_where_nothing_answers_is_refused():
    with socket.socket() as held:  # bound and not listening, so no other program has the port
        held.bind((LOOPBACK, 0))
        address = f"tcp://{LOOPBACK}:{held.getsockname()[1]}"
        with (
            dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}),
            pytest.raises(InputError, match="no Dask scheduler answers"),
        ):
            Runner(scheduler=address)
