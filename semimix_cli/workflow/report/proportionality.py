"""Whether each effect on survival, and each class's, is constant over follow-up."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.inference.moments import MomentTests, Outcome
from semimix_cli.inference.variance import is_robust, score_products
from semimix_cli.models.blueprint import standardised
from semimix_cli.models.ledger import dotted
from semimix_cli.models.residuals.groups import ratio
from semimix_cli.models.residuals.periods import PeriodResiduals
from semimix_cli.models.residuals.survival import MANY_STRATA
from semimix_cli.output.figures.residuals import Departure, departure_figure
from semimix_cli.output.report import readings
from semimix_cli.output.report.checks import Check, findings_of
from semimix_cli.workflow.fitted import Fitted
from semimix_cli.workflow.report.comparisons import time_name

_MOST_DRAWN = 9


@dataclass(frozen=True, eq=False)
class _Term:
    name: str
    periods: PeriodResiduals
    values: Floats
    spread: float = 1.0  # from the model's units to the user's

    def drift(self) -> Floats:
        return self.periods.clock @ self.periods.schoenfeld(self.values)

    def departure(self, units: Dataset) -> Departure:
        def floored(variances: Floats) -> Floats:
            """A period in which a group had no event shows far less variance than it has."""
            return np.maximum(variances, variances.mean())

        residuals = self.periods.schoenfeld(self.values)
        information = floored(residuals**2 @ units.weights) * self.spread
        errors = np.sqrt(floored(np.diag(score_products(residuals, units))))
        estimate = ratio(residuals @ units.weights, information)
        return Departure(self.name, self.periods.times, estimate, ratio(errors, information))


def _terms(fitted: Fitted, posteriors: Floats) -> Iterator[_Term]:
    population, dataset, n_classes = fitted.population, fitted.model.dataset, len(posteriors)
    if (survival := dataset.survival) is None:
        return
    plan = population.survival
    # With two classes, the test of one is the test of the other.
    classes = range(n_classes == 2, n_classes if plan.class_effect in ("linear", "free") else 0)
    columns = standardised(plan.covariates, survival.design)
    for index, cause in enumerate(plan.causes or [""]):
        if not ((classes or plan.covariates) and (survival.event == index + 1).any()):
            continue
        periods = PeriodResiduals(population, dataset, posteriors, index)
        for covariate, column in zip(plan.covariates, columns, strict=True):
            name = dotted(plan.prefix, cause, covariate.name)
            yield _Term(name, periods, column, covariate.spread)
        for k in classes:
            name = f"class {k + 1}" + (f", {cause}" if cause else "")
            yield _Term(name, periods, np.eye(n_classes)[:, [k]])


def _independent_units(dataset: Dataset) -> Dataset:
    """The rows of a small stratum share a baseline, which ties their residuals together."""
    survival = dataset.survival
    if survival and len(survival.strata_names) >= MANY_STRATA and dataset.cluster is None:
        return replace(dataset, cluster=survival.strata)
    return dataset


def _score_tests(terms: list[_Term], scores: Floats, units: Dataset) -> dict[str, Outcome]:
    # The periods' own residuals are the scores of the baseline.
    baselines = [periods.totals for periods in dict.fromkeys(term.periods for term in terms)]
    tests = MomentTests(np.concatenate([scores, *baselines]), units)
    moments = np.array([term.drift() for term in terms])
    each = zip((term.name for term in terms), tests.each(moments), strict=True)
    return {**dict(each), "global": tests.together(moments)}


def proportionality_checks(fitted: Fitted, posteriors: Floats, scores: Floats) -> Iterator[Check]:
    if not (terms := list(_terms(fitted, posteriors))):
        return
    dataset, result = fitted.model.dataset, fitted.result
    units, outcomes = _independent_units(dataset), {}
    informed = [term for term in terms if term.periods.is_informed(term.values)]
    if result.proportional_hazards and not is_robust(dataset):  # the tests that `fit` shows
        tests = result.proportional_hazards.items()
        outcomes = {
            name: Outcome(test.statistic, test.df)
            for name, test in tests
            if test.statistic is not None
        }
    elif informed:
        outcomes = _score_tests(informed, scores, units)
    names = [term.name for term in terms] + ["global"] * (len(terms) > 1)
    findings = findings_of([(name, outcomes.get(name, Outcome()), None) for name in names])
    reading = readings.proportionality(fitted.population.survival.link, len(posteriors) > 1)
    check = Check(*reading, findings, "Term")
    strongest = [finding.name for finding in check.ranked if finding.name != "global"]
    drawn = [term.departure(units) for term in informed if term.name in strongest[:_MOST_DRAWN]]
    figure = departure_figure(drawn, len(terms), time_name(fitted), result.level) if drawn else None
    yield replace(check, figure=figure)
