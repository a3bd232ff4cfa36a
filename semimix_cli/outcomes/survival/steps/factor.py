"""The event times of a dataset, at which its baseline jumps, and where a fit of it starts."""

from typing import cast

import numpy as np

from semimix_cli.arrays import Flags, Floats, add_up, sums_by
from semimix_cli.baseline.estimate import INFINITE_JUMP, is_infinite
from semimix_cli.baseline.grid import Grid, time_order
from semimix_cli.engine.likelihood import Point
from semimix_cli.engine.space import Space
from semimix_cli.latent.factor import Chunk, Steps
from semimix_cli.latent.part import Parts
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.density import ALL_CAUSES
from semimix_cli.outcomes.survival.factor import FollowUpFactor
from semimix_cli.outcomes.survival.grouping import Periods, step_periods
from semimix_cli.outcomes.survival.links import LINKS
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.outcomes.survival.steps.accumulated import (
    AccumulatedHazard,
    Accumulation,
    moments_for,
)
from semimix_cli.outcomes.survival.steps.part import StepHazard


class StepFactor(FollowUpFactor):
    steps: EventSteps
    periods_of = staticmethod(step_periods)

    def __init__(self, plan: SurvivalPlan, survival: Survival, weights: Floats, nodes: int) -> None:
        super().__init__(plan, survival, weights, nodes)
        self.steps = EventSteps(plan, survival, weights, self.periods.final)
        self.steps.moments = moments_for(plan, self.steps.grid, nodes)

    def parts_of(self, survival: Survival, periods: Periods) -> Parts:
        hazard = StepHazard(self.plan, survival, periods, self.steps.grid)
        if not self.plan.is_moving:
            return {ALL_CAUSES: hazard}
        sums = [
            each
            for cause, rows in enumerate(hazard.causes)
            for each in Accumulation.in_panels(
                self.plan, survival, self.steps.moments, rows.survived, cause
            )
        ]
        return {ALL_CAUSES: hazard, ("accumulated", None): AccumulatedHazard(sums)}


class EventSteps(Steps):
    def __init__(
        self, plan: SurvivalPlan, survival: Survival, weights: Floats, final: Flags
    ) -> None:
        self._plan, self.has_plugin_scores = plan, plan.link == "hazards" and not plan.timings
        self._nelson_aalen: Floats | None = None
        rows = np.flatnonzero(survival.event)
        chain = (survival.event[rows] - 1) * plan.n_strata + survival.stratum_numbers[rows]
        order = time_order(survival.time[rows], chain)
        self.grid, position = Grid.of_sorted(chain[order], survival.time[rows[order]])
        self.events = sums_by(position, weights[rows[order]])
        infinite = np.unique(position[final[rows[order]]])
        self._final, self.anchors = np.zeros(len(self.grid), bool), np.zeros(len(self.grid))
        self._final[infinite] = True
        # Only the ratios of a stratum's infinite jumps matter, so one of them is anchored.
        first = infinite[np.unique(self.grid.chain[infinite] % plan.n_strata, return_index=True)[1]]
        self.anchors[first] = self.events[first]

    def with_final_jumps(self, log_jumps: Floats) -> Floats:
        short = self._final & ~is_infinite(np.exp(log_jumps))
        if not short.any():
            return log_jumps
        return np.where(short, np.log(INFINITE_JUMP * self.events / self.events.sum()), log_jumps)

    def _plain_hazard(self, chunks: list[Chunk]) -> Floats:
        """The cumulative hazard that ignores covariates and classes."""
        exits = np.zeros(len(self.grid))
        for chunk in chunks:
            hazard, weights = cast(StepHazard, chunk.parts[ALL_CAUSES]), chunk.sign * chunk.weights
            for cause in hazard.causes:
                add_up([cause.survived.addition(exits, weights * cause.survived.live)])
                if (ends := cause.ends) is not None:
                    # A grouped event is exposed for about half of its period.
                    half = weights[ends.rows] * ends.live / 2
                    earlier = cause.survived.addition(exits, -half * cause.started)
                    add_up([ends.addition(exits, half), earlier])
        segments = self.grid.segments
        return segments.running(self.events / segments.running(exits, backward=True))

    def start(self, chunks: list[Chunk], space: Space) -> Point:
        if self._nelson_aalen is None:
            self._nelson_aalen = self._plain_hazard(chunks)
        values, segments, hazard = space.initial, self.grid.segments, self._nelson_aalen
        if self._plan.class_effect == "immune":
            # Those who are left after the last event are mostly the cured.
            ends = (hazard + segments.increments(hazard))[segments.stops - 1]
            cured = np.exp(-np.repeat(ends, segments.stops - segments.starts))
            hazard = -np.log1p(np.expm1(-hazard) / (1 - cured))
            values = values.copy()
            values[space.keys.index("incidence.intercept")] = np.log(1 / cured.mean() - 1)
        jumps = segments.increments(LINKS[self._plan.link].inverse(hazard))
        return Point(values, self.with_final_jumps(np.log(jumps)))
