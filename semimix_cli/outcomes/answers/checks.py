"""Whether each item follows its scale, and whether answers are independent within a class."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from semimix_cli.checks.examined import Examined
from semimix_cli.data.completion import group_visits
from semimix_cli.inference.moments import MomentTests
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.answers.figures import correlation_figure
from semimix_cli.outcomes.answers.plan import ItemsPlan
from semimix_cli.outcomes.answers.residuals import AnswerResiduals, Products
from semimix_cli.output.report.checks import Check, Tested, findings_of

_ENOUGH_ANSWERS = 150_000  # to find a correlation of 0.02
_MOST_PAIRS = 12  # in a table
_ITEM_FIT = (
    "item_fit",
    "Item fit",
    "Each item's counts by level, and its mean answer along the trait, are compared with the "
    "fit. A flagged item does not follow the trait as fitted: it may need a scale of its "
    "own, or the model another term. "
    "A mean square above 1 marks an item that is noisier than the model expects. A flagged "
    "change over visits calls for the visit's time among the covariates of the items.",
)
_BETWEEN_ITEMS = (
    "between_items",
    "Dependence between items",
    "The model takes the answers at one visit to be independent given the trait, so these "
    "correlations of residuals should be near 0. A flagged pair shares something that the "
    "trait does not explain; when many are flagged, add random effects or classes. Dependence "
    "makes membership look more certain than it is, and calls for robust intervals.",
)
_BETWEEN_VISITS = (
    "between_visits",
    "Dependence between visits",
    "The model takes a subject's visits to be independent given the trait, so the correlation "
    "of residuals from one visit to the next should be near 0. A flagged positive value means "
    "that subjects differ in ways that the model does not capture, which calls for "
    "random effects, or for robust intervals.",
)


def checks(plan: ItemsPlan, examined: Examined) -> Iterator[Check]:
    whole = examined.dataset
    n_answers = sum(scale.answers.size for scale in whole.of(Items).scales)
    n_nodes = examined.population.blueprint.latent.for_residuals().states(0).n_nodes
    rows = examined.rows_for(n_answers, _ENOUGH_ANSWERS / math.sqrt(n_nodes))
    dataset = whole.take(rows)
    residuals = AnswerResiduals(examined.population, dataset, *examined.states(rows))
    made = _Checks(dataset.of(Items), residuals, MomentTests(examined.scores(rows), dataset))
    return (replace(check, notes=examined.sample_notes(rows)) for check in made)


class _Checks:
    def __init__(self, items: Items, residuals: AnswerResiduals, tests: MomentTests) -> None:
        self._items, self._residuals, self._tests = items, residuals, tests
        self._names: list[str] = []
        self._scales: dict[str, slice] = {}  # each scale's items, by a name for them all
        for scale in items.scales:
            span = slice(len(self._names), len(self._names) + len(scale.items))
            self._scales[f"all items of {scale.name}" if scale.name else "all items"] = span
            self._names += scale.items

    def __iter__(self) -> Iterator[Check]:
        yield self._item_fit()
        if len(self._names) > 1:
            yield replace(self._between_items(), reason="dependent_answers")
        if self._items.repeat:
            yield replace(self._between_visits(), reason="dependent_answers")

    def _item_fit(self) -> Check:
        outcomes = map(self._tests.together, self._residuals.fit_moments)
        tested: Tested = list(
            zip(self._names, outcomes, self._residuals.outfit().tolist(), strict=True)
        )
        visits = group_visits(self._items)
        for name, span in self._scales.items() if len(visits.names) > 1 else ():
            trend = self._tests.together(self._residuals.trend(span, visits.codes.astype(float)))
            tested.append((f"change over visits, {name}", trend, None))
        return Check(*_ITEM_FIT, findings_of(tested), "Item", "Mean square")

    def _each(self, names: list[str], products: Products) -> Tested:
        outcomes = self._tests.each(products.moments, products.inflation)
        return list(zip(names, outcomes, products.correlation.tolist(), strict=True))

    def _between_items(self) -> Check:
        names, tested = self._names, []
        matrix = np.full((len(names), len(names)), np.nan)
        for scale, span in self._scales.items():
            pooled = []
            for item in range(span.start, min(span.stop, len(names) - 1)):
                pairs = self._residuals.with_later_items(item)
                tested += self._each([f"{names[item]} and {n}" for n in names[item + 1 :]], pairs)
                matrix[item + 1 :, item] = pairs.correlation
                pooled.append(pairs.moments[: span.stop - item - 1].sum(axis=0))
            within = matrix[span, span][np.isfinite(matrix[span, span])]
            if len(within) > 1:
                outcome = self._tests.together(np.sum(pooled, axis=0)[None])
                tested.append((scale, outcome, float(within.mean())))
        figure = partial(correlation_figure, names, matrix) if len(names) > 3 else None
        findings = findings_of(tested)
        return Check(*_BETWEEN_ITEMS, findings, "Items", "Correlation", _MOST_PAIRS, figure)

    def _between_visits(self) -> Check:
        tested = []
        for scale, span in self._scales.items():
            names = self._names[span]
            own = self._each([*names, scale], self._residuals.across_visits(span))
            tested += own if len(names) > 1 else own[:1]
        findings = findings_of(tested)
        return Check(*_BETWEEN_VISITS, findings, "Item", "Correlation", _MOST_PAIRS)
