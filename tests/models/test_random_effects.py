"""Random effects: the likelihood against a slow integral, its derivatives, and its edges."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from marker_catalogue import MARKER_STUDIES
from numpy.testing import assert_allclose
from slow_likelihood import slow_loglik_with_effects
from slow_markers import slow_loglik_with_markers
from studies import MOOD, PAIN, draw, entering_before_intervals, joint_study, stereotype_study
from test_contract import STEP, profiled

import semimix
from benchmarks.problems import PROBLEMS
from semimix_cli.engine.likelihood import Point
from semimix_cli.errors import InputError
from semimix_cli.inference.limits import walked_limits
from semimix_cli.inference.lr_intervals import lr_limits
from semimix_cli.output.result import FitResult
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.fitting import resume
from semimix_cli.workflow.truth import fitted_truth


def drifting(n=150, seed=1, level_sd=1.5, slope_sd=0.6, **options):
    """Each subject has their own level, which bears on survival, and their own slope."""
    return draw(n, seed, level_sd=level_sd, slope_sd=slope_sd, n_visits=4, **options)


SLOPE = {"time": "month", "covariates": ["month", "arm"], "random": ["intercept", "month"]}
SLOPE |= {"after_event": "keep"}
LEVEL = SLOPE | {"random": ["intercept"]}
PLAIN, TIED = drifting(), drifting(decimals=1)
TWO = drifting(200, shares=(0.6, 0.4), gap=5.0, level_sd=1.0, decimals=1)
ENTRY = {"entry": "entry", "items": SLOPE | {"time_origin": "entry"}}
STUDIES = {
    "intercept": stereotype_study(PLAIN, covariates=["month"], random=["intercept"]),
    "scales": stereotype_study(
        PLAIN, scales={"mood": MOOD, "pain": PAIN}, random=["intercept", "day"]
    ),
    "by_item": stereotype_study(
        PLAIN, covariates=["age"], random=["intercept"], loadings="by_item", by_item={"q1": ["arm"]}
    ),
    "one_item_apart": stereotype_study(PLAIN, random=["intercept"], by_item={"q1": ["x"]}),
    "shared": joint_study(drifting(300, slope_sd=1.0), classes=1, items=SLOPE),
    "shared_faint": joint_study(PLAIN, classes=1, items=SLOPE),
    "shared_entry_causes": joint_study(TIED, "causes", classes=1, strata=["site"], **ENTRY),
    "shared_classes": joint_study(TWO, items=SLOPE | {"by_class": ["month"]}),
    "shared_free": joint_study(TWO, items=LEVEL, class_effect="free", frequency_weights="copies"),
    "shared_separate": joint_study(TWO, items=LEVEL, class_effect="separate"),
    "shared_interval": joint_study(
        entering_before_intervals(PLAIN), "interval", classes=1, **ENTRY
    ),
    "classes": joint_study(TWO, items=LEVEL, association="classes").setting(
        membership={"covariates": ["age"]}
    ),
    "current": joint_study(PLAIN, classes=1, items=SLOPE, association="current"),
    "current_entry_causes": joint_study(
        TIED, "causes", classes=1, association="current", strata=["site"], **ENTRY
    ),
    "current_classes": joint_study(
        TWO, items=LEVEL | {"by_class": ["month"]}, association="current", sampling_weights="weight"
    ),
} | MARKER_STUDIES


@cache
def study_of(name):
    return STUDIES[name].setting(fit={"starts": 2})


@cache
def beside_the_maximum(name):
    fit = study_of(name).fitted.fit
    values = fit.values + np.random.default_rng(1).uniform(-0.02, 0.02, len(fit.values))
    model = fit.likelihood
    # Nodes in a frame move with the parameters, so the derivatives are exact only in the limit.
    while model.structure.has_frame and 0 < model.structure.blueprint.nodes < 16:
        model = model.finer()
    start = model.evaluate(Point(values, fit.best.point.nuisance)).point
    return model, *profiled(model, values, start.nuisance, start.guide)


@pytest.mark.parametrize("name", STUDIES)
def test_the_log_likelihood_is_the_integral_over_the_reported_effects(name):
    study = study_of(name)
    assert study.result.status == "converged"
    slow = slow_loglik_with_markers if study.spec.markers else slow_loglik_with_effects
    assert study.result.loglik == pytest.approx(slow(study, study.column("estimate")), abs=0.01)


@pytest.mark.parametrize("name", STUDIES)
def test_gradient_and_information_are_the_profiles_derivatives(name):
    model, evaluation, quadratic = beside_the_maximum(name)
    point, step = evaluation.point, 20 * STEP  # long enough to average out the tables' error
    direction = np.random.default_rng(2).normal(0, 0.3, len(point.values))
    (up, above), (down, below) = (
        profiled(model, point.values + side * step * direction, point.nuisance, point.guide)
        for side in (1, -1)
    )
    slope = (up.loglik - down.loglik) / (2 * step)
    assert quadratic.gradient @ direction == pytest.approx(slope, abs=2e-3)
    bend = (below.gradient - above.gradient) / (2 * step)
    assert_allclose(quadratic.information @ direction, bend, rtol=1e-3, atol=0.02)


@pytest.mark.parametrize("name", STUDIES)
def test_scores_are_the_gradients_derivatives_in_the_weights(name):
    model, evaluation, quadratic = beside_the_maximum(name)
    data, point = model.dataset, evaluation.point
    change = np.random.default_rng(3).normal(size=data.n_rows)
    above, below = (
        profiled(
            model.on(replace(data, sampling_weights=(data.weights + step * change) / data.copies)),
            point.values,
            point.nuisance,
            point.guide,
        )[1].gradient
        for step in (10 * STEP, -10 * STEP)
    )
    expected = (above - below) / (20 * STEP)
    assert_allclose(evaluation.scores(quadratic) @ change, expected, rtol=1e-3, atol=0.01)


@pytest.mark.parametrize("name", STUDIES)
def test_a_saved_fit_resumes_at_its_maximum(name):
    study = study_of(name)
    saved = FitResult.model_validate_json(study.result.model_dump_json())
    after = resume(saved, study.spec, study.loaded).fit
    assert_allclose(after.values, study.fitted.fit.values, atol=0.01)


@pytest.mark.parametrize("name", STUDIES)
def test_its_draws_follow_its_density(name):
    """Each score then has mean zero."""
    fitted = study_of(name).fitted
    sampler = fitted_truth(fitted.spec, fitted.loaded, fitted.fit).sampler
    drawn = fitted.model.on(sampler.draw(1500, np.random.default_rng(3)).dataset)
    start = drawn.adopt(fitted.fit.values, fitted.population.baseline)
    again, quadratic = profiled(drawn, start.values, start.nuisance, start.guide)
    scores = again.scores(quadratic)
    assert np.abs(scores.sum(axis=1) / np.linalg.norm(scores, axis=1)).max() < 4


def test_large_data_are_computed_again_and_give_the_same(monkeypatch):
    model, evaluation, quadratic = beside_the_maximum("current_entry_causes")
    monkeypatch.setattr("semimix_cli.latent.mixture._CELLS", 7_000)
    monkeypatch.setattr("semimix_cli.latent.mixture._MOST_KEPT", 1)
    streamed = model.on(model.dataset)
    again = streamed.evaluate(evaluation.point)
    assert len(streamed.chunks) > 2 and not streamed.keeps_chunks
    assert again.loglik == pytest.approx(evaluation.loglik, abs=1e-6)
    assert_allclose(again.quadratic().information, quadratic.information, atol=1e-3)


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ({}, "none"),
        ({"covariates": ["arm"]}, ["intercept"]),
        ({"covariates": ["arm"], "time": "month"}, ["intercept", "month"]),
        ({"covariates": ["arm"], "time": "month", "random": "none"}, "none"),
    ],
)
def test_the_default_follows_the_data(items, expected):
    assert stereotype_study(PLAIN, **{"random": None} | items).result.random == expected


def test_a_variance_of_zero_is_reached_exactly_and_leaves_the_other_intervals():
    subjects, visits = drifting(level_sd=0, slope_sd=0)
    # Each subject's second answer mirrors the first, so subjects differ less than by chance.
    treated = subjects.arm.to_numpy()[visits.id]
    data = subjects, visits.assign(q2=5 - visits.q1, q3=(visits.q3 + 2 * treated).clip(upper=4))
    study = stereotype_study(data, covariates=["arm"], random=["intercept"], reverse="none")
    study = study.setting(inference={"profile": ["effect.arm", "sd"]})
    found = study.result
    plain = study.setting(items={"random": "none"}, inference={"profile": "none"}).result
    deviation = found.parameters["sd.trait.intercept"]
    assert (found.status, deviation.estimate, deviation.se) == ("boundary", 0, None)
    assert deviation.lr_ci[0] == 0 < deviation.lr_ci[1] < 1
    assert found.parameters["effect.arm"].lr_ci[0] > 0
    assert "singular_effects" in study.warnings
    assert found.loglik == pytest.approx(plain.loglik, abs=1e-3)


def test_the_units_of_time_change_only_the_slopes():
    study = study_of("shared")
    other = replace(study, visits=study.visits.assign(month=study.visits.month * 30))
    assert other.result.loglik == pytest.approx(study.result.loglik, abs=0.005)
    ours, theirs = (pd.Series(each.column("estimate")) for each in (study, other))
    theirs[["effect.month", "sd.trait.month"]] *= 30
    theirs["association.trait.month"] /= 30
    assert ((ours - theirs).abs() < 0.02 * pd.Series(study.column("se"))).all()


@pytest.mark.parametrize(
    ("items", "survival", "message"),
    [
        ({"random": ["month"]}, {}, "needs `intercept`"),
        ({"random": ["intercept", "arm"]}, {}, "never changes"),
        ({"random": "none"}, {"association": "shared"}, "needs random effects"),
        ({"by_item": {"q9": ["arm"]}}, {}, "List only items"),
        ({"covariates": ["day"]}, {"association": "current"}, "no column 'day'"),
        ({"covariates": ["month:month"]}, {"association": "current"}, "straight line"),
    ],
)
def test_what_cannot_be_fitted_is_refused(items, survival, message):
    with pytest.raises(InputError, match=message):
        _ = study_of("shared_faint").setting(items=items, survival=survival).result


def test_an_association_with_a_slope_that_does_not_vary_is_held_and_spoils_nothing():
    study = joint_study(drifting(300, slope_sd=0), classes=1, items=SLOPE)
    study = study.setting(inference={"profile": ["delta0", "delta1.arm"]})
    found, without = study.result, study.setting(items=LEVEL).result
    assert found.parameters["association.trait.month"].fixed
    assert "association.trait.month" in study.warnings["faint_effects"]
    arm, delta0 = without.parameters["delta1.arm"], without.parameters["delta0"]
    assert found.parameters["delta1.arm"].lr_ci == pytest.approx(arm.lr_ci, abs=0.5 * arm.se)
    # A slope leaves the variance at month zero less sure, so this interval is rightly wider.
    lower, upper = found.parameters["delta0"].lr_ci
    assert 0 < lower < delta0.estimate < upper < 1

    saved = FitResult.model_validate_json(found.model_dump_json())
    assert resume(saved, study.spec, study.loaded).fit.held == {"association.trait.month"}


def test_a_fixed_association_gives_the_profile_of_the_free_one():
    study, name = study_of("shared"), "association.trait.month"
    free = study.setting(inference={"profile": [name]}).result
    held = study.setting(fit={"fixed": {name: free.parameters[name].lr_ci[0]}}).result
    assert 2 * (free.loglik - held.loglik) == pytest.approx(3.8415, abs=0.03)


def test_one_item_that_subjects_seldom_change_is_integrated_accurately():
    """Each posterior then has a steep side, which few nodes cannot follow."""
    data = drifting(120, level_sd=12, slope_sd=3)
    study = stereotype_study(data, columns=["q1"], **SLOPE | {"after_event": "error"})
    assert study.result.status == "converged" and study.result.convergence.nodes > 11
    expected = slow_loglik_with_effects(study, study.column("estimate"), spacing=0.12)
    assert study.result.loglik == pytest.approx(expected, abs=0.01)


def test_an_items_own_covariate_may_change_by_visit_under_current():
    study = study_of("current").setting(items={"by_item": {"q1": ["day"]}})
    assert study.result.loglik >= study_of("current").result.loglik
    assert "by_item.q1.day" in study.result.parameters


@pytest.mark.parametrize("association", ["shared", "current"])
def test_limits_scaled_from_a_pilot_are_those_of_the_whole_profile(monkeypatch, association):
    monkeypatch.setattr("semimix_cli.inference.pilot._ROWS", 600)
    study = joint_study(
        drifting(2500, slope_sd=1.0), classes=1, items=SLOPE, association=association
    )
    fit, names = study.fitted.fit, ["delta0", "delta1.arm", "effect.month", "sd.trait.intercept"]
    widths = dict.fromkeys(names, 1.96)
    scaled, walked = (find(fit, widths, Runner()) for find in (lr_limits, walked_limits))
    for name in widths:
        ours, exact = ([end.value for end in limits[name]] for limits in (scaled, walked))
        assert ours == pytest.approx(exact, abs=0.01 * study.result.parameters[name].se)
    assert sum(scaled[name][0].value != walked[name][0].value for name in names) >= 3


def test_ratios_between_weak_classes_get_their_limits_from_ci(monkeypatch):
    problem = PROBLEMS["slope_3_classes"].with_keys(items={"random": ["intercept"]})
    design = replace(problem.design, n_classes=2, level_sd=0.1, slope_sd=0.0)
    drawn = problem.draw(150, design, np.random.default_rng(1))
    spec = problem.with_keys(survival={"association": "classes", "covariates": ["arm"]}).spec
    spec |= {"id": "id", "classes": 2, "fit": {"starts": 1}}
    monkeypatch.setattr("semimix_cli.inference.fit.Fit.has_weak_classes", True)
    fit = semimix.fit(spec, drawn["subjects"], drawn["visits"])
    assert np.isnan(fit.ratios.lr_lower["class 2 vs 1"])
    assert any("only Wald intervals" in warning for warning in fit.warnings)
    ratios = fit.ci(ratios=True)
    assert ratios.lr_lower["class 2 vs 1"] < ratios.estimate["class 2 vs 1"]
    assert not any("only Wald intervals" in warning for warning in ratios.attrs["warnings"])
