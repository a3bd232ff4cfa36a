"""Likelihood-ratio limits, each checked by a new fit with the parameter fixed there."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from drawn_trials import CUTOFF, cox_mixture, joint, no_treated_events, ordinal, survival

from semimix_cli import __version__
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.intervals import add_intervals


@cache
def with_trend():
    return joint(trend=True).setting(items={"covariates": ["month"], "random": "none"})


@cache
def three_classes():
    return joint(n_classes=3, n_items=12)


def interval(trial, name, level=0.95):
    result, _ = add_intervals(trial.fitted, [name], level, "profile", None, Runner())
    return result.parameters[name]


CASES = {
    "delta0": joint,
    "delta1.age": joint,
    "phi.3": joint,
    "b.q2": joint,
    "theta.2": three_classes,
    "pi.1": three_classes,
    "pi.3": three_classes,
    "a.3": with_trend,
    "a.5": with_trend,
    "effect.month": with_trend,
    "log_hr.2": cox_mixture,
    "incidence.intercept": lambda: survival("cure", "cure"),
    "beta.age": lambda: survival("proportional_odds"),
    "beta.arm": lambda: survival("cox", "current_status"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_statistic_at_each_limit_is_the_cutoff(name):
    trial = CASES[name]()
    found = interval(trial, name)
    assert found.lr_limits == ("crossing", "crossing")
    assert found.lr_ci[0] < found.estimate < found.lr_ci[1]
    for end in found.lr_ci:
        assert trial.statistic({name: end}) == pytest.approx(CUTOFF, abs=0.005)


def test_the_cutoff_follows_the_level():
    for end in interval(survival(), "beta.arm", 0.8).lr_ci:
        assert survival().statistic({"beta.arm": end}) == pytest.approx(1.642374, abs=0.002)


def test_an_infinite_estimate_has_one_open_end():
    trial = no_treated_events()
    found = interval(trial, "beta.arm")
    assert (found.infinite, found.lr_limits, found.lr_ci[0]) == ("-", ("open", "crossing"), None)
    assert trial.statistic({"beta.arm": found.lr_ci[1]}) == pytest.approx(CUTOFF, abs=0.005)


def test_a_limit_stops_at_the_end_of_the_range():
    found = interval(ordinal(), "phi.2")
    assert (found.lr_limits, found.lr_ci[0]) == (("boundary", "crossing"), pytest.approx(0))
    assert ordinal().statistic({"phi.2": 0}) < CUTOFF


def test_a_fixed_neighbour_ends_the_range_early():
    ceiling = joint().fitted.result.parameters["phi.2"].estimate + 0.02
    found = interval(joint().setting(fit={"fixed": {"phi.3": ceiling}}), "phi.2", 0.9999)
    assert (found.lr_limits[1], found.lr_ci[1]) == ("boundary", pytest.approx(ceiling, abs=1e-5))


def test_nearly_collinear_covariates_have_far_limits_not_open_ones():
    trial = survival()
    noise = np.random.default_rng(1).standard_normal(200)
    trial = trial.having(trial.subjects.assign(age=lambda table: table.arm + 2e-4 * noise))
    found = interval(trial, "beta.arm")
    assert found.lr_ci == pytest.approx(found.wald_ci, abs=0.05 * found.se)


@pytest.mark.parametrize(("version", "is_kept"), [(__version__, True), ("0.0.1", False)])
def test_only_this_version_s_saved_limits_are_reused(version, is_kept):
    fitted = survival().fitted
    stale = {"lr_ci": (-9.0, 9.0), "lr_limits": ("crossing", "crossing")}
    listed = {n: p.model_copy(update=stale) for n, p in fitted.result.parameters.items()}
    saved = fitted.result.model_copy(
        update={"parameters": listed, "versions": {"semimix": version}}
    )
    result, _ = add_intervals(
        replace(fitted, result=saved), ["beta.arm"], None, "profile", None, Runner()
    )
    expected = stale["lr_ci"] if is_kept else interval(survival(), "beta.arm").lr_ci
    assert result.parameters["beta.arm"].lr_ci == expected
