"""Baselines against the classical estimates, and against the conditions for a maximum."""

import numpy as np
import pytest
from catalogue import EVERY, PLAIN, TIED, study_of
from numpy.testing import assert_allclose
from scipy.optimize import isotonic_regression
from slow_likelihood import interval_ends, interval_exposures, log_survival, weights_of
from studies import draw, joint_study, survival_study, with_exact_times

LINKS = ["cox", "proportional_odds"]


def distribution(study, times):
    (curve,) = study.result.baseline
    heights = np.array([0, *(np.inf if value is None else value for value in curve.value)])
    return -np.expm1(log_survival(study, heights[np.searchsorted(curve.time, times, "right")]))


@pytest.mark.parametrize("entry", [None, "entry"])
def test_breslow_without_covariates_is_nelson_aalen(entry):
    study = survival_study("cox", TIED, covariates=[], ties="breslow", entry=entry)
    subjects = study.subjects
    deaths = subjects[subjects.event == 1].groupby("time").size()
    entered = subjects.entry if entry else 0
    at_risk = [((entered < time) & (time <= subjects.time)).sum() for time in deaths.index]
    assert_allclose(study.result.baseline[0].time, deaths.index)
    assert_allclose(study.result.baseline[0].value, (deaths / at_risk).cumsum())


@pytest.mark.parametrize("model", LINKS)
@pytest.mark.parametrize("data", [PLAIN, TIED], ids=["distinct", "tied"])
def test_current_status_without_covariates_is_the_isotonic_estimate(model, data):
    study = survival_study(model, data, "current_status", covariates=[])
    seen = study.subjects.groupby("seen").happened
    expected = isotonic_regression(seen.mean(), weights=seen.size()).x
    assert_allclose(distribution(study, seen.mean().index), expected, atol=1e-5)


@pytest.mark.parametrize("model", LINKS)
def test_intervals_without_covariates_give_turnbulls_estimate(model):
    study = survival_study(model, with_exact_times(TIED, 0.1), "interval", covariates=[])
    left, right = interval_ends(study)
    points = np.unique(right)
    holds = ((left[:, None] < points) & (points <= right[:, None])).astype(float)
    masses = np.full(len(points), 1 / len(points))
    for _ in range(10_000):
        masses *= (1 / (holds @ masses)) @ holds / len(holds)
    assert_allclose(distribution(study, points[:-1]), np.cumsum(masses)[:-1], atol=1e-5)
    assert study.result.loglik == pytest.approx(np.log(holds @ masses).sum(), abs=1e-6)


@pytest.mark.parametrize("model", LINKS)
def test_exact_times_give_the_empirical_distribution(model):
    time = TIED[0].time
    study = survival_study(model, TIED, "interval", covariates=[]).assigning(left=time, right=time)
    shares = time.value_counts(normalize=True).sort_index()
    assert_allclose(distribution(study, shares.index), shares.cumsum(), atol=1e-5)


@pytest.mark.parametrize("name", [n for n in EVERY if n.startswith(("status", "interval"))])
def test_the_monotone_baseline_meets_the_kuhn_tucker_conditions(name):
    """The slope in a new jump is nowhere positive, and is zero where the baseline does jump."""
    study = study_of(name)
    left, right = interval_ends(study)
    *exposures, risk = interval_exposures(study, study.column("estimate"))
    before, after = (np.exp(log_survival(study, z)) for z in exposures)
    power = 1 if study.spec.model == "cox" else 2  # -dS/dz is S, or its square
    pull = weights_of(study) * risk / (before - after)
    for curve in study.result.baseline:
        inside = (study.subjects.site.to_numpy() == curve.stratum) | (curve.stratum is None)
        points = np.unique(right[inside & np.isfinite(right)])
        gained = (right >= points[:, None]) @ (inside * pull * after**power)
        slopes = gained - (left >= points[:, None]) @ (inside * pull * before**power)
        assert slopes.max() < 1e-2
        assert_allclose(slopes[np.isin(points, curve.time)], 0, atol=1e-2)


def test_separate_baselines_recover_a_known_share_as_n_grows():
    """A free step baseline for each class would settle on a wrong share."""
    errors = []
    for n in (1_000, 12_000):
        data = draw(n, shares=(0.7, 0.3), slopes=[2, -2], log_hr=1.5, n_visits=1)
        study = survival_study("cox", data, classes=2, by_class=["x"], class_effect="separate")
        share = study.setting(fit={"starts": 2}).result.parameters["pi.2"]
        assert share.estimate == pytest.approx(0.3, abs=3 * share.se)
        errors.append(share.se)
    assert errors[1] < min(errors[0] / 2.5, 0.01)


def test_with_delta0_at_zero_the_survival_part_is_breslows_cox_fit():
    data = draw(200, shares=(0.6, 0.4), decimals=1)
    lr = {"profile": "effects"}
    joint = joint_study(data, ties="breslow").setting(
        fit={"fixed": {"delta0": 0}, "starts": 2}, inference=lr
    )
    cox = survival_study("cox", data, ties="breslow").setting(inference=lr)
    for column in ("x", "arm"):
        ours = joint.result.parameters[f"delta1.{column}"]
        theirs = cox.result.parameters[f"beta.{column}"]
        assert (ours.estimate, ours.se) == pytest.approx((theirs.estimate, theirs.se), abs=1e-5)
        assert ours.lr_ci == pytest.approx(theirs.lr_ci, abs=1e-4)
    assert_allclose(joint.result.baseline[0].value, cox.result.baseline[0].value, rtol=1e-4)
