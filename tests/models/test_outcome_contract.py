"""What the mixture relies on, checked for each outcome alone at one, two and three classes."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from catalogue import ALONE, study_of
from numpy.testing import assert_allclose
from test_contract import STEP, profiled

from semimix_cli.latent.blueprint import Blueprint
from semimix_cli.latent.mixes import Contrasts
from semimix_cli.latent.mixture import Mixture
from semimix_cli.latent.population import Population
from semimix_cli.latent.states import States
from semimix_cli.sampling.resampled import ResampledScheme
from semimix_cli.sampling.sampler import Sampler

pytestmark = pytest.mark.parametrize("n_classes", [1, 2, 3])
each_outcome = pytest.mark.parametrize("name", ALONE)


def model_of(name, n_classes):
    study, outcome = study_of(name), ALONE[name]
    [plan] = [p for p in study.fitted.population.blueprint.outcomes if p.name == outcome]
    [observed] = [each for each in study.loaded.dataset.outcomes if each.name == outcome]
    if getattr(plan, "class_effect", None) in ("none", "linear"):
        plan = plan.model_copy(update={"class_effect": "free"})
    structure = Blueprint(n_classes=n_classes, outcomes=[plan]).lay_out()
    return Mixture(structure, replace(study.loaded.dataset, outcomes=(observed,)))


@cache
def somewhere(name, n_classes):
    """The model, and its evaluation and quadratic where the classes all differ."""
    model = model_of(name, n_classes)
    start = model.initial()
    values = start.values + np.random.default_rng(1).normal(0, 0.15, len(start.values))
    return model, *profiled(model, values, start.nuisance)


@each_outcome
def test_gradient_and_information_are_the_derivatives(name, n_classes):
    model, evaluation, quadratic = somewhere(name, n_classes)
    values, nuisance = evaluation.point.values, evaluation.point.nuisance
    direction = np.random.default_rng(2).normal(0, 0.3, len(values))
    (up, above), (down, below) = (
        profiled(model, values + side * STEP * direction, nuisance) for side in (1, -1)
    )
    slope = (up.loglik - down.loglik) / (2 * STEP)
    assert quadratic.gradient @ direction == pytest.approx(slope, rel=1e-5, abs=1e-5)
    bend = (below.gradient - above.gradient) / (2 * STEP)
    assert_allclose(quadratic.information @ direction, bend, rtol=1e-5, atol=1e-5)


@each_outcome
def test_the_scores_add_up_to_the_gradient(name, n_classes):
    model, evaluation, quadratic = somewhere(name, n_classes)
    total = evaluation.scores(quadratic) @ model.dataset.weights
    assert_allclose(total, quadratic.gradient, atol=1e-5)


@each_outcome
def test_classes_that_are_alike_give_the_likelihood_of_one(name, n_classes):
    one, several = model_of(name, 1), model_of(name, n_classes)
    expected = one.evaluate(one.initial()).loglik
    assert several.evaluate(several.initial()).loglik == pytest.approx(expected, abs=1e-8)


@each_outcome
def test_its_draws_follow_its_density(name, n_classes):
    """Each score then has mean zero."""
    (model, evaluation, _), study = somewhere(name, n_classes), study_of(name)
    others = (section.name for section in study.spec.outcomes if section.name != ALONE[name])
    spec, values = study.spec.setting(dict.fromkeys(others)), evaluation.point.values
    population = Population(model.structure, values, evaluation.estimate())
    scheme = ResampledScheme(spec, model.dataset, study.loaded.cohort)
    [outcome] = population.blueprint.outcomes
    sampler = Sampler(population, scheme, [outcome.drawer(population, scheme, model.dataset)])
    drawn = model.on(sampler.draw(3000, np.random.default_rng(3)).dataset)
    again, quadratic = profiled(drawn, values, drawn.adopt(values, population.baseline).nuisance)
    scores = again.scores(quadratic)
    assert np.abs(scores.sum(axis=1) / np.linalg.norm(scores, axis=1)).max() < 4


def test_contrasts_give_the_posterior_variance(n_classes):
    random = np.random.default_rng(4)
    posteriors, weights = random.dirichlet(np.ones(4 * n_classes), 7).T, random.random(7)
    scores = random.normal(size=(3, *posteriors.shape))
    centred = scores - (posteriors * scores).sum(axis=1, keepdims=True)
    mixed = Contrasts(States(len(posteriors)), posteriors, weights).of(scores).reshape(3, -1)
    expected = np.einsum("psn,qsn,sn->pq", centred, centred, posteriors * weights)
    assert_allclose(mixed @ mixed.T, expected)
