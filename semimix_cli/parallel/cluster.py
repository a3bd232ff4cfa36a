"""`--scheduler ADDRESS`: the workers of a Dask cluster."""

import logging
import sys
import warnings
from concurrent.futures import CancelledError
from typing import Any

from semimix_cli.errors import InputError
from semimix_cli.parallel.batches import (
    Collect,
    Dealer,
    Finished,
    Numbered,
    Parcel,
    Work,
    holds,
    pack,
    run_batch,
    unpack,
)

# How often to look for workers that have joined, while no batch finishes.
POLL_SECONDS = 2.0


class Cluster:
    """Workers may join and leave during a map: Dask reruns what a lost worker held."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                "--scheduler needs Dask (the cluster extra). Run: pip install 'dask[distributed]'"
            ) from None
        # Dask logs tracebacks for a lost scheduler, which `run` reports in one line.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        self._address = address
        try:
            self._client = Client(address)
        except (OSError, ValueError) as error:
            raise InputError(
                f"--scheduler {address}: no Dask scheduler answers ({error}). "
                "Give the address that the scheduler printed, such as tcp://HOST:8786."
            ) from None

    def run(self, function: Work, shared: Any, tasks: Numbered, collect: Collect) -> None:
        from distributed import KilledWorker

        try:
            self._run(pack(function, shared), Dealer(tasks), collect)
        except KilledWorker:
            raise InputError(
                "Several Dask workers died on the same task. Give the workers more memory or time."
            ) from None
        except (CancelledError, OSError):
            raise InputError(
                f"Lost the Dask scheduler at {self._address}. Start it and run the command again."
            ) from None

    def _run(self, parcel: Parcel, dealer: Dealer, collect: Collect) -> None:
        from distributed import wait

        # A task, unlike scattered data, is rebuilt by the scheduler if every worker is lost.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            content = self._client.submit(bytes, parcel.content, key=f"shared-{parcel.token}")
        if not self._client.nthreads():
            print(f"Waiting for workers to join {self._address}.", file=sys.stderr)
        running: set[Any] = set()
        while dealer or running:
            n_threads = max(1, sum(self._client.nthreads().values()))
            while dealer and len(running) < 2 * n_threads:
                batch = _Batch(parcel.token, parcel.version, dealer.deal(2 * n_threads))
                running.add(self._client.submit(batch.run, content, pure=False))
            try:
                done, running = wait(running, POLL_SECONDS, return_when="FIRST_COMPLETED")
            except TimeoutError:
                continue
            for finished in self._client.gather(list(done)):
                dealer.time(finished)
                collect(finished.outcomes)

    def close(self) -> None:
        self._client.close()


class _Batch:
    """Tasks wrapped in an object, because Dask rewrites the containers among its arguments."""

    def __init__(self, token: str, version: str, tasks: Numbered) -> None:
        self._token, self._version, self._tasks = token, version, tasks

    def run(self, content: bytes) -> Finished:
        if not holds(self._token):
            unpack(Parcel(self._token, self._version, content))
        return run_batch(self._tasks)
