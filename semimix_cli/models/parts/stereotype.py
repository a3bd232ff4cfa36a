"""One scale's answers: log P(level l) / P(level 1) = a_l + phi_l (b_j + trait).

The local coefficients are a_2..a_L, phi_2..phi_(L-1), b_2..b_J, then the trait's predictor.
Everything is computed once for each item, class and pattern of covariates (J, K, G), and
reaches the subjects through their counts.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers, sums_by
from semimix_cli.data.dataset import Items
from semimix_cli.models.blueprint import Covariate
from semimix_cli.models.parts.counts import (
    PatternCounts,
    VisitCounts,
    are_few,
    find_patterns,
    mix,
)
from semimix_cli.models.parts.part import Density, Part
from semimix_cli.models.parts.predictor import Predictor


def unpack(local: Floats, n_levels: int, n_items: int) -> tuple[Floats, Floats, Floats, Floats]:
    """All of a, phi and b, and the trait's coefficients."""
    a, phi, b = np.zeros(n_levels), np.zeros(n_levels), np.zeros(n_items)
    scores_end = 2 * n_levels - 3
    a[1:], phi[1:-1], phi[-1] = local[: n_levels - 1], local[n_levels - 1 : scores_end], 1.0
    b[1:] = local[scores_end : scores_end + n_items - 1]
    return a, phi, b, local[scores_end + n_items - 1 :]


class Visits:
    """The trait's covariates at some subjects' visits, which all scales share."""

    def __init__(self, covariates: list[Covariate], items: Items, n_subjects: int) -> None:
        self.subject, self.n_subjects = items.subject, n_subjects
        self.predictor = Predictor.of(covariates, items.design)
        columns = self.predictor.columns
        first, pattern = find_patterns(columns[1:])
        self._cell: Integers | None = None
        if not len(pattern):
            self.predictor, self._cell = (
                Predictor(np.ones((len(columns), 1)), self.predictor.n_own),
                pattern,
            )
        elif are_few(len(first), len(pattern), n_subjects):
            self.predictor = Predictor(columns[:, first], self.predictor.n_own)
            self._cell = pattern * n_subjects + items.subject

    def counts(self, by_visit: Flags | Integers) -> PatternCounts | VisitCounts:
        if self._cell is None:
            return VisitCounts(by_visit, self.subject, self.n_subjects)
        return PatternCounts(by_visit, self._cell, self.predictor.columns.shape[1], self.n_subjects)


class Stereotype(Part):
    def __init__(self, visits: Visits, answers: Integers, n_levels: int, weights: Floats) -> None:
        self.visits, self.answers = visits, answers
        self.n_levels, self.n_items = n_levels, len(answers)
        given = answers == np.arange(n_levels, dtype=answers.dtype)[:, None, None]
        self.asked = visits.counts(answers >= 0)
        self.chosen = visits.counts(given.sum(axis=1, dtype=np.int16))
        self.totals = np.einsum("ljv,v->lj", given, weights[visits.subject])

    def at(self, local: Floats, n_classes: int, cumulative: Floats) -> StereotypeDensity:
        return StereotypeDensity(self, local, n_classes)


