"""Answers beside their expectations in each class. An answer counts as its level's number."""

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers, row_sums_by
from semimix_cli.checks.groups import Groups, by_rank, ratio
from semimix_cli.data.completion import VisitGroups
from semimix_cli.data.dataset import Dataset
from semimix_cli.latent.population import Population
from semimix_cli.latent.states import States
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.answers.levels import scale_probabilities
from semimix_cli.outcomes.answers.plan import ItemsPlan
from semimix_cli.terms.design import Design

_CELLS = 1_000_000  # of a temporary array
_LEAST_EXPECTED = 20  # answers at a level, for its count to be tested


@dataclass(frozen=True, eq=False)
class ScaleProfile:
    """Each array is (n_groups, n_visit_groups, n_items, n_levels) and holds weighted counts."""

    name: str
    items: list[str]
    levels: list[str]
    groups: list[str]
    visits: VisitGroups
    observed: Floats
    fitted: Floats

    def means(self, counts: Floats) -> Floats:
        """Of the level's number, from 1."""
        return ratio(counts @ np.arange(1.0, len(self.levels) + 1), counts.sum(axis=-1))


def _probabilities(population: Population, scale: int, design: Design, states: States) -> Floats:
    """(n_levels, n_items, S, V), computed once when nothing tells the visits apart."""
    if design.names or states.rule is not None:
        return scale_probabilities(population, scale, design, states)
    once = scale_probabilities(population, scale, Design.empty(1), states)
    return np.broadcast_to(once, (*once.shape[:-1], design.values.shape[1]))


def visits_by_trait(population: Population, design: Design) -> Groups:
    """With one class, the groups that the covariates of the answers make."""
    size = design.values.shape[1]
    spans = (slice(start, min(start + 4096, size)) for start in range(0, size, 4096))
    top = [_probabilities(population, 0, design.take(span), States(1))[-1, 0, 0] for span in spans]
    return by_rank(np.concatenate(top), "fitted trait")


