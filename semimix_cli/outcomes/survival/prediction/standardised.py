"""Survival, incidence, the restricted mean and quantiles, averaged over the subjects."""

from functools import partial
from itertools import product

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.errors import InputError
from semimix_cli.inference.functionals import Functional
from semimix_cli.inference.quantiles import Quantile
from semimix_cli.latent.population import Population
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.hazards import Hazards, Risks
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.outcomes.survival.prediction.nodes import Nodes, survived
from semimix_cli.outcomes.survival.prediction.survival_curve import SurvivalCurve
from semimix_cli.prediction.averages import Average, NotEstimableError, Patterns, Scenario
from semimix_cli.prediction.conditional import ByClass, Prediction, in_groups, with_spans
from semimix_cli.words import quoted

_FEWEST_TIMES = 64  # of an integral, whose error is then about 1e-5 of the range
_MOST_TIMES = 1024
_UNOBSERVED = 0.05  # of the time asked about: the longest span with nobody at risk that is ignored
_CELLS = 200_000  # distinct subjects times states times those times, that cost little


class _Subjects:
    def __init__(self, scenario: Scenario) -> None:
        if scenario.dataset.subject is not None:
            raise InputError("an average needs one row for each subject. Use `predict`.")
        self.scenario, self.dataset = scenario, scenario.having(scenario.dataset.of(Survival))
        fitted, survival = scenario.dataset.of(Survival), self.dataset.of(Survival)
        self.strata: list[int] = np.unique(survival.stratum_numbers[scenario.weights > 0]).tolist()
        ends = np.zeros(max(len(fitted.strata_names), 1))
        np.maximum.at(ends, fitted.stratum_numbers, fitted.time)
        shortest = self.strata[ends[self.strata].argmin()]
        self.end = float(ends[shortest])
        self.ending = f"follow-up ends at {self.end:g}"
        if fitted.strata_names:
            self.ending += f" in stratum {quoted(fitted.strata_names[shortest])}"
        courses = [
            c for course in survival.courses.values() for c in (course.start.values, course.rates)
        ]
        columns = [
            survival.stratum_numbers[None],
            self.dataset.membership.values,
            survival.design.values,
            *courses,
        ]
        self.patterns = Patterns(scenario.weights, columns)

    def check_followed(self, plan: SurvivalPlan, end: float) -> None:
        """The hazard is unknown wherever nobody is at risk, as before everybody's delayed entry."""
        if end > self.end:
            raise NotEstimableError("outside follow-up", self.ending)
        for stratum, start, stop in plan.unobserved or ():
            if stratum in self.strata and min(stop, end) - start > _UNOBSERVED * end:
                raise NotEstimableError(
                    "outside follow-up", f"nobody is at risk from {start:g} to {stop:g}"
                )


class _Standardised(Average):
    def __init__(
        self, subjects: _Subjects, end: float, is_integral: bool = False, cause: int | None = None
    ) -> None:
        population = subjects.scenario.population
        super().__init__(population, subjects.patterns)

        self.dataset, self.cause, hazards = subjects.dataset, cause, Hazards(population)
        self.lowest, self.highest = 0.0, end if is_integral else 1.0
        routes: dict[int, tuple[Floats, Floats]] = {
            stratum: (np.array([end]), np.ones(1)) for stratum in subjects.strata
        }
        if is_integral or (cause is not None and hazards.plan.causes):
            size = (
                len(self.patterns.rows)
                * population.blueprint.latent.for_predictions().states(0).size
            )
            count = int(np.clip(_CELLS // size, _FEWEST_TIMES, _MOST_TIMES))
            routes = {stratum: hazards.baseline.route(stratum, end, count) for stratum in routes}
        shape = hazards.plan.n_strata, 1 + max(len(times) for times, _ in routes.values())
        self.times, self.weights = np.full(shape, end), np.zeros(shape)
        self.times[:, 0] = -np.inf
        for stratum, (times, weights) in routes.items():
            self.times[stratum, 1 : 1 + len(times)] = times
            self.weights[stratum, 1 : 1 + len(times)] = weights

    def _by_state(self, curve: SurvivalCurve, strata: Integers) -> ByClass:
        if self.cause is not None:
            return ByClass(curve.incidence[self.cause, :, -1], curve.incidence_slopes(self.cause))
        terms = curve.survival * (
            self.weights[0, :, None] if len(self.weights) == 1 else self.weights[strata].T
        )
        return ByClass(
            terms.sum(axis=1), np.broadcast_to(-terms, curve.hazards.shape), is_probability=False
        )

    def over(
        self, population: Population, rows: Integers, shares: Floats
    ) -> tuple[Floats, Floats, Floats]:
        hazards, survival = Hazards(population), self.dataset.of(Survival)
        nodes, values = Nodes(hazards, self.times), np.empty(len(rows))
        local, by_baseline = np.zeros(population.structure.n_local), np.zeros(1)
        width = nodes.times.shape[1] * len(hazards.causes)
        for group, own in with_spans(in_groups(population, self.dataset, rows, width)):
            risks = Risks(hazards, survival.take(group.rows), group.states)
            condition = survived(risks, nodes)
            by_state = self._by_state(SurvivalCurve(condition.hazards), risks.strata)
            values[own], gradient, slopes = Prediction(group, condition).linearised(by_state)
            local += gradient @ shares[own]
            by_baseline = by_baseline + (
                slopes @ (shares[own] * (risks.strata == np.arange(len(self.times))[:, None])).T
            )
        through_baseline, by_jumps = hazards.baseline.carried_back(
            np.swapaxes(by_baseline, 2, 3), nodes.times
        )
        return values, local + through_baseline, by_jumps


def _steps(subjects: _Subjects) -> Floats:
    """The times at which survival falls, or many if it falls smoothly."""
    hazards, end = Hazards(subjects.scenario.population), subjects.end
    if hazards.baseline.shape != "step":
        return np.linspace(0, end, _MOST_TIMES)
    chains = product(hazards.causes, subjects.strata)
    times = np.unique(np.concatenate([hazards.baseline.corners(*own, end)[0] for own in chains]))
    return times[times <= end]


def average(plan: SurvivalPlan, scenario: Scenario) -> Functional | Quantile:
    asked, subjects = scenario.asked, _Subjects(scenario)
    end = asked.survival or asked.incidence or asked.restricted_mean or subjects.end
    subjects.check_followed(plan, end)
    if asked.quantile:
        curve = partial(_Standardised, subjects)
        return Quantile(curve, _steps(subjects), 1 - asked.quantile, subjects.ending)
    if asked.incidence:
        cause = plan.causes.index(asked.cause) if asked.cause else 0
        return _Standardised(subjects, end, cause=cause)
    return _Standardised(subjects, end, is_integral=asked.survival is None)
