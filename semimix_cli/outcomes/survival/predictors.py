"""The linear predictor of the hazard, under each kind of association with what visits measure."""

from collections.abc import Mapping
from functools import reduce

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.latent.predictor import StatePredictor
from semimix_cli.latent.series import Series
from semimix_cli.latent.states import States
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.terms.design import Design
from semimix_cli.terms.predictor import Predictor


class HazardColumns:
    """Some subjects' covariates and, by section, those of the series that the hazard follows."""

    def __init__(
        self,
        plan: SurvivalPlan,
        design: Design,
        moving: Mapping[str, Design],
        basis: Floats | None = None,
    ) -> None:
        """Without the timings' `basis`, covariates whose effects change are at their centres."""
        self.fixed, pieces = Predictor.of(plan.covariates, design), plan.pieces_of_time
        shared = (covariate for covariate in plan.covariates if not covariate.by_class)
        for covariate, column in zip(shared, self.fixed.shared, strict=True):
            if covariate.column:
                column *= 0.0 if basis is None else basis[pieces[covariate.name]]
        if plan.followed:
            others = [Predictor.of(s.covariates, moving[s.section]) for s in plan.followed]
            own = np.concatenate([self.fixed.own, *(other.own[1:] for other in others)])
            common = (each.shared for each in (self.fixed, *others))
            self.fixed = Predictor(np.concatenate([own, *common]), len(own))
        terms = plan.random_terms
        self.pairs: list[tuple[int, int]] = []
        self.random = np.ones((len(terms), design.values.shape[1]))
        for row, (term, effects) in enumerate(terms.items()):
            self.pairs += [(row, e) for e in range(n_reached(effects))]
            if term is not None:
                series, d = effects[0]
                self.random[row] = series.random_columns(moving[series.section])[d]

    @staticmethod
    def at(
        plan: SurvivalPlan, survival: Survival, time: Floats, basis: Floats | None = None
    ) -> HazardColumns:
        moving = {section: course.at(time) for section, course in survival.courses.items()}
        return HazardColumns(
            plan, survival.design, moving, plan.basis(time) if basis is None else basis
        )

    def over(self, states: States) -> StatePredictor:
        return StatePredictor(self.fixed, states, self.pairs, self.random)


class MovingPredictor:
    """At any time the predictor is a mixture of a few fixed ones, its corners."""

    def __init__(self, plan: SurvivalPlan, survival: Survival, states: States) -> None:
        self.plan, zero = plan, np.zeros(1)
        size = len(plan.basis(zero))
        still, *pieces = np.eye(1 + size)[:, 1:, None]
        times = [zero, zero + 1] if plan.followed else [zero]
        places = [(time, still) for time in times] + [(zero, piece) for piece in pieces]
        self.corners = [HazardColumns.at(plan, survival, *place).over(states) for place in places]

    def shares(self, time: Floats) -> Floats:
        """Each corner's: (n_corners, *time.shape)."""
        others = np.concatenate([time[None][: bool(self.plan.followed)], self.plan.basis(time)])
        return np.concatenate([1 - others.sum(axis=0, keepdims=True), others])

    def value(self, coefficients: Floats, shares: Floats) -> Floats:
        """From shares (n_corners, m, n) to (S, m, n)."""
        pairs = zip(self.corners, shares, strict=True)
        return reduce(np.add, (corner.value(coefficients)[:, None] * own for corner, own in pairs))

    def mixed_scores(self, slopes: Floats, shares: Floats) -> Floats:
        """From derivatives in those values to each subject's scores (size, n)."""
        pairs = zip(self.corners, shares, strict=True)
        return reduce(
            np.add, (corner.mixed_scores((slopes * own).sum(axis=1)) for corner, own in pairs)
        )


def n_reached(effects: list[tuple[Series, int]]) -> int:
    """How many of the scaled effects these depend on."""
    return 1 + max(series.first + d for series, d in effects)
