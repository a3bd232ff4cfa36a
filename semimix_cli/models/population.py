"""The distribution that given parameter values define, for any subjects' covariates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.data.dataset import Dataset, Design, Response
from semimix_cli.models.baseline.estimate import StepEstimate, is_infinite
from semimix_cli.models.blueprint import SurvivalPlan
from semimix_cli.models.chunks import chain_of
from semimix_cli.models.parts.bernoulli import Bernoulli
from semimix_cli.models.parts.membership import Membership
from semimix_cli.models.parts.part import softmax
from semimix_cli.models.parts.predictor import Predictor
from semimix_cli.models.parts.sieve import exposures, split_local
from semimix_cli.models.parts.stereotype import unpack
from semimix_cli.models.structure import Structure

MOST_LOG_RISK = 300.0  # beyond it, a baseline that is moved there leaves the range of a double


@dataclass(frozen=True, eq=False)
class Population:
    """Shapes use K for classes, n for subjects and V for visits."""

    structure: Structure
    values: Floats
    baseline: StepEstimate | None = None  # None without survival, or with separate baselines

    @property
    def n_classes(self) -> int:
        return self.structure.blueprint.n_classes

    @property
    def survival(self) -> SurvivalPlan:
        assert self.structure.blueprint.survival is not None
        return self.structure.blueprint.survival

    @cached_property
    def coefficients(self) -> Floats:
        """Every part's local coefficients, end to end."""
        return self.structure.local(self.values)

    def local(self, kind: str, index: int = 0) -> Floats:
        return self.coefficients[self.structure.block(kind, index).span]

    def priors(self, dataset: Dataset) -> Floats:
        """Class probabilities before any outcome is seen: (K, n)."""
        if self.n_classes == 1:
            return np.ones((1, dataset.n_rows))
        part = Membership(self.structure.blueprint.membership, dataset.membership)
        shares = part.at(self.local("membership"), self.n_classes, np.empty(0)).shares
        return np.broadcast_to(shares, (self.n_classes, dataset.n_rows))

    def level_probabilities(self, scale: int, design: Design) -> Floats:
        """At visits with these covariates: (n_levels, n_items, K, V)."""
        plan = self.structure.blueprint.items
        assert plan is not None
        sizes = len(plan.scales[scale].levels), len(plan.scales[scale].items)
        a, phi, b, coefficients = unpack(self.local("scale", scale), *sizes)
        trait = Predictor.of(plan.covariates, design).value(coefficients, self.n_classes)
        return softmax(a[:, None, None, None] + np.multiply.outer(phi, b[:, None, None] + trait))[0]

    def hazard_rows(self, cause: int) -> tuple[Integers, Integers]:
        """Where `coefficients` has the predictor's, and any log rates (K, n_pieces)."""
        plan, span = self.survival, self.structure.block("hazard", cause).span
        n_own = 1 + sum(covariate.by_class for covariate in plan.covariates)
        n_pieces = len(plan.pieces[cause].starts) if plan.pieces else 0
        return split_local(np.arange(span.start, span.stop), self.n_classes, n_own, n_pieces)

    def hazard_coefficients(self, cause: int) -> tuple[Floats, Floats]:
        """The predictor's, and any log rates (K, n_pieces)."""
        predictor, log_rates = self.hazard_rows(cause)
        return self.coefficients[predictor], self.coefficients[log_rates]

    def log_risk(self, cause: int, design: Design) -> Floats:
        """The linear predictor that multiplies `cumulative`: (K, n).

        A class that never fails has one too, which its `cumulative` of zero makes idle.
        """
        predictor = Predictor.of(self.survival.covariates, design)
        return predictor.value(self.hazard_coefficients(cause)[0], self.n_classes)

    def log_risks_at(self, cause: int, values: Sequence[float]) -> Floats:
        """Each class's, with these values of the covariates."""
        names = tuple(covariate.name for covariate in self.survival.covariates)
        return self.log_risk(cause, Design(names, np.reshape(values, (len(names), 1))))[:, 0]

    def log_risks_at_origin(self, cause: int) -> Floats:
        """Where baselines are stated and reported."""
        return self.log_risks_at(cause, [c.origin for c in self.survival.covariates])

    def cumulative(self, cause: int, strata: Integers | None, time: Floats) -> Floats:
        """Each class's baseline at each (stratum, time): (K, n). Infinite where none survive."""
        plan = self.survival
        if self.baseline is None:
            spent = exposures(plan.pieces[cause], time, strata)[0]
            return np.exp(self.hazard_coefficients(cause)[1]) @ spent
        chain = chain_of(plan, cause, strata)
        shared = self.baseline.at(chain, time)
        # Competing causes keep the ratios of their infinite jumps.
        if plan.ties == "grouped" and plan.n_causes == 1:
            shared[is_infinite(shared)] = np.inf
        if plan.class_effect != "immune":
            return np.broadcast_to(shared, (self.n_classes, len(time)))
        outlived = self.baseline.grid.outlived(chain, time)
        return np.array([np.zeros(len(time)), np.where(outlived, np.inf, shared)])

    def logit(self, response: Response) -> Floats:
        """Of a yes: (n,)."""
        assert self.structure.blueprint.response is not None
        part = Bernoulli(self.structure.blueprint.response, response)
        return part.predictor.value(self.local("response"), 1)[0]
