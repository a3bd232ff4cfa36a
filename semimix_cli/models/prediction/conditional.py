"""Subjects' class probabilities, and the delta method for what is averaged over them.

Shapes use C for causes, K for classes, m for times and n for subjects.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers
from semimix_cli.data.dataset import Dataset, Survival
from semimix_cli.models.baseline.estimate import is_infinite
from semimix_cli.models.chunks import Parts, chunk_size, item_parts
from semimix_cli.models.links import LINKS
from semimix_cli.models.parts.membership import Membership
from semimix_cli.models.parts.part import Density, softmax
from semimix_cli.models.parts.predictor import Predictor
from semimix_cli.models.population import Population
from semimix_cli.models.prediction.nodes import Nodes
from semimix_cli.models.prediction.survival_curve import CERTAIN, cumulative_hazard
from semimix_cli.models.prediction.uncertainty import Estimate, Uncertainty

_CELLS = 60_000  # of an array over causes, classes, times and subjects that stays in the cache


def groups(population: Population, dataset: Dataset, n_times: int) -> list[Integers]:
    """The rows in groups that are worked on together, in order of stratum."""
    survival, order = dataset.survival, np.arange(dataset.n_rows)
    if survival is not None and survival.strata is not None:
        labels = survival.strata.astype(np.min_scalar_type(population.survival.n_strata))
        order = np.argsort(labels, kind="stable")
    width = population.n_classes * n_times * (population.survival.n_causes if survival else 1)
    size = min(max(_CELLS // width, 256), chunk_size(dataset))
    return np.array_split(order, -(-dataset.n_rows // size))


@dataclass(frozen=True, eq=False)
class Group:
    """What some subjects' covariates, and the answers that they have, say of them."""

    population: Population
    data: Dataset

    @cached_property
    def _densities(self) -> list[tuple[slice, Density]]:
        population, data = self.population, self.data
        structure = population.structure
        parts: Parts = {
            ("membership", 0): Membership(structure.blueprint.membership, data.membership)
        }
        if data.items is not None and len(data.items.subject):
            parts |= item_parts(structure.blueprint, data)
        return [
            (span, part.at(population.coefficients[span], population.n_classes, np.empty(0)))
            for key, part in parts.items()
            if (span := structure.span(*key))
        ]

    @cached_property
    def evidence(self) -> Floats:
        """The log probability of each class and the answers, up to a constant: (K, n)."""
        evidence = np.zeros((self.population.n_classes, self.data.n_rows))
        for _, density in self._densities if len(evidence) > 1 else ():
            evidence += density.log_density
        return evidence

    @cached_property
    def evidence_scores(self) -> list[tuple[slice, Floats]]:
        """Each part's derivatives of `evidence`: (its coefficients, K, n)."""
        each_class = np.eye(len(self.evidence))[:, :, None] * np.ones(self.data.n_rows)
        found = []
        for span, density in self._densities:
            found.append((span, np.empty((span.stop - span.start, *self.evidence.shape))))
            density.scores(each_class, found[-1][1])
        return found

    @property
    def survival(self) -> Survival:
        assert self.data.survival is not None
        return self.data.survival

    @cached_property
    def strata(self) -> Integers:
        strata = self.survival.strata
        return np.zeros(self.data.n_rows, np.intp) if strata is None else strata

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor.of(self.population.survival.covariates, self.survival.design)

    @cached_property
    def risks(self) -> Floats:
        """(C, K, n), finite and above zero however extreme the covariates."""
        population = self.population
        log_risks = [
            self.predictor.value(population.hazard_coefficients(cause)[0], population.n_classes)
            for cause in range(population.survival.n_causes)
        ]
        return np.exp(np.clip(log_risks, -300, 300))


@dataclass(frozen=True, eq=False)
class ByClass:
    """A probability in each class, and its derivatives."""

    values: Floats  # (K, n)
    hazard_slopes: Floats | None = None  # in the prediction's `hazards`
    # Adds the other derivatives, mixed with class weights (K, n), to a gradient (n_local, n).
    add_slopes: Callable[[Floats, Floats], None] | None = None


