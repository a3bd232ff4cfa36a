"""The hazard that a subject accumulates while it follows their current trait.

The predictor is a straight line in time, so its values at the two ends of a span give it all.
"""

from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.baseline.moments import Moments, Spans
from semimix_cli.baseline.places import Places
from semimix_cli.latent.mixes import Mixes
from semimix_cli.latent.part import Part, SweptDensity
from semimix_cli.latent.states import States
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.outcomes.survival.predictors import HazardColumns

_HOPELESS = 100.0  # a log hazard that nobody survives


def n_moments(nodes: int) -> int:
    """For a quadrature with so many nodes, so that one check of accuracy refines both."""
    return min(5 + (nodes + 1) // 2, 14)


class Accumulation:
    """Of one cause, up to each row's place on its baseline."""

    def __init__(
        self, plan: SurvivalPlan, survival: Survival, moments: Moments, places: Places
    ) -> None:
        self.spans = spans = Spans(moments, places)
        times = spans.start, (spans.start + spans.end) / 2, spans.end
        self.start, self.middle, self.end = (HazardColumns.at(plan, survival, t) for t in times)

    def risks(self, coefficients: Floats, states: States) -> Floats:
        """At the points of each row's span: (M, S, n)."""
        first, last = (
            np.minimum(end.over(states).value(coefficients), _HOPELESS)
            for end in (self.start, self.end)
        )
        risks = self.spans.fractions[:, None, None] * (last - first)
        risks += first
        return np.exp(risks, out=risks)

    def hazard(self, risks: Floats, weights: Floats) -> Floats:
        # Far out, where the risk changes too fast to interpolate, the sum could be negative.
        return np.abs(np.einsum("msn,mn->sn", risks, weights))


class AccumulatedHazard(Part):
    def __init__(self, causes: list[Accumulation]) -> None:
        self.causes = causes

    def at(self, local: Floats, states: States, moments: Floats) -> AccumulatedDensity:
        return AccumulatedDensity(self.causes, local.reshape(len(self.causes), -1), states, moments)


class AccumulatedDensity(SweptDensity):
    def __init__(
        self, causes: list[Accumulation], local: Floats, states: States, moments: Floats
    ) -> None:
        self._causes, self._states, self._size = causes, states, local.shape[1]
        self.spans = [cause.spans for cause in causes]
        self.rates = [cause.risks(row, states) for cause, row in zip(causes, local, strict=True)]
        self._weights = [spans.take(moments) for spans in self.spans]
        first, *others = map(Accumulation.hazard, causes, self.rates, self._weights, strict=True)
        self.log_density = -sum(others, first)
        self._ends = [(cause.start.over(states), cause.end.over(states)) for cause in causes]

    def _own(self, cause: int) -> slice:
        return slice(cause * self._size, (cause + 1) * self._size)

    def _weighted(self, cause: int, factors: Floats) -> Floats:
        return np.einsum("msn,mn->sn", self.rates[cause], self._weights[cause] * factors[:, None])

    @cached_property
    def _slopes(self) -> list[tuple[Floats, Floats]]:
        """Each cause's derivatives in the predictor at the start and at the end."""
        along = self.spans[0].fractions
        return [
            (self._weighted(c, along - 1), self._weighted(c, -along))
            for c in range(len(self.spans))
        ]

    def gradient(self, resp: Floats) -> Floats:
        pairs = zip(self._ends, self._slopes, strict=True)
        return np.concatenate(
            [start.gradient(resp * a) + end.gradient(resp * b) for (start, end), (a, b) in pairs]
        )

    def information(self, resp: Floats) -> Floats:
        information, along = np.zeros((self._size * len(self.spans),) * 2), self.spans[0].fractions
        # A square of a straight line is a parabola, which its values at three points fix.
        parabolas = (1 - along) * (1 - 2 * along), 4 * along * (1 - along), along * (2 * along - 1)
        for index, (cause, (start, end)) in enumerate(zip(self._causes, self._ends, strict=True)):
            own = self._own(index)
            for point, factors in zip(
                (start, cause.middle.over(self._states), end), parabolas, strict=True
            ):
                information[own, own] += point.information(resp * self._weighted(index, factors))
        return information

    def scores(self, mixes: Mixes, out: Floats) -> None:
        for index, ((start, end), (a, b)) in enumerate(zip(self._ends, self._slopes, strict=True)):
            own = out[self._own(index)]
            start.scores(mixes, a, own)
            end.scores(mixes, b, at_end := np.empty(own.shape))
            own += at_end

    def baseline_cross(self, index: int, resp: Floats) -> Floats:
        (start, end), rates = self._ends[index], self.rates[index]
        cross = np.zeros((self._size * len(self.spans), len(rates), resp.shape[1]))
        for point, (along, rate) in enumerate(
            zip(self.spans[index].fractions, rates * resp, strict=True)
        ):
            cross[self._own(index), point] = (1 - along) * start.mixed_scores(
                rate
            ) + along * end.mixed_scores(rate)
        return cross
