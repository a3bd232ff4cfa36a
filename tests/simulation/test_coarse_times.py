"""Drawn times are as coarse as those that were stated or fitted."""

import numpy as np
import pytest
from plans import plan
from studies import draw, joint_study, survival_study

from semimix_cli.outcomes.registry import load_spec
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.workflow.truth import fitted_truth, stated_truth


def drawn_from(study, n):
    truth = fitted_truth(study.spec, study.loaded, study.fitted.fit)
    return truth, truth.sampler.draw(n, np.random.default_rng(1)).dataset.of(Survival)


@pytest.mark.parametrize("name", ["odds", "joint_entry"])
def test_a_plan_rounds_its_times(name):
    spec = load_spec(plan(name), ["simulate.round_to=0.1"])
    survival = (
        stated_truth(spec, spec.simulate)
        .sampler.draw(2000, np.random.default_rng(1))
        .dataset.of(Survival)
    )
    assert np.array_equal(survival.time, survival.time.round(1))
    assert survival.entry is None or (survival.entry < survival.time).all()


@pytest.mark.parametrize("kind", ["right", "causes"])
def test_a_fit_in_whole_years_gives_each_year_its_share_of_events(kind):
    study = joint_study(draw(1000, shares=(0.6, 0.4), decimals=0), kind).setting(fit={"starts": 1})
    truth, survival = drawn_from(study, 50_000)
    fitted = study.loaded.dataset.of(Survival)
    assert truth.spec.survival.ties == "grouped"
    assert set(survival.time) == set(fitted.time)
    for year in set(fitted.time):
        shares = [np.mean((s.time == year) & (s.event == 1)) for s in (survival, fitted)]
        assert shares[0] == pytest.approx(shares[1], abs=0.015)


def test_a_fit_with_a_few_ties_gives_about_as_few():
    study = survival_study("proportional_odds", draw(300, decimals=3))
    _, survival = drawn_from(study, 300)
    times = [s.time[s.event > 0] for s in (survival, study.loaded.dataset.of(Survival))]
    assert survival.time == pytest.approx(survival.time.round(3), abs=1e-12)
    distinct = [len(set(own)) / len(own) for own in times]
    assert distinct[0] == pytest.approx(distinct[1], abs=0.08)


def test_a_fit_without_ties_gives_none():
    truth, survival = drawn_from(survival_study("proportional_odds", draw(300, decimals=9)), 3000)
    times = survival.time[survival.event > 0]
    assert (truth.spec.survival.ties, len(set(times))) == ("breslow", len(times))
