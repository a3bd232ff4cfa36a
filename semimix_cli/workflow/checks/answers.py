"""Whether each item follows its scale, and whether answers are independent within a class."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from semimix_cli.data.completion import group_visits
from semimix_cli.data.dataset import Items
from semimix_cli.inference.moments import MomentTests
from semimix_cli.models.residuals.answers import AnswerResiduals, Products
from semimix_cli.output.figures.residuals import correlation_figure
from semimix_cli.output.report import readings
from semimix_cli.output.report.checks import Check, Tested, findings_of
from semimix_cli.workflow.checks.examined import Examined

_ENOUGH_ANSWERS = 150_000  # to find a correlation of 0.02
_MOST_PAIRS = 12  # in a table
DEPENDENCE = (readings.BETWEEN_ITEMS[0], readings.BETWEEN_VISITS[0])


def answer_checks(examined: Examined) -> list[Check]:
    whole = examined.dataset
    if whole.items is None:
        return []
    n_answers = sum(scale.answers.size for scale in whole.items.scales)
    rows = examined.rows_for(n_answers, _ENOUGH_ANSWERS)
    dataset = whole.take(rows)
    assert dataset.items is not None
    residuals = AnswerResiduals(examined.population, dataset, examined.posteriors[:, rows])
    checks = _Checks(dataset.items, residuals, MomentTests(examined.scores(rows), dataset))
    return [replace(check, notes=examined.sample_notes(rows)) for check in checks]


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
            yield self._between_items()
        if (np.diff(self._items.subject) == 0).any():
            yield self._between_visits()

    def _item_fit(self) -> Check:
        outcomes = map(self._tests.together, self._residuals.fit_moments)
        tested: Tested = list(
            zip(self._names, outcomes, self._residuals.outfit().tolist(), strict=True)
        )
        visits = group_visits(self._items)
        for name, span in self._scales.items() if len(visits.names) > 1 else ():
            trend = self._tests.together(self._residuals.trend(span, visits.codes.astype(float)))
            tested.append((f"change over visits, {name}", trend, None))
        return Check(*readings.ITEM_FIT, findings_of(tested), "Item", "Mean square")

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
        return Check(*readings.BETWEEN_ITEMS, findings, "Items", "Correlation", _MOST_PAIRS, figure)

    def _between_visits(self) -> Check:
        tested = []
        for scale, span in self._scales.items():
            names = self._names[span]
            own = self._each([*names, scale], self._residuals.across_visits(span))
            tested += own if len(names) > 1 else own[:1]
        findings = findings_of(tested)
        return Check(*readings.BETWEEN_VISITS, findings, "Item", "Correlation", _MOST_PAIRS)
