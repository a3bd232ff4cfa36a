"""The one mixture that composes the parts, with its step baseline if it has one."""

from __future__ import annotations

from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.likelihood import LatentLikelihood, Point, Quadratic
from semimix_cli.models.baseline.estimate import StepEstimate
from semimix_cli.models.baseline.grid import Grid
from semimix_cli.models.chunks import cut, event_grid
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
        if blueprint.survival and dataset.survival and not blueprint.survival.pieces:
            self.grid, self.events = event_grid(
                blueprint.survival, dataset.survival, dataset.weights
            )
        self.chunks = cut(blueprint, dataset, self.grid)
        self.given_posteriors: list[Floats | None] = [None] * len(self.chunks)
        # Half of this times each coordinate's square is taken from the log-likelihood.
        self.penalty: Floats = np.zeros(self.space.size)

    def evaluate(self, point: Point) -> MixtureEvaluation:
        with np.errstate(all="ignore"):
            return MixtureEvaluation(self, point)

    @cached_property
    def _nelson_aalen(self) -> Floats:
        """The cumulative hazard that ignores covariates and classes."""
        assert self.grid is not None
        exits = np.zeros(len(self.grid))
        for chunk in self.chunks:
            for part in chunk.parts.values():
                if isinstance(part, Hazard):
                    exits[part.span] += chunk.sign * part.by_time(chunk.weights * part.started)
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
        return Point(values, np.log(segments.increments(LINKS[survival.link].inverse(hazard))))

    def adopt(self, values: Floats, estimate: StepEstimate | None) -> Point:
        if self.grid is None or estimate is None:
            return Point(values, self.initial().nuisance)
        jumps = self.grid.segments.increments(estimate.at(self.grid.chain, self.grid.time))
        return self.evaluate(Point(values, np.log(np.maximum(jumps, 1e-300)))).refreshed()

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
