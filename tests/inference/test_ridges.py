"""Weak classes in a small sample, whose likelihood rises for ever along theta * delta0."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from as_a_user import printed_json, semimix
from drawn_trials import joint

from semimix_cli.data.loading import load_data
from semimix_cli.inference.curves import profile_statistics
from semimix_cli.inference.fit import find_fit
from semimix_cli.inference.lr_intervals import lr_limits
from semimix_cli.inference.resampling import bootstrap
from semimix_cli.latent.build import build
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.fitting import plan_of
from semimix_cli.workflow.inputs import open_spec

SPEC = Path(__file__).parent / "ridges/spec.yaml"
# Of the starts, which decide the maxima that a fit knows of.
SEEDS = {
    "ridge_1": 841546798,
    "ridge_2": 1360884208,
    "ridge_3": 729562236,
    "ridge_4": 1812507583,
    "ridge_5": 2043999048,
    "plateau_1": 1822970657,
    "plateau_2": 1062142844,
    "plateau_3": 902931302,
    "plateau_4": 243300117,
    "branch_1": 1291485931,
    "branch_2": 855953173,
    "near_zero": 2062881987,
}


@cache
def fitted(case):
    opened = open_spec(str(SPEC), [f"data={case}.csv", f"fit.seed={SEEDS[case]}", "fit.starts=3"])
    model = build(opened.spec, load_data(opened.spec, opened.base).dataset)
    return find_fit(model, plan_of(opened.spec, model.space), Runner())


def limits(fit, name):
    return lr_limits(fit, {name: 1.96}, Runner())[name]


def statistic(fit, name, value):
    """From a thorough search that owes nothing to the free fit."""
    plan = replace(fit.plan, starts=10, fixed={name: value})
    return 2 * (fit.loglik - find_fit(fit.likelihood, plan, Runner()).loglik)


@pytest.mark.parametrize("case", ["ridge_1", "ridge_2", "ridge_3", "ridge_4"])
def test_a_ridge_is_climbed_in_few_steps_and_called_infinite(case):
    fit = fitted(case)
    assert fit.identification.status == "boundary"
    assert fit.identification.infinite["theta.2"] == 1
    assert "delta0" in fit.identification.undetermined
    assert fit.best.iterations < 50


@pytest.mark.parametrize(
    ("case", "name", "side"),
    [
        # On the way lies a plateau where one class is empty.
        ("ridge_1", "delta0", 0),
        ("plateau_1", "delta0", 0),
        ("plateau_2", "delta0", 0),
        ("plateau_3", "delta0", 0),
        ("plateau_4", "theta.2", 0),
        # The highest point at the limit is on a branch that no path from the estimate meets.
        ("branch_1", "delta0", 0),
        ("branch_2", "pi.1", 1),
    ],
)
def test_no_search_gets_above_the_cutoff_at_a_limit(case, name, side):
    limit = limits(fitted(case), name)[side]
    assert limit.kind == "crossing"
    assert statistic(fitted(case), name, limit.value) == pytest.approx(1.96**2, abs=0.03)


@pytest.mark.parametrize("case", ["ridge_1", "near_zero"])
def test_a_vanishing_factor_nears_zero_where_zero_itself_is_rejected(case):
    assert limits(fitted(case), "delta0")[1].value == -1e-12
    assert statistic(fitted(case), "delta0", 0.0) > 1.96**2


def test_the_curve_meets_the_cutoff_at_a_limit_on_another_branch():
    fit = fitted("branch_1")
    lower = limits(fit, "delta0")[0].value
    values = np.linspace(lower, -0.3, 6)
    curve = profile_statistics(fit, "delta0", values, [{}], 1.96**2, Runner())
    assert curve[0, 0] == pytest.approx(1.96**2, abs=0.01)


def test_only_weak_classes_pay_for_fresh_starts():
    assert fitted("branch_1").has_weak_classes
    assert not joint().fitted.fit.has_weak_classes
    no_treated_events = joint().subjects.assign(event=lambda table: table.event * (1 - table.arm))
    fit = joint().having(no_treated_events).fitted.fit
    assert fit.identification.infinite and not fit.has_weak_classes


def test_resamples_of_a_fit_on_a_ridge_can_come_back_from_it():
    resamples = bootstrap(fitted("ridge_5"), 20, Runner())
    assert resamples.n_failed <= 2
    assert 3 <= np.isfinite(resamples.shown[:, 0]).sum() <= 17


def test_a_fit_on_a_ridge_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    semimix(f"fit {SPEC} --set data=resumed.csv --set inference.profile=none -o fit.json")
    theta = printed_json("ci fit.json --param theta.2")["parameters"]["theta.2"]
    assert (theta["infinite"], theta["lr_limits"]) == ("+", ["crossing", "open"])
    curve = printed_json("profile fit.json --param delta0 --points 9")
    assert curve["value"][0] < curve["lr_ci"][0] < curve["lr_ci"][1] < curve["value"][-1]


def test_a_limit_is_open_once_the_product_is_infinite():
    delta0 = printed_json(f"fit {SPEC} --set data=infinite_product.csv")["parameters"]["delta0"]
    assert delta0["lr_limits"][0] == "open"
