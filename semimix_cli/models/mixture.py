"""The one mixture that composes the parts, with its step baseline if it has one."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Self, cast

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers
from semimix_cli.data.dataset import Dataset, Survival
from semimix_cli.engine.likelihood import LatentLikelihood, Point, Quadratic
from semimix_cli.models.baseline.estimate import INFINITE_JUMP, StepEstimate, is_infinite
from semimix_cli.models.baseline.grid import Grid
from semimix_cli.models.blueprint import SurvivalPlan
from semimix_cli.models.chunks import ALL_CAUSES, cut, event_grid
from semimix_cli.models.grouping import periods_of
from semimix_cli.models.layout import lay_out
from semimix_cli.models.links import LINKS
from semimix_cli.models.mixture_evaluation import MixtureEvaluation
from semimix_cli.models.model import Model
from semimix_cli.models.parts.hazard import Hazard
from semimix_cli.models.structure import Structure


class Mixture(Model, LatentLikelihood):
    """Its nuisance is the log jumps of the step baseline."""

    def __init__(self, structure: Structure, dataset: Dataset) -> None:
        super().__init__(structure, dataset)
        blueprint = structure.blueprint
        self.n_classes, self.exchangeable = blueprint.n_classes, blueprint.exchangeable
        self.grid: Grid | None = None
        self.events: Floats = np.empty(0)
        self._final: Flags = np.empty(0, bool)  # the jumps that are infinite
        # Only the ratios of a stratum's infinite jumps matter, so one is given the information
        # that keeps it in place.
        self.anchors: Floats = np.empty(0)
        plan, survival, periods = blueprint.survival, self.dataset.survival, None
        if plan and survival:
            periods = periods_of(plan, survival)
            if plan.pieces:
                self.kind = "piecewise"  # not comparable with the likelihood of a step baseline
            else:
                self.grid, self.events = event_grid(plan, survival, dataset.weights)
                self._mark_final(self.grid, plan, survival.take(np.flatnonzero(periods.final)))
        self.chunks = cut(blueprint, self.dataset, self.grid, periods)
        self.given_posteriors: list[Floats | None] = [None] * len(self.chunks)
        # Half of this times each coordinate's square is taken from the log-likelihood.
        self.penalty: Floats = np.zeros(self.space.size)

    def _mark_final(self, grid: Grid, plan: SurvivalPlan, final: Survival) -> None:
        self._final, self.anchors = np.zeros(len(grid), bool), np.zeros(len(grid))
        chain = (final.event - 1) * plan.n_strata + final.stratum_numbers
        positions = np.unique(np.searchsorted(grid.chain, chain, "right") - 1)
        self._final[positions] = True
        first = positions[np.unique(grid.chain[positions] % plan.n_strata, return_index=True)[1]]
        self.anchors[first] = self.events[first]

    def with_final_jumps(self, log_jumps: Floats) -> Floats:
        """These log jumps, infinite where they must be."""
        short = self._final & ~is_infinite(np.exp(log_jumps))
        if not short.any():
            return log_jumps
        return np.where(short, np.log(INFINITE_JUMP * self.events / self.events.sum()), log_jumps)

    def evaluate(self, point: Point) -> MixtureEvaluation:
        with np.errstate(all="ignore"):
            return MixtureEvaluation(self, point)

    @cached_property
    def _nelson_aalen(self) -> Floats:
        """The cumulative hazard that ignores covariates and classes."""
        assert self.grid is not None
        exits = np.zeros(len(self.grid))
        for chunk in self.chunks:
            hazard, weights = cast(Hazard, chunk.parts[ALL_CAUSES]), chunk.sign * chunk.weights
            for cause in hazard.causes:
                cause.survived.add(exits, weights * cause.survived.live)
                if (ends := cause.period_ends) is not None:
                    # A grouped event is exposed for about half of its period.
                    half = weights[ends.rows] * ends.live / 2
                    ends.add(exits, half)
                    cause.survived.add(exits, -half * cause.survived.live[ends.rows])
        segments = self.grid.segments
        return segments.running(self.events / segments.running(exits, backward=True))

    def initial(self) -> Point:
        survival, values = self.structure.blueprint.survival, self.space.initial
        if self.grid is None or survival is None:
            return Point(values, self.events)
        segments, hazard = self.grid.segments, self._nelson_aalen
        if not self.exchangeable:
            # Those who are left after the last event are mostly the cured.
            ends = (hazard + segments.increments(hazard))[segments.stops - 1]
            cured = np.exp(-np.repeat(ends, segments.stops - segments.starts))
            hazard = -np.log1p(np.expm1(-hazard) / (1 - cured))
            values = values.copy()
            values[self.space.keys.index("incidence.intercept")] = np.log(1 / cured.mean() - 1)
        jumps = segments.increments(LINKS[survival.link].inverse(hazard))
        return Point(values, self.with_final_jumps(np.log(jumps)))

    def adopt(self, values: Floats, estimate: StepEstimate | None) -> Point:
        if self.grid is None or estimate is None:
            return Point(values, self.initial().nuisance)
        jumps = self.grid.segments.increments(estimate.at(self.grid.chain, self.grid.time))
        return self.evaluate(Point(values, np.log(np.maximum(jumps, 1e-300)))).refreshed()

    @cached_property
    def _places(self) -> Integers:
        """Of each row among the chunks' rows: at its exit, and then at any entry."""
        rows = np.concatenate([chunk.rows for chunk in self.chunks]).reshape(
            -1, self.dataset.n_rows
        )
        places = np.empty_like(rows)
        np.put_along_axis(places, rows, np.arange(rows.size).reshape(rows.shape), axis=1)
        return places

    def by_row(self, by_chunk: Sequence[Floats]) -> Floats:
        """Terms of the log-likelihood, from the chunks' order to the dataset's."""
        joined = np.concatenate(by_chunk, axis=1)
        at_exit, *at_entry = (joined.take(places, axis=1) for places in self._places)
        return at_exit - at_entry[0] if at_entry else at_exit

    def given(self, posteriors: Floats) -> Self:
        return self.given_by_chunk([posteriors[:, chunk.rows] for chunk in self.chunks])

    def given_by_chunk(self, posteriors: list[Floats]) -> Self:
        expected = copy(self)
        # The chance of having entered is not a sum over a subject's own class, so it stays exact.
        expected.given_posteriors = [
            None if chunk.at_entry else np.ascontiguousarray(own)
            for chunk, own in zip(self.chunks, posteriors, strict=True)
        ]
        return expected

    def with_classes(self, n_classes: int) -> Self:
        other = copy(self)
        other.structure = lay_out(
            self.structure.blueprint.model_copy(update={"n_classes": n_classes})
        )
        other.space, other.n_classes = other.structure.space, n_classes
        other.penalty = np.zeros(other.space.size)
        return other

    def penalty_at(self, values: Floats) -> float:
        return float(self.penalty @ values**2)

    def degrees_of_freedom(self, quadratic: Quadratic) -> float:
        return float(self.effective_degrees(quadratic).sum())

    def effective_degrees(self, quadratic: Quadratic) -> Floats:
        """Each coordinate's share of a degree of freedom, which a penalty takes below one."""
        if not self.penalty.any():
            return np.ones(self.space.size)
        return 1 - self.penalty * np.diag(
            np.linalg.pinv(quadratic.information, rtol=1e-18, hermitian=True)
        )
