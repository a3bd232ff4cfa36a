"""`--scheduler ADDRESS`: the workers of a Dask cluster."""

import logging
import sys
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import product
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
# How long to wait for a replacement once every worker has gone.
DESERTED_SECONDS = 120.0
_MUST_MATCH = ("python", "semimix")
_MAY_DIFFER = ("dask", "distributed", "cloudpickle", "numpy")  # but are blamed if a run fails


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
        self._last_worked: float | None = None  # when a worker was last there
        self._checked: set[str] = set()  # the workers' addresses

    def _check_versions(self, packages: Sequence[str]) -> None:
        """Other versions fail to unpickle the work, which looks like a lost scheduler."""
        found: Any = self._client.get_versions(packages=["semimix"])
        self._checked |= set(found["workers"])
        ours = found["client"]["packages"]
        others = [("The scheduler", found["scheduler"])]
        others += [(f"The worker at {address}", its) for address, its in found["workers"].items()]
        for (who, theirs), package in product(others, packages):
            versions = [str(side.get(package)) for side in (theirs["packages"], ours)]
            if package == "python":
                versions = [".".join(version.split(".")[:2]) for version in versions]
            if versions[0] != versions[1]:
                has = "lacks" if versions[0] == "None" else f"has version {versions[0]} of"
                raise InputError(
                    f"{who} {has} {package}, and this command has {versions[1]}. Start the "
                    "scheduler and the workers from an environment with the same versions."
                )

    def run(self, function: Work, shared: Any, tasks: Numbered, collect: Collect) -> None:
        from distributed import KilledWorker

        try:
            self._run(pack(function, shared), Dealer(tasks), collect)
        except KilledWorker:
            raise InputError(
                "Several Dask workers died on the same task. Give the workers more memory or time."
            ) from None
        except CancelledError, OSError:
            if self._client.status == "running":
                with suppress(CancelledError, OSError):
                    self._check_versions(_MAY_DIFFER)
            raise InputError(
                f"Lost the Dask scheduler at {self._address}. Start it and run the command again."
            ) from None

    def _run(self, parcel: Parcel, dealer: Dealer, collect: Collect) -> None:
        from distributed import wait

        self._check_versions(_MUST_MATCH)
        # A task, unlike scattered data, is rebuilt by the scheduler if every worker is lost.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            content = self._client.submit(bytes, parcel.content, key=f"shared-{parcel.token}")
        if not self._client.nthreads():
            print(f"Waiting for workers to join {self._address}.", file=sys.stderr)
        running: set[Any] = set()
        while dealer or running:
            n_threads = max(1, self._count_threads())
            while dealer and len(running) < 2 * n_threads:
                batch = _Batch(parcel.token, parcel.version, dealer.deal(2 * n_threads))
                running.add(self._client.submit(batch.run, content, pure=False))
            try:
                done, running = wait(running, POLL_SECONDS, return_when="FIRST_COMPLETED")
            except TimeoutError:
                continue
            for future in done:
                try:
                    finished = future.result(POLL_SECONDS)
                except TimeoutError:  # its worker has gone, and it must be run again
                    running.add(future)
                    continue
                dealer.time(finished)
                collect(finished.outcomes)

    def _count_threads(self) -> int:
        """The first worker is waited for without limit, as it may be in a queue."""
        threads = self._client.nthreads()
        if set(threads) - self._checked:
            self._check_versions(_MUST_MATCH)
        if threads:
            self._last_worked = time.monotonic()
        elif self._last_worked and time.monotonic() - self._last_worked > DESERTED_SECONDS:
            raise InputError(
                f"Every Dask worker has left {self._address}, and none has joined in "
                f"{DESERTED_SECONDS:g} seconds. Start some, and run the command again."
            )
        return sum(threads.values())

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
