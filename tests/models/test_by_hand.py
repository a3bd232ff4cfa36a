"""Tiny data whose maximum can be found with algebra."""

from math import exp, log, sqrt

import pandas as pd
import pytest
from studies import stereotype_study, survival_study

# A death with x = 1, a death with x = 0, and a survivor with x = 1. With r = exp(beta) the
# partial likelihood is r / (2r + 1) * 1 / (r + 1), which is largest at r = 1 / sqrt(2).
THREE = pd.DataFrame({"id": [1, 2, 3], "time": [1, 2, 3], "event": [1, 1, 0], "x": [1, 0, 1]})


def test_cox():
    result, r = survival_study("cox", [THREE], covariates=["x"]).result, 1 / sqrt(2)
    information = 2 * r / (2 * r + 1) ** 2 + r / (r + 1) ** 2
    assert result.loglik == pytest.approx(log(r / (2 * r + 1) / (r + 1)))
    assert result.parameters["beta.x"].estimate == pytest.approx(log(r), abs=1e-4)
    assert result.parameters["beta.x"].se == pytest.approx(information**-0.5, rel=1e-4)
    first = 1 / (2 * r + 1)
    assert result.baseline[0].value == pytest.approx([first, first + 1 / (r + 1)], rel=1e-4)


@pytest.mark.parametrize(
    ("ties", "r", "likelihood"),
    [
        ("breslow", 1 / 2, lambda r: r / (2 * r + 1) ** 2),
        ("efron", 1 / sqrt(6), lambda r: r / (2 * r + 1) / ((3 * r + 1) / 2)),
    ],
)
def test_cox_with_both_deaths_at_once(ties, r, likelihood):
    tied = THREE.assign(time=[1, 1, 3])
    result = survival_study("cox", [tied], covariates=["x"], ties=ties).result
    assert exp(result.parameters["beta.x"].estimate) == pytest.approx(r, rel=1e-4)
    assert result.loglik == pytest.approx(log(likelihood(r)))


def two_groups(events, others):
    """Counts for x = 0 and x = 1, all seen at time 1."""
    counts = pd.DataFrame({"x": [0, 1, 0, 1], "event": [1, 1, 0, 0], "n": [*events, *others]})
    return [counts.assign(id=range(4), time=1, seen=1, happened=counts.event)]


@pytest.mark.parametrize(
    ("model", "ratio"), [("cox", log(1 / 4) / log(3 / 5)), ("proportional_odds", 3 / (2 / 3))]
)
def test_one_inspection_is_two_binomials(model, ratio):
    data = two_groups(events=(4, 6), others=(6, 2))
    study = survival_study(model, data, "current_status", covariates=["x"], frequency_weights="n")
    assert exp(study.column("estimate")["beta.x"]) == pytest.approx(ratio, rel=1e-4)
    assert study.result.loglik == pytest.approx(log(0.4**4 * 0.6**6 * 0.75**6 * 0.25**2))


@pytest.mark.parametrize(
    ("model", "ratio"), [("proportional_odds", 3 / (4 / 6)), ("cox", log(0.25) / log(0.6))]
)
def test_one_grouped_period_is_two_binomials(model, ratio):
    data = two_groups(events=(4, 6), others=(6, 2))
    study = survival_study(model, data, covariates=["x"], frequency_weights="n", ties="grouped")
    assert exp(study.column("estimate")["beta.x"]) == pytest.approx(ratio, rel=1e-4)
    assert study.result.loglik == pytest.approx(log(0.4**4 * 0.6**6 * 0.75**6 * 0.25**2))


def test_proportional_odds_with_one_event_time():
    # d events and c others add d log z - (2d + c) log(1 + z), largest at z = d / (d + c).
    data = two_groups(events=(4, 6), others=(6, 2))
    study = survival_study(
        "proportional_odds", data, covariates=["x"], frequency_weights="n", ties="breslow"
    )
    assert exp(study.column("estimate")["beta.x"]) == pytest.approx(0.75 / 0.4, rel=1e-4)
    assert study.result.baseline[0].value == pytest.approx([0.4], rel=1e-4)


def test_cure_when_everyone_else_outlives_the_last_event():
    subjects = pd.DataFrame({"id": range(8), "time": range(1, 9), "event": [1] * 3 + [0] * 5})
    result = survival_study("cure", [subjects], covariates=[], cured_after=4).result
    susceptible = result.parameters["incidence.intercept"]
    assert susceptible.estimate == pytest.approx(log(3 / 5), abs=1e-4)
    assert susceptible.se == pytest.approx(sqrt(1 / 3 + 1 / 5), rel=1e-4)
    assert result.baseline[0].value == pytest.approx([1 / 3, 5 / 6, 11 / 6], rel=1e-4)


def test_a_stereotype_model_of_two_groups_is_saturated():
    counts = {(0, 1): 8, (0, 2): 4, (0, 3): 2, (1, 1): 2, (1, 2): 2, (1, 3): 4}
    rows = [cell for cell, count in counts.items() for _ in range(count)]
    subjects = pd.DataFrame(rows, columns=["x", "q"]).assign(id=range(len(rows)))
    study = stereotype_study(
        [subjects], data=None, columns=["q"], levels=[1, 2, 3], covariates=["x"]
    )
    expected = {"effect.x": log(8), "a.2": log(1 / 2), "a.3": log(1 / 4), "phi.2": 1 / 3}
    assert study.column("estimate") == pytest.approx(expected, abs=1e-4)
    assert study.column("se")["effect.x"] == pytest.approx(
        sqrt(1 / 8 + 1 / 2 + 1 / 2 + 1 / 4), 1e-4
    )
