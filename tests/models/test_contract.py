"""What the engine relies on, checked for every model and extension."""

from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from catalogue import EVERY, LARGE, LATENT, SMALL, VARYING, study_of
from numpy.testing import assert_allclose
from slow_likelihood import slow_loglik
from studies import Study

from semimix_cli.baseline import chains
from semimix_cli.engine import em
from semimix_cli.engine.likelihood import Point
from semimix_cli.output.result import FitResult
from semimix_cli.workflow.fitting import resume

STEP = 1e-4
TIMES = ["time", "entry", "seen", "left", "right"]


def profiled(model, values, nuisance, guide=None):
    """The evaluation and its quadratic, with the nuisance at its best for these values."""
    like = None  # near the end one curvature serves every step
    for _ in range(60):
        evaluation = model.evaluate(Point(values, nuisance, guide))
        quadratic = evaluation.quadratic(like)
        if quadratic.nuisance_decrement < 1e-13:
            return evaluation, evaluation.quadratic() if like else quadratic
        like = quadratic if quadratic.nuisance_decrement < 0.01 else None
        nuisance = quadratic.follow(np.zeros(len(values)), 1.0)
    raise AssertionError("the nuisance did not settle")


@cache
def beside_the_maximum(name):
    """There the gradient is not zero, so that no term of the information can hide."""
    fit = study_of(name).fitted.fit
    values = fit.values + np.random.default_rng(1).normal(0, 0.03, len(fit.values))
    return fit.likelihood, *profiled(fit.likelihood, values, fit.best.point.nuisance)


def assert_same_fit(study, other, factors=None, unchanged=lambda name: True):
    """`factors` says by how much each of the other fit's parameters should be larger."""
    assert other.result.status == study.result.status
    for name, found in study.result.parameters.items():
        if unchanged(name):
            theirs, factor = other.result.parameters[name], (factors or {}).get(name, 1)
            assert theirs.estimate / factor == pytest.approx(found.estimate, abs=1e-3 * found.se)
            assert theirs.se / factor == pytest.approx(found.se, rel=2e-3)


@pytest.mark.parametrize("name", EVERY)
def test_the_log_likelihood_is_the_definition_and_is_at_its_top(name):
    study = study_of(name)
    values, errors = study.column("estimate"), study.column("se")
    assert study.result.status == "converged"
    penalty = study.fitted.model.penalty_at(study.fitted.fit.values)
    allowed = 1e-4 if study.spec.response else 1e-7  # a curve is published at 101 points
    assert slow_loglik(study, values) - penalty / 2 == pytest.approx(
        study.result.loglik, abs=allowed
    )
    direction = np.random.default_rng(1).normal(0, STEP, len(values))
    moves = dict(zip(values, direction * list(errors.values()), strict=True))
    up, down = (
        slow_loglik(study, {key: value + side * moves[key] for key, value in values.items()})
        for side in (1, -1)
    )
    assert abs(up - down) / (2 * STEP) < 5e-3


