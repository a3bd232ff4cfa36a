"""The hazards that a population's parameters and baseline give any subjects."""

from collections.abc import Mapping

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.latent.population import Population
from semimix_cli.outcomes.survival.baseline import Baseline, FittedBaseline
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.links import LINKS, cumulative_hazard
from semimix_cli.outcomes.survival.pieces.baseline import PieceBaseline
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.outcomes.survival.steps.baseline import StepBaseline
from semimix_cli.terms.design import Design
from semimix_cli.terms.predictor import Predictor

MOST_LOG_RISK = 300.0  # beyond it, a baseline that is moved there leaves the range of a double


def baseline_kind(plan: SurvivalPlan) -> type[FittedBaseline]:
    return PieceBaseline if plan.pieces else StepBaseline


class Hazards:
    """Shapes use C for causes, K for classes and n for subjects."""

    def __init__(self, population: Population) -> None:
        self.population, self.plan = population, population.blueprint.of(SurvivalPlan)
        self.link, self.causes = LINKS[self.plan.link], range(self.plan.n_causes)
        self.baseline = baseline_kind(self.plan)(self.plan, population)

    def predictor(self, design: Design) -> Predictor:
        return Predictor.of(self.plan.covariates, design)

    def log_risks(self, predictor: Predictor) -> Floats:
        """(C, K, n). A class that never fails has one too, but its baseline is zero."""
        local, n_classes = self.population.local, self.population.n_classes
        return np.array([predictor.value(local("hazard", c), n_classes) for c in self.causes])

    def risks(self, predictor: Predictor) -> Floats:
        """Finite and above zero however extreme the covariates: a zero chance stays zero."""
        return np.exp(np.clip(self.log_risks(predictor), -MOST_LOG_RISK, MOST_LOG_RISK))

    def log_risks_at(self, values: Mapping[str, float] | None = None) -> Floats:
        """With these values of the covariates, or else where baselines are stated: (C, K)."""
        at = {c.name: c.origin for c in self.plan.covariates} if values is None else values
        design = Design(tuple(at), np.reshape(list(at.values()), (len(at), 1)))
        return self.log_risks(self.predictor(design))[..., 0]

    def at_entry(self, survival: Survival, baseline: Baseline | None = None) -> Floats:
        """The cumulative hazards by the time of entry, on this baseline or the fit's: (C, K, n)."""
        if survival.entry is None:
            return np.zeros((len(self.causes), self.population.n_classes, 1))
        cumulative = (baseline or self.baseline).cumulative
        reached = np.array([cumulative(c, survival.strata, survival.entry) for c in self.causes])
        return cumulative_hazard(self.link, reached * self.risks(self.predictor(survival.design)))

    def block_edges(self) -> Floats:
        """Where an incidence shares out the fall in survival: by stratum, padded with infinity."""
        if self.plan.n_causes == 1:
            return np.empty((self.plan.n_strata, 0))
        grid = self.baseline.block_edges()
        column = np.arange(len(grid)) - np.searchsorted(grid.chain, grid.chain)
        table = np.full((self.plan.n_strata, int(column.max()) + 1), np.inf)
        table[grid.chain, column] = grid.time
        return table