class StereotypeDensity(Density):
    def __init__(self, part: Stereotype, local: Floats, n_classes: int) -> None:
        self.part, self.predictor = part, part.visits.predictor
        a, self.phi, self.b, coefficients = unpack(local, part.n_levels, part.n_items)
        self.trait = self.predictor.value(coefficients, n_classes)  # (K, G)
        item_logits = a[:, None] + self.phi[:, None] * self.b
        trait_logits = self.phi[:, None, None] * self.trait
        item_top, trait_top = item_logits.max(axis=0), trait_logits.max(axis=0)
        # The odds factorise, so the normaliser is a matrix product and needs few exponentials.
        self.item_odds = np.exp(item_logits - item_top)  # (L, J)
        self.trait_odds = np.exp(trait_logits - trait_top)  # (L, K, G)
        normaliser = self._over_levels(1.0)
        self.inverse = 1 / normaliser  # (J, K, G)
        self.log_density = part.chosen.totals(trait_logits - trait_top)
        self.log_density -= part.asked.totals(np.log(normaliser))
        self.common_loglik = float((part.totals * (item_logits - item_top)).sum())

    def _over_levels(self, factors: Floats | float) -> Floats:
        """The sum over levels of the odds times a factor for each level: (J, K, G)."""
        flat = (self.item_odds.T * factors) @ self.trait_odds.reshape(len(self.phi), -1)
        return flat.reshape(-1, *self.trait.shape)

    def _mean_score(self) -> Floats:
        return self._over_levels(self.phi) * self.inverse

    def _level_slopes(self) -> Floats:
        """The log normaliser's derivatives in each free a and phi: (2L - 3, J, K, G)."""
        n_free = len(self.phi) - 1
        slopes = np.empty((2 * n_free - 1, *self.inverse.shape))
        np.multiply(self.inverse, self.trait_odds[1:, None], out=slopes[:n_free])
        slopes[:n_free] *= self.item_odds[1:, :, None, None]
        np.multiply(slopes[: n_free - 1], self._location, out=slopes[n_free:])
        return slopes

    @cached_property
    def _location(self) -> Floats:
        return self.b[:, None, None] + self.trait

    def _residuals(self, asked: Floats, resp: Floats) -> tuple[Floats, Floats]:
        """Observed less expected counts, as (L, J) and as (L, K, G)."""
        scaled = (asked * self.inverse).reshape(len(self.b), -1)
        trait_odds = self.trait_odds.reshape(len(self.phi), -1)
        by_item = self.part.totals - self.item_odds * (trait_odds @ scaled.T)
        expected = (trait_odds * (self.item_odds @ scaled)).reshape(self.trait_odds.shape)
        return by_item, self.part.chosen.expected(resp) - expected

    def gradient(self, resp: Floats) -> Floats:
        by_item, by_trait = self._residuals(self.part.asked.expected(resp), resp)
        by_trait = by_trait.reshape(len(self.phi), -1)
        scores = by_item @ self.b + by_trait @ self.trait.ravel()
        trait = self.predictor.gradient((self.phi @ by_trait).reshape(self.trait.shape))
        return np.concatenate(
            [by_item.sum(axis=1)[1:], scores[1:-1], (self.phi @ by_item)[1:], trait]
        )

    def information(self, resp: Floats) -> Floats:
        asked = np.ascontiguousarray(self.part.asked.expected(resp))
        by_item, by_trait = self._residuals(asked, resp)
        slopes, mean = self._level_slopes(), self._mean_score()
        n_free, n_slopes = len(self.phi) - 1, len(slopes)
        a_rows, phi_rows = np.arange(n_free - 1), np.arange(n_free, n_slopes)
        weighted = slopes * asked
        flat = weighted.reshape(n_slopes, -1)

        levels = -(flat @ slopes.reshape(n_slopes, -1).T)
        totals = flat.sum(axis=1)
        levels[np.arange(n_free), np.arange(n_free)] += totals[:n_free]
        levels[a_rows, phi_rows] += totals[n_free:]
        levels[phi_rows, a_rows] += totals[n_free:]
        levels[phi_rows, phi_rows] += flat[n_free:] @ self._location.ravel()

        # Against the location b + trait: each slope's covariance with the score phi.
        own_score = np.concatenate([self.phi[1:], self.phi[1:-1]])
        with_item = own_score[:, None] * weighted.sum(axis=(2, 3))
        with_item -= np.einsum("sjkg,jkg->sj", weighted, mean)
        with_trait = own_score[:, None, None] * weighted.sum(axis=1)
        with_trait -= np.einsum("sjkg,jkg->skg", weighted, mean)
        with_item[n_free:] -= by_item[1:-1]
        with_trait[n_free:] -= by_trait[1:-1]
        variance = asked * (self._over_levels(self.phi**2) * self.inverse - mean * mean)

        trait_start = n_slopes + len(self.b) - 1
        trait = self.predictor.information(variance.sum(axis=0))
        information = np.zeros((trait_start + len(trait),) * 2)
        information[:n_slopes, n_slopes:trait_start] = with_item[:, 1:]
        information[:n_slopes, trait_start:] = self.predictor.gradient(with_trait)
        information[n_slopes:trait_start, trait_start:] = (
            self.predictor.gradient(variance[1:]) if len(self.b) > 1 else 0
        )
        information += information.T
        information[:n_slopes, :n_slopes] = levels
        item_rows = np.arange(n_slopes, trait_start)
        information[item_rows, item_rows] = variance[1:].sum(axis=(1, 2))
        information[trait_start:, trait_start:] = trait
        return information

    def scores(self, mixes: Floats, out: Floats) -> None:
        asked, chosen = self.part.asked, self.part.chosen
        slopes, mean = self._level_slopes(), self._mean_score()
        n_free, n_slopes, n_own = len(self.phi) - 1, len(slopes), self.predictor.n_own
        trait_start = n_slopes + len(self.b) - 1
        by_level = np.ones_like(self.trait_odds)
        negated = -mixes
        out[:n_slopes] = mix(asked.totals(slopes), negated)
        out[n_free:n_slopes] += chosen.mixed_rows(by_level * self.trait, mixes)[1:-1]
        out[n_slopes:trait_start] = asked.mixed_rows(mean, negated)[1:]
        trait = chosen.featured(by_level * self.phi[:, None, None], self.predictor.columns)
        trait -= asked.featured(mean, self.predictor.columns)
        for r in range(len(self.trait)):
            start = trait_start + r * n_own
            np.multiply(trait[:n_own, None, r], mixes[:, r], out=out[start : start + n_own])
        out[trait_start + len(self.trait) * n_own :] = mix(trait[n_own:], mixes)

    def common_scores(self) -> Floats:
        part, visits = self.part, self.part.visits
        given = part.answers == np.arange(part.n_levels)[:, None, None]
        by_visit = [
            *given.sum(axis=1)[1:],
            *np.einsum("ljv,j->lv", given[1:-1], self.b),
            *np.einsum("ljv,l->jv", given[:, 1:], self.phi),
        ]
        n_trait = len(self.trait) * self.predictor.n_own + len(self.predictor.shared)
        scores = np.zeros((len(by_visit) + n_trait, visits.n_subjects))
        for row, values in zip(scores, by_visit, strict=False):
            row[:] = sums_by(visits.subject, values, visits.n_subjects)
        return scores
