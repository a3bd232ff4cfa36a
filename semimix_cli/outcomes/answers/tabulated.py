"""The density of a group of items under random effects.

Given its answers, a visit's log density is linear in the trait, less the items' log normalisers.
Those are smooth functions of the trait alone, so they are tabulated: one table for each item, and
one for all. A visit looks up the last, and takes away the items that it has no answer to.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
lazy from scipy.sparse import csr_array

from semimix_cli.arrays import Floats, Integers, row_sums_by
from semimix_cli.latent.mixes import EachState, Mixes
from semimix_cli.latent.part import Density, Part
from semimix_cli.latent.predictor import StatePredictor
from semimix_cli.latent.states import States
from semimix_cli.outcomes.answers.levels import Levels
from semimix_cli.outcomes.answers.lookups import Lookups
from semimix_cli.terms.predictor import Predictor


class TabulatedAnswers(Part):
    def __init__(
        self,
        predictor: Predictor,
        random: Floats,
        pairs: list[tuple[int, int]],
        subject: Integers,
        answers: Integers,
        n_levels: int,
        weights: Floats,
    ) -> None:
        """The predictor, the random effects' columns and the answers are over visits."""
        n, self.n_levels, self.n_items = len(weights), n_levels, len(answers)
        given = answers >= 0
        is_full = 2 * given.sum(axis=0) > self.n_items
        visit, table = np.nonzero(np.vstack([given != is_full, is_full]).T)
        self.signs = np.where(is_full[visit] & (table < self.n_items), -1.0, 1.0)
        self.items, self.table = np.unique(np.append(table, self.n_items), return_inverse=True)
        self.items, self.table = self.items[:-1], self.table[:-1]  # those with a table of their own
        self.subject, self.pairs = subject[visit], pairs
        self.starts = np.searchsorted(self.subject, np.arange(n + 1))
        self.fixed = Predictor(predictor.columns[:, visit], predictor.n_own)
        self.random = random[:, visit]
        features = np.concatenate([predictor.columns, random])
        # From a value for each look-up to each subject's sum of it times each feature.
        pointers = (self.starts[:-1] + len(visit) * np.arange(len(features))[:, None]).ravel()
        entries = (
            (features[:, visit] * self.signs).ravel(),
            np.tile(np.arange(len(visit), dtype=np.int32), len(features)),
        )
        self.featured = csr_array(
            (*entries, np.append(pointers, entries[0].size).astype(np.int32)),
            (len(pointers), len(visit)),
        )
        chosen = answers == np.arange(n_levels)[:, None, None]
        counts = row_sums_by(subject, chosen.reshape(n_levels * len(answers), -1), n)
        self.totals = counts.reshape(n_levels, -1, n) @ weights
        # Narrow types here and above save a tenth of a large fit's memory.
        self.subject_counts = counts.reshape(n_levels, -1, n).astype(np.int32)
        # Each subject's sum of each feature over their answers at each level: (L, F, n).
        self.by_level = np.array(
            [row_sums_by(subject, features * row, n) for row in chosen.sum(axis=1)]
        )

    def predictor_of(self, sums: Floats, states: States) -> StatePredictor:
        """Whose columns are sums of the features over each subject's answers."""
        split = len(self.fixed.columns)
        return StatePredictor(
            Predictor(sums[:split], self.fixed.n_own, False), states, self.pairs, sums[split:]
        )

    def at(self, local: Floats, states: States, moments: Floats) -> TabulatedDensity:
        return TabulatedDensity(self, local, states)


