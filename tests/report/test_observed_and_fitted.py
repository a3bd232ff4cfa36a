"""The curves and means that the figures draw."""

import numpy as np
import pandas as pd
import pytest
from drawn_studies import fitted, joint_study, survival_study

from semimix_cli.checks.examined import Examined
from semimix_cli.outcomes.survival.checks.curves import at_risk, product_limit, start_time
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.terms.design import Design


def follow_up(time, event, **more):
    time, event, design = np.array(time, float), np.array(event), Design.empty(len(time))
    return Survival(censoring="right", time=time, event=event, design=design, **more)


def drawn(fit, title):
    examined, sections = Examined(fit.fit, fit.spec, 0.95), {}
    for outcome in fit.population.blueprint.outcomes:
        sections |= outcome.report(examined, fit.result.data.coding)
    with np.errstate(all="ignore"):
        return {figure.name: pd.DataFrame(figure.data) for figure in sections[title]}


def test_aalen_johansen_with_entry_and_weights_by_hand():
    # The weight at risk is 4 at time 1, as the last row has not entered, 4 at 2, and 2 at 3.
    survival = follow_up([1, 2, 3, 4], [1, 2, 1, 0], entry=np.array([0, 0, 0, 1.0]), causes="ab")
    weights, times = np.array([1, 2, 1, 1.0]), np.array([0.5, 1, 2, 3.5])
    expected = [[1, 3 / 4, 3 / 8, 3 / 16], [0, 1 / 4, 1 / 4, 7 / 16], [0, 0, 3 / 8, 3 / 8]]
    assert product_limit(survival, weights, times) == pytest.approx(np.array(expected))
    assert at_risk(survival, weights, times).tolist() == [4, 4, 4, 1]


def test_curves_start_once_several_have_entered():
    entry = np.arange(100.0)
    survival = follow_up([0.5, *[200] * 99], [1] * 100, entry=entry)
    assert start_time(survival, np.ones((1, 100))) == 10


@pytest.mark.parametrize("kind", ["right", "entry", "causes", "strata", "interval"])
def test_a_true_model_follows_the_nonparametric_estimate(tmp_path, kind):
    fit = fitted(survival_study(tmp_path, 1, n=6000, kind=kind))
    tables = drawn(fit, "Survival")
    assert len(tables) == (4 if kind in ("entry", "causes") else 2)
    for table in tables.values():
        curves = table[(table.quantity != "at risk") & (table.time < 20)]
        assert (curves.observed - curves.fitted).abs().mean() < 0.015


def test_a_false_model_leaves_it(tmp_path):
    fit = fitted(survival_study(tmp_path, 1, n=3000, spoiled=True))
    table = drawn(fit, "Survival")["survival-by-covariate"]
    assert (table.observed - table.fitted).abs().max() > 0.08


def test_current_status_data_get_the_isotonic_estimate(tmp_path):
    from scipy.optimize import isotonic_regression

    fit = fitted(survival_study(tmp_path, 1, n=120, kind="current_status"))
    table = drawn(fit, "Survival")["survival-by-covariate"]
    rows = pd.read_csv(tmp_path / "subjects.csv").query("arm == 'treated'").sort_values("time")
    curve = table[table.group == "treated"]
    observed = np.interp(rows.time, curve.time, curve.observed)
    assert observed == pytest.approx(1 - isotonic_regression(rows.event).x, abs=1e-4)


def test_classes_are_weighted_by_their_probabilities(tmp_path):
    fit = fitted(joint_study(tmp_path, 1, n=4000, entry=True))
    table = drawn(fit, "Survival")["survival-by-class"]
    curves = table[(table.quantity == "survival") & (table.time < 20)]
    assert (curves.observed - curves.fitted).abs().max() < 0.03
    counts = table[table.quantity == "at risk"].pivot(index="time", columns="group").observed
    assert (counts["Class 1"] + counts["Class 2"]).tolist() == pytest.approx(
        counts["All subjects"].tolist()
    )

    means = drawn(fit, "Answers")["visits-1"]
    assert (means.observed - means.fitted).abs().max() < 0.12
    first = means[(means.visit == "2") & (means["item"] == "q1")]
    answers = pd.read_csv(tmp_path / "visits.csv").query("month == 2").q1
    assert np.average(first.observed, weights=first.answers) == pytest.approx(answers.mean())
    assert first.fitted.diff().iloc[1] > 0.5
