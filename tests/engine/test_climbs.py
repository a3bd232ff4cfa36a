"""Newton's method on a likelihood with no model behind."""

from dataclasses import dataclass

import numpy as np

from semimix_cli.engine.likelihood import Evaluation, Likelihood, Point, Quadratic
from semimix_cli.engine.newton import Stop, maximise, survey
from semimix_cli.engine.space import Space

NO_NUISANCE = np.empty(0)


@dataclass
class Parabola(Evaluation):
    """Its top is at 1. Its curvature is overstated, and overflows beyond 0.5."""

    point: Point

    @property
    def loglik(self):
        return -(float(self.point.values[0] - 1) ** 2) / 2

    def quadratic(self, like=None):
        own = np.array([[1.05 if self.point.values[0] < 0.5 else np.inf]])
        information = own if like is None else like.information
        return Quadratic(1 - self.point.values, information, 0.0, lambda *_: NO_NUISANCE)

    scores = estimate = None


class Overflowing(Likelihood):
    space, curvature_cost = Space(("x",), np.zeros(1), {}), 50.0

    def initial(self):
        return Point(np.zeros(1), NO_NUISANCE)

    def evaluate(self, point):
        return Parabola(point)


def test_an_overflowed_climb_ends_where_another_can_resume():
    likelihood, region = Overflowing(), Overflowing.space.region({})
    ended = maximise(likelihood, likelihood.initial(), region)
    assert ended.stop is Stop.OVERFLOWED
    assert ended.iterations > 1, "it went on for a while with a borrowed curvature"
    assert np.isfinite(survey(likelihood.evaluate(ended.point), region).decrement)
