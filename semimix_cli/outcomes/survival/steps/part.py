"""The density on step baselines, and how it depends on their values."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Addition, Floats, Integers
from semimix_cli.baseline.grid import Grid
from semimix_cli.baseline.places import Places, Touch
from semimix_cli.latent.part import Part, SteppedDensity
from semimix_cli.latent.predictor import StatePredictor
from semimix_cli.latent.states import States
from semimix_cli.outcomes.survival.cure import immunity
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.density import Events, Exposure, Exposures, HazardDensity
from semimix_cli.outcomes.survival.grouping import Periods
from semimix_cli.outcomes.survival.links import LINKS
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.outcomes.survival.predictors import HazardColumns


class _CauseRows:
    """Where the rows meet one cause's baseline."""

    def __init__(
        self, plan: SurvivalPlan, cause: int, survival: Survival, periods: Periods, grid: Grid
    ) -> None:
        chain, grouped = plan.chain(cause, survival.strata), periods.leading
        self.events = Events(survival, cause, grouped)
        self.survived = survived = Places(*grid.locate(chain, periods.survived))
        self.ends = None  # of the grouped rows' periods; live where this cause has a jump there
        if grouped.stop:
            own = chain[grouped] if isinstance(chain, np.ndarray) else chain
            following = survived.position[grouped] + (survived.live[grouped] > 0)
            following = np.clip(following, np.searchsorted(grid.chain, own), len(grid))
            position = np.minimum(following, len(grid) - 1)
            jumps = (grid.time[position] == survival.time[grouped]) & (grid.chain[position] == own)
            self.ends, self.started = Places(position, jumps), survived.live[grouped]


class StepHazard(Part):
    def __init__(
        self, plan: SurvivalPlan, survival: Survival, periods: Periods, grid: Grid
    ) -> None:
        self.columns, self.link = HazardColumns.at(plan, survival, survival.time), LINKS[plan.link]
        self.causes = [_CauseRows(plan, c, survival, periods, grid) for c in range(plan.n_causes)]
        self.exposed = [cause.survived.live for cause in self.causes]
        if plan.is_moving:  # the hazard before the last moment is a part of its own
            self.exposed = [0 * live for live in self.exposed]
        self.barred = None

        if plan.class_effect == "immune":
            outlived = grid.outlived(survival.stratum_numbers, survival.time)
            self.barred, exposed = immunity(plan, survival, outlived)
            self.exposed = [self.exposed[0] * exposed]

    def at(self, local: Floats, states: States, moments: Floats) -> StepDensity:
        predictor, cumulative = self.columns.over(states), moments[0]
        causes, by_cause = [], local.reshape(len(self.causes), -1)
        for rows, coefficients, exposed in zip(self.causes, by_cause, self.exposed, strict=True):
            eta, reach = predictor.value(coefficients), None
            reached = cumulative[rows.survived.position]
            if (ends := rows.ends) is not None:
                reach = self.link.reach(
                    reached[ends.rows] * rows.started, cumulative[ends.position]
                )
            causes.append(cause := Exposure(self.link, rows.events, eta, reached, reach, exposed))
            if ends is not None and len(self.causes) > 1:
                cause.period_risk *= ends.live
                cause.x *= ends.live
        return StepDensity(self, predictor, Exposures(self.link, causes))


class StepDensity(HazardDensity, SteppedDensity):
    def __init__(self, part: StepHazard, predictor: StatePredictor, terms: Exposures) -> None:
        super().__init__(predictor, terms)
        self._causes = list(zip(part.causes, terms.causes, strict=True))
        if part.barred is not None:
            self.log_density += part.barred

    def events(self) -> Iterator[tuple[Integers, Floats]]:
        for rows, _ in self._causes:
            position = rows.survived.position.copy()
            if rows.ends is not None:
                position[rows.ends.rows] = rows.ends.position
            yield position, rows.events.all

    def exit_terms(self, exits: Floats, resp: Floats) -> Iterator[Addition]:
        for rows, cause in self._causes:
            rates = np.einsum("kn,kn->n", resp, cause.rate)
            if (ends := rows.ends) is not None:
                slope = self.terms.slope
                at_end = np.einsum("kn,kn,kn->n", resp[:, ends.rows], slope, cause.period_risk)
                yield ends.addition(exits, at_end)
                if self.terms.link.is_memoryless:
                    rates[ends.rows] -= at_end * rows.started
            yield rows.survived.addition(exits, rates)

    @cached_property
    def touches(self) -> list[Touch]:
        touches = []
        for index, (rows, cause) in enumerate(self._causes):
            if rows.ends is None:
                touches.append(Touch(index, rows.survived, cause.rate, cause.cross, None))
                continue
            (rate, at_end), cross, lever = self.terms.rates(cause, rows.started), cause.cross, None
            if self.terms.link.is_memoryless:
                cross, lever = rate, cause.period_risk * -rows.started
            touches.append(Touch(index, rows.survived, rate, cross, lever))
            touches.append(Touch(index, rows.ends, at_end, at_end, cause.period_risk, is_end=True))
        return touches

    def baseline_curvature(self, first: Touch, second: Touch, resp: Floats) -> Floats:
        terms, curvature = self.terms, np.zeros(min(first.rate.shape[1], second.rate.shape[1]))
        if first is second and not (first.is_end or terms.link.is_memoryless):
            power = 1 + terms.causes[first.cause].events.exact
            curvature -= np.einsum("kn,kn,kn->n", resp, first.rate, first.rate) / power
        if first.lever is not None and second.lever is not None:
            bend = resp[:, terms.grouped] * terms.bend
            curvature[terms.grouped] += np.einsum("kn,kn,kn->n", bend, first.lever, second.lever)
        return curvature

    def baseline_cross(self, touch: Touch, resp: Floats) -> Floats:
        terms, resp = self.terms, resp[:, touch.places.rows]
        predictor = self.predictor.first(resp.shape[1])
        cross = np.empty((self.size, resp.shape[1]))
        for index, span in enumerate(self.spans):
            slopes = resp * touch.cross if index == touch.cause else np.zeros(resp.shape)
            if touch.lever is not None:
                grouped = terms.grouped
                slopes[:, grouped] += resp[:, grouped] * terms.bend * touch.lever * terms.xs[index]
            cross[span] = predictor.mixed_scores(slopes)
        return cross
