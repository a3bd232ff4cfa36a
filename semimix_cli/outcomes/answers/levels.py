"""The chance of each answer: log P(level l) / P(level 1) = a_l + phi_l (b_j + trait).

Shapes use L for levels, J for items, K for states and G for patterns of covariates.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.latent.population import Population
from semimix_cli.latent.predictor import StatePredictor
from semimix_cli.latent.states import States
from semimix_cli.outcomes.answers.plan import ItemsPlan
from semimix_cli.terms.design import Design
from semimix_cli.terms.predictor import Predictor


class Levels:
    """The local coefficients are a_2..a_L, phi_2..phi_(L-1), b_2..b_J, then the predictor's."""

    def __init__(
        self, local: Floats, n_levels: int, n_items: int, trait: Callable[[Floats], Floats]
    ) -> None:
        a_end, phi_end, b_end = n_levels - 1, 2 * n_levels - 3, 2 * n_levels + n_items - 4
        self.spans = slice(a_end), slice(a_end, phi_end), slice(phi_end, b_end), slice(b_end, None)
        a, self.phi, self.b = np.zeros(n_levels), np.zeros(n_levels), np.zeros(n_items)
        a[1:], self.phi[1:-1], self.b[1:], coefficients = (local[span] for span in self.spans)
        self.phi[-1], self.trait = 1.0, trait(coefficients)  # (K, G)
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

    def over_levels(self, factors: Floats | float) -> Floats:
        """The sum over levels of the odds times a factor for each level: (J, K, G)."""
        flat = (self.item_odds.T * factors) @ self.trait_odds.reshape(len(self.phi), -1)
        return flat.reshape(-1, *self.trait.shape)

    @cached_property
    def probabilities(self) -> Floats:
        """(L, J, K, G)."""
        return self.item_odds[:, :, None, None] * self.trait_odds[:, None] * self.inverse

    def _level_covariances(self, scaled: Floats) -> Floats:
        """Of the indicators of levels 2 to L, summed for each item: (3, L - 1, L - 1, J).

        The three sums carry the location b + trait to the power 0, 1 and 2.
        """
        n_free, trait = len(self.phi) - 1, self.trait.ravel()
        item_odds, trait_odds = self.item_odds[1:], self.trait_odds[1:].reshape(n_free, -1)
        powers = np.array([trait_odds, once := trait_odds * trait, once * trait])
        pairs = (powers[:, :, None] * trait_odds).reshape(-1, len(trait))
        twice_scaled = scaled * self.inverse.reshape(scaled.shape)
        sums = (pairs @ twice_scaled.T).reshape(3, n_free, n_free, -1)
        sums *= -item_odds[:, None] * item_odds
        levels = np.arange(n_free)
        sums[:, levels, levels] += item_odds * (powers @ scaled.T)
        sums[2] += self.b * (2 * sums[1] + self.b * sums[0])
        sums[1] += self.b * sums[0]
        return sums

    def item_information(self, scaled: Floats, residuals: Floats, size: int) -> Floats:
        """The complete-data information among a, phi and b, in a matrix of this size.

        `scaled` is how often each item is asked, over its normaliser: (J, K * G). `residuals` are
        observed less expected counts (L, J).
        """
        (a, phi, b, _), score = self.spans, self.phi[1:]
        covariances = self._level_covariances(scaled)
        plain, by_location, by_square = covariances.sum(axis=3)
        with_items = score @ covariances[:2]
        information = np.zeros((size, size))
        information[a, phi] = by_location[:, :-1]
        information[a, b] = with_items[0, :, 1:]
        information[phi, b] = with_items[1, :-1, 1:] - residuals[1:-1, 1:]
        information += information.T
        information[a, a], information[phi, phi] = plain, by_square[:-1, :-1]
        information[b, b] = np.diag(score @ with_items[0, :, 1:])
        return information

    def add_slopes(
        self,
        predictor: StatePredictor,
        block: slice,
        item: int,
        level: int,
        weights: Floats,
        gradient: Floats,
    ) -> None:
        """Add one probability's derivatives, mixed with state weights (K, G), to their `block`."""
        probabilities = self.probabilities[:, item]
        by_logit = -probabilities
        by_logit[level] = np.delete(probabilities, level, axis=0).sum(axis=0)
        by_logit *= weights * probabilities[level]
        by_location = np.tensordot(self.phi, by_logit, 1)
        a, phi, b, trait = (gradient[block][span] for span in self.spans)
        a += by_logit[1:].sum(axis=1)
        phi += np.einsum("lkv,kv->lv", by_logit[1:-1], self.b[item] + self.trait)
        if item:
            b[item - 1] += by_location.sum(axis=0)
        trait += predictor.mixed_scores(by_location)


def group_levels(
    population: Population, columns: Design, states: States, scale: int
) -> Iterator[tuple[int, StatePredictor, Levels]]:
    """Of each of a scale's groups of items, at visits with these columns and states."""
    plan = population.blueprint.of(ItemsPlan)
    trait = plan.trait
    random = trait.random_columns(columns)
    for index, group in enumerate(plan.groups):
        if group.scale != scale:
            continue
        predictor = StatePredictor(
            Predictor.of(group.covariates, columns), states, trait.pairs, random
        )
        sizes = len(plan.scales[group.scale].levels), len(group.items)
        yield index, predictor, Levels(population.local("scale", index), *sizes, predictor.value)


def scale_probabilities(
    population: Population, scale: int, columns: Design, states: States
) -> Floats:
    """Of every answer to one scale: (L, J, S, V)."""
    plan = population.blueprint.of(ItemsPlan)
    own, groups = plan.scales[scale], plan.groups
    found = np.empty((len(own.levels), len(own.items), states.size, columns.values.shape[1]))
    for index, _, levels in group_levels(population, columns, states, scale):
        found[:, groups[index].items] = levels.probabilities
    return found
