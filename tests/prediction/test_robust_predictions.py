"""Intervals with clusters and weights, and curves through times at which nobody was at risk."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from asking import predicted
from numpy.testing import assert_allclose
from studies import draw, joint_study, survival_study

ROBUST = {"cluster": "family", "sampling_weights": "weight"}
ASKED = {"times": (0.6, 1.2), "given": 0.2}


def in_families(data):
    return data[0].assign(family=data[0].id % 12), data[1]


TIED, TWO = (
    in_families(draw(150, decimals=1)),
    in_families(draw(200, shares=(0.6, 0.4), decimals=1)),
)
STUDIES = {
    "efron": survival_study("cox", TIED, strata=["site"], **ROBUST),
    "causes": survival_study("cox", TIED, "causes", **ROBUST),
    "odds": survival_study("proportional_odds", TIED, entry="entry", **ROBUST),
    "joint": joint_study(TWO, "causes", strata=["site"], **ROBUST).setting(fit={"starts": 1}),
}


def jackknife(study, new, visits=None, step=0.02, **asked):
    """From how the predictions move as each family's weight does."""
    weight, family, total = study.subjects.weight, study.subjects.family, 0
    for number in range(12):
        up, down = (
            predicted(
                study.assigning(weight=weight * (1 + change * (family == number))),
                new,
                visits,
                **asked,
            )
            for change in (step, -step)
        )
        total += ((up.estimate - down.estimate) / (2 * step)) ** 2
    return np.sqrt(total)


@pytest.mark.parametrize("name", STUDIES)
def test_the_whole_variance_is_robust(name):
    study = STUDIES[name]
    new = study.subjects[:4]
    table = predicted(study, new, study.visits, **ASKED)
    assert_allclose(table.se, jackknife(study, new, study.visits, **ASKED), rtol=0.01)


def test_a_path_has_the_robust_variance_too():
    study = survival_study("cox", TIED, entry="entry", **ROBUST)
    path = pd.DataFrame({"id": 1, "entry": [0, 0.45, 0.95], "x": [1, -1, 0.5], "arm": [0, 1, 1]})
    assert_allclose(predicted(study, path, **ASKED).se, jackknife(study, path, **ASKED), rtol=0.01)


def test_few_knots_give_nearly_the_same_errors(monkeypatch):
    subjects = draw(260)[0]
    study = survival_study("cox", [subjects], cluster="ward", sampling_weights="weight")
    exact = predicted(study, subjects[:5], times=(0.3, 0.8, 1.5)).se
    monkeypatch.setattr("semimix_cli.outcomes.survival.steps.robust._MOST_KNOTS", 20)
    assert_allclose(predicted(replace(study), subjects[:5], times=(0.3, 0.8, 1.5)).se, exact, 0.1)


@pytest.mark.parametrize(
    ("given", "time", "is_flagged"),
    [(None, 61, True), (59, 61, True), (60, 61, False), (60, 90, True), (80, 81, False)],
)
def test_a_curve_through_a_time_when_nobody_was_at_risk_is_flagged(given, time, is_flagged):
    subjects = draw(200)[0].assign(entry=lambda table: 60 + 20 * (table.id % 2))
    study = survival_study(
        "cox", [subjects.assign(time=subjects.time + subjects.entry)], entry="entry"
    )
    table = predicted(study, subjects[:2], times=(float(time),), given=given)
    assert list(table.flag.fillna("").str.contains("nobody_at_risk")) == [is_flagged] * 2
