"""A scale's expected sum score."""

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.answers.plan import ItemsPlan
from semimix_cli.outcomes.answers.prediction import answer_chances
from semimix_cli.outcomes.answers.section import ItemsSpec
from semimix_cli.prediction.averages import Scenario, VisitMean
from semimix_cli.prediction.conditional import ByClass, Group
from semimix_cli.terms.design import Design
from semimix_cli.terms.labels import as_number, positions_in


class SumScore(VisitMean):
    """A level counts as its number if all are numbers, and else as its position from 1."""

    def __init__(self, plan: ItemsPlan, scenario: Scenario) -> None:
        super().__init__(scenario, scenario.dataset.of(Items))
        section = scenario.spec.of(ItemsSpec)
        self.plan, self.scale = plan, section.averaged.index(scenario.asked.mean or "")
        own, stated = plan.scales[self.scale], list(section.all_scales.values())[self.scale].levels
        numbers = [as_number(level) for level in stated]
        scores = np.array(range(1, len(stated) + 1) if None in numbers else numbers, float)
        self.scores = scores[positions_in(stated, own.levels)]
        self.lowest, self.highest = (len(own.items) * float(end(self.scores)) for end in (min, max))

    def by_state(self, group: Group, design: Design) -> ByClass:
        answers = list(answer_chances(self.plan, group, self.scale, design))
        scores = np.resize(self.scores, len(answers))

        def add_slopes(weights: Floats, gradient: Floats) -> None:
            for score, answer in zip(scores, answers, strict=True):
                assert answer.add_slopes is not None
                answer.add_slopes(score * weights, gradient)

        values = np.tensordot(scores, [answer.values for answer in answers], 1)
        return ByClass(values, None, add_slopes, is_probability=False)
