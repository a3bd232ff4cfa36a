"""How often work is repeated. The Python peers import this too, so it needs no package."""

import time
from collections.abc import Callable

REPEATS = 5
REPEAT_BUDGET_SECONDS = 3.0  # no further run starts once this much has been spent


def best_time[T](work: Callable[[], T], repeats: int = REPEATS) -> tuple[float, T]:
    times = []
    while True:
        began = time.perf_counter()
        outcome = work()
        times.append(time.perf_counter() - began)
        if len(times) == repeats or sum(times) > REPEAT_BUDGET_SECONDS:
            return min(times), outcome
        del outcome  # or it would add to the next run's peak memory
