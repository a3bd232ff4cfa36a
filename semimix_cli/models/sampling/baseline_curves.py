"""Baselines that can be inverted, to turn a drawn cumulative hazard into a time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.models.population import Population


class BaselineCurve(Protocol):
    def at(self, time: Floats) -> Floats: ...

    def inverse(self, cumulative: Floats) -> Floats: ...


# By cause, stratum and class, each from 0.
BaselineCurves = Mapping[tuple[int, int, int], BaselineCurve]


@dataclass(frozen=True)
class Weibull:
    median: float
    shape: float
    at_median: float

    def at(self, time: Floats) -> Floats:
        return self.at_median * (time / self.median) ** self.shape

    def inverse(self, cumulative: Floats) -> Floats:
        return self.median * (cumulative / self.at_median) ** (1 / self.shape)


@dataclass(frozen=True, eq=False)
class Polyline:
    time: Floats
    cumulative: Floats
    last_event: float = np.inf  # the time given to those who outlast the line

    def at(self, time: Floats) -> Floats:
        return np.interp(time, self.time, self.cumulative)

    def inverse(self, cumulative: Floats) -> Floats:
        return np.interp(cumulative, self.cumulative, self.time, right=self.last_event)


NEVER = Polyline(np.zeros(1), np.zeros(1))


def fitted_curves(population: Population, end: float, is_rounded: bool) -> BaselineCurves:
    """The fitted baselines up to `end`, with each step spread over time.

    It goes over the period before it if times are to be rounded up, and else halfway to its
    neighbours. Drawing from the steps themselves would tie more times the more subjects are drawn.
    """
    plan, curves = population.survival, {}
    for cause, stratum in product(range(plan.n_causes), range(plan.n_strata)):
        if population.baseline is None:
            pieces = plan.pieces[cause]
            knots = np.append(np.compress(np.equal(pieces.strata, stratum), pieces.starts), end)
        elif is_rounded:
            grid = population.baseline.grid
            knots = np.unique(grid.time[grid.chain % plan.n_strata == stratum])
        else:
            grid = population.baseline.grid
            knots = grid.time[grid.chain == cause * plan.n_strata + stratum]
            knots = (knots + np.append(knots[1:], knots[-1:])) / 2
        # One look past the last knot tells whether anybody can outlive it.
        times = np.append(knots, end + 1)
        by_class = population.cumulative(cause, np.full(len(times), stratum), times)
        for number, curve in enumerate(by_class):
            finite = np.isfinite(curve[:-1])
            curves[cause, stratum, number] = Polyline(
                np.append(0.0, knots[finite]),
                np.append(0.0, curve[:-1][finite]),
                float(knots[-1]) if len(knots) and np.isinf(curve[-1]) else np.inf,
            )
    return curves
