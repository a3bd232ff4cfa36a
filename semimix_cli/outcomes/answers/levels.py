"""The chance of each answer: log P(level l) / P(level 1) = a_l + phi_l (b_j + trait).

Shapes use L for levels, J for items, K for classes and G for patterns of covariates.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.latent.population import Population
from semimix_cli.outcomes.answers.plan import ItemsPlan
from semimix_cli.terms.design import Design
from semimix_cli.terms.predictor import Predictor


class Levels:
    """The local coefficients are a_2..a_L, phi_2..phi_(L-1), b_2..b_J, then the predictor's."""

    def __init__(
        self, local: Floats, n_levels: int, n_items: int, predictor: Predictor, n_classes: int
    ) -> None:
        a_end, phi_end, b_end = n_levels - 1, 2 * n_levels - 3, 2 * n_levels + n_items - 4
        self.spans = slice(a_end), slice(a_end, phi_end), slice(phi_end, b_end), slice(b_end, None)
        a, self.phi, self.b = np.zeros(n_levels), np.zeros(n_levels), np.zeros(n_items)
        a[1:], self.phi[1:-1], self.b[1:], coefficients = (local[span] for span in self.spans)
        self.phi[-1], self.predictor = 1.0, predictor
        self.trait = predictor.value(coefficients, n_classes)  # (K, G)
        self.item_logits = self.phi[:, None] * self.b
        self.item_logits -= self.item_logits.max(axis=0)
        # A huge trait is offset by a, so the two are added before either is exponentiated.
        self.trait_logits = a[:, None, None] + self.phi[:, None, None] * self.trait
        self.trait_logits -= self.trait_logits.max(axis=0)
        # The odds factorise, so the normaliser is a matrix product and needs few exponentials.
        self.item_odds = np.exp(self.item_logits)  # (L, J)
        self.trait_odds = np.exp(self.trait_logits)  # (L, K, G)
        self.normaliser = self.over_levels(1.0)
        self.inverse = 1 / self.normaliser  # (J, K, G)

    @staticmethod
    def of(population: Population, index: int, design: Design) -> Levels:
        """One scale's, at visits with these covariates."""
        plan = population.blueprint.of(ItemsPlan)
        sizes = len(plan.scales[index].levels), len(plan.scales[index].items)
        predictor = Predictor.of(plan.covariates, design)
        return Levels(population.local("scale", index), *sizes, predictor, population.n_classes)

    def over_levels(self, factors: Floats | float) -> Floats:
        """The sum over levels of the odds times a factor for each level: (J, K, G)."""
        flat = (self.item_odds.T * factors) @ self.trait_odds.reshape(len(self.phi), -1)
        return flat.reshape(-1, *self.trait.shape)

    @cached_property
    def probabilities(self) -> Floats:
        """(L, J, K, G)."""
        return self.item_odds[:, :, None, None] * self.trait_odds[:, None] * self.inverse

    def add_slopes(self, item: int, level: int, weights: Floats, gradient: Floats) -> None:
        """Add one probability's derivatives, mixed with class weights (K, G), to (n_local, G)."""
        probabilities = self.probabilities[:, item]
        by_logit = -probabilities
        by_logit[level] = np.delete(probabilities, level, axis=0).sum(axis=0)
        by_logit *= weights * probabilities[level]
        by_location = np.tensordot(self.phi, by_logit, 1)
        a, phi, b, trait = (gradient[span] for span in self.spans)
        a += by_logit[1:].sum(axis=1)
        phi += np.einsum("lkv,kv->lv", by_logit[1:-1], self.b[item] + self.trait)
        if item:
            b[item - 1] += by_location.sum(axis=0)
        trait += self.predictor.mixed_scores(by_location)
