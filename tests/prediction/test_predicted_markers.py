"""Predictions from a marker, against the normal posterior and a plain sum over a grid."""

import numpy as np
import pandas as pd
import pytest
from asking import predicted, printed_csv, save_study, setting_of, table_of
from marker_catalogue import CURRENT, LEVEL, PAIR, PLAIN, marker_study
from numpy.testing import assert_allclose
from scipy.special import softmax
from test_prediction_contract import numerical_errors

GIVEN, HORIZON = 1.0, 2.0
GRID = np.array(np.meshgrid(*[np.linspace(-6, 6, 81)] * 2)).reshape(2, -1)
MIXED, SHARED, FOLLOWED = (marker_study(PLAIN, ["lab"], keys) for keys in (None, {}, CURRENT))


class Subject:
    def __init__(self, study, row):
        self.study, self.row, self.values = study, row, (values := study.column("estimate"))
        deviations = np.array([values["sd.lab.intercept"], values["sd.lab.month"]])
        correlation = np.where(np.eye(2), 1, values["cor.lab.intercept.lab.month"])
        self.effects = np.linalg.cholesky(np.outer(deviations, deviations) * correlation) @ GRID

    def change(self, month):
        """From the marker's intercept."""
        fixed = self.values["mean.lab.month"] * month + self.values["mean.lab.arm"] * self.row.arm
        return fixed + self.effects[0] + self.effects[1] * month

    def log_risk(self, time):
        values, fixed = self.values, self.values["delta1.arm"] * self.row.arm
        if "association.lab" in values:
            return fixed + values["association.lab"] * self.change(time)
        return (
            fixed + [values[f"association.lab.{e}"] for e in ("intercept", "month")] @ self.effects
        )

    def hazard(self, until):
        steps = (
            zip(c.time, np.diff(c.value, prepend=0), strict=True)
            for c in self.study.result.baseline
        )
        return sum(j * np.exp(self.log_risk(t)) for jumps in steps for t, j in jumps if t <= until)

    def posterior(self, alive_until, visits_until, more=0.0):
        log_density = more - (GRID**2).sum(axis=0) / 2 - self.hazard(alive_until)
        visits = self.study.visits.query("id == @self.row.id and month <= @visits_until")
        for month, value in visits[["month", "lab"]].dropna().to_numpy():
            error = value - self.values["mean.lab.intercept"] - self.change(month)
            log_density -= (error / self.values["sigma.lab"]) ** 2 / 2
        return softmax(log_density)


def first_subjects(study):
    return [Subject(study, row) for row in study.subjects[:8].itertuples()]


@pytest.mark.parametrize("study", [SHARED, FOLLOWED])
def test_survival_is_updated_by_the_values_so_far(study):
    found = predicted(study, study.subjects[:8], study.visits, times=(HORIZON,), given=GIVEN)
    expected = [
        one.posterior(GIVEN, GIVEN) @ np.exp(one.hazard(GIVEN) - one.hazard(HORIZON))
        for one in first_subjects(study)
    ]
    assert_allclose(found.estimate, expected, atol=3e-4)


@pytest.mark.parametrize("study", [MIXED, SHARED, FOLLOWED])
def test_later_values_are_updated_and_allow_for_the_subjects_own_uncertainty(study):
    found = predicted(study, study.subjects[:8], study.visits, what="markers", given=GIVEN)
    subjects, rows = first_subjects(study), []
    for id, month in zip(found.id, found.visit, strict=True):
        one = subjects[int(id)]
        weights, change = one.posterior(GIVEN, GIVEN), one.change(month)
        rows.append([weights @ change, np.sqrt(weights @ change**2 - (weights @ change) ** 2)])
    change, spread = np.transpose(rows)
    assert (found.visit > GIVEN).sum() >= 8
    assert_allclose(found.estimate, one.values["mean.lab.intercept"] + change, atol=0.01)
    assert ((spread < found.se) & (found.se < 1.1 * spread)).all()


def test_the_mean_from_the_covariates_has_the_coefficients_variance():
    found = predicted(MIXED, MIXED.subjects[:8], MIXED.visits, what="markers")
    covariance = MIXED.result.covariance
    matrix = pd.DataFrame(covariance.matrix, covariance.names, covariance.names)
    names = [f"mean.lab.{term}" for term in ("intercept", "month", "arm")]
    arm = MIXED.subjects.arm[found.id.astype(int)]
    rows = np.column_stack([np.ones(len(found)), found.visit, arm])
    variances = np.einsum("np,pq,nq->n", rows, matrix.loc[names, names], rows)
    assert_allclose(found.se, np.sqrt(variances), rtol=1e-6)


@pytest.mark.parametrize(
    "study",
    [
        marker_study(PLAIN, PAIR, {}),
        marker_study(PLAIN, PAIR, CURRENT),
        marker_study(PLAIN, ["skewed"], transform="spline"),
        marker_study(PLAIN, {"lab": {}, "count": {"family": "count"}}, **LEVEL),
    ],
)
def test_standard_errors_are_the_delta_methods(study):
    asked = {"times": (HORIZON,), "given": GIVEN} if study.spec.survival else {"what": "markers"}
    setting = setting_of(study, study.subjects[:5], study.visits, **asked)
    assert_allclose(table_of(setting).se, numerical_errors(setting), rtol=2e-3)


@pytest.mark.parametrize("study", [MIXED, SHARED])
def test_classify_gives_the_effects_posterior_means_and_deviations(study, tmp_path):
    found = printed_csv(f"classify {save_study(study, tmp_path)}").set_index("id")
    names = [f"{kind}.lab.{e}" for kind in ("effect", "effect_sd") for e in ("intercept", "month")]
    for one in (one for one in first_subjects(study) if one.row.id in found.index):
        more = one.row.event * one.log_risk(one.row.time) if study.spec.survival else 0
        weights = one.posterior(one.row.time, np.inf, more)
        means = one.effects @ weights
        expected = [*means, *np.sqrt(one.effects**2 @ weights - means**2)]
        assert_allclose(found.loc[one.row.id, names], expected, atol=0.01)
