"""The density of a group of items, without random effects.

Everything is computed once for each item, class and pattern of covariates (J, K, G), and
reaches the subjects through their counts.
"""

from functools import partial

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers, find_patterns, sums_by
from semimix_cli.latent.mixes import Mixes
from semimix_cli.latent.part import Density, Part
from semimix_cli.latent.states import States
from semimix_cli.outcomes.answers.counts import PatternCounts, VisitCounts, are_few
from semimix_cli.outcomes.answers.levels import Levels
from semimix_cli.terms.predictor import Predictor


class VisitPatterns:
    """The trait's covariates at some subjects' visits."""

    def __init__(self, predictor: Predictor, subject: Integers, n_subjects: int) -> None:
        self.subject, self.n_subjects, self.predictor = subject, n_subjects, predictor
        columns = self.predictor.columns
        first, pattern = find_patterns(columns[1:])
        self._cell: Integers | None = None
        if not len(pattern):
            self.predictor = Predictor(np.ones((len(columns), 1)), self.predictor.n_own)
            self._cell = pattern
        elif are_few(len(first), len(pattern), n_subjects):
            self.predictor = Predictor(columns[:, first], self.predictor.n_own)
            self._cell = pattern * n_subjects + subject

    def counts(self, by_visit: Flags | Integers) -> PatternCounts | VisitCounts:
        if self._cell is None:
            return VisitCounts(by_visit, self.subject, self.n_subjects)
        return PatternCounts(by_visit, self._cell, self.predictor.columns.shape[1], self.n_subjects)


class Stereotype(Part):
    def __init__(
        self, visits: VisitPatterns, answers: Integers, n_levels: int, weights: Floats
    ) -> None:
        self.visits, self.answers = visits, answers
        self.n_levels, self.n_items = n_levels, len(answers)
        given = answers == np.arange(n_levels, dtype=answers.dtype)[:, None, None]
        self.asked = visits.counts(answers >= 0)
        self.chosen = visits.counts(given.sum(axis=1, dtype=np.int16))
        self.totals = np.einsum("ljv,v->lj", given, weights[visits.subject])

    def at(self, local: Floats, states: States, moments: Floats) -> StereotypeDensity:
        return StereotypeDensity(self, local, states.n_classes)


