"""Held values, starting values, and the screening of starts on a subsample."""

import pytest
from catalogue import study_of
from slow_likelihood import slow_loglik
from studies import draw, joint_study

from semimix_cli.engine import search
from semimix_cli.errors import InputError

NAMED = [
    ("cox_efron", "beta.x"),
    ("odds", "beta.arm"),
    ("status_hazards", "beta.x"),
    ("cure", "incidence.intercept"),
    ("stereotype", "a.3"),
    ("stereotype_classes", "theta.2"),
    ("stereotype_trajectories", "effect.2.month"),
    ("mixture", "pi.1"),
    ("mixture", "beta.2.x"),
    ("mixture_separate", "pi.2"),
    ("joint", "pi.1"),
    ("joint", "pi.3"),
    ("joint", "theta.2"),
    ("joint", "phi.2"),
    ("joint", "delta0"),
    ("joint_scales", "loading.pain"),
    ("joint_scales", "a.pain.2"),
    ("joint_entry_sampled", "membership.2.age"),
]


@pytest.mark.parametrize(("name", "parameter"), NAMED)
def test_a_fixed_value_is_held_and_the_rest_is_maximised(name, parameter):
    free = study_of(name)
    found = free.result.parameters[parameter]
    value = found.estimate + found.se / 4
    held = free.setting(fit={"fixed": {parameter: value}})
    assert held.result.status == "converged"
    shown = held.result.parameters[parameter]
    assert (shown.estimate, shown.se, shown.fixed) == (value, None, True)
    assert held.result.loglik == pytest.approx(slow_loglik(held, held.column("estimate")), abs=1e-7)
    assert held.result.criteria.n_parameters == free.result.criteria.n_parameters - 1
    fall = 2 * (free.result.loglik - held.result.loglik)
    if free.result.se_method == "observed":
        assert fall == pytest.approx(1 / 16, rel=0.15)
    assert 0 < fall < 0.2


def test_a_share_that_the_fixed_ones_determine_is_fixed_too():
    held = study_of("joint").setting(fit={"fixed": {"pi.1": 0.25, "pi.3": 0.3}})
    middle = held.result.parameters["pi.2"]
    assert (middle.estimate, middle.se, middle.fixed) == (pytest.approx(0.45), None, True)


@pytest.mark.parametrize(
    "values",
    [
        {"theta.2": 3, "theta.3": 1},
        {"pi.1": 0.7, "pi.2": 0.7},
        {"phi.2": 1.5},
        {"delta9": 0},
    ],
)
@pytest.mark.parametrize("key", ["fixed", "start"])
def test_impossible_values_are_refused(key, values):
    with pytest.raises(InputError, match=f"fit.{key}.*{next(iter(values))}"):
        _ = study_of("joint").setting(fit={key: values}).result


@pytest.mark.parametrize("name", ["odds", "interval_hazards_exact", "cure", "mixture", "joint"])
def test_starting_values_are_where_the_climb_begins(name):
    free = study_of(name)
    last = list(free.column("estimate"))[-1]
    elsewhere = free.setting(fit={"start": {last: 0.1}, "starts": 1})
    assert elsewhere.result.loglik == pytest.approx(free.result.loglik, abs=1e-6)
    there = free.setting(fit={"start": free.column("estimate"), "starts": 1})
    assert there.result.loglik == pytest.approx(free.result.loglik, abs=1e-6)
    assert there.result.convergence.iterations <= 4


@pytest.mark.parametrize(
    ("shares", "gap", "screened"),
    [((0.3, 0.45, 0.25), 3, True), ((0.6, 0.37, 0.03), 4, True), ((0.6, 0.39, 0.01), 3, False)],
    ids=["even", "rare", "too rare and too near for the subsample"],
)
def test_screening_finds_the_maximum_of_a_full_search(shares, gap, screened, monkeypatch):
    data = draw(n := 6_500, shares=shares, gap=gap, decimals=2)
    study = joint_study(data, classes=3).setting(fit={"starts": 4})
    assert (study.result.convergence.screened_on is not None) == screened
    monkeypatch.setattr(search, "_SUBSAMPLE_A_CLASS", n)
    full = study.setting()
    assert full.result.convergence.screened_on is None
    assert study.result.loglik == pytest.approx(full.result.loglik, abs=1e-6)
    assert study.column("estimate") == pytest.approx(full.column("estimate"), abs=1e-3)
    rare = study.result.parameters["pi.3"]
    assert rare.estimate == pytest.approx(shares[2], abs=3 * rare.se)


def test_a_class_of_one_in_a_hundred_is_not_taken_for_a_twin():
    data = draw(9_000, 0, shares=(0.5, 0.3, 0.19, 0.01), gap=4, decimals=1)
    study = joint_study(data, classes=4, class_effect="free")
    assert study.result.status == "converged"
    assert study.result.parameters["pi.4"].estimate < 0.05
