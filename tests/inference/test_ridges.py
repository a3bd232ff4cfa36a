"""Weak classes in a small sample, whose likelihood rises for ever along theta * delta0."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from as_a_user import printed_json, semimix
from drawn_trials import joint

from semimix_cli.inference.curves import profile_statistics
from semimix_cli.inference.fit import find_fit
from semimix_cli.inference.limits import lr_limits
from semimix_cli.inference.resampling import bootstrap
from semimix_cli.models.build import build
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.fitting import plan_of
from semimix_cli.workflow.inputs import open_fit
from semimix_cli.workflow.study import draw_for
from semimix_cli.workflow.truth import truth_of

SPEC = Path(__file__).parents[2] / "validation/specs/joint_overlapping.yaml"


@cache
def fitted(number):
    truth = truth_of(open_fit(str(SPEC), []), Runner())
    dataset, seed = draw_for(truth.sampler, 200, (1, 200, number))
    model = build(truth.spec, dataset)
    return find_fit(model, replace(plan_of(truth.spec, model.space), seed=seed, starts=3), Runner())


def limits(fit, name):
    return lr_limits(fit, {name: 1.96}, Runner())[name]


def statistic(fit, name, value):
    """From a thorough search that owes nothing to the free fit."""
    plan = replace(fit.plan, starts=10, fixed={name: value})
    return 2 * (fit.loglik - find_fit(fit.likelihood, plan, Runner()).loglik)


@pytest.mark.parametrize("number", [0, 150, 196, 275])
def test_a_ridge_is_climbed_in_few_steps_and_called_infinite(number):
    fit = fitted(number)
    assert fit.identification.status == "boundary"
    assert fit.identification.infinite["theta.2"] == 1
    assert "delta0" in fit.identification.undetermined
    assert fit.best.iterations < 50


@pytest.mark.parametrize(
    ("number", "name", "side"),
    [
        # On the way lies a plateau where one class is empty.
        (0, "delta0", 0),
        (113, "delta0", 0),
        (237, "delta0", 0),
        (294, "delta0", 0),
        (199, "theta.2", 0),
        # The highest point at the limit is on a branch that no path from the estimate meets.
        (27, "delta0", 0),
        (44, "pi.1", 1),
    ],
)
def test_no_search_gets_above_the_cutoff_at_a_limit(number, name, side):
    limit = limits(fitted(number), name)[side]
    assert limit.kind == "crossing"
    assert statistic(fitted(number), name, limit.value) == pytest.approx(1.96**2, abs=0.03)


@pytest.mark.parametrize("number", [0, 101])
def test_a_vanishing_factor_nears_zero_where_zero_itself_is_rejected(number):
    assert limits(fitted(number), "delta0")[1].value == -1e-12
    assert statistic(fitted(number), "delta0", 0.0) > 1.96**2


def test_the_curve_meets_the_cutoff_at_a_limit_on_another_branch():
    fit = fitted(27)
    lower = limits(fit, "delta0")[0].value
    values = np.linspace(lower, -0.3, 6)
    curve = profile_statistics(fit, "delta0", values, [{}], 1.96**2, Runner())
    assert curve[0, 0] == pytest.approx(1.96**2, abs=0.01)


def test_only_weak_classes_pay_for_fresh_starts():
    assert fitted(27).has_weak_classes
    assert not joint().fitted.fit.has_weak_classes
    no_treated_events = joint().subjects.assign(event=lambda table: table.event * (1 - table.arm))
    fit = joint().having(no_treated_events).fitted.fit
    assert fit.identification.infinite and not fit.has_weak_classes


def test_resamples_of_a_fit_on_a_ridge_can_come_back_from_it():
    resamples = bootstrap(fitted(2), 20, Runner())
    assert resamples.n_failed <= 2
    assert 3 <= np.isfinite(resamples.shown[:, 0]).sum() <= 17


def test_a_fit_on_a_ridge_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    semimix(f"simulate {SPEC} --n 200 --seed 24 -o drawn")
    semimix("fit drawn/spec.yaml --set inference.profile=none -o fit.json")
    theta = printed_json("ci fit.json --param theta.2")["parameters"]["theta.2"]
    assert (theta["infinite"], theta["lr_limits"]) == ("+", ["crossing", "open"])
    curve = printed_json("profile fit.json --param delta0 --points 9")
    assert curve["value"][0] < curve["lr_ci"][0] < curve["lr_ci"][1] < curve["value"][-1]


def test_a_limit_is_open_once_the_product_is_infinite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    semimix(f"simulate {SPEC} --n 150 --seed 26 -o drawn")
    delta0 = printed_json("fit drawn/spec.yaml")["parameters"]["delta0"]
    assert delta0["lr_limits"][0] == "open"