class StereotypeDensity(Levels, Density):
    def __init__(self, part: Stereotype, local: Floats, n_classes: int) -> None:
        self.part, self.predictor = part, part.visits.predictor
        trait = partial(self.predictor.value, n_classes=n_classes)
        super().__init__(local, part.n_levels, part.n_items, trait)
        self.log_density = part.chosen.totals(self.trait_logits)
        self.log_density -= part.asked.log_totals(self.normaliser)
        self.common_loglik = float((part.totals * self.item_logits).sum())

    def _mean_score(self) -> Floats:
        return self.over_levels(self.phi) * self.inverse

    def _residuals(self, scaled: Floats, resp: Floats) -> tuple[Floats, Floats]:
        """Observed less expected counts, as (L, J) and (L, K * G).

        `scaled` is how often each item is asked, over its normaliser: (J, K * G).
        """
        trait_odds = self.trait_odds.reshape(len(self.phi), -1)
        by_item = self.part.totals - self.item_odds * (trait_odds @ scaled.T)
        observed = self.part.chosen.expected(resp).reshape(trait_odds.shape)
        return by_item, observed - trait_odds * (self.item_odds @ scaled)

    def _scaled(self, resp: Floats) -> Floats:
        return (self.part.asked.expected(resp) * self.inverse).reshape(len(self.b), -1)

    def gradient(self, resp: Floats) -> Floats:
        by_item, by_trait = self._residuals(self._scaled(resp), resp)
        scores = by_item @ self.b + by_trait @ self.trait.ravel()
        trait = self.predictor.gradient((self.phi @ by_trait).reshape(self.trait.shape))
        return np.concatenate(
            [by_item.sum(axis=1)[1:], scores[1:-1], (self.phi @ by_item)[1:], trait]
        )

    def _with_trait(self, scaled: Floats) -> Floats:
        """The complete-data information of each a, phi and b with the trait, then its own."""
        n_free, phi = len(self.phi) - 1, self.phi[1:, None]
        mean, square = (self.over_levels(self.phi**p).reshape(scaled.shape) for p in (1, 2))
        scaled_mean = scaled * mean * self.inverse.reshape(scaled.shape)
        rows = np.array([self.item_odds[1:], self.item_odds[1:] * self.b])
        plain, by_b = (rows * phi @ scaled - rows @ scaled_mean) * self.trait_odds[1:].reshape(
            n_free, -1
        )
        variance = scaled * square - scaled_mean * mean
        by_location = by_b + plain * self.trait.ravel()
        return np.concatenate([plain, by_location[:-1], variance[1:], variance.sum(axis=0)[None]])

    def information(self, resp: Floats) -> Floats:
        scaled, (_, phi, _, trait) = self._scaled(resp), self.spans
        by_item, by_trait = self._residuals(scaled, resp)
        with_trait = self._with_trait(scaled)
        with_trait[phi] -= by_trait[1:-1]
        with_trait = with_trait.reshape(-1, *self.trait.shape)
        own, items = self.predictor.information(with_trait[-1]), slice(trait.start)
        information = self.item_information(scaled, by_item, trait.start + len(own))
        information[items, trait] = self.predictor.gradient(with_trait[:-1])
        information[trait, items], information[trait, trait] = information[items, trait].T, own
        return information

    def _expected_slopes(self) -> Floats:
        """Each subject's derivatives of the log normalisers in a and phi: (2L - 3, K, n)."""
        a, phi, _, _ = self.spans
        rows = np.zeros((2, phi.stop, len(self.b)))
        patterns = np.zeros((2, phi.stop, *self.trait.shape))
        rows[0, a], patterns[0, a] = self.item_odds[1:], self.trait_odds[1:]
        rows[:, phi], patterns[:, phi] = self.item_odds[1:-1], self.trait_odds[1:-1]
        rows[0, phi] *= self.b
        patterns[1, phi] *= self.trait
        return self.part.asked.factored(rows, self.inverse, patterns)

    def scores(self, mixes: Mixes, out: Floats) -> None:
        asked, chosen, mean = self.part.asked, self.part.chosen, self._mean_score()
        _, phi, b, trait = self.spans
        by_level, n_own = np.ones_like(self.trait_odds), self.predictor.n_own
        np.negative(mixes.of(self._expected_slopes()), out=out[: phi.stop])
        out[phi] += chosen.mixed_rows(by_level * self.trait, mixes)[1:-1]
        out[b] = asked.mixed_rows(-mean, mixes)[1:]
        slopes = chosen.featured(by_level * self.phi[:, None, None], self.predictor.columns)
        slopes -= asked.featured(mean, self.predictor.columns)
        for r in range(len(self.trait)):
            own = out[trait][r * n_own : (r + 1) * n_own]
            np.multiply(slopes[:n_own, None, r], mixes.of_classes[:, r], out=own)
        out[trait][len(self.trait) * n_own :] = mixes.of(slopes[n_own:])

    def common_scores(self) -> Floats:
        part, visits = self.part, self.part.visits
        given = part.answers == np.arange(part.n_levels)[:, None, None]
        by_visit = [
            *given.sum(axis=1)[1:],
            *np.einsum("ljv,j->lv", given[1:-1], self.b),
            *np.einsum("ljv,l->jv", given[:, 1:], self.phi),
        ]
        n_trait = self.predictor.size(len(self.trait))
        scores = np.zeros((len(by_visit) + n_trait, visits.n_subjects))
        for row, values in zip(scores, by_visit, strict=False):
            row[:] = sums_by(visits.subject, values, visits.n_subjects)
        return scores
