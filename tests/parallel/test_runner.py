import os
from contextlib import contextmanager

import numpy as np
import psutil
import pytest
from parallel_tasks import (
    CountsArrivals,
    describe_process,
    draw,
    draw_together,
    fail_in_worker,
)

from semimix_cli.errors import InputError
from semimix_cli.parallel import processes
from semimix_cli.parallel.batches import Dealer, Finished, pack, unpack
from semimix_cli.parallel.runner import Runner

MATRIX = np.random.default_rng(1).normal(size=(20, 20))


def test_a_bare_runner_is_a_silent_loop(capsys):
    assert Runner().map(draw, MATRIX, range(5), "Draws") == [draw(MATRIX, k) for k in range(5)]
    assert Runner().map(draw, MATRIX, [], "Draws") == []
    assert capsys.readouterr() == ("", "")


def test_two_jobs_give_the_serial_result_and_get_the_data_once_a_map(tmp_path_factory):
    first, second = tmp_path_factory.mktemp("first"), tmp_path_factory.mktemp("second")
    with Runner(jobs=2) as runner:
        draws = runner.map(draw_together, (first, MATRIX), range(200), "Draws")
        seen = runner.map(describe_process, CountsArrivals(second), range(60), "Looks")
    assert draws == [draw(MATRIX, seed) for seed in range(200)]
    ((worker, arrivals, threads),) = {row for row in seen if row[0] != os.getpid()}
    assert (arrivals, threads) == (1, 1)
    assert str(worker) in os.listdir(first), "the worker is kept between maps"
    assert not psutil.pid_exists(worker)


def test_a_short_map_starts_no_worker(monkeypatch):
    started = []
    monkeypatch.setattr(processes, "PATIENCE_SECONDS", 60)
    monkeypatch.setattr(processes, "ProcessPoolExecutor", lambda *a, **k: started.append(a))
    with Runner(jobs=4) as runner:
        assert len(runner.map(draw, MATRIX, range(50), "Draws")) == 50
    assert started == []


@pytest.mark.parametrize(("how", "message"), [("refuse", "a refusal"), ("die", "Lower --jobs")])
def test_a_failure_in_a_worker_reaches_the_caller(tmp_path, how, message):
    with pytest.raises(InputError, match=message), Runner(jobs=2) as runner:
        runner.map(fail_in_worker, (tmp_path, os.getpid(), how), range(2), "Draws")


def test_a_worker_of_another_version_is_refused():
    with pytest.raises(InputError, match="same version"):
        unpack(pack(draw, MATRIX)._replace(version="0.0.0"))


def test_short_tasks_are_batched_and_the_last_batches_are_small():
    dealer, batches = Dealer(dict(enumerate(range(2000)))), []
    while batch := dealer.deal(n_workers=2):
        batches.append(batch)
        dealer.time(Finished(batch, 0.005 * len(batch)))
    assert [number for batch in batches for number in batch] == list(range(2000))
    assert len(batches) < 60
    assert len(batches[0]) == len(batches[-1]) == 1


def test_progress_hears_of_every_task_and_stage():
    heard = {}

    @contextmanager
    def progress(label, total):
        yield heard.setdefault((label, total), []).append

    runner = Runner(progress=progress)
    with runner.stage("Reading"):
        runner.map(draw, MATRIX, range(4), "Draws")
    assert {step: sum(counts) for step, counts in heard.items()} == {
        ("Reading", None): 0,
        ("Draws", 4): 4,
    }
