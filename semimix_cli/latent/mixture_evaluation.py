"""The mixture at one point: sums over its chunks, taken from local to global coordinates."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.baseline.chains import ChainSystem, Couplings
from semimix_cli.baseline.elimination import Elimination, eliminate
from semimix_cli.baseline.estimate import StepEstimate
from semimix_cli.engine.likelihood import LatentEvaluation, Point, Quadratic
from semimix_cli.latent.chunk_state import ChunkState, Curvature
from semimix_cli.latent.mixes import Weighted
from semimix_cli.latent.part import Density
from semimix_cli.latent.structure import extend

if TYPE_CHECKING:
    from semimix_cli.latent.mixture import Mixture


class MixtureEvaluation(LatentEvaluation):
    likelihood: Mixture

    def __init__(
        self,
        likelihood: Mixture,
        point: Point,
        densities: list[list[tuple[slice, Density]]] | None = None,
    ) -> None:
        self.likelihood, self.point, self.structure = likelihood, point, likelihood.structure
        self.n_local = len(self.structure.left)
        self.steps, self.jumps = likelihood.steps, np.exp(point.nuisance)
        self.states = [
            ChunkState(*arguments)
            for arguments in zip(
                likelihood.chunks,
                densities or self._densities(),
                likelihood.given_posteriors,
                strict=True,
            )
        ]
        loglik = sum(state.loglik for state in self.states)
        if self.steps is not None:
            loglik += float(self.steps.events @ point.nuisance)
        loglik -= likelihood.penalty_at(point.values) / 2
        self.loglik = float(loglik) if np.isfinite(loglik) else -np.inf

    def _densities(self) -> list[list[tuple[slice, Density]]]:
        steps, local = self.steps, self.structure.local(self.point.values)
        cumulative = self.jumps if steps is None else steps.grid.segments.running(self.jumps)
        return [
            self.structure.densities(c.parts, local, cumulative) for c in self.likelihood.chunks
        ]

    @cached_property
    def _local_gradient(self) -> Floats:
        gradient = np.zeros(self.n_local)
        for state in self.states:
            state.add_gradient(gradient)
        return gradient

    @cached_property
    def _at_risk(self) -> Floats:
        """What each jump is multiplied by in the log-likelihood: the risk set's total risk."""
        assert self.steps is not None
        exits = np.zeros(len(self.jumps))
        for state in self.states:
            state.add_exits(exits)
        return self.steps.grid.segments.running(exits, backward=True)

    def quadratic(self, like: Quadratic | None = None) -> Quadratic:
        likelihood, values = self.likelihood, self.point.values
        jacobian = self.structure.jacobian(values)
        local_gradient = self._local_gradient
        gradient = local_gradient @ jacobian - likelihood.penalty * values
        if like is None:
            curvature = self._curvature()
            information = self.structure.information(jacobian, local_gradient, curvature.local)
            information += np.diag(likelihood.penalty)
        if self.steps is None:
            information = information if like is None else like.information
            return Quadratic(gradient, information, 0.0, lambda step, fraction: self.point.nuisance)
        expected = self.jumps * self._at_risk
        elimination: Elimination = (
            like.factors
            if like
            else eliminate(
                self.steps.grid.segments,
                self.jumps,
                # They agree at the maximum; the larger keeps each log jump's step below one.
                np.maximum(self.steps.events, expected) + self.steps.anchors,
                ChainSystem(
                    curvature.diagonal, curvature.neighbours, Couplings.joined(curvature.couplings)
                ),
                jacobian.T @ curvature.cross,
                information,
            )
        )
        return elimination.quadratic(gradient, self.point.nuisance, self.steps.events - expected)

    def _curvature(self) -> Curvature:
        n_local, n_jumps = self.n_local, len(self.jumps)
        local, cross = np.zeros((n_local, n_local)), np.zeros((n_local, n_jumps))
        total = Curvature(local, np.zeros(n_jumps), np.zeros(n_jumps), cross)
        for state in self.states:
            state.add_curvature(total)
        return total

    def scores(self, quadratic: Quadratic) -> Floats:
        jacobian = self.structure.jacobian(self.point.values)
        by_chunk = [jacobian.T @ s.whole_scores(self.n_local) for s in self.states]
        if self.steps is not None:
            along_baseline = self._baseline_scores(quadratic.factors.coupled)
            for own, following in zip(by_chunk, along_baseline, strict=True):
                own -= following
        scores = self.likelihood.by_row(by_chunk)
        # Each row bears its share of the penalty, so that the scores add up to zero.
        penalty_gradient = self.likelihood.penalty * self.point.values
        return scores - penalty_gradient[:, None] / self.likelihood.dataset.weights.sum()

    def _baseline_scores(self, directions: Floats) -> Iterator[Floats]:
        """Each chunk's scores as the cumulative baseline moves in each of these directions."""
        assert self.steps is not None
        by_event = self.steps.grid.segments.increments(directions) / self.jumps
        for state in self.states:
            [(_, density)], own = state.stepped, np.zeros((len(directions), len(state.chunk.rows)))
            for position, event in density.events():
                own += by_event.take(position, axis=1) * event
            for touch in density.touches:
                rows = touch.places.rows
                rate = np.einsum("kn,kn->n", state.posteriors[:, rows], touch.rate)
                own[:, rows] -= directions.take(touch.places.position, axis=1) * rate
            yield own

    def baseline_influence(self, quadratic: Quadratic, positions: Integers) -> Floats:
        chosen = np.zeros((1, len(self.jumps)))
        chosen[0, positions] = 1
        by_chunk = self._baseline_scores(quadratic.factors.solve(chosen))
        return self.likelihood.by_row(list(by_chunk))[0]

    def plugin_scores(self) -> tuple[Floats, Integers] | None:
        if self.steps is None or not self.steps.has_plugin_scores:
            return None
        expected = self.expected()
        spans = [block.span for block in self.structure.blocks if block.kind == "membership"]
        shares = [index for span in spans for index in self.structure.left[span]]
        covered = np.setdiff1d(np.arange(len(self.point.values)), shares)
        return expected.scores(expected.quadratic()), covered

    def estimate(self, quadratic: Quadratic | None = None) -> StepEstimate | None:
        if self.steps is None:
            return None
        if quadratic is None:
            return StepEstimate(self.steps.grid, self.jumps)
        elimination: Elimination = quadratic.factors
        return StepEstimate(self.steps.grid, self.jumps, elimination.system, -elimination.coupled)

    def _exit_states(self) -> list[ChunkState]:
        return [state for state in self.states if not state.chunk.at_entry]

    def posteriors(self) -> Floats:
        posteriors = np.empty((self.likelihood.n_classes, self.likelihood.dataset.n_rows))
        for state in self._exit_states():
            posteriors[:, state.chunk.rows] = state.posteriors
        return posteriors

    def departures(self, latent_class: int) -> Floats:
        blocks = (block for block in self.structure.blocks if block.kind != "membership")
        own = [position for block in blocks for position in block.own[latent_class]]
        scores = np.zeros((len(own), self.likelihood.dataset.n_rows))
        information = np.zeros((self.n_local, self.n_local))
        for state in self.states:
            alone = np.zeros(state.posteriors.shape)
            alone[latent_class] = state.chunk.sign
            scores[:, state.chunk.rows] += state.scores(Weighted(alone), self.n_local)[own, 0]
            state.add_information(information)
        sizes, axes = np.linalg.eigh(information[np.ix_(own, own)])
        kept = sizes > 1e-9 * sizes[-1]
        return (axes[:, kept] / np.sqrt(sizes[kept])) @ axes[:, kept].T @ scores

    def class_order(self) -> Integers:
        if not self.likelihood.exchangeable:
            return np.arange(self.likelihood.n_classes)
        if self.structure.traits is not None:
            return np.argsort(extend(self.point.values)[self.structure.traits], kind="stable")
        span = self.structure.block("membership").span
        shares = sum(
            (np.exp(density.log_density) * state.chunk.weights).sum(axis=1)
            for state in self._exit_states()
            for own_span, density in state.densities
            if own_span == span
        )
        return np.argsort(-shares, kind="stable")

    def refreshed(self) -> Point:
        if self.steps is None:
            return self.point
        with np.errstate(all="ignore"):
            log_jumps = np.log(self.steps.events / self._at_risk)
        # Those who enter late can outweigh the risk set far from the maximum.
        if not (finite := np.isfinite(log_jumps)).all():
            log_jumps = np.where(finite, log_jumps, self.likelihood.initial().nuisance)
        return Point(self.point.values, self.steps.with_final_jumps(log_jumps))

    def expected(self) -> MixtureEvaluation:
        likelihood = self.likelihood.given_by_chunk([state.posteriors for state in self.states])
        return MixtureEvaluation(likelihood, self.point, [state.densities for state in self.states])
