"""Predictions with random effects, against a plain sum over a grid of the reported effects."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from asking import predicted, printed_csv, save_study
from numpy.testing import assert_allclose
from scipy.special import log_softmax, softmax
from studies import MOOD, draw, joint_study

GIVEN, HORIZON = 0.6, 1.5
GRID = np.array(np.meshgrid(*[np.linspace(-6, 6, 61)] * 2)).reshape(2, -1)


@cache
def study_of(association):
    subjects, visits = draw(400, 2, level_sd=1.5, slope_sd=0.6, n_visits=5)
    visits = visits.assign(month=visits.month / 4)
    items = {"time": "month", "covariates": ["month", "arm"], "random": ["intercept", "month"]}
    items |= {"after_event": "keep"}
    return joint_study((subjects, visits), classes=1, items=items, association=association)


class Subject:
    def __init__(self, study, row):
        self.values = values = study.column("estimate")
        self.row, self.study = row, study
        deviations = np.array([values["sd.trait.intercept"], values["sd.trait.month"]])
        correlation = np.where(np.eye(2), 1, values["cor.trait.intercept.trait.month"])
        self.effects = np.linalg.cholesky(np.outer(deviations, deviations) * correlation) @ GRID

    def trait(self, month):
        fixed = self.values["effect.month"] * month + self.values["effect.arm"] * self.row.arm
        return fixed + self.effects[0] + self.effects[1] * month

    def log_chances(self, item, month):
        values = self.values
        a = np.array([0, values["a.2"], values["a.3"], values["a.4"]])[:, None]
        phi = np.array([0, values["phi.2"], values["phi.3"], 1])[:, None]
        return log_softmax(a + phi * (values.get(f"b.{item}", 0) + self.trait(month)), axis=0)

    def log_risk(self, time):
        values = self.values
        fixed = values["delta1.x"] * self.row.x + values["delta1.arm"] * self.row.arm
        if self.study.result.association == "current":
            return fixed + values["delta0"] * self.trait(time)
        return fixed + [values["delta0"], values["association.trait.month"]] @ self.effects

    def hazard(self, until):
        [baseline] = self.study.result.baseline
        jumps = zip(baseline.time, np.diff(baseline.value, prepend=0), strict=True)
        return sum(jump * np.exp(self.log_risk(time)) for time, jump in jumps if time <= until)

    def posterior(self, alive_until, answers_until, more=0.0):
        log_density = more - (GRID**2).sum(axis=0) / 2 - self.hazard(alive_until)
        visits = self.study.visits.query("id == @self.row.id and month <= @answers_until")
        for item in MOOD["columns"]:
            for month, answer in visits[["month", item]].dropna().to_numpy():
                log_density += self.log_chances(item, month)[int(answer) - 1]
        return softmax(log_density)


@pytest.fixture(params=["shared", "current"])
def study(request):
    return study_of(request.param)


def first_subjects(study):
    return [Subject(study, row) for row in study.subjects[:8].itertuples()]


def test_survival_is_updated_by_the_answers_so_far(study):
    found = predicted(study, study.subjects[:8], study.visits, times=(HORIZON,), given=GIVEN)
    expected = [
        one.posterior(GIVEN, GIVEN) @ np.exp(one.hazard(GIVEN) - one.hazard(HORIZON))
        for one in first_subjects(study)
    ]
    assert_allclose(found.estimate, expected, atol=2e-4)


def test_later_answers_are_updated_too(study):
    found = predicted(study, study.subjects[:8], study.visits, what="responses", given=GIVEN)
    found = found.query("item == 'q2' and level == '4' and visit > @GIVEN")
    subjects = first_subjects(study)
    expected = [
        subjects[int(id)].posterior(GIVEN, GIVEN)
        @ np.exp(subjects[int(id)].log_chances("q2", month)[3])
        for id, month in zip(found.id, found.visit, strict=True)
    ]
    assert len(expected) >= 8
    assert_allclose(found.estimate, expected, atol=1e-3)


def test_classify_gives_the_effects_posterior_means_and_deviations(study, tmp_path):
    found = printed_csv(f"classify {save_study(study, tmp_path)}")[:8]
    rows = []
    for one in first_subjects(study):
        time = one.row.time
        weights = one.posterior(time, np.inf, one.row.event * one.log_risk(time))
        means = one.effects @ weights
        rows.append([*means, *np.sqrt(one.effects**2 @ weights - means**2)])
    names = [
        f"{kind}.trait.{e}" for kind in ("effect", "effect_sd") for e in ("intercept", "month")
    ]
    assert_allclose(found[names], pd.DataFrame(rows), atol=5e-3)
