"""Whether each effect on survival, and each class's, is constant over follow-up."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.checks.examined import Examined
from semimix_cli.checks.groups import ratio
from semimix_cli.data.dataset import Dataset
from semimix_cli.inference.moments import MomentTests, ScoreTest
from semimix_cli.inference.variance import is_design_based, score_products
from semimix_cli.latent.population import Population
from semimix_cli.latent.states import States
from semimix_cli.outcomes.survival.checks.curves import MANY_STRATA
from semimix_cli.outcomes.survival.checks.figures import Departure, departure_figure, time_name
from semimix_cli.outcomes.survival.checks.periods import PeriodResiduals
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.hazards import Hazards
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.output.figures.base import Figure
from semimix_cli.output.report.checks import Check, findings_of
from semimix_cli.terms.covariates import standardised, whole_terms
from semimix_cli.words import dotted

_MOST_DRAWN = 9
_READING = (
    "Each test asks whether an effect drifts over follow-up, from its Schoenfeld residuals. "
    "The ratio of a flagged term is an average over time; for a covariate, consider "
    "`time_varying` or strata."
)


@dataclass(frozen=True, eq=False)
class _Term:
    name: str
    periods: PeriodResiduals
    values: Floats
    spread: float = 1.0  # from the model's units to the user's
    whole: str = ""  # the name of the term, if this is one of its several columns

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


def _terms(
    population: Population, dataset: Dataset, states: States, posteriors: Floats
) -> Iterator[_Term]:
    survival, hazards, n_classes = dataset.of(Survival), Hazards(population), states.n_classes
    plan = hazards.plan
    # With two classes, the test of one is the test of the other.
    classes = range(n_classes == 2, n_classes if plan.class_effect in ("linear", "free") else 0)
    columns, several = standardised(plan.covariates, survival.design), whole_terms(plan.covariates)
    for index, cause in enumerate(plan.causes or [""]):
        if not ((classes or plan.covariates) and (survival.event == index + 1).any()):
            continue
        periods = PeriodResiduals(hazards, dataset, states, posteriors, index)
        for covariate, column in zip(plan.covariates, columns, strict=True):
            if covariate.column:  # its effect is already free to change
                continue
            name = dotted(plan.prefix, cause, covariate.name)
            whole = dotted(plan.prefix, cause, covariate.term) if covariate.term in several else ""
            yield _Term(name, periods, column, covariate.spread, whole)
        for k in classes:
            name = f"class {k + 1}" + (f", {cause}" if cause else "")
            yield _Term(name, periods, states.repeat(np.eye(n_classes)[:, [k]]))


def _independent_units(dataset: Dataset) -> Dataset:
    """The rows of a small stratum share a baseline, which ties their residuals together."""
    survival = dataset.of(Survival)
    if len(survival.strata_names) >= MANY_STRATA and dataset.cluster is None:
        return replace(dataset, cluster=survival.strata)
    return dataset


def _score_tests(terms: list[_Term], scores: Floats, units: Dataset) -> dict[str, ScoreTest]:
    # The periods' own residuals are the scores of the baseline.
    baselines = [periods.totals for periods in dict.fromkeys(term.periods for term in terms)]
    tests = MomentTests(np.concatenate([scores, *baselines]), units)
    moments = np.array([term.drift() for term in terms])
    each = zip((term.name for term in terms), tests.each(moments), strict=True)
    wholes = np.array([term.whole for term in terms])
    together = {whole: tests.together(moments[wholes == whole]) for whole in set(wholes) - {""}}
    return {**dict(each), **together, "global": tests.together(moments)}


class _Sample:
    """The terms' residuals, on enough of the rows."""

    def __init__(self, examined: Examined) -> None:
        survival, n_rows = examined.dataset.of(Survival), examined.dataset.n_rows
        counts = np.bincount(survival.event)
        fewest = counts[1:].min() if survival.censoring != "current_status" else counts.min()
        is_whole = len(survival.strata_names) >= MANY_STRATA  # a sample would break them up
        self.rows = np.arange(n_rows) if is_whole else examined.rows_for(int(fewest))
        dataset = examined.dataset.take(self.rows)
        self.units = _independent_units(dataset)
        self.terms = list(_terms(examined.population, dataset, *examined.states(self.rows)))
        self.informed = [term for term in self.terms if term.periods.is_informed(term.values)]


def checks(plan: SurvivalPlan, examined: Examined) -> Iterator[Check]:
    dataset = examined.dataset
    sample, outcomes, notes = cache(lambda: _Sample(examined)), {}, []
    exact = examined.own_checks.get("proportional_hazards")
    if exact and not (is_design_based(dataset) or dataset.has_recurrent_events):
        names = [name for name in exact if name != "global"]
        made = ((name, test) for name, test in exact.items() if test["statistic"] is not None)
        outcomes = {name: ScoreTest(test["statistic"], test["df"]) for name, test in made}
    else:
        names, notes = [term.name for term in sample().terms], examined.sample_notes(sample().rows)
        names += dict.fromkeys(term.whole for term in sample().terms if term.whole)
        if informed := sample().informed:
            outcomes = _score_tests(informed, examined.scores(sample().rows), sample().units)
    if not names:
        return
    tested = [*names, "global"] if len(names) > 1 else names
    findings = findings_of([(name, outcomes.get(name, ScoreTest()), None) for name in tested])
    reading = _READING
    if examined.population.n_classes > 1:
        reading += " The residuals are weighted by the class probabilities."
    check = Check(
        "proportionality", f"Proportional {plan.link}", reading, findings, "Term", notes=notes
    )
    strongest = [finding.name for finding in check.ranked if finding.name != "global"]

    def figure() -> Figure | None:
        terms = (term for term in sample().informed if term.name in strongest[:_MOST_DRAWN])
        drawn = [term.departure(sample().units) for term in terms]
        return (
            departure_figure(drawn, len(sample().terms), time_name(examined.spec), examined.level)
            if drawn
            else None
        )

    yield replace(check, figure=figure)
