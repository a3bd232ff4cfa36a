"""The one mixture that composes the outcomes, with its step baseline if it has one."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.baseline.estimate import StepEstimate
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.likelihood import LatentLikelihood, Point, Quadratic
from semimix_cli.latent.chunks import cut
from semimix_cli.latent.factor import PLAIN_ROWS
from semimix_cli.latent.mixture_evaluation import MixtureEvaluation
from semimix_cli.latent.model import Model
from semimix_cli.latent.structure import Structure

_CELLS = 150_000  # states times visits, of a chunk with random effects
_LONGER = 3  # times that in large data, so that threads seldom wait for the interpreter
_COVARIANCE_STEPS = 3
_FEWEST_ROWS = 8  # of such a chunk
_MOST_KEPT = 20  # such chunks, whose densities an evaluation keeps; more are computed again


class Mixture(Model, LatentLikelihood):
    """Its nuisance is the log jumps of the step baseline."""

    def __init__(self, structure: Structure, dataset: Dataset) -> None:
        super().__init__(structure, dataset)
        blueprint = structure.blueprint
        self.n_classes, self.exchangeable = blueprint.n_classes, blueprint.exchangeable
        factors = [outcome.factor(blueprint, self.dataset) for outcome in blueprint.outcomes]
        self.kind = next((f.kind for f in factors if f.kind != Model.kind), self.kind)
        self.steps = next((factor.steps for factor in factors if factor.steps), None)
        self.latent, most = blueprint.latent, PLAIN_ROWS
        n_cells = self.latent.states(0).size * (dataset.n_rows + sum(f.n_visits for f in factors))
        self.keeps_chunks = self.is_exact or n_cells <= _MOST_KEPT * _CELLS
        if not blueprint.has_classes_alone:
            cells = _CELLS if self.keeps_chunks else _LONGER * _CELLS
            n_points = 1 + blueprint.n_effects - blueprint.n_dimensions
            most = max(int(cells * dataset.n_rows / n_cells / n_points), _FEWEST_ROWS)
        self.chunks = cut(factors, self.latent.prior(dataset), dataset.weights, most)
        self.given_posteriors: list[Floats | None] = [None] * len(self.chunks)
        # Half of this times each coordinate's square is taken from the log-likelihood.
        self.penalty: Floats = np.zeros(self.space.size)

    @property
    def is_exact(self) -> bool:
        return not self.structure.blueprint.nodes

    def finer(self) -> Self | None:
        blueprint = self.structure.blueprint.finer()
        return type(self)(blueprint.lay_out(), self.dataset) if blueprint else None

    def evaluate(self, point: Point) -> MixtureEvaluation:
        with np.errstate(all="ignore"):
            return MixtureEvaluation(self, point)

    def initial(self) -> Point:
        point = Point(self.space.initial, np.empty(0))
        if self.steps is not None:
            point = self.steps.start(self.chunks, self.space)
        # Markers say so much of the effects that Newton's steps from a poor covariance are short.
        if self.structure.has_frame and self.structure.root:
            for _ in range(_COVARIANCE_STEPS):
                point = self.evaluate(point).with_posterior_covariance()
        return point

    def adopt(self, values: Floats, estimate: StepEstimate | None) -> Point:
        if self.steps is None or estimate is None:
            return Point(values, self.initial().nuisance)
        grid = self.steps.grid
        jumps = grid.segments.increments(estimate.at(grid.chain, grid.time))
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
        blueprint = self.structure.blueprint.model_copy(update={"n_classes": n_classes})
        if not blueprint.has_classes_alone:  # its chunks are cut to the number of states
            is_same = n_classes == self.n_classes
            return self if is_same else type(self)(blueprint.lay_out(), self.dataset)
        other = copy(self)
        other.structure = blueprint.lay_out()
        other.space, other.n_classes = other.structure.space, n_classes
        other.penalty, other.latent = np.zeros(other.space.size), other.structure.blueprint.latent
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
