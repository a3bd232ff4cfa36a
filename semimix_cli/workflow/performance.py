"""Sum up a study's draws: bias, coverage and power, each with its Monte Carlo error."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from semimix_cli.inference.verdicts import Questions, Verdict
from semimix_cli.output.study import IntervalPerformance, Performance, Simulated, StudyAtSize

Outcome = dict[str, Any]  # of one draw, as JSON holds it


def share(hits: int, count: int) -> Simulated:
    value = hits / count
    return Simulated(value=value, mc_error=math.sqrt(value * (1 - value) / count))


def _mean(values: Sequence[float]) -> Simulated | None:
    if not len(values):
        return None
    error = np.std(values, ddof=1) / math.sqrt(len(values)) if len(values) > 1 else None
    return Simulated(value=float(np.mean(values)), mc_error=error)


def _spread(values: Sequence[float]) -> Simulated | None:
    """Its error is that of the mean square, so heavy tails show in it."""
    if len(values) < 2 or not (spread := float(np.std(values, ddof=1))):
        return None
    squares = (np.array(values) - np.mean(values)) ** 2
    return Simulated(value=spread, mc_error=squares.std() / math.sqrt(len(values)) / (2 * spread))


def _interval(given: list[Verdict], draws: int) -> IntervalPerformance:
    covered = sum(verdict.covers for verdict in given)
    tests = [verdict.excludes_zero for verdict in given if verdict.excludes_zero is not None]
    return IntervalPerformance(
        usable=len(given),
        mean_se=_mean([verdict.se for verdict in given if verdict.se is not None]),
        coverage=share(covered, len(given)) if given else None,
        coverage_of_all=share(covered, draws),
        power=share(sum(tests), draws) if tests else None,
    )


def _performance(usable: list[Outcome], name: str, questions: Questions, draws: int) -> Performance:
    true = questions.true_values[name]
    errors = [draw["estimates"][name] - true for draw in usable if name in draw["estimates"]]
    answers = [draw["verdicts"][name] for draw in usable]
    given = {i: [Verdict(*a[i]) for a in answers if i in a] for i in questions.intervals}
    rejections = [v.rejects for v in given.get("profile", []) if v.rejects is not None]
    return Performance(
        true_value=true,
        n_finite=len(errors),
        bias=_mean(errors),
        spread=_spread(errors),
        lr_test_size=share(sum(rejections), len(rejections)) if rejections else None,
        intervals={interval: _interval(found, draws) for interval, found in given.items()},
    )


def at_size(n: int, outcomes: list[Outcome], questions: Questions) -> StudyAtSize:
    usable = [draw for draw in outcomes if "failure" not in draw]
    events = [draw["events"] for draw in outcomes if draw["events"] is not None]
    return StudyAtSize(
        n=n,
        usable=len(usable),
        boundary=sum(draw["status"] == "boundary" for draw in usable),
        failures=dict(Counter(d["failure"] for d in outcomes if "failure" in d).most_common()),
        mean_events=np.mean(events) if events else None,
        parameters={
            name: _performance(usable, name, questions, len(outcomes))
            for name in questions.true_values
        },
    )
