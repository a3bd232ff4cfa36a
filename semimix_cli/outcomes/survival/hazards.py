"""The hazards that a population's parameters and baseline give any subjects."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.baseline.estimate import is_infinite
from semimix_cli.baseline.moments import Moments
from semimix_cli.baseline.places import Places
from semimix_cli.latent.population import Population
from semimix_cli.latent.states import States
from semimix_cli.outcomes.survival.baseline import FittedBaseline
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.links import LINKS, cumulative_hazard
from semimix_cli.outcomes.survival.pieces.baseline import PieceBaseline
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.outcomes.survival.predictors import HazardColumns, MovingPredictor
from semimix_cli.outcomes.survival.steps.accumulated import Accumulation, moments_for
from semimix_cli.outcomes.survival.steps.baseline import StepBaseline
from semimix_cli.terms.design import Design

MOST_LOG_RISK = 300.0  # beyond it, a baseline that is moved there leaves the range of a double


def baseline_kind(plan: SurvivalPlan) -> type[FittedBaseline]:
    return PieceBaseline if plan.pieces else StepBaseline


class Hazards:
    """Shapes use C for causes, K for classes, S for latent states and n for subjects."""

    def __init__(self, population: Population) -> None:
        self.population, self.plan = population, population.blueprint.of(SurvivalPlan)
        self.link, self.causes = LINKS[self.plan.link], range(self.plan.n_causes)
        self.baseline = baseline_kind(self.plan)(self.plan, population)

    def log_risks(self, columns: HazardColumns, states: States | None = None) -> Floats:
        """(C, S, n); without states, each class's where the random effects are zero.

        A class that never fails has one too, but its baseline is zero.
        """
        predictor = columns.over(states or States(self.population.n_classes))
        return np.array([predictor.value(self.population.local("hazard", c)) for c in self.causes])

    def moving_risks(self, predictor: MovingPredictor, shares: Sequence[Floats]) -> Floats:
        """At the times (m, n) that each cause's `shares` stand for: (C, S, m, n)."""
        local = (self.population.local("hazard", cause) for cause in self.causes)
        logs = list(map(predictor.value, local, shares, strict=True))
        return np.exp(np.clip(logs, -MOST_LOG_RISK, MOST_LOG_RISK))

    def log_risks_at(self, values: Mapping[str, float] | None = None) -> Floats:
        """With these values of the covariates, or else where baselines are stated: (C, K)."""

        def design(at: Mapping[str, float]) -> Design:
            return Design(tuple(at), np.reshape(list(at.values()), (len(at), 1)))

        at = {c.source: c.origin for c in self.plan.covariates} if values is None else values
        moving: dict[str, dict[str, float]] = {}
        for series in self.plan.followed:
            columns = (*(series.slopes or []), *series.covariates)
            moving.setdefault(series.section, {}).update({c.name: c.origin for c in columns})
        designs = {section: design(own) for section, own in moving.items()}
        return self.log_risks(HazardColumns(self.plan, design(at), designs))[..., 0]

    @cached_property
    def moments(self) -> tuple[Moments, Floats]:
        """Of a step baseline, with their values."""
        estimate = self.population.baseline
        assert estimate is not None
        moments = moments_for(self.plan, estimate.grid, self.population.blueprint.nodes)
        return moments, moments.of(estimate.jumps)

    def at_entry(self, survival: Survival, states: States) -> Floats:
        """The cumulative hazards by the time of entry: (C, S, n)."""
        if survival.entry is None:
            return np.zeros((len(self.causes), states.size, 1))
        risks = Risks(self, survival, states)
        reached = np.array([risks.baseline(cause, survival.entry) for cause in self.causes])
        return cumulative_hazard(self.link, reached * risks.values)

    def block_edges(self, always: bool = False) -> Floats:
        """Where an incidence shares out the fall in survival: by stratum, padded with infinity."""
        if self.plan.n_causes == 1 and not always:
            return np.empty((self.plan.n_strata, 0))
        grid = self.baseline.block_edges()
        column = np.arange(len(grid)) - np.searchsorted(grid.chain, grid.chain)
        table = np.full((self.plan.n_strata, int(column.max()) + 1), np.inf)
        table[grid.chain, column] = grid.time
        return table


class Risks:
    """What some subjects' baselines are multiplied by in each state, at the end of follow-up."""

    def __init__(self, hazards: Hazards, survival: Survival, states: States) -> None:
        self.hazards, self.survival, self.states = hazards, survival, states
        self.strata = survival.stratum_numbers
        columns = HazardColumns.at(hazards.plan, survival, survival.time)
        self.predictor = columns.over(states)
        # Finite and above zero however extreme the covariates, so that a zero chance stays zero.
        self.values = np.exp(
            np.clip(hazards.log_risks(columns, states), -MOST_LOG_RISK, MOST_LOG_RISK)
        )

    def baseline(self, cause: int, time: Floats) -> Floats:
        """What `values` multiplies to give all that has accumulated by these times: (S, n)."""
        hazards, strata = self.hazards, self.survival.strata
        plain = hazards.baseline.cumulative(cause, strata, time)
        if not hazards.plan.is_moving:
            return self.states.repeat(plain)
        moments, values = hazards.moments
        places = Places(*moments.grid.locate(hazards.plan.chain(cause, strata), time))
        coefficients = hazards.population.local("hazard", cause)
        accumulated = (
            sum(
                each.hazard(each.risks(coefficients, self.states), each.spans.take(values))
                for each in Accumulation.in_panels(
                    hazards.plan, self.survival, moments, places, cause
                )
            )
            / self.values[cause]
        )
        return np.where(is_infinite(plain[0]), plain[0], accumulated)