def scale_profile(
    population: Population,
    dataset: Dataset,
    states: States,
    posteriors: Floats,
    index: int,
    groups: Groups,
    visits: VisitGroups,
) -> ScaleProfile:
    """`groups` are over visits: the classes, or any groups when there is one class."""
    items = dataset.of(Items)
    scale, design = items.scales[index], population.blueprint.of(ItemsPlan).columns_of(items)
    within = states.within_classes(np.log(posteriors + 1e-300))[0]
    n_levels, n_items = len(scale.levels), len(scale.items)
    observed, fitted = np.zeros((2, len(groups.names), len(visits.names), n_items, n_levels))
    width = max(_CELLS // (n_levels * n_items * len(posteriors)), 1)
    for code in range(len(visits.names)):
        own = np.flatnonzero(visits.codes == code)
        for rows in np.array_split(own, len(own) // width + 1):
            weights = groups.members[:, rows] * dataset.weights[items.subject[rows]]
            answers = scale.answers[:, rows]
            for level in range(n_levels):
                observed[:, code, :, level] += weights @ (answers == level).T
            subject = items.subject[rows]
            chances = _probabilities(population, index, design.take(rows), states.take(subject))
            if states.rule is not None:
                chances = states.collapse(chances * within[:, subject])
            chances = np.broadcast_to(chances, (n_levels, n_items, *weights.shape))
            given = (answers >= 0)[:, None] * weights
            fitted[:, code] += np.einsum("ljgv,jgv->gjl", chances, given)
    return ScaleProfile(
        scale.name, list(scale.items), list(scale.levels), groups.names, visits, observed, fitted
    )


@dataclass(frozen=True, eq=False)
class Products:
    """Products of two standardised residuals, a row for each kind of pair."""

    moments: Floats  # (n_kinds, n_subjects)
    correlation: Floats
    # With rare answers the sample often misses the few large products that make the variance.
    inflation: Floats


class AnswerResiduals:
    """Weighted by the probabilities of the states, each has mean zero under the model."""

    def __init__(
        self, population: Population, dataset: Dataset, states: States, posteriors: Floats
    ) -> None:
        self._items, self._n_rows = dataset.of(Items), dataset.n_rows
        self._subject = self._items.subject
        self._classes, self._weights = posteriors[:, self._subject], dataset.weights[self._subject]
        self.fit_moments: list[Floats] = []  # an item each
        standard, design = [], population.blueprint.of(ItemsPlan).columns_of(self._items)

        for index, scale in enumerate(self._items.scales):
            numbers = np.arange(float(len(scale.levels)))
            means, own = np.empty((2, len(scale.items), *self._classes.shape))
            expected = np.empty((len(scale.items), len(numbers), len(self._subject)))
            width = max(_CELLS // (len(numbers) * len(scale.items) * states.size), 1)
            for rows in (slice(at, at + width) for at in range(0, len(self._subject), width)):
                here, answers = states.take(self._subject[rows]), scale.answers[:, None, rows]
                chances = _probabilities(population, index, design.take(rows), here)
                means[..., rows] = mean = np.tensordot(numbers, chances, 1)
                variance = np.maximum(np.tensordot(numbers**2, chances, 1) - mean**2, 1e-8)
                own[..., rows] = (answers - mean) * (answers >= 0) / np.sqrt(variance)
                expected[..., rows] = np.einsum("ljsv,sv->jlv", chances, self._classes[:, rows])
            standard.append(own)
            self.fit_moments += map(self._item_fit, scale.answers, expected, means, strict=True)
        self.standard = np.concatenate(standard)  # (n_items, S, V), zero where missing

        self.given = self._items.given

    def _by_subject(self, rows: Floats, subject: Integers) -> Floats:
        return row_sums_by(subject, rows, self._n_rows)

    def _item_fit(self, answers: Integers, chances: Floats, mean: Floats) -> Floats:
        """Each level's count, and the mean answer along the trait as a line and a parabola."""
        given = answers >= 0
        expected = chances * given
        counts = expected.sum(axis=1)
        common = np.flatnonzero(np.minimum(counts, given.sum() - counts) >= _LEAST_EXPECTED)
        rows = list((answers == common[:, None]) - expected[common])
        if len(common):
            trait = mean - (mean * self._classes).sum(axis=0).mean()
            residual = (answers - mean) * given * self._classes
            rows += [(residual * trait**power).sum(axis=0) for power in (1, 2)]
        return self._by_subject(np.array(rows), self._subject)

    def outfit(self) -> Floats:
        """Each item's mean squared standardised residual, which should be near 1."""
        squares = np.einsum("jkv,jkv,kv->j", *[self.standard] * 2, self._classes * self._weights)
        return ratio(squares, self.given @ self._weights)

    def trend(self, items: slice, clock: Floats) -> Floats:
        """These items' residuals against the visit's rank, as a line and a parabola."""
        residual = (self.standard[items].sum(axis=0) * self._classes).sum(axis=0)
        centred = (clock - clock.mean()) / max(float(clock.std()), 1e-9)
        return self._by_subject(residual * np.array([centred, centred**2 - 1]), self._subject)

    def _products(self, products: Floats, counts: Flags, visits: Integers | slice) -> Products:
        classes, weights = self._classes[:, visits], self._weights[visits]
        mixed, total = np.einsum("jkv,kv->jv", products, classes), counts @ weights
        seen = np.einsum("jkv,jkv,kv->j", products, products, classes * weights)
        return Products(
            self._by_subject(mixed, self._subject[visits]),
            ratio(mixed @ weights, total),
            np.maximum(total / np.maximum(seen, 1e-12), 1.0),
        )

    def with_later_items(self, item: int) -> Products:
        """At the same visit."""
        products = self.standard[item] * self.standard[item + 1 :]
        return self._products(products, self.given[item] & self.given[item + 1 :], slice(None))

    def across_visits(self, items: slice) -> Products:
        """From one visit to the subject's next: each of these items, and last their sum."""
        standard, given = self.standard[items], self.given[items]
        pooled = standard.sum(axis=0) / np.sqrt(np.maximum(given.sum(axis=0), 1))
        standard, given = np.vstack([standard, pooled[None]]), np.vstack([given, given.any(axis=0)])
        first = np.flatnonzero(np.diff(self._subject) == 0)
        products = standard[..., first] * standard[..., first + 1]
        return self._products(products, given[:, first] & given[:, first + 1], first)
