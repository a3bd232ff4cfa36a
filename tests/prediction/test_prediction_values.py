"""Predictions against R, against plain formulas, and against what happens to fresh subjects."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from asking import predicted, printed_csv, setting_of, table_of
from numpy.testing import assert_allclose
from r_values import CASES, cases_with, write_spec
from studies import draw, joint_study, logistic_study, survival_study

from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.hazards import Hazards
from semimix_cli.outcomes.survival.predictors import HazardColumns

TWO = {"shares": (0.6, 0.4), "gap": 2.0, "log_hr": 1.2}
UNCENSORED = 1e9


def dated_study(n, seed, kind="right", **options):
    """Visits at 0, 0.25 and 0.5, of which those after the event never took place."""
    subjects, visits = draw(n, seed, **TWO, **options)
    visits = visits.assign(month=visits.month / 4)
    visits = visits[visits.month < subjects.time[visits.id].to_numpy()]
    items = {"time": "month", "covariates": ["month"]}
    return joint_study((subjects, visits), kind, items=items).setting(fit={"starts": 1})


def assert_calibrated(predictions, outcomes):
    """In each fifth of the predictions."""
    groups = pd.DataFrame({"predicted": predictions, "seen": outcomes}).groupby(
        pd.qcut(predictions, 5, labels=False)
    )
    means = groups.mean()
    assert np.ptp(means.predicted) > 0.2
    assert_allclose(means.predicted, means.seen, atol=0.04)


@pytest.fixture(scope="module")
def competing():
    return dated_study(8000, 1, "causes")


@pytest.mark.parametrize("name", cases_with("predictions"))
def test_cox_matches_survfit(name, tmp_path):
    expected = pd.DataFrame(CASES[name]["predictions"])
    expected.drop_duplicates("id").to_csv(tmp_path / "new.csv", index=False)
    line = f"predict {write_spec(name, tmp_path)} --data {tmp_path}/new.csv --times 1,4.5,10,20"
    found = printed_csv(line)[["time", "estimate", "se", "lower", "upper"]]
    assert_allclose(found, expected[["time", "survival", "se", "lower", "upper"]], rtol=1e-5)


def stepwise_incidence(setting, time):
    """Of the first cause in each class, one event time after another: (K, n)."""
    population, design = setting.population, setting.loaded.dataset.of(Survival).design
    hazards, times = Hazards(population), np.unique(population.baseline.grid.time)
    steps = [
        np.diff(hazards.baseline.cumulative(cause, None, times[times <= time]), prepend=0)[:, None]
        * np.exp(hazards.log_risks(HazardColumns(hazards.plan, design, {}))[cause])[..., None]
        for cause in (0, 1)
    ]
    falls = -np.diff(np.exp(-np.cumsum(sum(steps), axis=-1)), prepend=1)
    return (falls * steps[0] / sum(steps)).sum(axis=-1)


def test_incidence_is_exact_with_few_event_times():
    study = survival_study("cox", draw(200, decimals=2), "causes")
    setting = setting_of(study, study.subjects, times=(1.0,))
    found = table_of(setting).query("cause == 'a'")
    assert_allclose(found.estimate, stepwise_incidence(setting, 1.0)[0], rtol=1e-12)


@pytest.mark.parametrize("time", [0.2, 1.0, 3.5])
def test_blocks_move_an_incidence_by_little(competing, time):
    setting = setting_of(competing, competing.subjects[:100], times=(time,), by_class=True)
    assert Hazards(setting.population).block_edges().size <= 32
    found = table_of(setting).query("cause == 'a' and `class` != 'all'")
    error = found.estimate - stepwise_incidence(setting, time).T.ravel()
    assert (error.abs() < 0.1 * found.se).all()


@pytest.mark.parametrize("given", [None, 0.3])
def test_survival_and_incidence_are_calibrated(competing, given):
    fresh = dated_study(20_000, 2, follow_up=UNCENSORED)
    alive = fresh.subjects[fresh.subjects.time > (given or 0)]
    table = predicted(competing, alive, fresh.visits, times=(0.9,), given=given)
    survived, of_a = (alive.time > 0.9).to_numpy(), (alive.cause == "a").to_numpy()
    assert_calibrated(table.query("quantity == 'survival'").estimate.to_numpy(), survived)
    assert_calibrated(table.query("cause == 'a'").estimate.to_numpy(), of_a & ~survived)


def test_later_answers_are_calibrated(competing):
    fresh = dated_study(6000, 3, follow_up=UNCENSORED)
    alive = fresh.subjects[fresh.subjects.time > 0.45]
    table = predicted(competing, alive, fresh.visits, what="responses", given=0.45)
    highest = table.query("item == 'q2' and level == '4' and visit == 0.5").astype({"id": int})
    later = highest.merge(fresh.visits.query("month == 0.5").dropna(subset="q2"), on="id")
    assert_calibrated(later.estimate.to_numpy(), later.q2.to_numpy() == 4)


def test_the_chance_of_a_yes_is_calibrated():
    fresh = draw(10_000, 2)[0]
    table = predicted(logistic_study(draw(8000)), fresh)
    assert_calibrated(table.estimate.to_numpy(), fresh.y.to_numpy())


def test_only_answers_up_to_the_given_time_count(competing):
    subjects, visits = competing.subjects[:50], competing.visits
    whole, until, before = (
        predicted(competing, subjects, rows, times=(1.0,), given=0.25)
        for rows in (visits, visits.query("month <= 0.25"), visits.query("month < 0.25"))
    )
    assert_allclose(whole.estimate, until.estimate, rtol=1e-12)
    assert (whole.estimate - before.estimate).abs().max() > 0.01
    assert "later_visits" in whole.attrs["warnings"] - until.attrs["warnings"]

    items = competing.spec.items.model_copy(update={"time_factor": 2.0})
    slower = competing.spec.model_copy(update={"items": items})
    setting = setting_of(competing, subjects, visits, times=(1.0,), given=0.25)
    assert_allclose(table_of(replace(setting, spec=slower)).estimate, before.estimate)


def test_without_answers_survival_from_a_time_is_a_ratio(competing):
    subjects = competing.subjects[:20]
    start, end, onward = (
        predicted(competing, subjects, times=(time,), given=given).query("quantity == 'survival'")
        for time, given in [(0.4, None), (1.0, None), (1.0, 0.4)]
    )
    assert_allclose(onward.estimate, end.estimate / start.estimate)


def test_intervals_cover_in_a_joint_model():
    """The by-class truth is that of `draw`: a Weibull hazard with shape 1.3."""
    subject = pd.DataFrame({"id": [0], "x": [0.5], "arm": [1]})
    shares, covered = np.array(TWO["shares"]), []
    for seed in range(60):
        study = dated_study(300, seed)
        latent = np.random.default_rng(seed).choice(2, 300, p=shares)
        risks = np.exp(0.5 * 0.5 - 0.4 + TWO["log_hr"] * (np.arange(2) - latent.mean()))
        start, end = (np.exp(-(time**1.3) * risks) for time in (0.3, 1.0))
        truth = [shares @ end / (shares @ start), *(end / start)]
        table = predicted(study, subject, times=(1.0,), given=0.3, by_class=True)
        table = table.query("quantity == 'survival'")
        covered.append((table.lower < truth) & (truth < table.upper))
    assert np.mean(covered, axis=0).min() > 0.95 - 3 * np.sqrt(0.95 * 0.05 / 60)
