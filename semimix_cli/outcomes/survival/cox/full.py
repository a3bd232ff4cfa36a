"""The partial likelihood with its baseline set free, for what depends on both.

A jump that is exp(u) times its profiled value costs d (exp(u) - 1 - u), where d is its events.
That is the full likelihood under Breslow's method. Under Efron's, d is what gives the jump its
usual variance.
"""

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.baseline.chains import ChainSystem
from semimix_cli.baseline.elimination import Elimination
from semimix_cli.baseline.estimate import StepEstimate
from semimix_cli.engine.likelihood import Evaluation, Likelihood, Point, Quadratic


class FullLikelihood(Likelihood):
    def __init__(self, partial: Likelihood, maximum: Point) -> None:
        self.partial, self.space, self.dataset = partial, partial.space, partial.dataset
        evaluation = partial.evaluate(maximum)
        baseline = evaluation.estimate(evaluation.quadratic())
        self._maximum = Point(maximum.values, np.log(baseline.jumps))
        information = baseline.information
        self.events = baseline.jumps**2 * (information.diagonal + information.neighbours)

    def initial(self) -> Point:
        return self._maximum

    def evaluate(self, point: Point) -> FullEvaluation:
        with np.errstate(all="ignore"):
            return FullEvaluation(self, point)


class FullEvaluation(Evaluation):
    def __init__(self, likelihood: FullLikelihood, point: Point) -> None:
        self.point, self._partial = point, likelihood.partial.evaluate(point)
        self._events, self._profiled = likelihood.events, self._partial.estimate()
        excess = point.nuisance - np.log(self._profiled.jumps)
        self._surplus = self._events * np.expm1(excess)
        loglik = self._partial.loglik - float((self._surplus - self._events * excess).sum())
        self.loglik = loglik if np.isfinite(loglik) else -np.inf

    def quadratic(self, like: Quadratic | None = None) -> Quadratic:
        partial, segments = self._partial.quadratic(like), self._profiled.grid.segments
        jumps, sensitivity = self._profiled.jumps, self._partial.estimate(partial).sensitivity
        if like is None:
            system = ChainSystem.of_jumps(
                segments, (self._events + self._surplus.clip(0)) / jumps**2
            )
            factors = Elimination(
                segments, jumps, system, system.solver(), -sensitivity, partial.information, True
            )
        else:
            factors = like.factors
        gradient = partial.gradient + segments.increments(sensitivity) @ (self._surplus / jumps)
        return factors.quadratic(gradient, self.point.nuisance, -self._surplus)

    def scores(self, quadratic: Quadratic) -> Floats:
        return self._partial.scores(quadratic)

    def estimate(self, quadratic: Quadratic | None = None) -> StepEstimate:
        return StepEstimate(self._profiled.grid, np.exp(self.point.nuisance))
