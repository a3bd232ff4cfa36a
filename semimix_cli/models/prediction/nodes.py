"""The baselines at a few times in each stratum, and how those values vary between samples.

Shapes use C for causes, K for classes, S for strata, m for the times and n for subjects.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.models.baseline.estimate import StepEstimate
from semimix_cli.models.baseline.segments import Segments
from semimix_cli.models.chunks import chain_of
from semimix_cli.models.parts.sieve import exposures
from semimix_cli.models.population import Population
from semimix_cli.models.prediction.uncertainty import Uncertainty

_SOLVED_CELLS = 500_000


class Nodes:
    def __init__(
        self, population: Population, times: Floats, uncertainty: Uncertainty | None = None
    ) -> None:
        """`times` is (S, m), and minus infinity is the time before any event."""
        self.population, self.uncertainty, self.shape = population, uncertainty, times.shape
        self._strata, self._times = np.repeat(np.arange(len(times)), times.shape[1]), times.ravel()
        self._causes = range(population.survival.n_causes)
        table = np.array(
            [population.cumulative(c, self._strata, self._times) for c in self._causes]
        )
        table[..., np.isneginf(self._times)] = 0
        self._table = np.ascontiguousarray(
            table.reshape(*table.shape[:2], *self.shape).swapaxes(2, 3)
        )

    def cumulative(self, strata: Integers) -> Floats:
        """(C, K, m, n), or with one column that serves every subject."""
        return self._table if self.shape[0] == 1 else np.take(self._table, strata, axis=-1)

    def moves(self, slopes: Floats, strata: Integers) -> tuple[Floats, Floats | float]:
        """From a quantity's slopes in the log baselines (C, K, m, n): its moves along the
        uncertainty's axes (n_axes, n), and its variance if the parameters were known."""
        is_shared = self.population.baseline is not None
        slopes = (slopes.sum(axis=1) if is_shared else slopes).reshape(-1, len(strata))
        products, runs = np.empty((self._loadings.shape[1], len(strata))), Segments(strata)
        for start, stop in zip(runs.starts.tolist(), runs.stops.tolist(), strict=True):
            run = slice(start, stop)
            np.matmul(self._loadings[strata[start]], slopes[:, run], out=products[:, run])
        if not is_shared:
            return products, 0.0
        moves, covariances = np.split(products, [-len(slopes)])
        return moves, np.einsum("jn,jn->n", covariances, slopes)

    @cached_property
    def _loadings(self) -> Floats:
        """For each stratum a column per log baseline value: its moves, then any covariances."""
        assert self.uncertainty is not None
        if self.population.baseline is None:
            return self._of_pieces(self.uncertainty)
        return self._of_steps(self.uncertainty, self.population.baseline)

    def _of_pieces(self, uncertainty: Uncertainty) -> Floats:
        population, moves = self.population, []
        for cause in self._causes:
            spent = exposures(population.survival.pieces[cause], self._times, self._strata)[0]
            for rows in population.hazard_rows(cause)[1]:
                shares = np.exp(population.coefficients[rows])[:, None] * spent
                shares /= np.maximum(shares.sum(axis=0), 1e-300)
                moves.append((shares.T @ uncertainty.local[rows]).reshape(*self.shape, -1))
        return np.concatenate(moves, axis=1).swapaxes(1, 2)

    def _of_steps(self, uncertainty: Uncertainty, baseline: StepEstimate) -> Floats:
        assert baseline.sensitivity is not None
        plan, grid = self.population.survival, baseline.grid
        found = [grid.locate(chain_of(plan, c, self._strata), self._times) for c in self._causes]
        position, started = (
            np.concatenate([column.reshape(self.shape) for column in columns], axis=1)
            for columns in zip(*found, strict=True)
        )
        to_log = started / baseline.cumulative[position]
        sensitivity = baseline.sensitivity[:, position]
        moves = np.tensordot(uncertainty.axes, sensitivity, (0, 0)).swapaxes(0, 1)

        # Strata share no information, so one right-hand side serves a node of every stratum.
        covariances = np.zeros((*position.shape, position.shape[1]))
        needed = np.flatnonzero(started.any(axis=0))
        for batch in np.array_split(needed, 1 + len(needed) * len(grid) // _SOLVED_CELLS):
            sides = np.zeros((len(batch), len(grid)))
            np.add.at(sides, (np.arange(len(batch)), position[:, batch]), to_log[:, batch])
            covariances[:, batch] = uncertainty.solve(sides)[:, position].swapaxes(0, 1)
        if (excess := baseline.excess) is not None:
            weights = excess.knots.weights(position) * started[..., None]
            covariances += (
                (weights * to_log[..., None]) @ excess.covariance @ weights.swapaxes(1, 2)
            )
        return np.concatenate([moves, covariances], axis=1) * to_log[:, None]