@pytest.mark.parametrize("name", EVERY)
def test_gradient_and_information_are_the_profiles_derivatives(name):
    model, evaluation, quadratic = beside_the_maximum(name)
    values, nuisance = evaluation.point.values, evaluation.point.nuisance
    for direction in np.random.default_rng(2).normal(0, 0.3, (2, len(values))):
        (up, above), (down, below) = (
            profiled(model, values + side * STEP * direction, nuisance) for side in (1, -1)
        )
        slope = (up.loglik - down.loglik) / (2 * STEP)
        assert quadratic.gradient @ direction == pytest.approx(slope, rel=1e-5, abs=1e-5)
        bend = (below.gradient - above.gradient) / (2 * STEP)
        assert_allclose(quadratic.information @ direction, bend, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("name", EVERY)
def test_a_borrowed_curvature_leaves_the_gradient_exact(name):
    _, evaluation, quadratic = beside_the_maximum(name)
    borrowed = evaluation.quadratic(study_of(name).fitted.fit.best.quadratic)
    assert_allclose(borrowed.gradient, quadratic.gradient, atol=1e-5)


@pytest.mark.parametrize("name", EVERY)
def test_scores_are_the_gradients_derivatives_in_the_weights(name):
    model, evaluation, quadratic = beside_the_maximum(name)
    data, scores = model.dataset, evaluation.scores(quadratic)
    assert_allclose(scores @ data.weights, quadratic.gradient, atol=1e-4)
    # The weights keep their sum, so that each row keeps its share of any penalty.
    change = np.random.default_rng(3).normal(size=data.n_rows)
    change -= change.mean()
    copies = 1 if data.frequency is None else data.frequency
    above, below = (
        profiled(
            model.on(replace(data, sampling_weights=(data.weights + step * change) / copies)),
            evaluation.point.values,
            evaluation.point.nuisance,
        )[1].gradient
        for step in (STEP, -STEP)
    )
    assert_allclose(scores @ change, (above - below) / (2 * STEP), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", LATENT)
def test_em_never_lowers_the_likelihood(name):
    fit = study_of(name).fitted.fit
    model, region = fit.likelihood, fit.plan.region(fit.likelihood.space)
    halfway = (fit.values + model.space.initial) / 2
    evaluation = model.evaluate(Point(halfway, model.initial().nuisance))
    heights = [evaluation.loglik]
    for _ in range(4):
        evaluation = em.em_step(evaluation, region)
        heights.append(evaluation.loglik)
        evaluation = model.evaluate(em.m_step(evaluation.expected(), region))
        heights.append(evaluation.loglik)
    assert np.diff(heights).min() > 0
    assert heights[-1] <= fit.loglik


@pytest.mark.parametrize("name", LATENT)
def test_em_and_newton_reach_the_same_maximum(name):
    study = study_of(name)
    by_em = study.setting(fit={"algorithm": "em", "starts": 1})
    assert by_em.result.convergence.algorithm == "em"
    assert by_em.result.loglik == pytest.approx(study.result.loglik, abs=1e-6)
    assert_same_fit(study, by_em)


@pytest.mark.parametrize("name", VARYING)
def test_the_times_of_a_changing_effect_take_the_unit_of_time(name):
    study = study_of(name)
    varying = {
        term: [10 * t for t in own]
        if isinstance(own, list)
        else {"spline": [10 * t for t in own["spline"]]}
        for term, own in study.keys["survival"]["time_varying"].items()
    }
    subjects = study.subjects.sample(frac=1, random_state=1)
    subjects[TIMES] = (10 * subjects[TIMES]).round(6)
    other = replace(study.setting(survival={"time_varying": varying}), subjects=subjects)
    for field in ("estimate", "se"):
        assert list(other.column(field).values()) == pytest.approx(
            list(study.column(field).values()), abs=1e-4
        )


@pytest.mark.parametrize("name", [name for name in SMALL if name not in VARYING])
def test_row_order_and_units_change_nothing(name):
    study = study_of(name)
    subjects = study.subjects.sample(frac=1, random_state=1)
    subjects[TIMES] *= 365.25
    subjects["x"] *= 1e-4
    subjects[["age", "dose"]] *= 1e3
    other = Study(study.keys, subjects, study.visits)
    if study.visits is not None:
        other = replace(other, visits=study.visits.sample(frac=1, random_state=2))
    units = {"x": 1e4, "age": 1e-3}
    assert_same_fit(study, other, {n: units.get(n.split(".")[-1], 1) for n in study.column("se")})
    # Only a baseline without steps gives a density, which has a unit.
    if study.result.loglik_kind != "piecewise":
        assert other.result.loglik == pytest.approx(study.result.loglik, abs=1e-5)


@pytest.mark.parametrize("name", SMALL)
def test_a_shift_changes_only_the_intercepts(name):
    study = study_of(name)
    by_class = study.spec.survival.by_class if study.spec.survival else []
    shifted = [column for column in ("x", "arm", "age", "dose") if column not in by_class]
    other = study.assigning(**{column: study.subjects[column] + 2000 for column in shifted})
    assert other.result.loglik == pytest.approx(study.result.loglik, abs=1e-5)
    assert_same_fit(study, other, unchanged=lambda n: "intercept" not in n and n[:2] != "a.")


@pytest.mark.parametrize(
    "name", [n for n in SMALL if getattr(study_of(n).spec.survival, "frequency_weights", None)]
)
def test_frequency_weights_equal_repeated_rows(name):
    study = study_of(name)
    subjects = study.subjects.loc[study.subjects.index.repeat(study.subjects.copies)]
    subjects = subjects.assign(copy=np.arange(len(subjects)))

    def renamed(table):
        return table.assign(id=table["copy"]).drop(columns="copy")

    visits = study.visits
    if visits is not None:
        visits = renamed(pd.merge(visits, subjects[["id", "copy"]]))
    other = Study(study.keys, renamed(subjects), visits).setting(
        survival={"frequency_weights": None}
    )
    assert other.result.loglik == pytest.approx(study.result.loglik, abs=1e-6)
    assert other.result.criteria.bic == pytest.approx(study.result.criteria.bic, abs=1e-5)
    assert_same_fit(study, other)


@pytest.mark.parametrize("name", EVERY)
def test_a_saved_fit_resumes_at_its_maximum(name):
    study = study_of(name)
    saved = FitResult.model_validate_json(study.result.model_dump_json())
    before, after = study.fitted.fit, resume(saved, study.spec, study.loaded).fit
    assert after.identification.status == "converged"
    assert after.loglik == pytest.approx(before.loglik, abs=1e-7)
    assert_allclose(after.values, before.values, atol=1e-4)
    assert_allclose(
        np.diag(after.identification.covariance),
        np.diag(before.identification.covariance),
        rtol=1e-3,
    )


@pytest.mark.parametrize("name", LARGE)
def test_the_large_studies_take_the_paths_they_are_named_for(name):
    model, evaluation, _ = beside_the_maximum(name)
    if name.endswith("chunks"):
        assert sum(not chunk.at_entry for chunk in model.chunks) > 1
        return
    with patch.object(chains, "_ConjugateGradients", wraps=chains._ConjugateGradients) as solver:
        model.evaluate(evaluation.point).quadratic()
    assert solver.called