class TabulatedDensity(Density):
    def __init__(self, part: TabulatedAnswers, local: Floats, states: States) -> None:
        self.part, self.states = part, states
        at_visits = states.take(part.subject, len(part.random))
        self._rows = StatePredictor(part.fixed, at_visits, part.pairs, part.random)
        self._coefficients = local[len(local) - self._rows.size :]
        trait = self._rows.value(self._coefficients)
        self._lookups = lookups = Lookups(
            trait, part.table, len(part.items) + 1, part.signs, part.starts
        )
        self._levels = levels = Levels(
            local, part.n_levels, part.n_items, lambda _: lookups.grid[None]
        )
        self._scored = np.tensordot(levels.phi, part.by_level, 1)
        normalisers = (
            np.log(levels.normaliser[:, 0])
            - levels.trait_logits[0]
            - levels.item_logits[0, :, None]
        )
        self.log_density = part.predictor_of(self._scored, states).value(self._coefficients)
        self.log_density -= (
            lookups.totals(self._tables(normalisers)) if lookups.is_defined else np.nan
        )
        logits = np.append(0.0, local[levels.spans[0]])[:, None] + levels.phi[:, None] * levels.b
        self.common_loglik = float((part.totals * logits).sum())

    def _tables(self, by_item: Floats) -> Floats:
        """From (J, G, ...) to the tables that are looked up."""
        return np.concatenate([by_item[self.part.items], by_item.sum(axis=0, keepdims=True)])

    def _by_item(self, by_table: Floats) -> Floats:
        """From sums for each table (..., T, G) to those for each item (..., J, G)."""
        by_item = np.repeat(by_table[..., -1:, :], self.part.n_items, axis=-2)
        by_item[..., self.part.items, :] += by_table[..., :-1, :]
        return by_item

    @cached_property
    def _chances(self) -> tuple[Floats, Floats, Floats]:
        """On the grid: each level's probability (L, J, G), the mean score, and b plus the trait."""
        levels = self._levels
        chances = levels.probabilities[:, :, 0]
        return chances, np.tensordot(levels.phi, chances, 1), levels.b[:, None] + levels.trait

    @cached_property
    def _trait_slopes(self) -> Floats:
        """Each subject's derivative in the coefficient of each feature: (F, S, n)."""
        means = self._lookups.values(self._tables(self._chances[1]))
        expected = (self.part.featured @ means.T).reshape(*self._scored.shape, -1)
        return np.subtract(self._scored[:, None], expected.swapaxes(1, 2), order="C")

    def _level_traits(self) -> Iterator[StatePredictor]:
        """For each level with a free score, the sum of the trait over the answers at it."""
        return (self.part.predictor_of(sums, self.states) for sums in self.part.by_level[1:-1])

    def _residuals(self, resp: Floats) -> tuple[Floats, Floats]:
        """How often each item is asked at each point, and observed less expected counts (L, J)."""
        asked = self._by_item(self._lookups.counts(resp))
        return asked, self.part.totals - np.einsum("ljg,jg->lj", self._chances[0], asked)

    def gradient(self, resp: Floats) -> Floats:
        (asked, residuals), levels, part = self._residuals(resp), self._levels, self.part
        by_score = residuals[1:-1] @ levels.b - np.tensordot(
            self._chances[0][1:-1], asked * levels.trait
        )
        by_score += [each.gradient(resp) @ self._coefficients for each in self._level_traits()]
        slopes, split, n_own = self._trait_slopes * resp, len(part.fixed.columns), part.fixed.n_own
        fixed = slopes[:split].reshape(split, self.states.n_classes, -1).sum(axis=2)
        random = [np.vdot(slopes[split + d], self.states.effects[e]) for d, e in part.pairs]
        by_trait = fixed[:n_own].T.ravel(), fixed[n_own:].sum(axis=1), random
        return np.concatenate(
            [residuals.sum(axis=1)[1:], by_score, (levels.phi @ residuals)[1:], *by_trait]
        )

    def information(self, resp: Floats) -> Floats:
        (asked, residuals), levels, part = self._residuals(resp), self._levels, self.part
        (a, phi, b, trait), (chances, mean, location) = levels.spans, self._chances
        size, items = trait.start + self._rows.size, slice(trait.start)
        information = levels.item_information(asked * levels.inverse[:, 0], residuals, size)
        slopes = chances * (levels.phi[:, None, None] - mean)  # of the probabilities, in the trait
        variance = np.tensordot(levels.phi, slopes, 1)
        weights = resp.take(part.subject, axis=1) * part.signs
        information[trait, trait] = self._rows.information(
            weights * self._lookups.values(self._tables(variance))
        )
        weighted = np.empty((self._rows.size, *weights.shape))
        self._rows.scores(EachState(self.states, weights.shape[1]), weights, weighted)
        sums = self._by_item(self._lookups.many_counts(weighted))
        cross = information[items, trait]
        cross[a] = np.tensordot(slopes[1:], sums, ((1, 2), (1, 2)))
        cross[phi] = np.tensordot((slopes * location + chances)[1:-1], sums, ((1, 2), (1, 2)))
        cross[phi] -= np.reshape(
            [each.gradient(resp) for each in self._level_traits()], cross[phi].shape
        )
        cross[b] = np.einsum("jg,pjg->jp", variance[1:], sums[:, 1:])
        information[trait, items] = cross.T
        return information

    def scores(self, mixes: Mixes, out: Floats) -> None:
        part, (chances, mean, location) = self.part, self._chances
        (a, phi, b, trait) = self._levels.spans
        n_own = part.fixed.n_own
        split = len(part.fixed.columns)
        if trait.start:
            tables = np.zeros((len(part.items) + 1, mean.shape[1], trait.start))
            tables[..., a] = self._tables(-chances[1:].transpose(1, 2, 0))
            tables[..., phi] = self._tables(-(chances[1:-1] * location).transpose(1, 2, 0))
            tables[-1, :, b] = -mean[1:].T
            own = np.flatnonzero(part.items)  # the first item has no b
            tables[own, :, b.start + part.items[own] - 1] = -mean[part.items[own]]
            out[: trait.start] = mixes.of(self._lookups.many_totals(tables))
        for row, each in zip(out[phi], self._level_traits(), strict=True):
            row += mixes.of(each.value(self._coefficients))
        slopes, n_classes = self._trait_slopes, self.states.n_classes
        for column in range(n_own):
            out[trait][column : n_classes * n_own : n_own] = mixes.by_class(
                slopes[column]
            ).swapaxes(0, 1)
        out[trait][n_classes * n_own : self._rows.n_fixed] = mixes.of(slopes[n_own:split])
        for row, (d, e) in zip(out[trait][self._rows.n_fixed :], part.pairs, strict=True):
            row[:] = mixes.of(slopes[split + d] * self.states.effects[e])

    def common_scores(self) -> Floats:
        counts, levels = self.part.subject_counts, self._levels
        by_item = (
            counts.sum(axis=1)[1:],
            levels.b @ counts[1:-1],
            np.tensordot(levels.phi, counts, 1)[1:],
        )
        return np.concatenate([*by_item, np.zeros((self._rows.size, counts.shape[2]))])
