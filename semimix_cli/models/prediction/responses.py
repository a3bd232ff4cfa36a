"""The probability of each answer, or of a yes, with its standard error."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers
from semimix_cli.data.dataset import Dataset, Design, Response
from semimix_cli.models.chunks import chunk_size
from semimix_cli.models.parts.bernoulli import Bernoulli
from semimix_cli.models.parts.counts import find_patterns
from semimix_cli.models.parts.predictor import Predictor
from semimix_cli.models.parts.stereotype import unpack
from semimix_cli.models.population import Population
from semimix_cli.models.prediction.conditional import ByClass, Group, Prediction
from semimix_cli.models.prediction.nodes import Nodes
from semimix_cli.models.prediction.uncertainty import Estimates, Uncertainty

_VISITS = 2048


def predict_yes(
    population: Population, uncertainty: Uncertainty | None, dataset: Dataset
) -> Estimates:
    plan, found = population.structure.blueprint.response, Estimates.blank(1, dataset.n_rows)
    assert plan is not None and dataset.response is not None
    for start in range(0, dataset.n_rows, chunk_size(dataset)):
        rows = slice(start, start + chunk_size(dataset))
        columns = Bernoulli(plan, dataset.response.take(rows)).predictor.columns
        logit = population.local("response") @ columns
        yes, no = np.exp(-np.logaddexp(0, [-logit, logit]))
        found.value[0, rows] = yes
        if uncertainty is not None:
            errors = uncertainty.errors(uncertainty.local.T @ columns * (yes * no))
            found.fill(0, rows, (yes, *errors))

    return found


def outside_smooths(population: Population, response: Response) -> Flags:
    """Whether a smooth term is beyond the range that it was fitted on."""
    plan = population.structure.blueprint.response
    assert plan is not None
    lowest, highest = np.array([(smooth.knots[0], smooth.knots[-1]) for smooth in plan.smooths]).T
    return ((lowest > response.smooth.values.T) | (highest < response.smooth.values.T)).any(axis=1)


def predict_answers(
    population: Population,
    uncertainty: Uncertainty | None,
    dataset: Dataset,
    subject: Integers,
    design: Design,
    given: float | None,
    classes: Sequence[int | None],
) -> Estimates:
    """At visits of these subjects with these covariates: a row for each item, level and class.

    With `given` the classes are weighted by survival to then and by the dataset's answers, and
    otherwise by the membership covariates alone.
    """
    plan, nodes, pattern = population.structure.blueprint.items, None, None
    assert plan is not None
    if given is None:
        dataset = replace(dataset, items=None, survival=None)
        columns = np.concatenate([dataset.membership.values[:, subject], design.values])
        first, pattern = find_patterns(columns)
        subject, design = subject[first], design.take(first)
    else:
        nodes = Nodes(population, np.full((population.survival.n_strata, 1), given), uncertainty)
    n_answers = sum(len(scale.items) * len(scale.levels) for scale in plan.scales)
    found = Estimates.blank(n_answers * len(classes), len(subject))
    for start in range(0, len(subject), _VISITS):
        rows = slice(start, start + _VISITS)
        prediction = Prediction(Group(population, dataset.take(subject[rows])), nodes)
        estimates = (
            prediction.estimate(by_class, latent_class, uncertainty)
            for scale in range(len(plan.scales))
            for by_class in _Scale(population, scale, design.take(rows)).answers()
            for latent_class in classes
        )
        for index, estimate in enumerate(estimates):
            found.fill(index, rows, estimate)
    return found if pattern is None else found.take(pattern)


class _Scale:
    """One scale's level probabilities at some visits, with their derivatives."""

    def __init__(self, population: Population, index: int, design: Design) -> None:
        plan = population.structure.blueprint.items
        assert plan is not None
        self.probabilities = population.level_probabilities(index, design)  # (L, J, K, V)
        sizes = self.probabilities.shape[:2]
        _, self.phi, self.b, coefficients = unpack(population.local("scale", index), *sizes)
        self.predictor = Predictor.of(plan.covariates, design)
        self.trait = self.predictor.value(coefficients, population.n_classes)
        self.span = population.structure.block("scale", index).span

    def answers(self) -> Iterator[ByClass]:
        for item in range(len(self.b)):
            for level, values in enumerate(self.probabilities[:, item]):
                yield ByClass(values, add_slopes=partial(self._add_slopes, item, level))

    def _add_slopes(self, item: int, level: int, weights: Floats, gradient: Floats) -> None:
        probabilities, n_levels = self.probabilities[:, item], len(self.phi)
        by_logit = -probabilities
        by_logit[level] = np.delete(probabilities, level, axis=0).sum(axis=0)
        by_logit *= weights * probabilities[level]
        by_location = np.tensordot(self.phi, by_logit, 1)
        a, phi, b, trait = np.split(
            gradient[self.span], np.cumsum([n_levels - 1, n_levels - 2, len(self.b) - 1])
        )
        a += by_logit[1:].sum(axis=1)
        phi += np.einsum("lkv,kv->lv", by_logit[1:-1], self.b[item] + self.trait)
        if item:
            b[item - 1] += by_location.sum(axis=0)
        scores = np.empty((len(trait), 1, gradient.shape[1]))
        self.predictor.scores(by_location[None], scores)
        trait += scores[:, 0]
