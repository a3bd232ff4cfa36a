"""A true model is seldom flagged, and a false one is flagged for the right reason."""

import numpy as np
import pandas as pd
import pytest
from drawn_studies import fitted, joint_study, logistic_study, survival_study

from semimix_cli.checks.examined import Examined
from semimix_cli.inference.moments import holm
from semimix_cli.outcomes.outcome import residual_checks

KINDS = ("mixture", "strata", "cluster", "causes", "entry", "current_status", "interval")
SURVIVAL = [{"model": "proportional_odds"}, {"model": "cure"}, *({"kind": k} for k in KINDS)]


def checks_of(path):
    found = fitted(path)
    checks = residual_checks(Examined(found.fit, found.spec, 0.95))
    return {check.title: check for check in checks}


def assert_calibrated(checks):
    """A statistic's mean is its degrees of freedom. The bounds allow for the draws' own noise."""
    findings = [finding for check in checks for finding in check.ranked]
    assert 0.6 < np.mean([finding.statistic / finding.df for finding in findings]) < 1.35
    assert sum(bool(check.noted("flagged")) for check in checks) <= 2


def test_true_joint_models_are_not_flagged(tmp_path):
    designs = [{}, {"entry": True}, {"class_effect": "separate"}, {"rare": 3.0, "n_items": 8}]
    draws = [checks_of(joint_study(tmp_path, seed, **designs[seed % 4])) for seed in range(48)]
    assert len(draws[0]) == 4
    for title in draws[0]:
        assert_calibrated([checks[title] for checks in draws])


def test_true_survival_models_are_not_flagged(tmp_path):
    draws = (survival_study(tmp_path, seed, **SURVIVAL[seed % 9]) for seed in range(45))
    assert_calibrated([check for path in draws for check in checks_of(path).values()])


def test_true_logistic_models_are_not_flagged(tmp_path):
    draws = (logistic_study(tmp_path, seed, intercept=-3.3 * (seed % 2)) for seed in range(60))
    assert_calibrated([checks_of(path)["Calibration"] for path in draws])


@pytest.mark.parametrize(
    ("spoil", "title", "name"),
    [
        ("arm", "Proportional hazards", "delta1.arm.treated"),
        ("class", "Proportional hazards", "class 2"),
        ("item", "Item fit", "q4"),
        ("drift", "Item fit", "change over visits, all items"),
        ("pair", "Dependence between items", "q1 and q2"),
        ("visits", "Dependence between visits", "q3"),
    ],
)
def test_a_false_joint_model_is_flagged_for_its_fault(tmp_path, spoil, title, name):
    check = checks_of(joint_study(tmp_path, 1, n=600, spoil=spoil))[title]
    assert [found for found in check.noted("flagged") if found != "global"][0] == name
    assert name in check.result().flagged


@pytest.mark.parametrize("design", [{}, *SURVIVAL], ids=str)
def test_an_effect_that_changes_over_time_is_flagged(tmp_path, design):
    (check,) = checks_of(survival_study(tmp_path, 1, n=900, spoiled=True, **design)).values()
    name = next(name for name in check.noted("flagged") if name != "global")
    assert name.endswith("arm.treated")
    drawn = check.figure().data
    rising = [y for term, y in zip(drawn["term"], drawn["departure"], strict=True) if term == name]
    assert rising[0] < 0 < rising[-2]


def test_a_risk_that_overflows_spoils_no_test(tmp_path):
    path = survival_study(tmp_path, 1, kind="current_status")
    table = pd.read_csv(tmp_path / "subjects.csv")
    table.loc[table.event.idxmax(), "age"] = 2000
    table.to_csv(tmp_path / "subjects.csv", index=False)
    (check,) = checks_of(path).values()
    assert "beta.arm.treated" in [finding.name for finding in check.ranked]
    assert not check.noted("flagged")


def test_a_missing_curvature_is_flagged(tmp_path):
    check = checks_of(logistic_study(tmp_path, 1, n=3000, spoiled=True))["Calibration"]
    assert check.noted("flagged")


def test_a_sample_of_the_subjects_is_declared_and_still_calibrated(tmp_path, monkeypatch):
    monkeypatch.setattr("semimix_cli.outcomes.answers.checks._ENOUGH_ANSWERS", 1)
    checks = checks_of(joint_study(tmp_path, 1, n=4000, spoil="pair"))
    assert checks["Dependence between items"].noted("flagged")[0] == "q1 and q2"
    assert not checks["Dependence between visits"].noted("flagged")
    assert "sample of 2,000 of the 4,000" in checks["Item fit"].table().notes[0]


def test_holm_by_hand():
    assert holm([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])
