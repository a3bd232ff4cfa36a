"""The linear predictor of the hazard, under each kind of association with what visits measure."""

from collections.abc import Mapping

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

    def __init__(self, plan: SurvivalPlan, design: Design, moving: Mapping[str, Design]) -> None:
        self.fixed = Predictor.of(plan.covariates, design)
        if plan.followed:
            others = [Predictor.of(s.covariates, moving[s.section]) for s in plan.followed]
            own = np.concatenate([self.fixed.own, *(other.own[1:] for other in others)])
            shared = (each.shared for each in (self.fixed, *others))
            self.fixed = Predictor(np.concatenate([own, *shared]), len(own))
        terms = plan.random_terms
        self.pairs: list[tuple[int, int]] = []
        self.random = np.ones((len(terms), design.values.shape[1]))
        for row, (term, effects) in enumerate(terms.items()):
            self.pairs += [(row, e) for e in range(n_reached(effects))]
            if term is not None:
                series, d = effects[0]
                self.random[row] = series.random_columns(moving[series.section])[d]

    @staticmethod
    def at(plan: SurvivalPlan, survival: Survival, time: Floats) -> HazardColumns:
        moving = {section: course.at(time) for section, course in survival.courses.items()}
        return HazardColumns(plan, survival.design, moving)

    def over(self, states: States) -> StatePredictor:
        return StatePredictor(self.fixed, states, self.pairs, self.random)


def n_reached(effects: list[tuple[Series, int]]) -> int:
    """How many of the scaled effects these depend on."""
    return 1 + max(series.first + d for series, d in effects)
