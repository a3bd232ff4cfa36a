"""Dealing tasks out in batches, and running a batch on a worker."""

import pickle
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from semimix_cli import __version__
from semimix_cli.errors import InputError

Work = Callable[[Any, Any], Any]  # of the shared data and one task
Numbered = dict[int, Any]  # tasks, or their outcomes, by position
Collect = Callable[[Numbered], None]

# Long enough to hide the cost of a round trip, short enough to lose little when interrupted.
BATCH_SECONDS = 0.5

_held = threading.local()  # a copy for each thread of a worker, so tasks never share scratch space


class Parcel(NamedTuple):
    """The function and the data that all tasks of one map share."""

    token: str
    version: str
    content: bytes


class Finished(NamedTuple):
    outcomes: Numbered
    seconds: float


def pack(function: Work, shared: Any) -> Parcel:
    content = pickle.dumps((function, shared), pickle.HIGHEST_PROTOCOL)
    return Parcel(uuid.uuid4().hex, __version__, content)


def holds(token: str) -> bool:
    return getattr(_held, "token", None) == token


def unpack(parcel: Parcel) -> None:
    import scipy.linalg  # noqa: F401 - loaded now, so that the limit below covers its BLAS too
    from threadpoolctl import threadpool_limits

    if parcel.version != __version__:
        raise InputError(
            f"A worker has semimix {__version__}, but this is {parcel.version}. "
            "Install the same version on the workers."
        )
    _held.function, _held.shared = pickle.loads(parcel.content)
    _held.token = parcel.token
    threadpool_limits(1)


def run_batch(batch: Numbered) -> Finished:
    """Run tasks on the parcel that this thread last unpacked."""
    started = time.perf_counter()
    outcomes = {number: _held.function(_held.shared, task) for number, task in batch.items()}
    return Finished(outcomes, time.perf_counter() - started)


class Dealer:
    """Hands out each task once, to any thread, in batches sized by the speed seen so far."""

    def __init__(self, tasks: Numbered) -> None:
        self._waiting = deque(tasks.items())
        self._lock = threading.Lock()
        self._n_timed = 0
        self._seconds = 0.0

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def take(self, size: int) -> Numbered:
        with self._lock:
            return dict(self._waiting.popleft() for _ in range(min(size, len(self._waiting))))

    def deal(self, n_workers: int) -> Numbered:
        """Batches grow as timings come in, and shrink at the end so that workers end together."""
        in_time = int(BATCH_SECONDS * self._n_timed / max(self._seconds, 1e-9))
        fair_share = len(self._waiting) // (2 * n_workers)
        return self.take(max(1, min(in_time, fair_share, self._n_timed)))

    def time(self, finished: Finished) -> None:
        with self._lock:
            self._n_timed += len(finished.outcomes)
            self._seconds += finished.seconds
