"""The hazard that a subject accumulates while their log hazard ratio changes.

Within a panel of time the predictor is a polynomial, so its values at a few anchors give it all.
"""

import math
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.baseline.grid import Grid
from semimix_cli.baseline.moments import Moments, Spans, lagrange
from semimix_cli.baseline.places import Places
from semimix_cli.latent.mixes import Mixes
from semimix_cli.latent.part import Part, SweptDensity
from semimix_cli.latent.predictor import StatePredictor
from semimix_cli.latent.states import States
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.outcomes.survival.predictors import HazardColumns

_HOPELESS = 100.0  # a log hazard that nobody survives
_POINTS_OF_A_CUBIC = 10


def moments_for(plan: SurvivalPlan, grid: Grid, nodes: int) -> Moments:
    """They grow with the quadrature's nodes, so that one check of accuracy refines both."""
    count = min(5 + (nodes + 1) // 2, 14) if plan.followed else int(plan.is_moving)
    return Moments(grid, max(count, _POINTS_OF_A_CUBIC) if plan.degree > 1 else count, plan.cuts)


def _interpolating(n_anchors: int, fractions: Floats) -> Floats:
    """From a polynomial's values at evenly spaced anchors to those at the points: (A, M)."""
    return lagrange(np.linspace(0, 1, n_anchors)) @ fractions ** np.arange(n_anchors)[:, None]


class Accumulation:
    """Of one cause within one panel, up to each row's place on its baseline."""

    def __init__(self, plan: SurvivalPlan, survival: Survival, spans: Spans, cause: int) -> None:
        self.spans, self.cause = spans, cause
        # The square of the predictor needs all the anchors, and the predictor every other one.
        times = np.linspace(spans.start, spans.end, 2 * plan.degree + 1)
        self.anchors = [HazardColumns.at(plan, survival, time) for time in times]
        self.of_values = _interpolating(plan.degree + 1, spans.fractions)
        self.of_squares = _interpolating(len(times), spans.fractions)

    @staticmethod
    def in_panels(
        plan: SurvivalPlan, survival: Survival, moments: Moments, places: Places, cause: int
    ) -> list[Accumulation]:
        panels = range(len(moments.cuts) + 1)
        return [Accumulation(plan, survival, Spans(moments, places, p), cause) for p in panels]

    def risks(self, coefficients: Floats, states: States) -> Floats:
        """At the points of each row's span: (M, S, n)."""
        values = [anchor.over(states).value(coefficients) for anchor in self.anchors[::2]]
        risks = np.tensordot(self.of_values, np.minimum(values, _HOPELESS), (0, 0))
        return np.exp(risks, out=risks)

    def hazard(self, risks: Floats, weights: Floats) -> Floats:
        # Far out, where the risk changes too fast to interpolate, the sum could be negative.
        return np.abs(np.einsum("msn,mn->sn", risks, weights))


class AccumulatedHazard(Part):
    def __init__(self, sums: list[Accumulation]) -> None:
        self.sums = sums

    def at(self, local: Floats, states: States, moments: Floats) -> AccumulatedDensity:
        by_cause = local.reshape(1 + self.sums[-1].cause, -1)
        return AccumulatedDensity(self.sums, by_cause, states, moments)


class AccumulatedDensity(SweptDensity):
    def __init__(
        self, sums: list[Accumulation], local: Floats, states: States, moments: Floats
    ) -> None:
        self._sums, self._states, self._shape = sums, states, local.shape
        self.spans = [each.spans for each in sums]
        self.rates = [each.risks(local[each.cause], states) for each in sums]
        self._weights = [spans.take(moments) for spans in self.spans]
        first, *others = map(Accumulation.hazard, sums, self.rates, self._weights, strict=True)
        self.log_density = -sum(others, first)
        self._anchors = [[anchor.over(states) for anchor in each.anchors] for each in sums]

    def _own(self, index: int) -> slice:
        cause, size = self._sums[index].cause, self._shape[1]
        return slice(cause * size, (cause + 1) * size)

    def _weighted(self, index: int, factors: Floats) -> Floats:
        return np.einsum("msn,mn->sn", self.rates[index], self._weights[index] * factors[:, None])

    @cached_property
    def _slopes(self) -> list[tuple[slice, StatePredictor, Floats]]:
        """The derivatives in the predictor at each anchor that fixes it."""
        return [
            (self._own(index), anchor, self._weighted(index, -factors))
            for index, each in enumerate(self._sums)
            for anchor, factors in zip(self._anchors[index][::2], each.of_values, strict=True)
        ]

    def gradient(self, resp: Floats) -> Floats:
        gradient = np.zeros(math.prod(self._shape))
        for own, anchor, slopes in self._slopes:
            gradient[own] += anchor.gradient(resp * slopes)
        return gradient

    def information(self, resp: Floats) -> Floats:
        information = np.zeros((math.prod(self._shape),) * 2)
        for index, each in enumerate(self._sums):
            own = self._own(index)
            for anchor, factors in zip(self._anchors[index], each.of_squares, strict=True):
                information[own, own] += anchor.information(resp * self._weighted(index, factors))
        return information

    def scores(self, mixes: Mixes, out: Floats) -> None:
        out[:], part = 0, np.empty((self._shape[1], *out.shape[1:]))
        for own, anchor, slopes in self._slopes:
            anchor.scores(mixes, slopes, part)
            out[own] += part

    def baseline_cross(self, index: int, resp: Floats) -> Floats:
        rates, anchors = self.rates[index], self._anchors[index][::2]
        cross = np.zeros((math.prod(self._shape), len(rates), resp.shape[1]))
        for point, (factors, rate) in enumerate(
            zip(self._sums[index].of_values.T, rates * resp, strict=True)
        ):
            for anchor, factor in zip(anchors, factors, strict=True):
                cross[self._own(index), point] += factor * anchor.mixed_scores(rate)
        return cross
