"""The linear predictor of the hazard, under each kind of association with the trait."""

from __future__ import annotations

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.latent.predictor import StatePredictor
from semimix_cli.latent.states import States
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.terms.design import Design
from semimix_cli.terms.predictor import Predictor


class HazardColumns:
    """Some subjects' covariates and, if the hazard follows the trait, the trait's at one time."""

    def __init__(self, plan: SurvivalPlan, design: Design, trait: Design | None = None) -> None:
        self.fixed = Predictor.of(plan.covariates, design)
        self.pairs: list[tuple[int, int]] = []
        self.random: Floats = np.ones((1, design.values.shape[1]))
        if plan.followed and trait:
            ours, theirs = self.fixed, Predictor.of(plan.followed.covariates, trait)
            columns = np.concatenate([ours.own, theirs.own[1:], ours.shared, theirs.shared])
            self.fixed = Predictor(columns, ours.n_own + theirs.n_own - 1)
            self.pairs, self.random = plan.followed.pairs, plan.followed.random_columns(trait)
        elif plan.trait and plan.association == "shared":
            self.pairs = [(0, e) for e in range(len(plan.trait.effects))]

    @staticmethod
    def at(plan: SurvivalPlan, survival: Survival, time: Floats) -> HazardColumns:
        return HazardColumns(
            plan, survival.design, survival.course.at(time) if survival.course else None
        )

    def over(self, states: States) -> StatePredictor:
        return StatePredictor(self.fixed, states, self.pairs, self.random)
