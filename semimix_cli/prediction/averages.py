"""A prediction averaged over the subjects, and over their classes and random effects."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semimix_cli.arrays import Floats, Integers, find_patterns, representatives, sums_by, taken
from semimix_cli.baseline.estimate import StepEstimate
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.observed import Observed, Visits
from semimix_cli.errors import InputError
from semimix_cli.inference.functionals import Functional, Linearised
from semimix_cli.latent.population import Population
from semimix_cli.output.result import Absence
from semimix_cli.prediction.conditional import ByClass, Group, Prediction, in_groups, with_spans
from semimix_cli.spec.estimands import EstimandSpec
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.design import Columns, Design
from semimix_cli.terms.labels import Labels, as_number, positions_in
from semimix_cli.words import listed, quoted

_PROBED = 2000  # rows. If all of them differ, too few of the rest are alike to repay a search
# Distinct subjects, who show how an average bends away from its tangent.
_SAMPLE = 256
_SAMPLE_WITH_EFFECTS = 32  # each of whom has many states


@dataclass(frozen=True, eq=False)
class Scenario:
    """The fitted subjects, with the level that an estimand gives them all."""

    spec: Spec
    asked: EstimandSpec
    population: Population
    dataset: Dataset  # as it was fitted
    cohort: Cohort  # with that level
    weights: Floats  # zero outside the subgroup

    def having(self, outcome: Observed) -> Dataset:
        """Of this outcome alone, so that nothing is known but the covariates."""
        return Dataset.assembled(self.spec, self.cohort, [outcome])


class Patterns:
    """One row for all that have the same columns, with their share of the weights."""

    def __init__(self, weights: Floats, columns: Sequence[NDArray[Any]]) -> None:
        self._n_rows, self._total = len(weights), float(weights.sum())
        self._members = np.flatnonzero(weights)
        table = taken(np.vstack(columns), self._members)
        first: Integers = np.arange(len(self._members))
        self._pattern = first
        if len(find_patterns(table[:, :_PROBED])[0]) < _PROBED:
            first, self._pattern = find_patterns(table)
        self.rows = self._members[first]
        self.shares = sums_by(self._pattern, weights[self._members]) / self._total

    def influence(self, deviations: Floats | float) -> Floats:
        """Of every row on the mean, from each pattern's distance from it."""
        by_row = np.zeros(self._n_rows)
        by_row[self._members] = np.take(deviations, self._pattern) / self._total
        return by_row

    def sample(self, most: int) -> tuple[Integers, Floats]:
        chosen, shares = representatives(np.arange(len(self.rows)), self.shares, most)
        return self.rows[chosen], shares


class Average(Functional):
    def __init__(self, population: Population, patterns: Patterns) -> None:
        self.population, self.patterns = population, patterns

    @abstractmethod
    def over(
        self, population: Population, rows: Integers, shares: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Each row's value, and their mean's slopes in the local coefficients and log jumps."""

    @np.errstate(all="ignore")
    def _linearised(self, population: Population, rows: Integers, shares: Floats) -> Linearised:
        values, local, by_jumps = self.over(population, rows, shares)
        mean, jacobian = float(values @ shares), population.structure.jacobian(population.values)
        return Linearised(mean, local @ jacobian, by_jumps, values - mean)

    @cached_property
    def estimate(self) -> Linearised:
        found = self._linearised(self.population, self.patterns.rows, self.patterns.shares)
        return replace(found, by_row=self.patterns.influence(found.by_row))

    @cached_property
    def _sample(self) -> tuple[Integers, Floats]:
        return self.patterns.sample(
            _SAMPLE_WITH_EFFECTS if self.population.blueprint.nodes else _SAMPLE
        )

    def _of_sample(self, population: Population) -> Linearised:
        return replace(self._linearised(population, *self._sample), by_row=0.0)

    @cached_property
    def _missed(self) -> Linearised:
        """By the sample, at the fit."""
        return replace(self.estimate, by_row=0.0) - self._of_sample(self.population)

    def near(self, values: Floats, baseline: StepEstimate | None) -> Linearised:
        fitted, missed = self.population, self._missed
        moved = float(missed.by_values @ (values - fitted.values))
        if baseline is not None and fitted.baseline is not None:
            moved += float(missed.by_jumps @ np.log(baseline.jumps / fitted.baseline.jumps))
        found = self._of_sample(replace(fitted, values=values, baseline=baseline))
        return found + replace(missed, value=missed.value + moved)


class NotEstimableError(Exception):
    """The data do not reach as far as an estimand."""

    def __init__(self, note: Absence, reason: str) -> None:
        super().__init__(reason)
        self.note, self.reason = note, reason


class VisitMean(Average):
    """Of what a visit at one time would measure, were every subject there."""

    def __init__(self, scenario: Scenario, visits: Visits) -> None:
        section, n = visits.section(scenario.spec), scenario.cohort.n
        time, clock = _time_of(scenario.asked.at, section, visits)
        own: dict[str, Columns] = {
            section.name: {name: column[np.zeros(n, int)] for name, column in clock.items()}
        }
        scenario = replace(scenario, cohort=replace(scenario.cohort, visit_columns=own))
        visit = replace(
            visits, subject=np.arange(n), time=None if time is None else np.full(n, time)
        )
        self.dataset = scenario.having(visit)
        self.design = self.dataset.visits[0].columns
        columns = [self.dataset.membership.values, self.design.values]
        super().__init__(scenario.population, Patterns(scenario.weights, columns))

    @abstractmethod
    def by_state(self, group: Group, design: Design) -> ByClass: ...

    def over(
        self, population: Population, rows: Integers, shares: Floats
    ) -> tuple[Floats, Floats, Floats]:
        values = np.empty(len(rows))
        local = np.zeros(population.structure.n_local)
        unseen = replace(self.dataset, outcomes=())
        for group, own in with_spans(in_groups(population, unseen, rows)):
            group = replace(group, is_spread=True)
            by_state = self.by_state(group, self.design.take(group.rows))
            values[own], gradient, _ = Prediction(group, None).linearised(by_state)
            local += gradient @ shares[own]
        n_jumps = 0 if population.baseline is None else len(population.baseline.jumps)
        return values, local, np.zeros(n_jumps)


def _time_of(
    at: str | None, section: VisitsSection, visits: Visits
) -> tuple[float | None, Columns]:
    """As `Visits` holds it, and as a covariate."""
    if section.time_name is None or visits.time is None:
        return None, {}
    if at is None:
        if len(np.unique(visits.time)) > 1 and section.may_have_effects:
            raise InputError(f"a mean needs `at`, its value of {section.time_name}.")
        return 0.0, {}
    if names := list(visits.time_labels):
        if (position := positions_in(names, [at])[0]) < 0:
            raise InputError(f"`at` is {quoted(at)}, but the visits are {listed(names)}.")
        return position, {section.time_name: Labels(np.array([position]), names)}
    if (time := as_number(at)) is None:
        raise InputError(f"`at` is {quoted(at)}, but the visit times are numbers.")
    first, last = visits.time.min(), visits.time.max()
    if not first <= time <= last:
        raise NotEstimableError("outside follow-up", f"the visits run from {first:g} to {last:g}")
    return time, {section.time_name: np.array([time])}
