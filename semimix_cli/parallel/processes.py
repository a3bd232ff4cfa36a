"""`--jobs N`: this process and N - 1 of joblib's worker processes."""

import os
import queue
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from multiprocessing import resource_tracker
from typing import Any

lazy from joblib.externals.loky import ProcessPoolExecutor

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
from semimix_cli.parallel.threads import ONE_THREAD

# A map that is over sooner than this never starts a worker.
PATIENCE_SECONDS = 0.3
# The threads that feed the workers wait this long for the interpreter lock at every system call.
# Python's default of 5 ms starves them while this process computes.
SWITCH_SECONDS = 1e-4


class Processes:
    """This process starts on the tasks at once, and each worker joins in when it is ready."""

    def __init__(self, jobs: int) -> None:
        self._workers = [_Worker() for _ in range(jobs - 1)]
        # joblib warns when it replaces a worker whose memory has grown, which loses nothing here.
        warnings.filterwarnings("ignore", "A worker stopped while", module="joblib")

    def run(self, function: Work, shared: Any, tasks: Numbered, collect: Collect) -> None:
        parcel, dealer, over = pack(function, shared), Dealer(tasks), threading.Event()
        arrivals: queue.SimpleQueue[Finished | Exception] = queue.SimpleQueue()

        def feed(worker: _Worker) -> None:
            if over.wait(0 if worker.started else PATIENCE_SECONDS) or not dealer:
                return
            try:
                worker.call(os.getpid)  # send no data to a process that may be stopped unused
                worker.call(unpack, parcel)
                while not over.is_set() and (batch := dealer.deal(len(self._workers) + 1)):
                    arrivals.put(worker.run(parcel, batch))
            except BrokenExecutor:
                arrivals.put(
                    InputError("A worker was killed, probably for lack of memory. Lower --jobs.")
                )
            except Exception as error:
                arrivals.put(error)

        for worker in self._workers[: len(tasks) - 1]:
            threading.Thread(target=feed, args=(worker,), daemon=True).start()
        usual_switch = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_SECONDS)
        try:
            n_left = len(tasks)
            while n_left:
                if arrivals.empty() and (own := dealer.take(1)):
                    started = time.perf_counter()
                    outcomes = {number: function(shared, task) for number, task in own.items()}
                    arrivals.put(Finished(outcomes, time.perf_counter() - started))
                finished = arrivals.get()
                if isinstance(finished, Exception):
                    raise finished
                dealer.time(finished)
                collect(finished.outcomes)
                n_left -= len(finished.outcomes)
        finally:
            over.set()
            sys.setswitchinterval(usual_switch)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        # joblib does not wait for these; cut short at exit, they set off a warning of a leak.
        for thread in threading.enumerate():
            if thread.name == "QueueFeederThread":
                thread.join(timeout=1)


class _Worker:
    """One process, started on first use and kept for later maps."""

    def __init__(self) -> None:
        self._executor: Any = None
        self._closed = False
        self._lock = threading.Lock()

    @property
    def started(self) -> bool:
        return self._executor is not None

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with self._lock:
            if self._closed:
                raise RuntimeError("the runner is closed")
            if self._executor is None:
                self._executor = ProcessPoolExecutor(
                    1, initializer=_obey_parent, initargs=(os.getpid(),), env=ONE_THREAD
                )
                _shield_from_interrupt()
            future: Future[Any] = self._executor.submit(function, *arguments)
        return future.result()

    def run(self, parcel: Parcel, batch: Numbered) -> Finished:
        # joblib replaces a process whose memory has grown, and the new one holds nothing.
        while (finished := self.call(_run_if_held, parcel.token, batch)) is None:
            self.call(unpack, parcel)
        return finished

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._executor is not None:
                self._executor.shutdown(kill_workers=True)


def _shield_from_interrupt() -> None:
    """A process inherits this thread's mask, so Ctrl-C cannot reach it even while it starts."""
    if sys.platform != "win32":
        resource_tracker.ensure_running()  # starting this later would clear the mask
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _obey_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive a parent that is killed."""

    def watch() -> None:
        while os.getppid() == first_parent:
            time.sleep(0.5)
        os._exit(1)

    # On Windows a launcher stands between the two processes.
    first_parent = parent if os.name == "posix" else os.getppid()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _run_if_held(token: str, batch: Numbered) -> Finished | None:
    return run_batch(batch) if holds(token) else None