@dataclass(frozen=True, eq=False)
class Prediction:
    """A group at the times of `nodes`, given survival to the first. None leaves survival out."""

    group: Group
    nodes: Nodes | None

    @cached_property
    def _z(self) -> Floats:
        assert self.nodes is not None
        return self.nodes.cumulative(self.group.strata) * self.group.risks[:, :, None]

    @cached_property
    def hazards(self) -> Floats:
        """Cumulative: (C, K, m, n)."""
        return cumulative_hazard(LINKS[self.group.population.survival.link], self._z)

    @cached_property
    def _growth(self) -> Floats:
        """The derivative of `hazards` in the log baseline, which is that in the predictor."""
        return LINKS[self.group.population.survival.link].slopes(np.minimum(self._z, CERTAIN))[0]

    @cached_property
    def _extinct(self) -> Flags:
        """Where nobody in the class reaches the first time: (K, n)."""
        if self.nodes is None:
            return np.zeros(self.group.evidence.shape, bool)
        return is_infinite(self.hazards[:, :, 0].sum(axis=0))

    @cached_property
    def weights(self) -> Floats:
        """The class probabilities: (K, n)."""
        evidence = self.group.evidence
        if len(evidence) == 1:
            return np.ones(evidence.shape)
        if self.nodes is not None:
            evidence = evidence - self.hazards[:, :, 0].sum(axis=0)
        return softmax(evidence)[0]

    def estimate(
        self, by_class: ByClass, latent_class: int | None, uncertainty: Uncertainty | None
    ) -> Estimate:
        """In one class, or over all of them."""
        weights, weight_slopes = self.weights, None
        if latent_class is not None:
            weights = np.zeros(weights.shape)
            weights[latent_class] = 1
        value = np.clip(np.einsum("kn,kn->n", weights, by_class.values), 0, 1)
        if latent_class is None and len(weights) > 1:
            # Measured from the likeliest class, so that equal values leave a slope of exactly zero.
            gaps = by_class.values - by_class.values[self._likeliest]
            weight_slopes = weights * (gaps - np.einsum("kn,kn->n", weights, gaps))
            value[(by_class.values == 1).all(axis=0)] = 1
        value[(self._extinct & (weights > 0)).any(axis=0)] = np.nan
        if uncertainty is None:
            return value, np.nan, False
        return value, *self._errors(by_class, weights, weight_slopes, uncertainty)

    @cached_property
    def _likeliest(self) -> tuple[Integers, Integers]:
        return self.weights.argmax(axis=0), np.arange(self.weights.shape[1])

    def _errors(
        self,
        by_class: ByClass,
        weights: Floats,
        weight_slopes: Floats | None,
        uncertainty: Uncertainty,
    ) -> tuple[Floats, Flags]:
        """`weight_slopes` is the derivative in the log weight of each class."""
        group, gradient = self.group, np.zeros((len(uncertainty.local), weights.shape[1]))
        if weight_slopes is not None:
            for span, scores in group.evidence_scores:
                np.einsum("pkn,kn->pn", scores, weight_slopes, out=gradient[span])
        if by_class.add_slopes is not None:
            by_class.add_slopes(weights, gradient)
        if self.nodes is None:
            return uncertainty.errors(uncertainty.local.T @ gradient)
        if by_class.hazard_slopes is None:
            slopes = np.zeros(self.hazards.shape)
        else:
            slopes = by_class.hazard_slopes * weights[:, None]
        if weight_slopes is not None:
            slopes[:, :, 0] -= weight_slopes
        slopes *= self._growth
        for cause, by_predictor in enumerate(slopes.sum(axis=2)):
            rows = group.population.hazard_rows(cause)[0]
            scores = np.empty((len(rows), 1, weights.shape[1]))
            group.predictor.scores(by_predictor[None], scores)
            gradient[rows] = scores[:, 0]
        moves, variance = self.nodes.moves(slopes, group.strata)
        return uncertainty.errors(moves + uncertainty.local.T @ gradient, variance)
