"""python -m benchmarks.inprocess TASK SPEC [KEY=VALUE...]

Prints, as JSON, the best time of one task and what it found.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import semimix
from benchmarks.timing import best_time
from semimix_cli.__main__ import prepare_process
from semimix_cli.data.loading import load_data
from semimix_cli.inference.fit import find_fit
from semimix_cli.inference.variance import estimate_variance
from semimix_cli.latent.build import build
from semimix_cli.parallel.runner import Runner
from semimix_cli.prediction.scores import Outcomes
from semimix_cli.workflow import fitting
from semimix_cli.workflow.inputs import SpecInput, open_spec
from semimix_cli.workflow.intervals import add_intervals
from semimix_cli.workflow.validation import Trial, validation

RESAMPLES = 100
USABLE = ("converged", "boundary")


def read(opened: SpecInput) -> dict:
    return {"seconds": best_time(lambda: load_data(opened.spec, opened.base))[0]}


def read_csv(opened: SpecInput) -> dict:
    return {"seconds": best_time(lambda: pd.read_csv(opened.base / opened.spec.data))[0]}


def fit(opened: SpecInput, statuses: tuple[str, ...] = USABLE) -> dict:
    loaded = load_data(opened.spec, opened.base)
    seconds, result = best_time(
        lambda: fitting.fit(opened.spec, opened.origin, loaded, Runner()).result
    )
    if result.status not in statuses:
        sys.exit(f"the fit's status is {result.status}")
    return {"seconds": seconds, "loglik": result.loglik}


def python_fit(opened: SpecInput) -> dict:
    """From a DataFrame to the table of estimates, as in a notebook."""
    table, spec = pd.read_csv(opened.base / opened.spec.data), opened.origin.path
    keys = json.loads(Path(spec).read_text())
    return {"seconds": best_time(lambda: semimix.fit(keys, table).parameters)[0]}


def answer(opened: SpecInput) -> dict:
    """A fit, or the finding that the data hold fewer classes."""
    return fit(opened, (*USABLE, "not_identified"))


def estimates(opened: SpecInput) -> dict:
    """Estimates and their covariance, without the checks and the baseline that a result holds."""
    dataset = load_data(opened.spec, opened.base).dataset

    def work() -> None:
        model = build(opened.spec, dataset)
        found = find_fit(model, fitting.plan_of(opened.spec, model.space), Runner())
        estimate_variance(found, model.default_variance, Runner(), 0)

    return {"seconds": best_time(work)[0]}


def scores(opened: SpecInput) -> dict:
    """With their standard errors, for the risks that the peer is given."""
    table = pd.read_csv(opened.base / opened.spec.data)
    time, event, n = table.time.to_numpy(), table.event.to_numpy(), len(table)
    risks = 1 / (1 + np.exp(-table.x3.to_numpy() - (table.age.to_numpy() - 60) / 20))

    def work() -> list[float]:
        outcomes = Outcomes(time, event, np.ones(n), 12)
        found = outcomes.auc(risks, 1, np.zeros(n, int)), outcomes.brier(risks, 1)
        return [x for score in found for x in (score.value, float(np.linalg.norm(score.influence)))]

    return dict(zip(("seconds", "scores"), best_time(work), strict=True))


def cross_validation(opened: SpecInput) -> dict:
    fitted, trial = opened.fitted(Runner()), Trial((3.0, 6.0), (6.0,))
    seconds, found = best_time(lambda: validation(fitted, trial, Runner()))
    if found.warnings and not any(notice.code == "few_events" for notice in found.warnings):
        sys.exit(found.warnings[0].message)
    return {"seconds": seconds}


def lr_interval(opened: SpecInput) -> dict:
    return {"seconds": _interval_seconds(opened, "profile", None, "lr_ci")}


def bootstrap_refit(opened: SpecInput) -> dict:
    seconds = _interval_seconds(opened, "bootstrap", RESAMPLES, "bootstrap_ci")
    return {"seconds": seconds / RESAMPLES}


def _interval_seconds(opened: SpecInput, method: str, resamples: int | None, field: str) -> float:
    fitted = opened.fitted(Runner())
    seconds, (result, _) = best_time(
        lambda: add_intervals(fitted, ["delta0"], 0.95, method, resamples, Runner())
    )
    limits = getattr(result.parameters["delta0"], field)
    if limits is None or None in limits:
        sys.exit(f"the interval is {limits}")
    return seconds


TASKS = {
    task.__name__: task
    for task in (
        read,
        read_csv,
        fit,
        python_fit,
        scores,
        cross_validation,
        answer,
        estimates,
        lr_interval,
        bootstrap_refit,
    )
}

if __name__ == "__main__":
    task, spec, *overrides = sys.argv[1:]
    if task != "python_fit":
        prepare_process()  # as the command does
    print(json.dumps(TASKS[task](open_spec(spec, overrides))))
