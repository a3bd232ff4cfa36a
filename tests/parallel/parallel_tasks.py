"""Task functions, in a module that workers can import."""

import os
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from semimix_cli.errors import InputError


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited for a minute"
        time.sleep(0.02)


def draw(matrix, seed):
    vector = np.random.default_rng(seed).normal(size=len(matrix))
    return float(vector @ matrix @ vector)


def meet(folder, n_processes=2):
    """Hold each process until the others have a task too, so that all surely take part."""
    (Path(folder) / str(os.getpid())).touch()
    wait_for(lambda: len(os.listdir(folder)) >= n_processes)


def draw_together(shared, seed):
    folder, matrix = shared
    meet(folder)
    return draw(matrix, seed)


def draw_slowly(shared, seed):
    time.sleep(0.02)
    return draw_together(shared, seed)


class CountsArrivals:
    """Counts how often it has been unpickled in this process."""

    arrivals = 0

    def __init__(self, folder):
        self.folder = folder

    def __setstate__(self, state):
        self.__dict__.update(state)
        CountsArrivals.arrivals += 1


def describe_process(shared, task):
    meet(shared.folder)
    time.sleep(0.005)
    threads = max(pool["num_threads"] for pool in threadpool_info())
    return os.getpid(), CountsArrivals.arrivals, threads


def fail_in_worker(shared, task):
    folder, parent, how = shared
    meet(folder)
    if os.getpid() != parent:
        if how == "die":
            os._exit(9)
        raise InputError("a refusal in a worker")
    return task


def noted(shared, task):
    done, stop_at = shared
    if task == stop_at:
        raise KeyboardInterrupt
    done.append(task)
    return task, task / 7, float("inf")


def killed_at(stop_at, task):
    if task == stop_at:
        os._exit(9)
    return task / 7
