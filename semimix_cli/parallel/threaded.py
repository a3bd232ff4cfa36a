"""`--jobs N` within one large fit. NumPy lets other threads run while it works on an array."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
lazy from concurrent.futures import ThreadPoolExecutor

_AHEAD = 4  # tasks for each thread, whose outcomes may wait in memory for their turn
_team: ContextVar[tuple[ThreadPoolExecutor, int] | None] = ContextVar("team", default=None)


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Within it, `threaded` works on so many."""
    pool = ThreadPoolExecutor(count) if count > 1 else None
    token = _team.set((pool, count) if pool else None)
    try:
        yield
    finally:
        _team.reset(token)
        if pool is not None:
            pool.shutdown(cancel_futures=True)


def threaded[Task, Outcome](
    function: Callable[[Task], Outcome], tasks: Iterable[Task]
) -> Iterator[Outcome]:
    """As `map`. The outcomes come in order, so sums of them have the same digits on any threads."""
    tasks = list(tasks)
    if (team := _team.get()) is None or len(tasks) < 2:
        return map(function, tasks)
    pool, count = team
    context = copy_context()  # which holds NumPy's handling of overflow
    context.run(_team.set, None)  # a task that waited for other threads could wait for ever
    return pool.map(
        lambda task: context.copy().run(function, task), tasks, buffersize=_AHEAD * count
    )
