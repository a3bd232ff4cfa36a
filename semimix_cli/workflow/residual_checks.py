"""Test a fit's assumptions on its residuals."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import cast

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.completion import group_visits
from semimix_cli.data.dataset import Dataset, Items
from semimix_cli.engine.climb import has_classes
from semimix_cli.engine.likelihood import LatentEvaluation
from semimix_cli.inference.moments import MomentTests, Outcome, holm
from semimix_cli.inference.variance import is_robust, score_products
from semimix_cli.models.blueprint import standardised
from semimix_cli.models.ledger import dotted
from semimix_cli.models.residuals.answers import AnswerResiduals
from semimix_cli.models.residuals.calibration import Calibration
from semimix_cli.models.residuals.groups import ratio, sample
from semimix_cli.models.residuals.periods import PeriodResiduals
from semimix_cli.output.report import readings
from semimix_cli.output.report.checks import Check, Departure, Finding
from semimix_cli.workflow.fitted import Fitted

MOST_DEPARTURES = 12
_MOST_ANSWERS = 1_000_000  # beyond this many, a random sample of subjects has power enough
_MANY_STRATA = 30

_Tested = list[tuple[str, Outcome, float | None]]  # a name, its test, and the departure's size


def posteriors_of(fitted: Fitted) -> Floats:
    if has_classes(fitted.model):
        return cast(LatentEvaluation, fitted.fit.best.evaluation).posteriors()
    return np.ones((1, fitted.model.dataset.n_rows))


def _findings(tested: _Tested) -> list[Finding]:
    adjusted = holm([outcome.p_value for _, outcome, _ in tested])
    return [
        Finding(name, outcome.statistic, outcome.df, outcome.p_value, p, size)
        for (name, outcome, size), p in zip(tested, adjusted, strict=True)
    ]


def _scale_spans(items: Items) -> Iterator[tuple[str, slice]]:
    ends = pairwise(accumulate((len(scale.items) for scale in items.scales), initial=0))
    for scale, span in zip(items.scales, ends, strict=True):
        yield f"all items of {scale.name}" if scale.name else "all items", slice(*span)


class ResidualChecks:
    """Each check is there when the model has the part that it is about."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted, self._dataset = fitted, fitted.model.dataset
        self._population, self._posteriors = fitted.population, posteriors_of(fitted)
        self.checks: list[Check] = []
        self.departures: list[Departure] = []
        self.correlations: tuple[list[str], Floats] | None = None
        self.calibration: Calibration | None = None
        if self._dataset.survival:
            self._check_proportionality()
        if self._dataset.items:
            self._check_answers(self._dataset.items)
        if self._dataset.response:
            self._check_calibration()

    @cached_property
    def _scores(self) -> Floats:
        fit = self._fitted.fit
        return fit.identification.axes.T @ fit.best.evaluation.scores(fit.best.quadratic)

    def _terms(self, cause: str) -> dict[str, Floats]:
        assert self._dataset.survival is not None
        plan, n_classes = self._population.survival, self._population.n_classes
        columns = standardised(plan.covariates, self._dataset.survival.design)
        terms = {
            dotted(plan.prefix, cause, covariate.name): column
            for covariate, column in zip(plan.covariates, columns, strict=True)
        }
        if plan.class_effect in ("linear", "free"):
            for index in range(n_classes == 2, n_classes):
                name = f"class {index + 1}" + (f", {cause}" if cause else "")
                terms[name] = np.eye(n_classes)[:, [index]]
        return terms

    def _independent_units(self) -> Dataset:
        """The rows of a small stratum share a baseline, which ties their residuals together."""
        dataset, survival = self._dataset, self._dataset.survival
        if survival and len(survival.strata_names) >= _MANY_STRATA and dataset.cluster is None:
            return replace(dataset, cluster=survival.strata)
        return dataset

    def _check_proportionality(self) -> None:
        assert self._dataset.survival is not None
        plan, units = self._population.survival, self._independent_units()
        terms: dict[str, tuple[PeriodResiduals, Floats]] = {}
        scores = []
        for index, cause in enumerate(plan.causes or [""]):
            if (own := self._terms(cause)) and (self._dataset.survival.event == index + 1).any():
                periods = PeriodResiduals(self._population, self._dataset, self._posteriors, index)
                scores.append(periods.totals)
                terms |= {name: (periods, term) for name, term in own.items()}
        if not terms:
            return
        informed = [name for name, (periods, term) in terms.items() if periods.is_informed(term)]
        outcomes = dict.fromkeys([*terms, "global"], Outcome())
        exact = self._fitted.result.proportional_hazards
        if exact and not is_robust(self._dataset):  # the test that `fit` shows
            for name, test in exact.items():
                outcomes[name] = Outcome(test.statistic, test.df) if test.statistic else Outcome()
        elif informed:
            tests = MomentTests(np.concatenate([self._scores, *scores]), units)
            moments = np.array(
                [own.clock @ own.schoenfeld(x) for own, x in map(terms.__getitem__, informed)]
            )
            outcomes |= zip(informed, tests.each(moments), strict=True)
            outcomes["global"] = tests.together(moments)
        if len(terms) == 1:
            del outcomes["global"]
        findings = _findings([(name, outcome, None) for name, outcome in outcomes.items()])
        check = Check("proportionality", *readings.proportionality(plan.link), findings)
        self.checks.append(check)
        drawn = [found.name for found in check.ranked if found.name in informed][:MOST_DEPARTURES]
        covariates = {
            dotted(plan.prefix, cause, c.name): c
            for cause in plan.causes or [""]
            for c in plan.covariates
        }
        for name in (name for name in terms if name in drawn):
            periods, term = terms[name]
            residuals = periods.schoenfeld(term)
            # In the user's units, as the coefficient is.
            information = residuals**2 @ units.weights
            information *= covariates[name].spread if name in covariates else 1.0
            estimate = ratio(residuals @ units.weights, information)
            error = ratio(np.sqrt(np.diag(score_products(residuals, units))), information)
            self.departures.append(Departure(name, periods.times, estimate, error))

    def _check_answers(self, items: Items) -> None:
        names = [item for scale in items.scales for item in scale.items]
        n_rows, n_answers = self._dataset.n_rows, len(items.subject) * len(names)
        rows = sample(n_rows, max(n_rows * _MOST_ANSWERS // n_answers, 1000))
        dataset = self._dataset.take(rows)
        assert dataset.items is not None
        items, notes = dataset.items, []
        if len(rows) < n_rows:
            notes = [f"Made on a random sample of {len(rows):,} of the {n_rows:,} subjects."]
        residuals = AnswerResiduals(self._population, dataset, self._posteriors[:, rows])
        tests = MomentTests(self._scores[:, rows], dataset)

        def add(key: str, tested: _Tested, subject: str, measure: str, most: int = 40) -> None:
            title, reading = readings.ANSWERS[key]
            findings = _findings(tested)
            self.checks.append(Check(key, title, reading, findings, subject, measure, most, notes))

        fits = map(tests.together, residuals.fit_moments)
        tested: _Tested = list(zip(names, fits, residuals.outfit().tolist(), strict=True))
        if len((visits := group_visits(items)).names) > 1:
            for name, span in _scale_spans(items):
                trend = tests.together(residuals.trend(span, visits.codes.astype(float)))
                tested.append((f"change over visits, {name}", trend, None))
        add("item-fit", tested, "Item", "Mean square")
        if len(names) > 1:
            add(
                "between-items",
                self._item_pairs(residuals, tests, items, names),
                "Items",
                "Correlation",
                10,
            )
        if (np.diff(items.subject) == 0).any():
            tested = []
            for name, span in _scale_spans(items):
                lagged = residuals.across_visits(span)
                own = zip(
                    [*names[span], name],
                    tests.each(lagged.moments, lagged.inflation),
                    lagged.correlation.tolist(),
                    strict=True,
                )
                tested += list(own)[: None if len(names[span]) > 1 else -1]
            add("between-visits", tested, "Item", "Correlation", 12)

    def _item_pairs(
        self, residuals: AnswerResiduals, tests: MomentTests, items: Items, names: list[str]
    ) -> _Tested:
        tested: _Tested = []
        matrix = np.full((len(names),) * 2, np.nan)
        for scale, span in _scale_spans(items):
            pooled = []
            for item in range(span.start, min(span.stop, len(names) - 1)):
                pairs = residuals.with_later_items(item)
                matrix[item + 1 :, item] = pairs.correlation
                labels = [f"{names[item]} and {other}" for other in names[item + 1 :]]
                outcomes = tests.each(pairs.moments, pairs.inflation)
                tested += zip(labels, outcomes, pairs.correlation.tolist(), strict=True)
                pooled.append(pairs.moments[: span.stop - item - 1].sum(axis=0))
            within = matrix[span, span][np.isfinite(matrix[span, span])]
            if len(within) > 1:
                outcome = tests.each(np.sum(pooled, axis=0)[None])[0]
                tested.append((scale, outcome, float(within.mean())))
        self.correlations = names, matrix
        return tested

    def _check_calibration(self) -> None:
        self.calibration = Calibration(self._population, self._dataset)
        tests = MomentTests(self.calibration.scores(), self._dataset)
        findings = _findings(
            [("curvature in the logit", tests.together(*self.calibration.bends()), None)]
        )
        self.checks.append(Check("calibration", *readings.CALIBRATION, findings, "Departure"))
