"""Threads within one fit change no digit."""

import threading

import numpy as np
import pandas as pd
import pytest

import semimix
from benchmarks.problems import PROBLEMS
from semimix_cli.parallel.threaded import threaded, threads


def test_tasks_run_side_by_side_and_come_back_in_order():
    both = threading.Barrier(2, timeout=30)

    def task(number):
        both.wait()
        return list(threaded(lambda inner: (number, inner), range(2)))

    with threads(2):
        assert list(threaded(task, range(4))) == [[(k, 0), (k, 1)] for k in range(4)]


def test_a_task_keeps_the_callers_handling_of_overflow():
    with threads(2), np.errstate(over="ignore"):
        assert list(threaded(np.exp, [1e3, 1e4])) == [np.inf] * 2


@pytest.mark.parametrize("name", ["cox", "causes_in_months", "entry", "marker_current"])
def test_two_jobs_give_a_fit_the_same_digits(name, monkeypatch):
    monkeypatch.setattr("semimix_cli.inference.fit._LARGE", 0)
    monkeypatch.setattr("semimix_cli.latent.mixture.PLAIN_ROWS", 150)
    monkeypatch.setattr("semimix_cli.latent.mixture._CELLS", 20_000)
    monkeypatch.setattr("semimix_cli.parallel.processes.PATIENCE_SECONDS", 60)
    problem = PROBLEMS[name]
    drawn = problem.draw(500, problem.design, np.random.default_rng(1))
    spec = problem.spec | {"id": "id", "fit": {"starts": 1}}
    tables = {key: drawn["visits"] for key in ("items", "markers") if key in spec}
    one, two = (semimix.fit(spec, drawn["subjects"], **tables, jobs=jobs) for jobs in (1, 2))
    assert one.parameters.lr_lower.notna().any()
    pd.testing.assert_frame_equal(one.parameters, two.parameters, check_exact=True)
