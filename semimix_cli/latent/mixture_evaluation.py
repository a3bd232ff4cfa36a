"""The mixture at one point: sums over its chunks, taken from local to global coordinates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from semimix_cli.arrays import Addition, Floats, Integers, add_up, softmax, taken
from semimix_cli.baseline.elimination import Elimination, eliminate
from semimix_cli.baseline.estimate import StepEstimate
from semimix_cli.engine.likelihood import LatentEvaluation, Point, Quadratic
from semimix_cli.latent.chunk_state import ChunkState, Curvature, joint_density
from semimix_cli.latent.factor import Chunk
from semimix_cli.latent.frame import Frame
from semimix_cli.latent.kind import Latent
from semimix_cli.latent.mixes import Weighted
from semimix_cli.latent.part import Density
from semimix_cli.latent.states import States
from semimix_cli.latent.structure import extend
from semimix_cli.parallel.threaded import threaded
from semimix_cli.terms.predictor import weighted_gram

if TYPE_CHECKING:
    from semimix_cli.latent.mixture import Mixture


_STILL = 0.03  # in internal coordinates: how far the parameters move before the nodes follow


@dataclass(frozen=True, eq=False)
class Guide:
    """Where the nodes were placed, and for which parameters."""

    values: Floats
    placement: Floats  # a column for each row, and then for each row at its entry
    is_skewed: bool

    @cached_property
    def reach(self) -> float:
        """How far the parameters may move, before a posterior slips from under its nodes."""
        narrowest = np.einsum("ddkn->dkn", self.placement[:, 1:]).min(initial=1)
        # Less than its width, since the information magnifies the nodes' error by 1 / width².
        return min(_STILL, float(narrowest) ** 1.5)


class MixtureEvaluation(LatentEvaluation):
    likelihood: Mixture

    def __init__(
        self, likelihood: Mixture, point: Point, like: MixtureEvaluation | None = None
    ) -> None:
        """`like` is at the same point, and differs only in the class probabilities it is given."""
        self.likelihood, self.point, self.structure = likelihood, point, likelihood.structure
        self.n_local, self._local = self.structure.n_local, self.structure.local(point.values)
        self.steps, self.jumps = likelihood.steps, np.exp(point.nuisance)
        self._moments = self.jumps if self.steps is None else self.steps.moments.of(self.jumps)
        if not likelihood.is_exact:
            # Nodes in a frame move with every change of the parameters.
            self.is_rough = self.structure.has_frame
            self._place_nodes()
        self._kept: list[ChunkState] = []
        self._sums: tuple[Floats, Floats] | None = None
        if like is not None and like._kept:
            pairs = zip(like._kept, likelihood.given_posteriors, strict=True)
            self._kept = [ChunkState(s.chunk, s.states, s.densities, given) for s, given in pairs]
        elif likelihood.keeps_chunks:
            self._kept = list(self.chunk_states())
        loglik = sum(state.loglik for state in self._kept) if self._kept else self._sum_up()
        if self.steps is not None:
            loglik += float(self.steps.events @ point.nuisance)
        loglik -= likelihood.penalty_at(point.values) / 2
        self.loglik = float(loglik) if np.isfinite(loglik) else -np.inf

    def _columns(self, chunk: Chunk) -> Integers:
        return chunk.rows + self.likelihood.dataset.n_rows * chunk.at_entry

    def _densities(self, chunk: Chunk, states: States) -> list[tuple[slice, Density]]:
        return self.structure.densities(chunk.parts, self._local, states, self._moments)

    def _log_density(self, chunk: Chunk, states: States) -> Floats:
        return joint_density(self._densities(chunk, states))

    def _place_nodes(self) -> None:
        """Held still for a small move, they make a finite mixture with exact derivatives."""
        guide, values, latent = self.point.guide, self.point.values, self.likelihood.latent
        is_alike = guide is not None and guide.is_skewed == latent.is_skewed
        if is_alike and np.abs(values - guide.values).max() < guide.reach:
            return

        chunks = self.likelihood.chunks
        placement = latent.states(sum(len(chunk.rows) for chunk in chunks)).placement

        def placed(chunk: Chunk) -> Floats:
            start = guide and taken(guide.placement, self._columns(chunk))
            outcomes, frame = partial(self._log_density, chunk), self._frame(chunk)
            return latent.states(len(chunk.rows), outcomes, start, frame).quadrature.placement

        for chunk, found in zip(chunks, threaded(placed, chunks), strict=True):
            placement[..., self._columns(chunk)] = found
        self.point = replace(self.point, guide=Guide(values, placement, latent.is_skewed))
        self.is_rough = True

    def _frame(self, chunk: Chunk) -> Frame | None:
        return self.structure.frame(chunk.parts, self._local, len(chunk.rows))

    def _states(self, chunk: Chunk, latent: Latent) -> States:
        guide = None if self.likelihood.is_exact else self.point.guide
        start = guide and taken(guide.placement, self._columns(chunk))
        return latent.states(len(chunk.rows), start=start, frame=self._frame(chunk))

    def _state(self, index: int) -> ChunkState:
        if self._kept:
            return self._kept[index]
        chunk, given = self.likelihood.chunks[index], self.likelihood.given_posteriors[index]
        states = self._states(chunk, self.likelihood.latent)
        return ChunkState(chunk, states, self._densities(chunk, states), given)

    def _by_chunk[Outcome](self, work: Callable[[ChunkState], Outcome]) -> Iterator[Outcome]:
        return threaded(lambda index: work(self._state(index)), range(len(self.likelihood.chunks)))

    def chunk_states(self) -> Iterator[ChunkState]:
        return self._by_chunk(lambda state: state)

    def spread(self, state: ChunkState) -> ChunkState:
        """The same with all the effects' variance, which a score's variance needs."""
        if (states := state.states.spread()) is state.states:
            return state
        return ChunkState(state.chunk, states, self._densities(state.chunk, states), state.given)

    def _sum_up(self) -> float:
        """The chunks' log-likelihood, and in the same pass their gradients."""
        loglik, gradient, exits = 0.0, np.zeros(self.n_local), np.zeros(self._moments.shape)

        def terms(state: ChunkState) -> tuple[float, list[Addition]]:
            if not np.isfinite(state.loglik):
                return state.loglik, []
            return state.loglik, [*state.gradient_terms(gradient), *state.exit_terms(exits)]

        for own, additions in self._by_chunk(terms):
            if not np.isfinite(loglik := loglik + own):
                break
            add_up(additions)
        # What each jump is multiplied by in the log-likelihood: the risk set's total risk.
        self._sums = gradient, exits if self.steps is None else self.steps.moments.by_jump(exits)
        return loglik

    @property
    def _gradient_and_risk(self) -> tuple[Floats, Floats]:
        if self._sums is None:
            self._sum_up()
        assert self._sums is not None
        return self._sums

    def quadratic(self, like: Quadratic | None = None) -> Quadratic:
        likelihood, values = self.likelihood, self.point.values
        jacobian = self.structure.jacobian(values)
        local_gradient, at_risk = self._gradient_and_risk
        gradient = local_gradient @ jacobian - likelihood.penalty * values
        if like is None:
            curvature = self._curvature()
            information = self.structure.information(jacobian, local_gradient, curvature.local)
            information += np.diag(likelihood.penalty)
        if self.steps is None:
            information = information if like is None else like.information
            return Quadratic(gradient, information, 0.0, lambda step, fraction: self.point.nuisance)
        expected = self.jumps * at_risk
        elimination: Elimination = (
            like.factors
            if like
            else eliminate(
                self.steps.grid.segments,
                self.jumps,
                # They agree at the maximum; the larger keeps each log jump's step below one.
                np.maximum(self.steps.events, expected) + self.steps.anchors,
                curvature.system(self.steps.moments, not likelihood.is_exact),
                jacobian.T @ self.steps.moments.by_value(curvature.cross),
                information,
            )
        )
        return elimination.quadratic(gradient, self.point.nuisance, self.steps.events - expected)

    def _curvature(self) -> Curvature:
        n_local, n_jumps = self.n_local, len(self.jumps)
        local, cross = np.zeros((n_local, n_local)), np.zeros((n_local, *self._moments.shape))
        total = Curvature(local, np.zeros(n_jumps), np.zeros(n_jumps), cross)
        for additions in self._by_chunk(lambda each: [*self.spread(each).curvature_terms(total)]):
            add_up(additions)
        return total

    def scores(self, quadratic: Quadratic) -> Floats:
        jacobian = self.structure.jacobian(self.point.values)
        following = None if self.steps is None else self._baseline_scores(quadratic.factors.coupled)

        def efficient(state: ChunkState) -> Floats:
            own = jacobian.T @ state.whole_scores(self.n_local)
            return own if following is None else own - following(state)

        scores = self.likelihood.by_row(list(self._by_chunk(efficient)))
        # Each row bears its share of the penalty, so that the scores add up to zero.
        penalty_gradient = self.likelihood.penalty * self.point.values
        return scores - penalty_gradient[:, None] / self.likelihood.dataset.weights.sum()

    def _baseline_scores(self, directions: Floats) -> Callable[[ChunkState], Floats]:
        """A chunk's scores as the cumulative baseline moves in each of these directions."""
        assert self.steps is not None
        by_event = self.steps.grid.segments.increments(directions) / self.jumps
        moments = self.steps.moments.of_values(directions)

        def scores(state: ChunkState) -> Floats:
            own = np.zeros((len(directions), len(state.chunk.rows)))
            for _, density in state.stepped:
                for position, event in density.events():
                    own += by_event.take(position, axis=1) * event
                for touch in density.touches:
                    rows = touch.places.rows
                    rate = np.einsum("kn,kn->n", state.posteriors[:, rows], touch.rate)
                    own[:, rows] -= directions.take(touch.places.position, axis=1) * rate
            for _, swept in state.swept:
                for spans, rates in zip(swept.spans, swept.rates, strict=True):
                    mean = np.einsum("msn,sn->mn", rates, state.posteriors)
                    own -= np.einsum("pmn,mn->pn", spans.take(moments), mean)
            return own

        return scores

    def baseline_influence(self, quadratic: Quadratic, sums: Floats) -> Floats:
        scores = self._baseline_scores(quadratic.factors.solve(sums))
        return self.likelihood.by_row(list(self._by_chunk(scores)))

    def plugin_scores(self) -> tuple[Floats, Integers] | None:
        is_plain = self.structure.blueprint.has_classes_alone
        if self.steps is None or not (self.steps.has_plugin_scores and is_plain):
            return None
        expected = self.expected()
        spans = [block.span for block in self.structure.blocks if block.kind == "membership"]
        shares = [
            i for span in spans for i in self.structure.left[self.structure.target >= span.start]
        ]
        covered = np.setdiff1d(np.arange(len(self.point.values)), shares)
        return expected.scores(expected.quadratic()), covered

    def estimate(self, quadratic: Quadratic | None = None) -> StepEstimate | None:
        if self.steps is None:
            return None
        if quadratic is None:
            return StepEstimate(self.steps.grid, self.jumps)
        elimination: Elimination = quadratic.factors
        return StepEstimate(self.steps.grid, self.jumps, elimination.system, -elimination.coupled)

    def exit_states(self) -> Iterator[ChunkState]:
        return (state for state in self.chunk_states() if not state.chunk.at_entry)

    def posterior_states(
        self, rows: Integers, latent: Latent, spread: bool = False
    ) -> tuple[States, Floats]:
        """The states that `latent` gives these ascending rows, and their probabilities (S, n)."""
        placements, posteriors, found = [], [], []
        for chunk in (chunk for chunk in self.likelihood.chunks if not chunk.at_entry):
            if len(wanted := np.flatnonzero(np.isin(chunk.rows, rows, kind="table"))):
                states = self._states(chunk, latent)
                shares = softmax(self._log_density(chunk, states) + states.log_weights)[0]
                states = states.spread(symmetric=True) if spread else states
                n_points = states.size // len(shares)
                posteriors.append(np.repeat(shares[:, wanted], n_points, axis=0) / n_points)
                placements.append(states.placement[..., wanted])
                found.append(chunk.rows[wanted])
        order = np.argsort(np.concatenate(found))
        placement, shares = (
            taken(np.concatenate(a, axis=-1), order) for a in (placements, posteriors)
        )
        return States(states.n_classes, states.rule, placement), shares

    def posteriors(self) -> Floats:
        posteriors = np.ones((self.likelihood.n_classes, self.likelihood.dataset.n_rows))
        for state in self.exit_states() if len(posteriors) > 1 else ():
            posteriors[:, state.chunk.rows] = state.states.collapse(state.posteriors)
        return posteriors

    def departures(self, latent_class: int) -> Floats:
        blocks = (block for block in self.structure.blocks if block.kind != "membership")
        own = [position for block in blocks for position in block.own[latent_class]]
        scores = np.zeros((len(own), self.likelihood.dataset.n_rows))
        information = np.zeros((self.n_local, self.n_local))
        for state in self.chunk_states():
            states, alone = state.states, np.eye(self.likelihood.n_classes)[:, [latent_class]]
            within = states.within_classes(np.log(state.posteriors + 1e-300))[0]
            mixes = Weighted(states, state.chunk.sign * states.repeat(alone) * within)
            scores[:, state.chunk.rows] += state.scores(mixes, self.n_local)[own, 0]
            add_up(state.information_terms(information))
        sizes, axes = np.linalg.eigh(information[np.ix_(own, own)])
        kept = sizes > 1e-9 * sizes[-1]
        return (axes[:, kept] / np.sqrt(sizes[kept])) @ axes[:, kept].T @ scores

    def class_order(self) -> Integers:
        if not self.likelihood.exchangeable:
            return np.arange(self.likelihood.n_classes)
        if offsets := self.structure.class_offsets:
            return np.argsort(extend(self.point.values)[offsets], kind="stable")
        span = self.structure.block("membership").span
        shares = sum(
            (np.exp(density.log_density) * state.chunk.weights).sum(axis=1)
            for state in self.exit_states()
            for own_span, density in state.densities
            if own_span == span
        )
        return np.argsort(-shares, kind="stable")

    def refreshed(self) -> Point:
        if self.steps is None:
            return self.point
        with np.errstate(all="ignore"):
            log_jumps = np.log(self.steps.events / self._gradient_and_risk[1])
        # Those who enter late can outweigh the risk set far from the maximum.
        if not (finite := np.isfinite(log_jumps)).all():
            log_jumps = np.where(finite, log_jumps, self.likelihood.initial().nuisance)
        return replace(self.point, nuisance=self.steps.with_final_jumps(log_jumps))

    def with_posterior_covariance(self) -> Point:
        """The point after EM's step for the covariance of the random effects."""
        covariance, entries = self.structure.blueprint.covariance, self.structure.root
        sums, squares, total = np.zeros(covariance.size), np.zeros((covariance.size,) * 2), 0.0
        for state in self.exit_states():
            states = state.states.spread()
            n_points = states.size // state.states.size
            effects = states.effects.reshape(covariance.size, -1)
            weights = np.repeat(state.resp / n_points, n_points, axis=0).ravel()
            sums += effects @ weights
            squares += weighted_gram(effects, weights)
            total += float(weights.sum())
        variance = squares / total - np.outer(sums, sums) / total**2
        if not np.isfinite(variance).all():
            return self.point
        values = self.point.values.copy()
        root = covariance.root(values[entries]) @ np.linalg.cholesky(variance)
        values[entries] = root[np.tri(covariance.size, dtype=bool)]
        return replace(self.point, values=values)

    def expected(self) -> MixtureEvaluation:
        classes = [state.states.collapse(state.posteriors) for state in self.chunk_states()]
        return MixtureEvaluation(self.likelihood.given_by_chunk(classes), self.point, self)
